//! Model files, read into one kind of node tree with Z up.

pub mod ase;
pub mod md3;
pub mod obj;

use glam::DAffine3;

use super::{name_key, without_extension};
use crate::geometry::Mesh;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    pub nodes: Vec<Node>,
}

/// A mesh, a dummy or a group.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    pub name: String,
    pub parent: Option<usize>,
    /// The node's own axes and pivot. Its vertices are already in the model's space.
    pub model_from_node: DAffine3,
    pub parts: Vec<Part>,
}

/// The triangles of a node that share a shader.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    pub shader: String,
    pub mesh: Mesh,
}

impl Model {
    /// Every part, with the index of its node.
    pub fn parts(&self) -> impl Iterator<Item = (u32, &Part)> {
        (0..).zip(&self.nodes).flat_map(|(index, node)| node.parts.iter().map(move |part| (index, part)))
    }
}

/// The shader that a material stands for, in a model that lies in `folder`.
fn shader_name(material: &str, bitmap: Option<&str>, folder: &str) -> String {
    const ROOTS: [&str; 2] = ["models/", "textures/"];
    let names_shader = ROOTS.iter().any(|root| name_key(material).starts_with(root));
    let path =
        bitmap.filter(|bitmap| !names_shader && !bitmap.is_empty()).unwrap_or(material).replace('\\', "/");
    let path = without_extension(&path);
    let file = path.rsplit('/').next().unwrap_or(path);
    // Exporters write paths on the artist's own disk.
    let foreign = path.starts_with('/') || path.contains(':') || path.contains("..");
    if !foreign && path.contains('/') {
        return path.to_owned();
    }
    let key = name_key(path);
    match ROOTS.iter().find_map(|root| key.find(&format!("/{root}"))) {
        Some(slash) => path[slash + 1..].to_owned(),
        None if folder.is_empty() => file.to_owned(),
        None => format!("{folder}/{file}"),
    }
}
