//! glTF 2, as text or as a `.glb`. It is Y-up.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use glam::{DAffine3, DMat3, DVec2, DVec3, Mat4, Vec3};
use gltf::accessor::{DataType, Dimensions};
use gltf::mesh::{Mode, Semantic};
use gltf::{Gltf, buffer, image};
use rustc_hash::FxHashSet;
use serde_json::Value;

use super::{FileMaterial, Model, ModelFolder, Node, Part, TriangleBudget, USER_TEXT, unreadable};
use crate::formats::lod::plain_lines;
use crate::geometry::{Mesh, Vertex};
use crate::problem::{Fallible, Problem};

const Z_UP: DAffine3 =
    DAffine3 { matrix3: DMat3::from_cols(DVec3::X, DVec3::Z, DVec3::NEG_Y), translation: DVec3::ZERO };

/// glTF's colour factors are linear. The picture's colours have this gamma.
const GAMMA: f32 = 2.2;

fn gltf_error(reason: impl std::fmt::Display) -> Box<Problem> {
    unreadable("glTF", reason)
}

pub fn parse(bytes: &[u8], folder: &ModelFolder) -> Fallible<Model> {
    let file = open(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))?;
    let buffers = file.buffers().map(|buffer| match buffer.source() {
        buffer::Source::Bin => file.blob.clone().ok_or_else(|| gltf_error("its binary chunk is missing")),
        buffer::Source::Uri(uri) => {
            read_uri(uri, folder).ok_or_else(|| gltf_error(format!("`{uri:.60}` is missing or damaged")))
        }
    });
    let buffers: Vec<Vec<u8>> = buffers.collect::<Fallible<_>>()?;
    let images: Vec<_> = file.images().map(|image| embedded_image(&file, &image, &buffers, folder)).collect();

    let mut nodes: Vec<Node> = Vec::new();
    let mut reached = vec![false; file.nodes().len()];
    let mut budget = TriangleBudget::default();
    let mut waiting: Vec<_> = roots(&file).into_iter().rev().map(|root| (root, None, Z_UP)).collect();
    while let Some((node, parent, model_from_parent)) = waiting.pop() {
        if std::mem::replace(&mut reached[node.index()], true) {
            return Err(gltf_error(format!("node {} is its own ancestor, or has two parents", node.index())));
        }
        let model_from_node = model_from_parent
            * DAffine3::from_mat4(Mat4::from_cols_array_2d(&node.transform().matrix()).as_dmat4());
        let children: Vec<_> =
            node.children().map(|child| (child, Some(nodes.len()), model_from_node)).collect();
        waiting.extend(children.into_iter().rev());
        let mut parts = Vec::new();
        for primitive in node.mesh().iter().flat_map(gltf::Mesh::primitives) {
            let mesh = triangles(&primitive, &buffers, &mut budget)?.placed(model_from_node);
            if !mesh.triangles.is_empty() {
                parts.push(part(&file, mesh, &primitive.material(), &images, folder));
            }
        }
        let extras = node.extras().as_ref().and_then(|extras| serde_json::from_str(extras.get()).ok());
        nodes.push(Node {
            name: node.name().or_else(|| node.mesh()?.name()).unwrap_or_default().into(),
            text: extras.as_ref().and_then(user_text).map(plain_lines).unwrap_or_default(),
            parent,
            model_from_node,
            parts,
        });
    }
    Model::checked(nodes, "glTF")
}

/// The top nodes of the file's scene or, if it has no scene, every node without a parent.
fn roots(file: &Gltf) -> Vec<gltf::Node<'_>> {
    if let Some(scene) = file.default_scene().or_else(|| file.scenes().next()) {
        return scene.nodes().collect();
    }
    let children: FxHashSet<usize> =
        file.nodes().flat_map(|node| node.children()).map(|child| child.index()).collect();
    file.nodes().filter(|node| !children.contains(&node.index())).collect()
}

