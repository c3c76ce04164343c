//! Quake 3's own model format. One frame of it is read.

use std::f32::consts::TAU;

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, DVec3, Vec2, Vec3};

use super::{FileMaterial, Model, Node, Part, records, shader_name};
use crate::formats::bsp::Name;
use crate::geometry::{Mesh, Vertex};
use crate::problem::{Code, Fallible, Problem, counted};

/// Positions are stored as whole numbers of these steps to a unit.
const POSITION_STEPS: f64 = 64.0;
/// The angles of a normal are stored as whole numbers of these steps to a turn.
const ANGLE_STEPS: f32 = 256.0;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Header {
    magic: [u8; 4],
    version: u32,
    name: Name,
    flags: u32,
    frames: u32,
    tags: u32,
    surfaces: u32,
    skins: u32,
    frames_at: u32,
    tags_at: u32,
    surfaces_at: u32,
    end: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Tag {
    name: Name,
    origin: Vec3,
    axes: [Vec3; 3],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Surface {
    magic: [u8; 4],
    name: Name,
    flags: u32,
    frames: u32,
    shaders: u32,
    vertices: u32,
    triangles: u32,
    triangles_at: u32,
    shaders_at: u32,
    uvs_at: u32,
    vertices_at: u32,
    end: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct PackedVertex {
    position: [i16; 3],
    polar: u8,
    azimuth: u8,
}

pub fn parse(bytes: &[u8], folder: &str, frame: u32) -> Fallible<Model> {
    if !bytes.starts_with(b"IDP3\x0f\0\0\0") {
        return Err(Problem::error(Code::Syntax, "This is not an MD3 model of version 15").into());
    }
    let damaged = || Problem::error(Code::Syntax, "This MD3 model is cut short or damaged");
    let header: Header = records(bytes, 0, 1).ok_or_else(damaged)?[0];
    if frame > 0 && frame >= header.frames {
        let message = format!(
            "This MD3 model has no frame {frame}: it has {}",
            counted(header.frames as usize, "frame")
        );
        return Err(Problem::error(Code::MissingAsset, message)
            .fix("Correct the `_frame` key. The first frame is 0.")
            .into());
    }
    Model::checked(read(bytes, &header, folder, frame).ok_or_else(damaged)?, "MD3")
}

/// A frame's records, from a list that has `count` for each frame.
fn frame_records<T: Pod>(bytes: &[u8], at: u32, count: u32, frame: u32) -> Option<Vec<T>> {
    let skipped = count.checked_mul(frame)?.checked_mul(size_of::<T>() as u32)?;
    records(bytes, at.checked_add(skipped)?, count)
}

fn read(bytes: &[u8], header: &Header, folder: &str, frame: u32) -> Option<Vec<Node>> {
    let mut nodes = Vec::new();
    let mut rest = bytes.get(header.surfaces_at as usize..)?;
    for _ in 0..header.surfaces {
        let surface: Surface = records(rest, 0, 1)?[0];
        let (surface_bytes, after) =
            rest.split_at_checked((surface.end as usize).max(size_of::<Surface>()))?;
        let shader = records::<Name>(surface_bytes, surface.shaders_at, surface.shaders.min(1))?
            .pop()
            .unwrap_or(surface.name);
        let part = Part {
            shader: shader_name(&shader.text(), None, folder),
            look: FileMaterial::default(),
            mesh: mesh(surface_bytes, &surface, frame)?,
        };
        nodes.push(Node { name: surface.name.text().into_owned(), parts: vec![part], ..Node::default() });
        rest = after;
    }
    for Tag { name, origin, axes: [x, y, z] } in frame_records(bytes, header.tags_at, header.tags, frame)? {
        let model_from_node = Affine3A::from_cols(x.into(), y.into(), z.into(), origin.into()).as_daffine3();
        nodes.push(Node { name: name.text().into_owned(), model_from_node, ..Node::default() });
    }
    Some(nodes)
}

fn mesh(bytes: &[u8], surface: &Surface, frame: u32) -> Option<Mesh> {
    let uvs: Vec<Vec2> = records(bytes, surface.uvs_at, surface.vertices)?;
    let packed: Vec<PackedVertex> = frame_records(bytes, surface.vertices_at, surface.vertices, frame)?;
    let triangles: Vec<[u32; 3]> = records(bytes, surface.triangles_at, surface.triangles)?;
    let vertices = packed.iter().zip(uvs).map(|(vertex, uv)| {
        let sin_cos = |angle: u8| (f32::from(angle) * TAU / ANGLE_STEPS).sin_cos();
        let (polar_sin, polar_cos) = sin_cos(vertex.polar);
        let (azimuth_sin, azimuth_cos) = sin_cos(vertex.azimuth);
        let normal = Vec3::new(azimuth_cos * polar_sin, azimuth_sin * polar_sin, polar_cos);
        let uv = if uv.is_finite() { uv } else { Vec2::ZERO };
        Vertex::new(DVec3::from(vertex.position.map(f64::from)) / POSITION_STEPS, uv.as_dvec2(), normal)
    });
    let in_range = triangles.as_flattened().iter().all(|&vertex| vertex < surface.vertices);
    in_range.then(|| Mesh { vertices: vertices.collect(), triangles })
}
