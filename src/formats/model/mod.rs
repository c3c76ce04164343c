//! Model files, read into one kind of node tree with Z up.

pub mod ase;
#[cfg(feature = "fbx")]
pub mod fbx;
pub mod gltf;
pub mod md3;
pub mod obj;

use std::sync::Arc;

use glam::{DAffine3, Vec3};

use super::{name_key, without_extension};
use crate::geometry::{Bounds, Mesh};
use crate::problem::{Code, Fallible, Problem};

pub const EXTENSIONS: [&str; 6] = ["ase", "md3", "obj", "fbx", "gltf", "glb"];
/// The property in which 3ds Max exports a node's user buffer.
const USER_TEXT: &str = "UDP3DSMAX";
/// Far more than any map can use, and few enough to fit in memory.
const MAX_TRIANGLES: usize = 8 << 20;
/// The colour of triangles that have no material: light grey.
const DEFAULT_COLOR: Vec3 = Vec3::splat(0.75);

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
    /// The node's user buffer, with plain line ends.
    pub text: String,
    pub parts: Vec<Part>,
}

/// The triangles of a node that share a shader.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    pub shader: String,
    pub look: FileMaterial,
    pub mesh: Mesh,
}

/// What a model's own file says of a material. The game never sees this.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FileMaterial {
    pub color: Option<Vec3>,
    /// An image file that is packed in the model.
    pub image: Option<Arc<[u8]>>,
    pub is_cut_out: bool,
    pub is_two_sided: bool,
}

impl FileMaterial {
    fn colored(color: Option<Vec3>) -> Self {
        Self { color, ..Self::default() }
    }

    /// For triangles that have no material.
    fn plain() -> Self {
        Self::colored(Some(DEFAULT_COLOR))
    }
}

/// The game folder that a model is in, from which the model's other files are found.
pub struct ModelFolder<'a> {
    pub path: &'a str,
    /// Gives a file by its path in the game.
    pub read: &'a dyn Fn(&str) -> Option<Vec<u8>>,
}

impl ModelFolder<'_> {
    /// The game's path for a path that starts at the model's folder.
    fn resolve(&self, relative: &str) -> Option<String> {
        let mut steps = Vec::new();
        for step in self.path.split('/').chain(relative.split(['/', '\\'])) {
            match step {
                "" | "." => {}
                ".." => {
                    steps.pop()?;
                }
                _ => steps.push(step),
            }
        }
        Some(steps.join("/"))
    }

    fn read(&self, relative: &str) -> Option<Vec<u8>> {
        (self.read)(&self.resolve(relative)?)
    }

    /// As [`shader_name`], for formats that say where an image is from the model.
    fn shader(&self, material: &str, bitmap: Option<&str>) -> String {
        let path = bitmap.and_then(|bitmap| self.resolve(bitmap));
        match path.filter(|path| !names_shader(material) && (self.read)(path).is_some()) {
            Some(path) => without_extension(&path).to_owned(),
            // A material's name can end in a dot and a number, which is no extension.
            None if bitmap.is_none() && !names_shader(material) => {
                shader_name(&material.replace('.', "_"), None, self.path)
            }
            None => shader_name(material, bitmap, self.path),
        }
    }
}

/// Nodes can share a mesh, so a small file could stand for any number of triangles.
#[derive(Default)]
struct TriangleBudget {
    spent: usize,
}

impl TriangleBudget {
    fn spend(&mut self, triangles: usize) -> Fallible<()> {
        self.spent += triangles;
        if self.spent > MAX_TRIANGLES {
            let message = format!("The model has more than {MAX_TRIANGLES} triangles");
            return Err(Problem::error(Code::Limit, message).into());
        }
        Ok(())
    }
}

fn unreadable(format: &str, reason: impl std::fmt::Display) -> Box<Problem> {
    Problem::error(Code::Syntax, format!("This {format} model cannot be read: {reason}")).into()
}

impl Node {
    pub fn bounds(&self) -> Bounds {
        self.parts.iter().map(|part| part.mesh.bounds()).collect()
    }

    pub fn triangles(&self) -> usize {
        self.parts.iter().map(|part| part.mesh.triangles.len()).sum()
    }
}

impl Model {
    fn checked(nodes: Vec<Node>, format: &str) -> Fallible<Self> {
        let model = Self { nodes };
        let are_finite = model
            .parts()
            .flat_map(|(_, part)| &part.mesh.vertices)
            .all(|vertex| vertex.position.is_finite() && vertex.uv.is_finite());
        if are_finite && model.nodes.iter().all(|node| node.model_from_node.is_finite()) {
            return Ok(model);
        }
        Err(unreadable(format, "a coordinate is not a finite number"))
    }

    pub fn bounds(&self) -> Bounds {
        self.nodes.iter().map(Node::bounds).collect()
    }

    /// Every part, with the index of its node.
    pub fn parts(&self) -> impl Iterator<Item = (u32, &Part)> {
        (0..).zip(&self.nodes).flat_map(|(index, node)| node.parts.iter().map(move |part| (index, part)))
    }
}

/// The folders that shaders' names start with.
const SHADER_ROOTS: [&str; 2] = ["models/", "textures/"];

fn names_shader(material: &str) -> bool {
    SHADER_ROOTS.iter().any(|root| name_key(material).starts_with(root))
}

/// The shader that a material stands for, in a model that lies in `folder`.
fn shader_name(material: &str, bitmap: Option<&str>, folder: &str) -> String {
    let path = bitmap
        .filter(|bitmap| !names_shader(material) && !bitmap.is_empty())
        .unwrap_or(material)
        .replace('\\', "/");
    let path = without_extension(&path);
    let file = path.rsplit('/').next().unwrap_or(path);
    // Exporters write paths on the artist's own disk.
    let foreign = path.starts_with('/') || path.contains(':') || path.contains("..");
    if !foreign && path.contains('/') {
        return path.to_owned();
    }
    let key = name_key(path);
    match SHADER_ROOTS.iter().find_map(|root| key.find(&format!("/{root}"))) {
        Some(slash) => path[slash + 1..].to_owned(),
        None if folder.is_empty() => file.to_owned(),
        None => format!("{folder}/{file}"),
    }
}
