//! glTF 2, as text or as a `.glb`. It is Y-up.

mod accessor;
mod meshopt;

use std::borrow::Cow;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use glam::{DAffine2, DAffine3, DMat3, DVec2, DVec3, Mat4, Vec2, Vec3};
use gltf::mesh::{Mode, Semantic};
use gltf::{Gltf, buffer, image, texture};
use rustc_hash::FxHashSet;
use serde::Deserialize;
use serde_json::Value;

use self::accessor::Views;
use self::meshopt::PackedView;
use super::{
    FileMaterial, Model, ModelFolder, Node, Part, TriangleBudget, USER_TEXT, color_bytes, unreadable,
    unsupported,
};
use crate::formats::lod::plain_lines;
use crate::geometry::{Mesh, Vertex};
use crate::problem::{Code, Fallible, Problem};

const Z_UP: DAffine3 =
    DAffine3 { matrix3: DMat3::from_cols(DVec3::X, DVec3::Z, DVec3::NEG_Y), translation: DVec3::ZERO };

/// glTF's colour factors are linear. The picture's colours have this gamma.
const GAMMA: f32 = 2.2;

/// A file that requires one of these has no meshes without it. Other extensions may be ignored.
const UNREAD_MESH_EXTENSIONS: [&str; 3] =
    ["KHR_draco_mesh_compression", "KHR_meshopt_compression", "EXT_mesh_gpu_instancing"];
/// As for any file, since a few bytes can claim to unpack to any size.
const MAX_UNPACKED_BYTES: usize = 512 << 20;

fn gltf_error(reason: impl std::fmt::Display) -> Box<Problem> {
    unreadable("glTF", reason)
}

pub fn parse(bytes: &[u8], folder: &ModelFolder) -> Fallible<Model> {
    let file = open(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))?;
    let buffers: Vec<_> =
        file.buffers().map(|buffer| buffer_bytes(&file, &buffer, folder)).collect::<Fallible<_>>()?;
    let views = views(&file, &buffers)?;
    let images: Vec<_> = file.images().map(|image| embedded_image(&file, &image, &views, folder)).collect();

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
            let mesh = triangles(&primitive, &views, &mut budget)?.placed(model_from_node);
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
    let mut root = document.into_json();
    let required = std::mem::take(&mut root.extensions_required);
    if let Some(extension) = required.iter().find(|name| UNREAD_MESH_EXTENSIONS.contains(&name.as_str())) {
        return Err(unsupported(
            format!("`{extension}` is not supported"),
            "Export it without that extension.",
        ));
    }
    // The library's validation would use an accessor's index before checking it.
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

fn buffer_bytes<'a>(
    file: &'a Gltf,
    buffer: &buffer::Buffer,
    folder: &ModelFolder,
) -> Fallible<Cow<'a, [u8]>> {
    // Such a buffer is only for readers that cannot unpack the views, and is usually left out.
    if buffer.extension_value(meshopt::EXTENSION).is_some_and(|extension| extension["fallback"] == true) {
        return Ok(Cow::default());
    }
    match buffer.source() {
        buffer::Source::Bin => {
            file.blob.as_deref().map(Cow::from).ok_or_else(|| gltf_error("its binary chunk is missing"))
        }
        buffer::Source::Uri(uri) => read_uri(uri, folder)
            .map(Cow::from)
            .ok_or_else(|| gltf_error(format!("`{uri:.60}` is missing or damaged"))),
    }
}

fn views<'a>(file: &Gltf, buffers: &'a [Cow<[u8]>]) -> Fallible<Views<'a>> {
    let mut views = Vec::new();
    let mut unpacked_bytes: usize = 0;
    for view in file.views() {
        let Some(extension) = view.extension_value(meshopt::EXTENSION) else {
            let bytes = buffers[view.buffer().index()].get(view.offset()..);
            views.push(bytes.and_then(|bytes| bytes.get(..view.length())).map(Cow::from));
            continue;
        };
        let packed = PackedView::deserialize(extension).map_err(gltf_error)?;
        unpacked_bytes = unpacked_bytes.saturating_add(packed.unpacked_size());
        if unpacked_bytes > MAX_UNPACKED_BYTES {
            let message = format!("The model unpacks to more than {} MiB", MAX_UNPACKED_BYTES >> 20);
            return Err(Problem::error(Code::Limit, message).into());
        }
        views.push(packed.unpack(buffers).map(Cow::from));
    }
    Ok(Views(views))
}