fn open(bytes: &[u8]) -> Fallible<Gltf> {
    // The library would overflow on a length that is shorter than the header.
    if matches!(bytes, [b'g', b'l', b'T', b'F', _, _, _, _, 0..12, 0, 0, 0, ..]) {
        return Err(gltf_error("its header is damaged"));
    }
    let Gltf { document, blob } =
        Gltf::from_slice_without_validation(bytes).map_err(|error| match &error {
            gltf::Error::Deserialize(json) => gltf_error(&error).on_line(json.line() as u32).into(),
            _ => gltf_error(&error),
        })?;
    // The library's validation would use an accessor's index before checking it.
    let root = document.into_json();
    let mut used = root
        .meshes
        .iter()
        .flat_map(|mesh| &mesh.primitives)
        .flat_map(|primitive| primitive.attributes.values());
    if used.any(|accessor| accessor.value() >= root.accessors.len()) {
        return Err(gltf_error("a mesh names an accessor that is not there"));
    }
    Ok(Gltf { document: gltf::Document::from_json(root).map_err(gltf_error)?, blob })
}

/// A node's user buffer. Exporters put it straight in `extras`. FBX2glTF nests it, and gives it a type and a value.
fn user_text(extras: &Value) -> Option<&str> {
    match extras.get(USER_TEXT) {
        Some(property) => property.get("value").unwrap_or(property).as_str(),
        None => extras.as_object()?.values().find_map(user_text),
    }
}

fn decoded(uri: &str) -> String {
    percent_encoding::percent_decode_str(uri).decode_utf8_lossy().into_owned()
}

fn read_uri(uri: &str, folder: &ModelFolder) -> Option<Vec<u8>> {
    match uri.strip_prefix("data:") {
        Some(data) => STANDARD_NO_PAD.decode(data.split_once(";base64,")?.1.trim_end_matches('=')).ok(),
        None => folder.read(&decoded(uri)),
    }
}

fn view_bytes<'a>(view: &buffer::View, buffers: &'a [Vec<u8>]) -> Option<&'a [u8]> {
    buffers[view.buffer().index()].get(view.offset()..)?.get(..view.length())
}

fn uri_of<'a>(file: &'a Gltf, image: &image::Image) -> Option<&'a str> {
    file.as_json().images[image.index()].uri.as_deref()
}

fn embedded_image(
    file: &Gltf,
    image: &image::Image,
    buffers: &[Vec<u8>],
    folder: &ModelFolder,
) -> Option<Arc<[u8]>> {
    match file.as_json().images[image.index()].buffer_view {
        Some(view) => view_bytes(&file.views().nth(view.value())?, buffers).map(Arc::from),
        None => read_uri(uri_of(file, image).filter(|uri| uri.starts_with("data:"))?, folder).map(Arc::from),
    }
}

/// The library trusts an accessor to be of its attribute's type, and to fit its view.
fn is_readable(
    accessor: &gltf::Accessor,
    dimensions: Dimensions,
    types: &[DataType],
    buffers: &[Vec<u8>],
) -> bool {
    let fits = |view: buffer::View| {
        let stride = view.stride().unwrap_or(accessor.size());
        let needed = accessor.count().checked_sub(1).and_then(|last| {
            last.checked_mul(stride)?.checked_add(accessor.offset())?.checked_add(accessor.size())
        });
        stride >= accessor.size()
            && view_bytes(&view, buffers).zip(needed).is_some_and(|(bytes, needed)| needed <= bytes.len())
    };
    accessor.dimensions() == dimensions
        && types.contains(&accessor.data_type())
        && accessor.sparse().is_none()
        && accessor.view().is_some_and(fits)
}

