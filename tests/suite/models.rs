use glam::DVec3;
use portalscope::formats::model::{ase, md3};
use portalscope::problem::{Code, Source};
use proptest::prelude::*;

use crate::draft::*;

// Each model is the same triangle, 16 up and facing up, with its right angle over the origin.

pub const ASE: &str = r#"*3DSMAX_ASCIIEXPORT 200
*MATERIAL_LIST { *MATERIAL_COUNT 1
  *MATERIAL 0 { *MATERIAL_NAME "Multi"
    *SUBMATERIAL 0 { *MATERIAL_NAME "unused" }
    *SUBMATERIAL 1 { *MATERIAL_NAME "Paint #2" *MAP_DIFFUSE { *BITMAP "C:\art\baseq3\textures\test\wall.tga" } } } }
*HELPEROBJECT { *NODE_NAME "Root Dummy" *NODE_TM { *NODE_NAME "Root Dummy" *TM_ROW3 1 2 3 } }
*GEOMOBJECT { *NODE_NAME "Top" *NODE_PARENT "Root Dummy"
  *MESH {
    *MESH_VERTEX_LIST { *MESH_VERTEX 0 0 0 16 *MESH_VERTEX 1 64 0 16 *MESH_VERTEX 2 0 32 16 }
    *MESH_FACE_LIST {
      *MESH_FACE 0: A: 0 B: 1 C: 2 AB: 1 BC: 1 CA: 1 *MESH_SMOOTHING *MESH_MTLID 1 }
    *MESH_TVERTLIST { *MESH_TVERT 0 0 0.75 0 }
    *MESH_TFACELIST { *MESH_TFACE 0 0 0 0 } }
  *MATERIAL_REF 0 }
"#;

const OBJ: &str =
    "o Top\nv 0 16 0\nv 64 16 0\nv 0 16 -32\nvt 0 0.75\nusemtl textures/test/wall\nf 1/1 2/1 3/1\n";

fn md3_bytes() -> Vec<u8> {
    let name = |text: &str| [text.as_bytes(), &vec![0; 64 - text.len()]].concat();
    let numbers = |values: &[u32]| bytemuck::cast_slice(values).to_vec();
    let header =
        [b"IDP3".into(), numbers(&[15]), name("model"), numbers(&[0, 1, 0, 1, 0, 108, 108, 108, 344])];
    let surface = [b"IDP3".into(), name("Top"), numbers(&[0, 1, 1, 3, 1, 176, 108, 188, 212, 236])];
    let uvs = bytemuck::cast_slice(&[[0f32, 0.25]; 3]).to_vec();
    let vertices =
        bytemuck::cast_slice(&[[0i16, 0, 1024, 0], [0, 2048, 1024, 0], [4096, 0, 1024, 0]]).to_vec();
    [header.concat(), surface.concat(), name("textures/test/wall.tga"), numbers(&[0, 0, 1, 2]), uvs, vertices]
        .concat()
}

fn placed(keys: &[(&str, &str)]) -> Draft {
    Draft::room().file("models/a.ase", ASE).entity(
        "misc_model",
        &[keys, &[("model", "models/a.ase"), ("origin", "0 0 8")]].concat(),
        &[],
    )
}

fn height_at(built: &Built, x: f64, y: f64) -> f64 {
    built.look([x, y, 200.], [0., 0., -1.]).unwrap().at.z.round()
}

