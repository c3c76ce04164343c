//! Model files, read into one kind of node tree with Z up.

pub mod ase;
#[cfg(feature = "fbx")]
pub mod fbx;
pub mod gltf;
mod iqm;
mod lwo;
pub mod md3;
mod mtl;
mod obj;
mod skin;

use std::sync::Arc;

use bytemuck::Pod;
use glam::{DAffine3, DVec3, DVec4, Vec3};

pub use self::skin::Skin;
use super::lexer::text;
use super::{name_key, without_extension};
use crate::geometry::{Bounds, Mesh, triangulate_outline};
use crate::problem::{Code, Fallible, Problem, catch_panic, lines_of};

pub const EXTENSIONS: [&str; 8] = ["ase", "md3", "obj", "lwo", "iqm", "fbx", "gltf", "glb"];
/// What to do with a model of another format.
pub const EXPORT_ADVICE: &str = "Export it as ASE, MD3, OBJ, LWO, IQM, FBX or glTF.";
/// The property in which 3ds Max exports a node's user buffer.
const USER_TEXT: &str = "UDP3DSMAX";
/// Far more than any map can use, and few enough to fit in memory.
const MAX_TRIANGLES: usize = 8 << 20;
/// A tangled outline takes far more than linear time to cut into triangles. LightWave stops at 1,023.
const MAX_POLYGON_CORNERS: usize = 4096;
/// Longer names are cut, since every part has a copy of its own. It is four times a Windows path.
const MAX_NAME_BYTES: usize = 1024;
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

/// Reads a model of any format, by the extension of its `path` in the game. Only an MD3 has frames.
pub fn parse(
    path: &str,
    bytes: &[u8],
    frame: u32,
    read: &dyn Fn(&str) -> Option<Vec<u8>>,
) -> Fallible<Model> {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    let folder = ModelFolder { path: folder, read };
    // The libraries that read some formats panic on input that they did not foresee.
    let parsed = catch_panic(|| parse_format(name, bytes, frame, &folder)).unwrap_or_else(|message| {
        Err(Problem::error(Code::Syntax, format!("This model cannot be read: {message}")).into())
    });
    parsed.map_err(|problem| match problem.code {
        Code::Unsupported => {
            let message = format!("The model `{path}` is left out: {}", problem.message);
            Problem { message, ..*problem }.about(path).into()
        }
        _ => problem,
    })
}

fn parse_format(name: &str, bytes: &[u8], frame: u32, folder: &ModelFolder) -> Fallible<Model> {
    let stem = without_extension(name);
    match name_key(&name[stem.len()..]).as_str() {
        ".ase" => ase::parse(bytes, folder.path),
        ".md3" => {
            let mut model = md3::parse(bytes, folder.path, frame)?;
            if let Some(skin) = folder.read(&Skin::default_name(stem)) {
                Skin::parse(&skin).apply_by_surface(&mut model, folder.path);
            }
            Ok(model)
        }
        ".obj" => obj::parse(bytes, stem, folder),
        ".lwo" => lwo::parse(bytes, folder.path),
        ".iqm" => iqm::parse(bytes, folder.path),
        #[cfg(feature = "fbx")]
        ".fbx" => fbx::parse(bytes, folder),
        #[cfg(not(feature = "fbx"))]
        ".fbx" => Err(unsupported(
            "this build does not read FBX",
            "Export it as glTF, or build Portalscope with the `fbx` feature.",
        )),
        ".gltf" | ".glb" => gltf::parse(bytes, folder),
        _ => Err(unsupported("its format is not supported", EXPORT_ADVICE)),
    }
}

/// Nodes can share a mesh, so a small file could stand for any number of triangles.
#[derive(Default)]
struct TriangleBudget {
    spent: usize,
}

impl TriangleBudget {
    fn spend(&mut self, triangles: usize) -> Fallible<()> {
        self.spent = self.spent.saturating_add(triangles);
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

/// [`parse`] puts the model's name before the reason.
fn unsupported(reason: impl Into<String>, fix: &str) -> Box<Problem> {
    Problem::warning(Code::Unsupported, reason).fix(fix).into()
}

fn records<T: Pod>(bytes: &[u8], at: u32, count: u32) -> Option<Vec<T>> {
    let length = (count as usize).checked_mul(size_of::<T>())?;
    Some(bytemuck::pod_collect_to_vec(bytes.get(at as usize..)?.get(..length)?))
}

/// The text before any zero byte.
fn short_name(bytes: &[u8]) -> String {
    let length = bytes.iter().take(MAX_NAME_BYTES).take_while(|&&byte| byte != 0).count();
    text(&bytes[..length]).into_owned()
}

/// Calls `visit` with the line, keyword and value of each statement of an OBJ or an MTL.
fn statements<E>(bytes: &[u8], mut visit: impl FnMut(u32, &str, &str) -> Result<(), E>) -> Result<(), E> {
    let mut statement = String::new();
    for (number, line) in (1..).zip(lines_of(bytes)) {
        statement += text(line).trim_start_matches('\u{feff}').trim();
        // A backslash joins lists of numbers. After a name or a comment, it is the end of a Windows path.
        if statement.ends_with('\\') && statement.starts_with(['v', 'f']) {
            statement.pop();
            statement.push(' ');
            continue;
        }
        let (keyword, value) = first_word(&statement);
        visit(number, keyword, value)?;
        statement.clear();
    }
    Ok(())
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// Channels are from 0 to 1. As in q3map2, no gamma is applied.
fn color_bytes(color: DVec4) -> [u8; 4] {
    color.to_array().map(|channel| (channel * 255.0).round() as u8)
}

/// Adds the triangles of a polygon whose corners are among the mesh's vertices.
fn add_polygon(mesh: &mut Mesh, outline: &[u32]) -> Fallible<()> {
    if outline.len() > MAX_POLYGON_CORNERS {
        let message = format!("A polygon of the model has more than {MAX_POLYGON_CORNERS} corners");
        return Err(Problem::error(Code::Limit, message).into());
    }
    let points: Vec<DVec3> = outline.iter().map(|&vertex| mesh.vertices[vertex as usize].position).collect();
    let triangles = triangulate_outline(&points).into_iter();
    mesh.triangles.extend(triangles.map(|triangle| triangle.map(|corner| outline[corner as usize])));
    TriangleBudget::default().spend(mesh.triangles.len())
}

/// Parents are found by name or by number, so a repeated one can make a node its own ancestor.
fn cut_cycles(nodes: &mut [Node]) {
    let mut walked_from = vec![None; nodes.len()];
    for start in 0..nodes.len() {
        let mut node = start;
        while walked_from[node].is_none() {
            walked_from[node] = Some(start);
            match nodes[node].parent {
                Some(parent) if walked_from[parent] == Some(start) => nodes[node].parent = None,
                Some(parent) => node = parent,
                None => {}
            }
        }
    }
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
