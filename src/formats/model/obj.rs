//! Wavefront OBJ, which is Y-up. Each object or group becomes a node.

use std::path::Path;

use glam::{DVec2, Vec3};

use super::{FileMaterial, Model, ModelFolder, Node, Part, unreadable};
use crate::formats::lexer::{require_text, text};
use crate::geometry::{Mesh, Vertex};
use crate::problem::{Code, Fallible, Problem};

pub fn parse(bytes: &[u8], folder: &ModelFolder) -> Fallible<Model> {
    require_text(bytes)?;
    let source = normalized_text(bytes);
    // Many models have no library and name their shaders directly, but tobj forgets names that no
    // library defines. So it is given one that defines them all, and the real ones are read apart.
    let values_of = |keyword: &'static str| {
        source.lines().filter_map(move |line| line.trim().strip_prefix(keyword)).map(str::trim)
    };
    let stub_library: String =
        values_of("usemtl").filter(|name| !name.is_empty()).map(|name| format!("newmtl {name}\n")).collect();
    let library_materials: Vec<tobj::Material> = values_of("mtllib")
        .filter_map(|name| tobj::load_mtl_buf(&mut normalized_text(&folder.read(name)?).as_bytes()).ok())
        .flat_map(|(materials, _)| materials)
        .collect();

    let input = format!("mtllib all\n{source}");
    let mut unread = input.as_bytes();
    let load =
        |path: &Path| tobj::load_mtl_buf(&mut if path == "all" { stub_library.as_bytes() } else { &[] });
    let (objects, materials) =
        tobj::load_obj_buf(&mut unread, &tobj::GPU_LOAD_OPTIONS, load).map_err(|error| {
            let lines_read = input[..input.len() - unread.len()].lines().count() - 1;
            unreadable("OBJ", error).on_line(lines_read as u32)
        })?;
    let materials = materials.unwrap_or_default();

    let mut nodes: Vec<Node> = Vec::new();
    for object in objects.into_iter().filter(|object| !object.mesh.indices.is_empty()) {
        let material = object
            .mesh
            .material_id
            .and_then(|id| materials.get(id))
            .map_or("default", |material| &material.name);
        let defined = library_materials.iter().find(|defined| defined.name == material);
        let shader = folder.shader(material, defined.and_then(|defined| defined.diffuse_texture.as_deref()));
        let look = defined.map_or_else(FileMaterial::plain, |defined| {
            FileMaterial::colored(defined.diffuse.map(Vec3::from))
        });
        let part = Part { shader, look, mesh: mesh(&object.mesh) };
        match nodes.last_mut() {
            Some(node) if node.name == object.name => node.parts.push(part),
            _ => nodes.push(Node { name: object.name, parts: vec![part], ..Node::default() }),
        }
    }
    if nodes.is_empty() {
        return Err(Problem::error(Code::Syntax, "This OBJ model has no faces").into());
    }
    Model::checked(nodes, "OBJ")
}

/// The text with no byte order mark and with plain line ends, as tobj needs it.
fn normalized_text(bytes: &[u8]) -> String {
    text(bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

fn mesh(source: &tobj::Mesh) -> Mesh {
    let z_up = |numbers: &[f32], i: usize| {
        numbers.get(i * 3..i * 3 + 3).map_or(Vec3::ZERO, |v| Vec3::new(v[0], -v[2], v[1]))
    };
    let vertices = (0..source.positions.len() / 3).map(|i| {
        let uv = source
            .texcoords
            .get(i * 2..i * 2 + 2)
            .map_or(DVec2::ZERO, |uv| DVec2::new(uv[0].into(), 1.0 - f64::from(uv[1])));
        Vertex::new(z_up(&source.positions, i).as_dvec3(), uv, z_up(&source.normals, i))
    });
    let mut mesh = Mesh { vertices: vertices.collect(), triangles: source.indices.as_chunks().0.to_vec() };
    mesh.reverse_triangles();
    mesh.fill_in_normals();
    mesh
}