#[test]
fn every_format_gives_the_same_triangle() {
    let with_library = format!("mtllib a.mtl\n{}", OBJ.replace("textures/test/wall", "Paint"));
    let files = [
        ("a.ase", ASE.into()),
        ("a.OBJ", format!("\u{feff}{}", OBJ.replace('\n', "\r")).into()),
        ("b.obj", with_library.into_bytes()),
        ("a.md3", md3_bytes()),
    ];
    for (name, bytes) in files {
        let draft = Draft::room()
            .file(&format!("models/{name}"), bytes)
            .file("models/a.mtl", "newmtl Paint\nmap_Kd ../textures/test/wall.png\n");
        let built = draft
            .entity("misc_model", &[("model", &format!("models\\{name}")), ("origin", "0 0 8")], &[])
            .compile();
        assert_eq!(built.codes(), [], "{name}");
        assert_eq!(height_at(&built, 48., 4.), 24., "{name}");
        assert_eq!(height_at(&built, 4., 48.), 0., "{name}");
        let hit = built.look([4., 4., 200.], [0., 0., -1.]).unwrap();
        let Source::Model { entity: 2, node } = built.source(hit) else {
            panic!("{name}: {:?}", built.source(hit))
        };
        assert_eq!(built.shader(hit), WALL, "{name}");
        assert_eq!(built.level.bsp_input.models[0].asset.model.nodes[node as usize].name, "Top", "{name}");
        let vertex = built.geometry.surfaces[hit.what.surface].mesh.vertices[0];
        assert_eq!(vertex.uv.y, 0.25, "{name}");
        assert_eq!(vertex.normal, glam::Vec3::Z, "{name}");
    }
}

#[test]
fn a_model_keeps_its_node_tree_and_has_no_cycles() {
    let nodes = ase::parse(ASE.as_bytes(), "").unwrap().nodes;
    assert_eq!(nodes[0].parent, None);
    assert_eq!(nodes[1].parent, Some(0));
    assert_eq!(nodes[0].model_from_node.translation, DVec3::new(1., 2., 3.));
    let nodes = ase::parse(ASE.replacen("*NODE_TM", "*NODE_PARENT \"Top\" *NODE_TM", 1).as_bytes(), "")
        .unwrap()
        .nodes;
    assert!(nodes.iter().any(|node| node.parent.is_none()));
}

#[test]
fn keys_scale_turn_and_repaint_a_model() {
    assert_eq!(height_at(&placed(&[("angle", "90"), ("modelscale", "2")]).compile(), -4., 100.), 40.);
    assert_eq!(
        height_at(&placed(&[("modelscale", "9"), ("modelscale_vec", "-1 1 3")]).compile(), -48., 4.),
        56.,
        "a mirror image still faces up"
    );
    let pitched = placed(&[("angle", "45"), ("angles", "-90 0 0")]).compile();
    assert_eq!(pitched.look([-100., 4., 40.], [1., 0., 0.]).unwrap().at.x.round(), -16.);
    let repainted =
        placed(&[("_remap", "*;textures/common/caulk"), ("_remap2", "wall;textures/test/glass")]).compile();
    assert_eq!(repainted.shader(repainted.look([4., 4., 200.], [0., 0., -1.]).unwrap()), GLASS);
}

#[test]
fn spawnflag_2_makes_a_model_solid() {
    assert_eq!(placed(&[]).compile().contents([8., 8., 23.]), 0);
    let solid = placed(&[("spawnflags", "2")]).compile();
    assert_eq!(solid.contents([8., 8., 23.]), 1);
    assert_eq!(solid.contents([8., 8., 25.]), 0, "above the triangle");
    assert_eq!(solid.contents([60., 30., 23.]), 0, "beside the triangle");
}

#[test]
fn a_model_rides_the_brush_entity_that_it_targets() {
    let built = placed(&[("target", "lift")])
        .entity("func_plat", &[("targetname", "lift")], &[block([0.; 3], [8.; 3], "common/clip")])
        .compile();
    assert_eq!(built.geometry.models[1].surfaces.len(), 1);
    assert_eq!(placed(&[("target", "nothing")]).compile().codes(), [Code::MissingAsset]);
}

