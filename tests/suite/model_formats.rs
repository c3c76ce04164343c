//! Model files as exporters write them.

use base64::Engine;
use glam::{DVec2, DVec3, Vec3};
use portalscope::formats::model::{self, Model, Part};
use portalscope::geometry::{Mesh, triangle_normal};
use portalscope::problem::{Code, Fallible};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::draft::*;
use crate::models::ASE;

const BLENDER_GLB: &[u8] = include_bytes!("../files/blender.glb");
/// What `gltfpack -cc -kn` makes of that.
const PACKED_GLB: &[u8] = include_bytes!("../files/gltfpack.glb");

/// An L, anticlockwise, that a fan from its first corner does not cover.
const ELL: [[f32; 2]; 6] = [[64., 0.], [64., 16.], [16., 16.], [16., 64.], [0., 64.], [0., 0.]];
const ELL_AREA: f64 = 1792.;
const OBJ_POINTS: &str = "v 0 0 0\nv 64 0 0\nv 0 0 -32\n";

fn parse_with(name: &str, bytes: impl AsRef<[u8]>, files: &[(&str, &str)]) -> Fallible<Model> {
    let read = |path: &str| Some(files.iter().find(|(name, _)| *name == path)?.1.into());
    model::parse(&format!("models/{name}"), bytes.as_ref(), 0, &read)
}

fn parse(name: &str, bytes: impl AsRef<[u8]>) -> Fallible<Model> {
    parse_with(name, bytes, &[])
}

#[track_caller]
fn only_part(model: Fallible<Model>) -> Part {
    let parts: Vec<Part> = model.unwrap().parts().map(|(_, part)| part.clone()).collect();
    assert_eq!(parts.len(), 1);
    parts[0].clone()
}

/// The area of the triangles that face up, and of those that face down.
fn areas(mesh: &Mesh) -> (f64, f64) {
    let areas = || mesh.all_corners().map(|corners| triangle_normal(corners).z / 2.);
    (
        areas().map(|area| area.max(0.)).sum::<f64>().round(),
        areas().map(|area| -area.min(0.)).sum::<f64>().round(),
    )
}

fn positions(mesh: &Mesh) -> Vec<[f64; 3]> {
    mesh.vertices.iter().map(|vertex| vertex.position.to_array()).collect()
}

fn colors(mesh: &Mesh) -> Vec<[u8; 4]> {
    mesh.vertices.iter().map(|vertex| vertex.color).collect()
}

fn uvs(mesh: &Mesh) -> Vec<[f64; 2]> {
    mesh.vertices.iter().map(|vertex| ((vertex.uv * 1000.).round() / 1000.).to_array()).collect()
}

fn ell_obj() -> String {
    let points = ELL.map(|[x, y]| format!("v {x} 0 {} 1 0 0.2\n", -y)).concat();
    format!("mtllib a.mtl\nusemtl m\n{points}vt 0 0\nvn 0 1 0\nf 1/1/1 2/1/1 3/1/1 4/1/1 5/1/1 6/1/1\n")
}

fn ell_fbx() -> String {
    let points = ELL.map(|[x, y]| format!("{x},0,{}", -y)).join(",");
    format!(
        r#"; FBX 7.4.0 project file
FBXHeaderExtension: {{
  FBXVersion: 7400
}}
GlobalSettings: {{
  Properties70: {{
    P: "UpAxis", "int", "Integer", "",1
    P: "FrontAxis", "int", "Integer", "",2
    P: "CoordAxis", "int", "Integer", "",0
  }}
}}
Objects: {{
  Geometry: 1, "Geometry::", "Mesh" {{
    Vertices: *18 {{ a: {points} }}
    PolygonVertexIndex: *6 {{ a: 0,1,2,3,4,-6 }}
    LayerElementColor: 0 {{
      MappingInformationType: "AllSame"
      ReferenceInformationType: "Direct"
      Colors: *4 {{ a: 1,0,0.2,1 }}
    }}
  }}
  Model: 2, "Model::Ell", "Mesh" {{
  }}
}}
Connections: {{
  C: "OO",2,0
  C: "OO",1,2
}}
"#
    )
}

fn big_floats(numbers: &[f32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_be_bytes()).collect()
}

fn big_shorts(numbers: &[u16]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_be_bytes()).collect()
}