/// Checks that the library can read a primitive safely, and that its triangles are within the budget.
fn check_primitive(
    primitive: &gltf::Primitive,
    buffers: &[Vec<u8>],
    budget: &mut TriangleBudget,
) -> Fallible<()> {
    use DataType::{F32, U8, U16, U32};
    let accessors = [
        (primitive.get(&Semantic::Positions), Dimensions::Vec3, &[F32][..]),
        (primitive.get(&Semantic::Normals), Dimensions::Vec3, &[F32]),
        (primitive.get(&Semantic::TexCoords(0)), Dimensions::Vec2, &[F32, U8, U16]),
        (primitive.indices(), Dimensions::Scalar, &[U8, U16, U32]),
    ];
    for (accessor, dimensions, types) in &accessors {
        if let Some(accessor) = accessor
            && !is_readable(accessor, *dimensions, types, buffers)
        {
            return Err(gltf_error(format!(
                "accessor {} is sparse, of the wrong type, or beyond its buffer",
                accessor.index()
            )));
        }
    }
    let [positions, .., indices] =
        accessors.map(|(accessor, ..)| accessor.map_or(0, |accessor| accessor.count()));
    let corners = positions.max(indices);
    budget.spend(if primitive.mode() == Mode::Triangles { corners / 3 } else { corners })
}

fn triangles(
    primitive: &gltf::Primitive,
    buffers: &[Vec<u8>],
    budget: &mut TriangleBudget,
) -> Fallible<Mesh> {
    check_primitive(primitive, buffers, budget)?;
    let reader = primitive.reader(|buffer| Some(&buffers[buffer.index()]));
    let mut normals = reader.read_normals().into_iter().flatten();
    let mut uvs = reader.read_tex_coords(0).into_iter().flat_map(|uvs| uvs.into_f32());
    let vertices = reader.read_positions().into_iter().flatten().map(|position| {
        let uv = DVec2::from(uvs.next().unwrap_or_default().map(f64::from));
        Vertex::new(Vec3::from(position).as_dvec3(), uv, normals.next().unwrap_or_default().into())
    });
    let vertices: Vec<Vertex> = vertices.collect();
    let indices: Vec<u32> = match reader.read_indices() {
        Some(indices) => indices.into_u32().collect(),
        None => (0..vertices.len() as u32).collect(),
    };
    if indices.iter().any(|&index| index as usize >= vertices.len()) {
        return Err(gltf_error("a triangle names a vertex that is not there"));
    }
    let triangles = match primitive.mode() {
        Mode::Triangles => indices.as_chunks().0.to_vec(),
        Mode::TriangleStrip => indices
            .windows(3)
            .enumerate()
            .map(|(i, three)| [three[i % 2], three[1 - i % 2], three[2]])
            .collect(),
        Mode::TriangleFan => indices.windows(2).skip(1).map(|pair| [indices[0], pair[0], pair[1]]).collect(),
        Mode::Points | Mode::Lines | Mode::LineLoop | Mode::LineStrip => Vec::new(),
    };
    let mut mesh = Mesh { vertices, triangles };
    mesh.reverse_triangles();
    mesh.fill_in_normals();
    Ok(mesh)
}

fn part(
    file: &Gltf,
    mesh: Mesh,
    material: &gltf::Material,
    images: &[Option<Arc<[u8]>>],
    folder: &ModelFolder,
) -> Part {
    let base = material.pbr_metallic_roughness();
    let image = base.base_color_texture().map(|info| info.texture().source());
    let bitmap = image
        .as_ref()
        .and_then(|image| uri_of(file, image))
        .filter(|uri| !uri.starts_with("data:"))
        .map(decoded);
    let unnamed = || material.index().map_or_else(|| "default".into(), |index| format!("material{index}"));
    let color = match material.index() {
        Some(_) => Some(Vec3::from_slice(&base.base_color_factor()).powf(1.0 / GAMMA)),
        None => FileMaterial::plain().color,
    };
    let look = FileMaterial {
        color,
        image: image.and_then(|image| images[image.index()].clone()),
        is_cut_out: material.alpha_mode() != gltf::material::AlphaMode::Opaque,
        is_two_sided: material.double_sided(),
    };
    Part {
        shader: folder.shader(&material.name().map_or_else(unnamed, String::from), bitmap.as_deref()),
        look,
        mesh,
    }
}