#[test]
fn an_underscore_gives_a_target_and_a_name_that_the_game_does_not_see() {
    let lift = |draft: Draft, keys: &[(&str, &str)]| {
        draft.entity("func_plat", keys, &[block([0.; 3], [8.; 3], "common/clip")]).compile()
    };
    let built = lift(placed(&[("target", "other"), ("_target", "lift")]), &[("_targetname", "lift")]);
    assert_eq!(built.codes(), []);
    assert_eq!(built.geometry.models[1].surfaces.len(), 1);
    let renamed = lift(placed(&[("target", "lift")]), &[("targetname", "lift"), ("_targetname", "other")]);
    assert_eq!(renamed.geometry.models[1].surfaces.len(), 0);
    assert_eq!(height_at(&placed(&[("target", "")]).compile(), 4., 4.), 24., "an empty target is none");
}

fn shaders_of(built: &Built, model: usize) -> Vec<&str> {
    built.level.bsp_input.models[model]
        .shaders
        .iter()
        .map(|&id| built.geometry.material(id).name.as_str())
        .collect()
}

#[test]
fn the_longest_remap_wins() {
    let cases = [
        (["test/wall;textures/a", "wall;textures/b"], "textures/a"),
        (["wall;textures/a", "test/wall;textures/b"], "textures/b"),
        (["wall;textures/a", "WALL;textures/b"], "textures/a"),
        (["wall;textures/a", "*;textures/b"], "textures/a"),
        (["*;textures/a", "*;textures/b"], "textures/b"),
        ([";textures/a", "wall;"], "textures/test/wall"),
    ];
    for ([first, second], shader) in cases {
        let built = placed(&[("_remap1", first), ("_remap2", second)]).compile();
        assert_eq!(shaders_of(&built, 0), [shader], "{first} and {second}");
    }
}

fn with_md3(draft: Draft, name: &str, keys: &[(&str, &str)]) -> Draft {
    draft.entity("misc_model", &[keys, &[("model", name), ("origin", "0 0 8")]].concat(), &[])
}

#[test]
fn an_md3_wears_its_default_skin() {
    for name in ["models/a.md3", "models/a_1.md3"] {
        let draft = Draft::room()
            .file(name, md3_bytes())
            .file("models/a_default.skin", "tag_head,\r\nTop,textures/test/glass.tga\r\n");
        assert_eq!(shaders_of(&with_md3(draft, name, &[]).compile(), 0), ["textures/test/glass"], "{name}");
    }
}

#[test]
fn each_entity_has_its_own_skin_which_its_remaps_follow() {
    let mut draft = Draft::room()
        .file("models/a.md3", md3_bytes())
        .file("models/a_red.skin", "textures/test/wall,textures/red.tga\n")
        .file("models/a.md3_2.skin", "replace textures/test/WALL textures/two\n");
    let keys: [&[_]; 4] =
        [&[], &[("_skin", "red")], &[("skin", "2")], &[("_skin", "red"), ("_remap", "red;textures/pink")]];
    for keys in keys {
        draft = with_md3(draft, "models/a.md3", keys);
    }
    let built = draft.compile();
    let shaders = [0, 1, 2, 3].map(|model| shaders_of(&built, model)[0]);
    assert_eq!(shaders, ["textures/test/wall", "textures/red", "textures/two", "textures/pink"]);
}

#[test]
fn a_skin_that_is_missing_or_leaves_all_out_is_reported() {
    for (skin, height) in [("lost", 24.), ("other", 0.)] {
        let built = placed(&[("_skin", skin)]).file("models/a_other.skin", "textures/x,textures/y").compile();
        assert_eq!(built.only(Code::MissingAsset).subject, Some(format!("models/a_{skin}.skin")));
        assert_eq!(height_at(&built, 4., 4.), height, "{skin}");
    }
}

#[test]
fn a_key_chooses_the_frame_of_an_md3() {
    let mut bytes = md3_bytes();
    bytes.extend(bytemuck::cast_slice(&[[0i16, 0, 2048, 0], [0, 2048, 2048, 0], [4096, 0, 2048, 0]]));
    let (frames_at, surface_end_at) = (76, 212);
    bytes[frames_at] = 2;
    bytes[surface_end_at..][..4].copy_from_slice(&260u32.to_le_bytes());
    let compile = |key| with_md3(Draft::room().file("a.md3", &bytes), "a.md3", &[key]).compile();
    assert_eq!(height_at(&compile(("_frame", "0")), 4., 4.), 24.);
    assert_eq!(height_at(&compile(("_frame", "1")), 4., 4.), 40.);
    assert_eq!(height_at(&compile(("frame", "1")), 4., 4.), 40.);
    assert_eq!(compile(("_frame", "2")).codes(), [Code::MissingAsset]);
}

