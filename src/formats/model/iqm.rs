//! The Inter-Quake Model format, in its bind pose. Its axes and winding are the game's.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{DVec2, DVec4, Vec3};

use super::{
    FileMaterial, Model, Node, Part, TriangleBudget, color_bytes, records, shader_name, short_name,
    unreadable,
};
use crate::geometry::{Mesh, Vertex};
use crate::problem::{Code, Fallible, Problem};

/// What a vertex array holds.
const POSITION: u32 = 0;
const UV: u32 = 1;
const NORMAL: u32 = 2;
const COLOR: u32 = 6;
/// The types of number that q3map2 reads.
const UNSIGNED_BYTE: u32 = 1;
const FLOAT: u32 = 7;

/// The start of the header. The rest is for animation.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Header {
    magic: [u8; 16],
    version: u32,
    file_size: u32,
    flags: u32,
    text_size: u32,
    text_at: u32,
    meshes: u32,
    meshes_at: u32,
    arrays: u32,
    vertices: u32,
    arrays_at: u32,
    triangles: u32,
    triangles_at: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct MeshRecord {
    name_at: u32,
    material_at: u32,
    first_vertex: u32,
    vertices: u32,
    first_triangle: u32,
    triangles: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct VertexArray {
    kind: u32,
    flags: u32,
    number_type: u32,
    components: u32,
    at: u32,
}

pub fn parse(bytes: &[u8], folder: &str) -> Fallible<Model> {
    if !bytes.starts_with(b"INTERQUAKEMODEL\0\x02\0\0\0") {
        return Err(Problem::error(Code::Syntax, "This is not an IQM model of version 2").into());
    }
    let damaged = || unreadable("IQM", "it is cut short or damaged");
    let header: Header = records(bytes, 0, 1).ok_or_else(damaged)?[0];
    let meshes: Vec<MeshRecord> = records(bytes, header.meshes_at, header.meshes).ok_or_else(damaged)?;
    if meshes.is_empty() {
        return Err(unreadable("IQM", "it has no meshes"));
    }
    let mut budget = TriangleBudget::default();
    for mesh in &meshes {
        budget.spend(mesh.triangles.max(mesh.vertices / 3) as usize)?;
    }
    Model::checked(nodes(bytes, &header, &meshes, folder).ok_or_else(damaged)?, "IQM")
}

fn span(first: u32, count: u32) -> Option<Range<usize>> {
    Some(first as usize..first.checked_add(count)? as usize)
}

fn nodes(bytes: &[u8], header: &Header, meshes: &[MeshRecord], folder: &str) -> Option<Vec<Node>> {
    let text = bytes.get(span(header.text_at, header.text_size)?)?;
    let name = |at: u32| text.get(at as usize..).map(short_name);
    let all_vertices = vertices(bytes, header)?;
    let all_triangles: Vec<[u32; 3]> = records(bytes, header.triangles_at, header.triangles)?;
    let mut nodes = Vec::new();
    for record in meshes {
        let mut mesh = Mesh {
            vertices: all_vertices.get(span(record.first_vertex, record.vertices)?)?.to_vec(),
            triangles: all_triangles.get(span(record.first_triangle, record.triangles)?)?.to_vec(),
        };
        for vertex in mesh.triangles.as_flattened_mut() {
            *vertex = vertex.checked_sub(record.first_vertex).filter(|&vertex| vertex < record.vertices)?;
        }
        mesh.fill_in_normals();
        let material = name(record.material_at)?;
        let shader = shader_name(if material.is_empty() { "default" } else { &material }, None, folder);
        let mut node = Node { name: name(record.name_at)?, ..Node::default() };
        if !mesh.triangles.is_empty() {
            node.parts.push(Part { shader, look: FileMaterial::default(), mesh });
        }
        nodes.push(node);
    }
    Some(nodes)
}

fn vertices(bytes: &[u8], header: &Header) -> Option<Vec<Vertex>> {
    let arrays: Vec<VertexArray> = records(bytes, header.arrays_at, header.arrays)?;
    let read = |kind: u32| match arrays.iter().find(|array| array.kind == kind) {
        Some(array) => array.values(bytes, header.vertices),
        None => Some(Vec::new()),
    };
    let vertex = |position: DVec4| Vertex::new(position.truncate(), DVec2::ZERO, Vec3::ZERO);
    let mut vertices: Vec<Vertex> = read(POSITION)?.into_iter().map(vertex).collect();
    for (vertex, uv) in vertices.iter_mut().zip(read(UV)?) {
        vertex.uv = DVec2::new(uv.x, uv.y);
    }
    for (vertex, normal) in vertices.iter_mut().zip(read(NORMAL)?) {
        vertex.normal = normal.truncate().as_vec3();
    }
    for (vertex, color) in vertices.iter_mut().zip(read(COLOR)?) {
        vertex.color = color_bytes(color);
    }
    Some(vertices)
}

impl VertexArray {
    /// Empty if its numbers are of another type. A missing fourth component is 1, which suits a colour.
    fn values(&self, bytes: &[u8], count: u32) -> Option<Vec<DVec4>> {
        let length = count.checked_mul(self.components).filter(|_| (2..=4).contains(&self.components))?;
        let numbers: Vec<f32> = match self.number_type {
            FLOAT => records(bytes, self.at, length)?,
            UNSIGNED_BYTE if self.kind == COLOR => records::<u8>(bytes, self.at, length)?
                .into_iter()
                .map(|byte| f32::from(byte) / 255.0)
                .collect(),
            _ => Vec::new(),
        };
        let value = |numbers: &[f32]| {
            let mut value = DVec4::W;
            for (axis, &number) in numbers.iter().enumerate() {
                value[axis] = number.into();
            }
            value
        };
        Some(numbers.chunks(self.components as usize).map(value).collect())
    }
}
