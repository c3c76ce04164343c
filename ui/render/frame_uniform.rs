//! What every shader program knows about the view.

use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, DMat4, Mat4, Vec2, Vec3, Vec4};

use super::vertex::MAX_MOVING_MODELS;
use crate::world::{Geometry, Moment};

/// The first three rows of a matrix.
type MoverRows = [Vec4; 3];

/// `Frame` in `frame.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct FrameUniform {
    pub clip_from_world: Mat4,
    pub eye: Vec3,
    pub cut_height: f32,
    pub size: Vec2,
    pub pixels_per_point: f32,
    pub padding: f32,
    pub heat_colors: [Vec4; 4],
    pub movers: [MoverRows; MAX_MOVING_MODELS],
}

/// For each model, the matrix that takes it from where it was built to where it is.
pub fn mover_matrices(geometry: &Geometry, moment: Moment) -> [MoverRows; MAX_MOVING_MODELS] {
    let mut movers = [MoverRows::zeroed(); MAX_MOVING_MODELS];
    for (rows, model) in movers.iter_mut().zip(&geometry.models) {
        let moved_from_built =
            DMat4::from(model.placement(moment) * DAffine3::from_translation(-model.origin));
        *rows = [0, 1, 2].map(|row| moved_from_built.row(row).as_vec4());
    }
    movers
}
