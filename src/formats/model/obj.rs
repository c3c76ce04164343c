//! Wavefront OBJ, which is Y-up. Each object or group becomes a node.

use glam::{DVec2, Vec3, Vec4};
use rustc_hash::FxHashMap;

use super::mtl::Library;
use super::{
    FileMaterial, Model, ModelFolder, Node, Part, add_polygon, color_bytes, short_name, statements,
    unreadable,
};
use crate::formats::lexer::require_text;
use crate::geometry::{Mesh, Vertex};
use crate::problem::{Code, Fallible, Problem};

const UNNAMED_NODE: &str = "unnamed_object";
const UNNAMED_MATERIAL: &str = "default";

/// A face's corner: its places in the file's lists.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Corner {
    position: usize,
    uv: Option<usize>,
    normal: Option<usize>,
}

/// Faces that follow each other with the same node and material.
struct Run {
    node: String,
    material: String,
    mesh: Mesh,
}

#[derive(Default)]
struct Reader {
    positions: Vec<(Vec3, Vec4)>,
    uvs: Vec<DVec2>,
    normals: Vec<Vec3>,
    node: String,
    material: String,
    libraries: Vec<String>,
    runs: Vec<Run>,
    /// The vertices of the last run. It is empty when the next face starts a new one.
    vertex_by_corner: FxHashMap<Corner, u32>,
}

/// `stem` is the file's name without its folder or extension.
pub fn parse(bytes: &[u8], stem: &str, folder: &ModelFolder) -> Fallible<Model> {
    require_text(bytes)?;
    let mut reader =
        Reader { node: UNNAMED_NODE.into(), material: UNNAMED_MATERIAL.into(), ..Reader::default() };
    statements(bytes, |line, keyword, value| {
        reader.statement(keyword, value).map_err(|problem| Box::new(problem.on_line(line)))
    })?;
    if reader.runs.is_empty() {
        return Err(Problem::error(Code::Syntax, "This OBJ model has no faces").into());
    }

    let library = Library::read(&reader.libraries, stem, folder);
    let mut shader_by_material = FxHashMap::default();
    let mut nodes: Vec<Node> = Vec::new();
    for Run { node: name, material, mut mesh } in reader.runs {
        mesh.reverse_triangles();
        mesh.fill_in_normals();
        let defined = library.get(&material);
        let shader = shader_by_material.entry(material).or_insert_with_key(|material| {
            folder.shader(material, defined.and_then(|defined| defined.image.as_deref()))
        });
        let look = defined.map_or_else(FileMaterial::plain, |defined| FileMaterial::colored(defined.color));
        let part = Part { shader: shader.clone(), look, mesh };
        match nodes.last_mut() {
            Some(node) if node.name == name => node.parts.push(part),
            _ => nodes.push(Node { name, parts: vec![part], ..Node::default() }),
        }
    }
    Model::checked(nodes, "OBJ")
}

fn z_up(x: f32, y: f32, z: f32) -> Vec3 {
    Vec3::new(x, -z, y)
}

/// The words before any comment.
fn words(value: &str) -> impl Iterator<Item = &str> {
    value.split_whitespace().take_while(|word| !word.starts_with('#'))
}

fn numbers(value: &str) -> Fallible<Vec<f32>> {
    let number =
        |word: &str| word.parse().map_err(|_| unreadable("OBJ", format!("`{word:.40}` is not a number")));
    words(value).map(number).collect()
}

/// Lists are numbered from 1, or back from their end with negative numbers.
fn index(word: &str, length: usize) -> Fallible<usize> {
    let index = match word.parse::<isize>() {
        Ok(number @ 1..) => Some(number as usize - 1),
        Ok(number) => length.checked_add_signed(number),
        Err(_) => None,
    };
    let listed = index.filter(|&index| index < length);
    listed.ok_or_else(|| unreadable("OBJ", format!("a face uses `{word:.40}`, which is not listed")))
}

impl Reader {
    fn statement(&mut self, keyword: &str, value: &str) -> Fallible<()> {
        let too_few = || unreadable("OBJ", format!("`{keyword}` has too few numbers"));
        let name_or = |default: &str| short_name(if value.is_empty() { default } else { value }.as_bytes());
        match keyword {
            "v" => self.positions.push(match numbers(value)?[..] {
                [x, y, z, r, g, b, a, ..] => (z_up(x, y, z), Vec4::new(r, g, b, a)),
                [x, y, z, r, g, b] => (z_up(x, y, z), Vec4::new(r, g, b, 1.0)),
                [x, y, z, weight] => (z_up(x, y, z) / weight, Vec4::ONE),
                [x, y, z, ..] => (z_up(x, y, z), Vec4::ONE),
                _ => return Err(too_few()),
            }),
            "vt" => self.uvs.push(match numbers(value)?[..] {
                [u, v, ..] => DVec2::new(u.into(), 1.0 - f64::from(v)),
                [u] => DVec2::new(u.into(), 1.0),
                [] => return Err(too_few()),
            }),
            // Exporters write words such as `-1.#IND` for the normal of a face with no area.
            "vn" => self.normals.push(match numbers(value).as_deref() {
                Ok(&[x, y, z, ..]) => z_up(x, y, z),
                _ => Vec3::ZERO,
            }),
            "f" => self.face(value)?,
            "o" | "g" => {
                self.node = name_or(UNNAMED_NODE);
                self.vertex_by_corner = FxHashMap::default();
            }
            "usemtl" if name_or(UNNAMED_MATERIAL) != self.material => {
                self.material = name_or(UNNAMED_MATERIAL);
                self.vertex_by_corner = FxHashMap::default();
            }
            "mtllib" if !value.is_empty() => self.libraries.push(value.into()),
            _ => {}
        }
        Ok(())
    }

    fn corner(&self, word: &str) -> Fallible<Corner> {
        let mut fields = word.split('/');
        let position = index(fields.next().unwrap_or_default(), self.positions.len())?;
        // Some exporters number UVs and normals that they do not write.
        let mut optional = |length: usize| {
            let field = fields.next().filter(|field| !matches!(*field, "" | "0") && length > 0);
            field.map(|field| index(field, length)).transpose()
        };
        Ok(Corner { position, uv: optional(self.uvs.len())?, normal: optional(self.normals.len())? })
    }

    fn face(&mut self, value: &str) -> Fallible<()> {
        let corners: Vec<Corner> = words(value).map(|word| self.corner(word)).collect::<Fallible<_>>()?;
        if corners.len() < 3 {
            return Ok(());
        }
        if self.vertex_by_corner.is_empty() {
            self.runs.push(Run {
                node: self.node.clone(),
                material: self.material.clone(),
                mesh: Mesh::default(),
            });
        }
        let mesh = &mut self.runs.last_mut().expect("a run has been started").mesh;
        let mut outline = Vec::new();
        for corner in corners {
            outline.push(*self.vertex_by_corner.entry(corner).or_insert_with(|| {
                let (position, color) = self.positions[corner.position];
                let uv = corner.uv.map_or(DVec2::ZERO, |uv| self.uvs[uv]);
                let normal = corner.normal.map_or(Vec3::ZERO, |normal| self.normals[normal]);
                let color = color_bytes(color.as_dvec4());
                mesh.vertices.push(Vertex { color, ..Vertex::new(position.as_dvec3(), uv, normal) });
                mesh.vertices.len() as u32 - 1
            }));
        }
        add_polygon(mesh, &outline)
    }
}
