//! Vertex formats, and their layouts for wgpu.

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec2, Vec3};
use wgpu::{VertexBufferLayout, VertexStepMode, vertex_attr_array};

use super::color::Color;
use crate::world::{Geometry, Model};

/// The engine's limit. The overlays of any further models stay where they were built.
pub const MAX_MOVING_MODELS: usize = 256;

/// A tag has a model's number in its top byte, as `frame.wgsl` expects.
const MODEL_TAG_SHIFT: u32 = 24;

/// `Vertex` in `surface.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct SurfaceVertex {
    pub position: Vec3,
    pub uv: Vec2,
    /// The third number is the page.
    pub lightmap_uv: Vec3,
    pub normal: Vec3,
    pub color: [u8; 4],
}

/// A corner of an overlay's triangle, or an end of a hairline.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct FillVertex {
    position: Vec3,
    color: Color,
    /// A [`model_tag`], combined with a pattern or a cluster.
    tag: u32,
}

/// `Line` in `line.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct ThickLine {
    pub start: Vec3,
    pub end: Vec3,
    pub color: Color,
    /// In points. A negative width makes an arrowhead at `start` that points to `end`.
    pub width: f32,
    pub tag: u32,
}

impl SurfaceVertex {
    pub const LAYOUT: VertexBufferLayout<'static> = VertexBufferLayout {
        array_stride: size_of::<Self>() as u64,
        step_mode: VertexStepMode::Vertex,
        attributes: &vertex_attr_array![0 => Float32x3, 1 => Float32x2, 2 => Float32x3, 3 => Float32x3, 4 => Unorm8x4],
    };
}

impl FillVertex {
    pub const LAYOUT: VertexBufferLayout<'static> = VertexBufferLayout {
        array_stride: size_of::<Self>() as u64,
        step_mode: VertexStepMode::Vertex,
        attributes: &vertex_attr_array![0 => Float32x3, 1 => Unorm8x4, 2 => Uint32],
    };

    pub fn new(position: DVec3, color: Color, tag: u32) -> Self {
        Self { position: position.as_vec3(), color, tag }
    }
}

impl ThickLine {
    pub const LAYOUT: VertexBufferLayout<'static> = VertexBufferLayout {
        array_stride: size_of::<Self>() as u64,
        step_mode: VertexStepMode::Instance,
        attributes: &vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Unorm8x4, 3 => Float32, 4 => Uint32],
    };
}

/// The tag of an overlay's vertices that move with a model.
pub fn model_tag(geometry: &Geometry, model: &Model) -> u32 {
    let index = geometry.index_of(model);
    if index < MAX_MOVING_MODELS { (index as u32) << MODEL_TAG_SHIFT } else { 0 }
}

/// Adds a convex polygon as a fan of triangles.
pub fn add_polygon(vertices: &mut Vec<FillVertex>, corners: &[DVec3], color: Color, tag: u32) {
    for pair in corners.windows(2).skip(1) {
        let triangle = [corners[0], pair[0], pair[1]];
        vertices.extend(triangle.map(|corner| FillVertex::new(corner, color, tag)));
    }
}