#[test]
fn a_file_of_another_format_is_named_as_that() {
    let files: [(&str, &[u8]); 2] =
        [("3ds", b"MM\0\0\x02\0"), ("dae", b"<?xml version=\"1.0\"?>\n<COLLADA>")];
    for (extension, bytes) in files {
        let draft = Draft::room().file(&format!("a.{extension}"), bytes);
        let ran = crate::cli::run(&draft, &format!("check a.{extension}"));
        assert_eq!(ran.status, 2);
        assert!(ran.err.contains(&format!("`.{extension}` is not a supported model format")), "{}", ran.err);
    }
    let backup = Draft::room().file("a.bak", format!("// entity 0\n{}", Draft::room().text()));
    assert_eq!(crate::cli::run(&backup, "check a.bak").status, 0);
}

#[test]
fn a_broken_model_is_reported_in_its_own_file() {
    let cases = [("a.ase", ASE.replace("C: 2", "C: 9"), 11), ("a.obj", OBJ.replace("v 64 16", "v 64 x"), 3)];
    let empty =
        Draft::room().file("a.obj", "").entity("misc_model", &[("model", "a.obj"), ("origin", "0 0 8")], &[]);
    assert_eq!(empty.compile().codes(), [Code::Syntax]);
    for (name, text, line) in cases {
        let built = Draft::room()
            .file(name, text)
            .entity("misc_model", &[("model", name), ("origin", "0 0 8")], &[])
            .compile();
        let problem = built.only(Code::Syntax);
        assert!(built.geometry.is_sealed(), "{name}");
        assert!(problem.file.as_ref().unwrap().ends_with(name), "{problem}");
        assert_eq!(problem.line, Some(line), "{problem}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(500))]

    #[test]
    fn a_damaged_model_is_refused_or_whole(
        edits in prop::collection::vec((any::<prop::sample::Index>(), prop_oneof![any::<u8>(), b'0'..=b'9']), 1..4),
    ) {
        let damaged = |mut bytes: Vec<u8>| {
            for (place, byte) in &edits {
                *place.get_mut(&mut bytes) = *byte;
            }
            bytes
        };
        for model in [md3::parse(&damaged(md3_bytes()), "", 0), ase::parse(&damaged(ASE.into()), "")]
            .into_iter()
            .flatten()
        {
            prop_assert!(
                model.parts().all(|(_, part)| part
                    .mesh
                    .all_corners()
                    .flatten()
                    .all(|corner| corner.is_finite()))
            );
        }
    }
}

#[test]
fn blenders_numbered_materials_and_images_keep_their_numbers() {
    let with = |material| OBJ.replace("textures/test/wall", material);
    let obj = ["mtllib a.mtl\n".into(), with("Material.001"), with("Material.002"), with("Bark")].concat();
    let built = Draft::room()
        .file("models/a.obj", obj)
        .file("models/a.mtl", "newmtl Bark\nmap_Kd tex/bark.001.png\n")
        .file("models/tex/bark.001.png", crate::assets::picture(1, 1, [9; 3], image::ImageFormat::Png))
        .entity("misc_model", &[("model", "models/a.obj"), ("origin", "0 0 8")], &[])
        .compile();
    let names: Vec<_> =
        built.level.bsp_input.models[0].shaders.iter().map(|&id| &built.geometry.material(id).name).collect();
    assert_eq!(names, ["models/Material_001", "models/Material_002", "models/tex/bark.001"]);
    assert_eq!(built.all(Code::MissingAsset).len(), 2);
}