fn lwo_name(name: &str) -> Vec<u8> {
    [name.as_bytes(), &vec![0; 2 - name.len() % 2]].concat()
}

fn chunk(id: &str, fields: &[&[u8]]) -> Vec<u8> {
    let data = fields.concat();
    [id.as_bytes(), &(data.len() as u32).to_be_bytes(), &data].concat()
}

fn subchunk(id: &str, fields: &[&[u8]]) -> Vec<u8> {
    let data = fields.concat();
    [id.as_bytes(), &(data.len() as u16).to_be_bytes(), &data].concat()
}

fn ell_points() -> Vec<u8> {
    chunk("PNTS", &[&big_floats(ELL.map(|[x, y]| [x, 8., y]).as_flattened())])
}

/// The surface's image uses the second UV map, in which one corner has a value for its polygon alone.
fn ell_lwo2(surface: &str) -> Vec<u8> {
    let map = |kind: &[u8], name, value: &[f32]| {
        let values: Vec<u8> =
            (0..6).flat_map(|point| [big_shorts(&[point]), big_floats(value)].concat()).collect();
        chunk("VMAP", &[kind, &big_shorts(&[value.len() as u16]), &lwo_name(name), &values])
    };
    let block = subchunk(
        "BLOK",
        &[
            &subchunk("IMAP", &[b"\x80\0", &subchunk("CHAN", &[b"COLR"])]),
            &subchunk("PROJ", &[&big_shorts(&[5])]),
            &subchunk("IMAG", &[&big_shorts(&[7])]),
            &subchunk("VMAP", &[&lwo_name("second")]),
        ],
    );
    chunk(
        "FORM",
        &[
            b"LWO2",
            &chunk("TAGS", &[&lwo_name("unused"), &lwo_name(surface)]),
            &chunk("LAYR", &[&big_shorts(&[0, 0]), &big_floats(&[1., 2., 3.]), &lwo_name("Ell")]),
            &ell_points(),
            &map(b"TXUV", "first", &[9., 9.]),
            &map(b"TXUV", "second", &[0.5, 0.75]),
            &map(b"RGB ", "paint", &[1., 0., 0.2]),
            &chunk("POLS", &[b"FACE", &big_shorts(&[6, 0, 5, 4, 3, 2]), b"\xff\0\0\x01"]),
            &chunk("PTAG", &[b"SURF", &big_shorts(&[0, 1])]),
            &chunk(
                "VMAD",
                &[b"TXUV\0\x02", &lwo_name("second"), &big_shorts(&[0, 0]), &big_floats(&[2., 0.])],
            ),
            &chunk(
                "CLIP",
                &[&7u32.to_be_bytes(), &subchunk("STIL", &[&lwo_name("C:textures/test/wall.tga")])],
            ),
            &chunk("SURF", &[&lwo_name(surface), &lwo_name(""), &block]),
        ],
    )
}

fn ell_lwob() -> Vec<u8> {
    let texture =
        [subchunk("CTEX", &[&lwo_name("Planar Image Map")]), subchunk("TIMG", &[&lwo_name("pic.tga")])];
    chunk(
        "FORM",
        &[
            b"LWOB",
            &ell_points(),
            &chunk("SRFS", &[&lwo_name("Paint")]),
            &chunk("POLS", &[&big_shorts(&[6, 0, 5, 4, 3, 2, 1, 1])]),
            &chunk("SURF", &[&lwo_name("Paint"), &texture.concat()]),
        ],
    )
}

/// One mesh, which starts at the file's second vertex.
fn iqm() -> Vec<u8> {
    let words = |numbers: &[u32]| bytemuck::cast_slice(numbers).to_vec();
    let floats = |numbers: &[f32]| bytemuck::cast_slice(numbers).to_vec();
    [
        b"INTERQUAKEMODEL\0".to_vec(),
        words(&[2, 332, 0, 16, 124, 1, 140, 3, 4, 164, 1, 224]),
        words(&[0; 15]),
        b"\0Top\0pic.tga\0\0\0\0".to_vec(),
        words(&[1, 5, 1, 3, 0, 1]),
        words(&[0, 0, 7, 3, 236, 1, 0, 7, 2, 284, 6, 0, 1, 4, 316]),
        words(&[1, 2, 3]),
        floats(&[9., 9., 9., 0., 0., 16., 0., 32., 16., 64., 0., 16.]),
        floats([[0.5, 0.25]; 4].as_flattened()),
        [[255, 0, 51, 102]; 4].concat(),
    ]
    .concat()
}