fn uri_of<'a>(file: &'a Gltf, image: &image::Image) -> Option<&'a str> {
    file.as_json().images[image.index()].uri.as_deref()
}

fn embedded_image(
    file: &Gltf,
    image: &image::Image,
    views: &Views,
    folder: &ModelFolder,
) -> Option<Arc<[u8]>> {
    match file.as_json().images[image.index()].buffer_view {
        Some(view) => views.bytes(&file.views().nth(view.value())?).map(Arc::from),
        None => read_uri(uri_of(file, image).filter(|uri| uri.starts_with("data:"))?, folder).map(Arc::from),
    }
}

fn color_texture<'a>(material: &gltf::Material<'a>) -> Option<texture::Info<'a>> {
    let older = || material.pbr_specular_glossiness()?.diffuse_texture();
    material.pbr_metallic_roughness().base_color_texture().or_else(older)
}

/// Formats such as WebP give the image in an extension.
fn image_of<'a>(file: &'a Gltf, texture: &gltf::Texture<'a>) -> Option<image::Image<'a>> {
    let in_extension = || texture.extensions()?.values().find_map(|extension| extension["source"].as_u64());
    texture.source().or_else(|| file.images().nth(in_extension()? as usize))
}

/// Which set of UVs a material's image uses, and how they are moved. A shader has no place for that.
fn uv_mapping(material: &gltf::Material) -> (u32, DAffine2) {
    let Some(info) = color_texture(material) else { return (0, DAffine2::IDENTITY) };
    let Some(transform) = info.texture_transform() else { return (info.tex_coord(), DAffine2::IDENTITY) };
    let image_from_mesh = DAffine2::from_scale_angle_translation(
        Vec2::from(transform.scale()).as_dvec2(),
        // It is anticlockwise in the image, where V runs down.
        -f64::from(transform.rotation()),
        Vec2::from(transform.offset()).as_dvec2(),
    );
    (transform.tex_coord().unwrap_or(info.tex_coord()), image_from_mesh)
}

fn attribute<const N: usize>(
    primitive: &gltf::Primitive,
    semantic: Semantic,
    views: &Views,
    limit: usize,
) -> Fallible<Vec<[f64; N]>> {
    primitive.get(&semantic).map_or(Ok(Vec::new()), |accessor| views.read(&accessor, limit))
}

fn vertices(primitive: &gltf::Primitive, views: &Views, count: usize) -> Fallible<Vec<Vertex>> {
    let positions = attribute(primitive, Semantic::Positions, views, count)?.into_iter();
    let mut vertices: Vec<Vertex> =
        positions.map(|position| Vertex::new(position.into(), DVec2::ZERO, Vec3::ZERO)).collect();
    for (vertex, normal) in vertices.iter_mut().zip(attribute(primitive, Semantic::Normals, views, count)?) {
        vertex.normal = DVec3::from(normal).as_vec3();
    }
    for (vertex, color) in vertices.iter_mut().zip(attribute(primitive, Semantic::Colors(0), views, count)?) {
        vertex.color = color_bytes(color.into());
    }
    let (set, image_from_mesh) = uv_mapping(&primitive.material());
    let set = if primitive.get(&Semantic::TexCoords(set)).is_some() { set } else { 0 };
    for (vertex, uv) in vertices.iter_mut().zip(attribute(primitive, Semantic::TexCoords(set), views, count)?)
    {
        vertex.uv = image_from_mesh.transform_point2(uv.into());
    }
    Ok(vertices)
}

fn triangles(primitive: &gltf::Primitive, views: &Views, budget: &mut TriangleBudget) -> Fallible<Mesh> {
    let vertex_count = primitive.get(&Semantic::Positions).map_or(0, |accessor| accessor.count());
    let corners = primitive.indices().map_or(0, |accessor| accessor.count()).max(vertex_count);
    budget.spend(if primitive.mode() == Mode::Triangles { corners / 3 } else { corners })?;
    let vertices = vertices(primitive, views, vertex_count)?;
    let indices: Vec<u32> = match primitive.indices() {
        Some(accessor) => views.read(&accessor, corners)?.into_iter().map(|[index]| index as u32).collect(),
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
    let image = color_texture(material).and_then(|info| image_of(file, &info.texture()));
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
