//! A shader's pass as the GPU takes it: a pipeline's state, and a block of numbers.

use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, Mat2, Mat4, Vec2, Vec3, Vec4};
use wgpu::CompareFunction;

use super::pipelines::{Program, State};
use super::surfaces::Shot;
use crate::formats::shader::{AlphaGen, Blend, TcGen};
use crate::geometry::Plane;
use crate::scene::{Pass, Texels, Vantage};
use crate::world::World;

/// Writes depth and no colour.
pub fn mask_state(is_clipped: bool) -> State {
    let program =
        Program::Surface { texels: Texels::None, tinted: false, effects: false, discards: is_clipped };
    State { blend: Some(Blend::KEEP), depth_write: true, ..State::overlay(program) }
}

/// Draws only where a mask has been written.
pub fn masked(state: State) -> State {
    State { depth_test: CompareFunction::Equal, ..state }
}

pub fn state(pass: &Pass, is_clipped: bool, is_reflected: bool) -> State {
    let discards = is_clipped || pass.stage.alpha_test.is_some();
    State {
        program: Program::Surface {
            texels: pass.texels,
            tinted: pass.is_tinted(),
            effects: pass.has_effects(),
            discards,
        },
        blend: pass.stage.blend,
        cull: if is_reflected { pass.cull.reversed() } else { pass.cull },
        depth_test: if pass.stage.depth_equal {
            CompareFunction::Equal
        } else {
            CompareFunction::GreaterEqual
        },
        depth_write: pass.stage.writes_depth(),
        polygon_offset: pass.polygon_offset,
    }
}

/// For a pass whose colour is made black.
pub fn tinted(state: State) -> State {
    let Program::Surface { texels, effects, discards, .. } = state.program else { return state };
    State { program: Program::Surface { texels, tinted: true, effects, discards }, ..state }
}

/// Adds where a pass would have drawn.
pub fn counting_state(state: State) -> State {
    let program = Program::Surface { texels: Texels::None, tinted: true, effects: false, discards: true };
    State { program, blend: Some(Blend::ADD), ..state }
}

/// What all the passes of a batch share, in its model's coordinates.
pub struct Setting {
    pub vantage: Vantage,
    keep: Vec4,
    fog_surface: Vec4,
    fog_per_unit: f32,
}

impl Setting {
    pub fn new(world: &World, shot: &Shot, placement: DAffine3, fog: Option<u32>) -> Self {
        // With no plane, every place is in front.
        let own = |plane: Option<Plane>| {
            plane.map_or(Vec4::W, |plane| {
                let normal = placement.matrix3.transpose() * plane.normal;
                normal.extend(plane.distance(placement.translation)).as_vec4()
            })
        };
        let fog = fog.map(|fog| &world.fogs[fog as usize]);
        let parms = fog.and_then(|fog| world.material(fog.shader).drawn().fog);
        Self {
            vantage: shot.vantage.within(placement),
            keep: own(shot.keep),
            fog_surface: own(fog.and_then(|fog| fog.visible_side).map(Plane::flipped)),
            fog_per_unit: parms.map_or(0.0, |parms| parms.depth.max(1.0).recip()),
        }
    }
}

/// `Pass` in `surface.wgsl`. Its size is the alignment of a dynamic offset.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct PassUniform {
    clip_from_model: Mat4,
    keep: Vec4,
    pub color: Vec4,
    color_per_vertex: Vec4,
    uv_matrix: Mat2,
    uv_offset: Vec2,
    alpha_range: Vec2,
    turbulence_sine: Mat2,
    turbulence_cosine: Mat2,
    s_axis: Vec3,
    coordinates: u32,
    t_axis: Vec3,
    specular: u32,
    eye: Vec3,
    portal_range: f32,
    fog_surface: Vec4,
    fog_fade: Vec2,
    fog_per_unit: f32,
    padding: f32,
}

const _: () = assert!(size_of::<PassUniform>() == 256);

impl PassUniform {
    pub fn new(pass: &Pass, setting: &Setting, time: f64) -> Self {
        let (paint, motion) = (pass.paint(time), pass.texture_motion(time));
        let (coordinates, s_axis, t_axis) = match pass.coordinates() {
            TcGen::Base => (0, Vec3::ZERO, Vec3::ZERO),
            TcGen::Lightmap => (1, Vec3::ZERO, Vec3::ZERO),
            TcGen::Environment => (2, Vec3::ZERO, Vec3::ZERO),
            TcGen::Vector(s, t) => (3, s, t),
        };
        Self {
            clip_from_model: setting.vantage.clip_from_world.as_mat4(),
            keep: setting.keep,
            color: paint.constant,
            color_per_vertex: paint.per_vertex,
            uv_matrix: motion.transform.matrix2,
            uv_offset: motion.transform.translation,
            alpha_range: pass.alpha_range(),
            turbulence_sine: motion.sine,
            turbulence_cosine: motion.cosine,
            s_axis,
            coordinates,
            t_axis,
            specular: (pass.stage.alpha_gen == Some(AlphaGen::LightingSpecular)).into(),
            eye: setting.vantage.eye.as_vec3(),
            portal_range: pass.stage.portal_range().map_or(0.0, |range| range.max(1.0)),
            fog_surface: setting.fog_surface,
            fog_fade: pass.fades.map(f32::from).into(),
            fog_per_unit: setting.fog_per_unit,
            padding: 0.0,
        }
    }

    /// Keeps its alpha, and so what it hides.
    pub fn blacken(&mut self) {
        self.color *= Vec4::W;
        self.color_per_vertex *= Vec4::W;
    }
}