/// Adds an accessor, with a view and a buffer of its own, and gives its index.
fn add_accessor<T: bytemuck::Pod>(file: &mut Value, numbers: &[T], mut accessor: Value) -> usize {
    let bytes: &[u8] = bytemuck::cast_slice(numbers);
    let uri = format!("data:;base64,{}", base64::engine::general_purpose::STANDARD.encode(bytes));
    let index = file["accessors"].as_array().unwrap().len();
    accessor["bufferView"] = index.into();
    let view = json!({ "buffer": index, "byteLength": bytes.len() });
    let buffer = json!({ "uri": uri, "byteLength": bytes.len() });
    for (list, entry) in [("accessors", accessor), ("bufferViews", view), ("buffers", buffer)] {
        file[list].as_array_mut().unwrap().push(entry);
    }
    index
}

const BYTE: u32 = 5120;
const UNSIGNED_BYTE: u32 = 5121;
const SHORT: u32 = 5122;
const FLOAT: u32 = 5126;

fn with_attribute<T: bytemuck::Pod>(mut file: Value, name: &str, number_type: u32, numbers: &[T]) -> Value {
    let accessor = json!({
        "componentType": number_type, "count": 3, "type": format!("VEC{}", numbers.len() / 3),
        "normalized": number_type != FLOAT && name != "POSITION", "min": [0, 0, -32], "max": [64, 0, 0],
    });
    let index = add_accessor(&mut file, numbers, accessor);
    file["meshes"][0]["primitives"][0]["attributes"][name] = index.into();
    file
}

/// One triangle, with its positions quantised.
fn gltf() -> Value {
    let file = json!({
        "asset": { "version": "2.0" },
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": {}, "material": 0 }] }],
        "materials": [{ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } }],
        "textures": [{ "source": 0 }],
        "images": [{ "uri": "pic.png" }],
        "accessors": [], "bufferViews": [], "buffers": [],
    });
    with_attribute(file, "POSITION", SHORT, &[0i16, 0, 0, 64, 0, 0, 0, 0, -32])
}

/// The last corner is moved.
fn sparse_gltf() -> Value {
    let mut file = gltf();
    let unused = || json!({ "componentType": UNSIGNED_BYTE, "count": 1, "type": "SCALAR" });
    let indices = add_accessor(&mut file, &[2u8], unused());
    let values = add_accessor(&mut file, &[1i16, 2, -3], unused());
    file["accessors"][0]["sparse"] = json!({
        "count": 1,
        "indices": { "bufferView": indices, "componentType": UNSIGNED_BYTE },
        "values": { "bufferView": values },
    });
    file
}

fn gltf_part(file: &Value) -> Part {
    only_part(parse("a.gltf", file.to_string()))
}

#[test]
fn a_concave_polygon_keeps_its_shape_and_its_front() {
    let files = [
        ("a.obj", ell_obj().into()),
        ("a.fbx", ell_fbx().into()),
        ("a.lwo", ell_lwo2("Paint")),
        ("b.lwo", ell_lwob()),
    ];
    for (name, bytes) in files {
        let mesh = only_part(parse(name, bytes)).mesh;
        assert_eq!(areas(&mesh), (ELL_AREA, 0.), "{name}");
        assert!(mesh.vertices[0].normal.abs_diff_eq(Vec3::Z, 1e-6), "{name}: {}", mesh.vertices[0].normal);
    }
    let reversed = ell_obj().replace("f 1/1/1 2/1/1 3/1/1 4/1/1 5/1/1 6/1/1", "f 1 6 5 4 3 2");
    assert_eq!(areas(&only_part(parse("a.obj", reversed)).mesh), (0., ELL_AREA));
}

#[test]
fn vertex_colors_count_in_every_format() {
    let floats = with_attribute(gltf(), "COLOR_0", FLOAT, [[1f32, 0., 0.2]; 3].as_flattened());
    let bytes = with_attribute(gltf(), "COLOR_0", UNSIGNED_BYTE, [[255u8, 0, 51, 102]; 3].as_flattened());
    let ase = ASE.replace(
        "*MESH_TVERTLIST",
        "*MESH_CVERTLIST { *MESH_VERTCOL 0 1 0 0.2 } *MESH_CFACELIST { *MESH_CFACE 0 0 0 0 } *MESH_TVERTLIST",
    );
    let files = [
        ("a.ase", ase.into(), 255),
        ("a.obj", ell_obj().into(), 255),
        ("b.obj", ell_obj().replace("0.2", "0.2 0.4").into(), 102),
        ("a.fbx", ell_fbx().into(), 255),
        ("a.lwo", ell_lwo2("Paint"), 255),
        ("a.iqm", iqm(), 102),
        ("a.gltf", floats.to_string().into(), 255),
        ("b.gltf", bytes.to_string().into(), 102),
    ];
    for (name, bytes, alpha) in files {
        assert_eq!(colors(&only_part(parse(name, bytes)).mesh)[..3], [[255, 0, 51, alpha]; 3], "{name}");
    }
}

#[test]
fn an_mtl_may_have_short_colors_and_empty_statements() {
    let library = "newmtl\nnewmtl m\nKa 0.5\nKs\nNs\nmap_Ks\nKd 0.25\nillum x\nmap_Kd pic.png\n";
    let part = only_part(parse_with("a.obj", ell_obj(), &[("models/a.mtl", library)]));
    assert_eq!(part.shader, "models/pic");
    assert_eq!(part.look.color, Some(Vec3::splat(0.25)));
}

#[test]
fn the_options_of_an_mtl_image_are_no_part_of_its_name() {
    let cases = [
        ("-s 2 2 1 pic.png", "models/pic"),
        ("-o -0.5 -clamp on -mm 0 1 -bm 2\tmy pic.png", "models/my pic"),
        ("-s 1 1 1 2 b.png", "models/2 b"),
        ("-pic.png", "models/-pic"),
        (".", "models/m"),
        ("", "models/m"),
    ];
    for (value, shader) in cases {
        let library = format!("newmtl m\nmap_Kd {value}\n");
        assert_eq!(only_part(parse_with("a.obj", ell_obj(), &[("models/a.mtl", &library)])).shader, shader);
    }
}

#[test]
fn an_obj_finds_its_library_among_several_or_by_its_own_name() {
    for (statement, file) in [("x.mtl y.mtl", "y.mtl"), ("x y.mtl", "x y.mtl"), ("old.mtl", "a.mtl")] {
        let library = (&*format!("models/{file}"), "newmtl m\nmap_Kd pic.png");
        let part = only_part(parse_with("a.obj", ell_obj().replace("a.mtl", statement), &[library]));
        assert_eq!(part.shader, "models/pic", "{statement}");
    }
}

#[test]
fn an_obj_may_mix_its_kinds_of_face_and_break_its_lines() {
    let obj =
        format!("mtllib\ng\nusemtl\n{OBJ_POINTS}vt 0.5\nl 1 2 3\nf 1 2 3 # plain\nf -3/1 \\\n -2/1 -1/1\n");
    let mesh = only_part(parse("a.obj", obj)).mesh;
    assert_eq!(areas(&mesh), (2048., 0.));
    assert_eq!(uvs(&mesh), [[[0., 0.]; 3], [[0.5, 1.]; 3]].concat());
}

#[test]
fn an_obj_polygon_has_a_limit() {
    let problem = parse("a.obj", format!("{OBJ_POINTS}f {}", "1 2 3 ".repeat(2000))).unwrap_err();
    assert_eq!(problem.code, Code::Limit);
    assert_eq!(problem.line, Some(4));
}

#[test]
fn an_ase_may_leave_a_block_open_but_not_stop_in_a_mesh() {
    let whole = parse("a.ase", ASE).unwrap();
    for (closed, open) in
        [("} } } }", "} } }"), ("1 2 3 } }", "1 2 3 }"), ("*MATERIAL_REF 0 }", "*MATERIAL_REF 0")]
    {
        assert!(ASE.contains(closed), "{closed}");
        assert_eq!(parse("a.ase", ASE.replace(closed, open)).unwrap(), whole, "{open}");
    }
    assert_eq!(parse("a.ase", &ASE[..ASE.find("*MESH_TVERTLIST").unwrap()]).unwrap_err().code, Code::Syntax);
}

#[test]
fn a_gltf_is_refused_only_for_an_extension_that_its_meshes_need() {
    let mut file = gltf();
    file["extensionsRequired"] = json!(["KHR_lights_punctual", "KHR_mesh_quantization", "EXT_texture_webp"]);
    file["textures"][0] = json!({ "extensions": { "EXT_texture_webp": { "source": 0 } } });
    assert_eq!(gltf_part(&file).shader, "models/pic");
    file["extensionsRequired"] = json!(["KHR_draco_mesh_compression"]);
    let problem = parse("a.gltf", file.to_string()).unwrap_err();
    assert_eq!(problem.code, Code::Unsupported);
    assert_eq!(problem.subject.as_deref(), Some("models/a.gltf"));
}

#[test]
fn quantised_numbers_are_scaled_only_if_they_are_normalised() {
    let mesh = gltf_part(&with_attribute(gltf(), "TEXCOORD_0", BYTE, &[127i8, 0, -127, 0, -128, 127])).mesh;
    assert_eq!(positions(&mesh), [[0., 0., 0.], [64., 0., 0.], [0., 32., 0.]]);
    assert_eq!(uvs(&mesh), [[1., 0.], [-1., 0.], [-1., 1.]]);
}

#[test]
fn a_sparse_accessor_replaces_some_of_its_view_or_of_zeros() {
    let mut file = sparse_gltf();
    assert_eq!(positions(&gltf_part(&file).mesh), [[0., 0., 0.], [64., 0., 0.], [1., 3., 2.]]);
    file["accessors"][0].as_object_mut().unwrap().remove("bufferView");
    assert_eq!(positions(&gltf_part(&file).mesh), [[0.; 3], [0.; 3], [1., 3., 2.]]);
    file["accessors"][0]["count"] = 4_000_000_000u32.into();
    assert_eq!(parse("a.gltf", file.to_string()).unwrap_err().code, Code::Limit);
}

#[test]
fn a_texture_transform_moves_the_uvs_that_it_names() {
    let file = with_attribute(gltf(), "TEXCOORD_0", FLOAT, &[9f32; 6]);
    let mut file = with_attribute(file, "TEXCOORD_1", FLOAT, &[0f32, 0., 1., 0., 0., 1.]);
    let transform = json!({ "offset": [10, 20], "rotation": std::f32::consts::FRAC_PI_2, "scale": [2, 3], "texCoord": 1 });
    file["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"]["extensions"] =
        json!({ "KHR_texture_transform": transform });
    assert_eq!(uvs(&gltf_part(&file).mesh), [[10., 20.], [10., 18.], [13., 20.]]);
}

#[test]
fn a_packed_gltf_has_the_triangles_that_were_packed() {
    let triangles = |bytes| {
        let model = parse("a.glb", bytes).unwrap();
        let corners = |mesh: &Mesh| -> Vec<_> {
            mesh.triangles
                .iter()
                .map(|triangle| triangle.map(|vertex| mesh.vertices[vertex as usize]))
                .collect()
        };
        model.parts().flat_map(|(_, part)| corners(&part.mesh)).collect::<Vec<_>>()
    };
    let (packed, plain) = (triangles(PACKED_GLB), triangles(BLENDER_GLB));
    assert_eq!(packed.len(), plain.len());
    for triangle in &packed {
        let is_same = |other: &[portalscope::geometry::Vertex; 3], turn: usize| {
            (0..3).map(|corner| (triangle[corner], other[(corner + turn) % 3])).all(|(a, b)| {
                a.position.abs_diff_eq(b.position, 0.05) && a.normal.abs_diff_eq(b.normal, 0.05)
            })
        };
        assert!(plain.iter().any(|other| (0..3).any(|turn| is_same(other, turn))), "{triangle:?}");
    }
}

#[test]
fn an_lwo_has_the_axes_uvs_and_names_of_q3map2() {
    let model = parse("a.lwo", ell_lwo2("Paint")).unwrap();
    assert_eq!(model.nodes[0].name, "Ell");
    assert_eq!(model.nodes[0].model_from_node.translation, DVec3::new(1., 3., 2.));
    let part = only_part(Ok(model));
    assert_eq!(positions(&part.mesh)[..3], [[64., 0., 8.], [0., 0., 8.], [0., 64., 8.]]);
    assert_eq!(uvs(&part.mesh)[..2], [[2., 1.], [0.5, 0.25]]);
    assert_eq!(part.shader, "textures/test/wall");
    assert_eq!(only_part(parse("a.lwo", ell_lwo2("textures/own"))).shader, "textures/own");
    assert_eq!(only_part(parse("a.lwo", ell_lwob())).shader, "models/pic");
}

#[test]
fn an_lwo_is_smooth_across_edges_within_its_smoothing_angle() {
    // A floor and a wall, which share the first two points.
    let normal_at_edge = |degrees: f32| {
        let angle = subchunk("SMAN", &[&big_floats(&[degrees.to_radians()])]);
        let file = chunk(
            "FORM",
            &[
                b"LWO2",
                &chunk("TAGS", &[&lwo_name("a")]),
                &chunk("PNTS", &[&big_floats(&[0., 0., 0., 0., 0., 1., 1., 0., 0., 0., 1., 0.])]),
                &chunk("POLS", &[b"FACE", &big_shorts(&[3, 0, 1, 2, 3, 1, 0, 3])]),
                &chunk("PTAG", &[b"SURF", &big_shorts(&[0, 0, 1, 0])]),
                &chunk("SURF", &[&lwo_name("a"), &lwo_name(""), &angle]),
            ],
        );
        only_part(parse("a.lwo", file)).mesh.vertices[0].normal
    };
    assert_eq!(normal_at_edge(80.), Vec3::Z);
    assert_eq!(normal_at_edge(100.), Vec3::new(1., 0., 1.).normalize());
}

#[test]
fn an_iqm_is_taken_as_it_is() {
    let part = only_part(parse("a.iqm", iqm()));
    assert_eq!(part.shader, "models/pic");
    assert_eq!(positions(&part.mesh), [[0., 0., 16.], [0., 32., 16.], [64., 0., 16.]]);
    assert_eq!(areas(&part.mesh), (1024., 0.));
    assert_eq!(part.mesh.vertices[0].uv, DVec2::new(0.5, 0.25));
    assert_eq!(part.mesh.vertices[0].normal, Vec3::Z);
}

#[test]
fn an_lwo_is_baked_into_a_map() {
    let built = Draft::room()
        .file("models/a.lwo", ell_lwo2("Paint"))
        .entity("misc_model", &[("model", "models/a.lwo"), ("origin", "0 0 8")], &[])
        .compile();
    assert_eq!(built.codes(), []);
    assert_eq!(built.look([4., 40., 200.], [0., 0., -1.]).unwrap().at.z.round(), 16.);
}

#[test]
fn a_panic_costs_only_its_model() {
    let problem = model::parse("a.obj", ell_obj().as_bytes(), 0, &|_| panic!("unforeseen")).unwrap_err();
    assert!(problem.message.contains("unforeseen"), "{problem}");
}

proptest! {
    #![proptest_config(crate::seeded(1000))]

    #[test]
    fn a_damaged_file_is_refused_or_whole(
        edits in prop::collection::vec((any::<prop::sample::Index>(), prop_oneof![any::<u8>(), b'0'..=b'9', 0..8u8]), 0..4),
        cut in prop::option::weighted(0.3, any::<prop::sample::Index>()),
    ) {
        let damaged = |mut bytes: Vec<u8>| {
            for (place, byte) in &edits {
                *place.get_mut(&mut bytes) = *byte;
            }
            bytes.truncate(cut.map_or(usize::MAX, |cut| cut.index(bytes.len())));
            bytes
        };
        let library = damaged("newmtl m\nKd 1 1 1\nmap_Kd -s 2 2 1 -clamp on pic.png\n".into());
        let files = [
            ("a.obj", ell_obj().into()),
            ("a.lwo", ell_lwo2("Paint")),
            ("b.lwo", ell_lwob()),
            ("a.iqm", iqm()),
            ("a.gltf", sparse_gltf().to_string().into()),
            ("a.glb", PACKED_GLB.into()),
        ];
        for (name, bytes) in files {
            match model::parse(name, &damaged(bytes), 0, &|_| Some(library.clone())) {
                Ok(model) => {
                    let mut corners = model.parts().flat_map(|(_, part)| part.mesh.all_corners().flatten());
                    prop_assert!(corners.all(|corner| corner.is_finite()), "{name}");
                }
                // Only a library may panic, and only the GLB is read by one that does.
                Err(problem) if name != "a.glb" => {
                    prop_assert!(!problem.message.starts_with("This model cannot be read"), "{name}: {problem}");
                }
                Err(_) => {}
            }
        }
    }
}
