//! A shader's pass as the GPU takes it: a pipeline state, and a block of uniforms.

use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, Mat2, Mat4, Vec2, Vec3, Vec4};
use wgpu::CompareFunction;

use super::pipelines::{PipelineState, Program, SurfaceFeatures};
use crate::formats::shader::{AlphaGen, Blend, TcGen};
use crate::geometry::Plane;
use crate::scene::{Pass, Texels, Vantage};
use crate::world::Geometry;

/// The values of `tc_gen` in `surface.wgsl`.
const TC_GEN_BASE: u32 = 0;
const TC_GEN_LIGHTMAP: u32 = 1;
const TC_GEN_ENVIRONMENT: u32 = 2;
const TC_GEN_VECTOR: u32 = 3;

/// The facts about a view that change which pipelines it needs.
#[derive(Clone, Copy, Default)]
pub struct ViewKind {
    /// Whether it has a clip plane.
    pub is_clipped: bool,
    pub is_reflected: bool,
}

impl PipelineState {
    pub fn of_pass(pass: &Pass, view: ViewKind) -> Self {
        Self {
            program: Program::Surface(SurfaceFeatures {
                texels: pass.texels,
                tinted: pass.is_tinted(),
                effects: pass.has_effects(),
                discards: view.is_clipped || pass.stage.alpha_test.is_some(),
            }),
            blend: pass.stage.blend,
            cull: if view.is_reflected { pass.cull.reversed() } else { pass.cull },
            depth_test: if pass.stage.depth_equal {
                CompareFunction::Equal
            } else {
                CompareFunction::GreaterEqual
            },
            depth_write: pass.stage.writes_depth(),
            polygon_offset: pass.polygon_offset,
        }
    }

    /// Writes depth and no colour.
    pub fn depth_mask(view: ViewKind) -> Self {
        let features = SurfaceFeatures {
            texels: Texels::None,
            tinted: false,
            effects: false,
            discards: view.is_clipped,
        };
        Self { blend: Some(Blend::KEEP), depth_write: true, ..Self::overlay(Program::Surface(features)) }
    }

    /// Draws only where a depth mask has been written.
    pub fn within_mask(self) -> Self {
        Self { depth_test: CompareFunction::Equal, ..self }
    }

    /// Makes the pass use its colour uniforms, even if its shader gives it no colour.
    pub fn tinted(mut self) -> Self {
        if let Program::Surface(features) = &mut self.program {
            features.tinted = true;
        }
        self
    }

    /// Adds a flat colour wherever the pass would have drawn.
    pub fn counting(self) -> Self {
        let features = SurfaceFeatures { texels: Texels::None, tinted: true, effects: false, discards: true };
        Self { program: Program::Surface(features), blend: Some(Blend::ADD), ..self }
    }
}

/// The view and the fog of a batch, in the coordinates of its model. All its passes share them.
pub struct ModelSpace {
    pub vantage: Vantage,
    clip_plane: Vec4,
    fog_surface: Vec4,
    fog_per_unit: f32,
}

impl ModelSpace {
    pub fn new(
        geometry: &Geometry,
        vantage: &Vantage,
        clip_plane: Option<Plane>,
        world_from_model: DAffine3,
        fog: Option<u32>,
    ) -> Self {
        let fog = fog.map(|fog| &geometry.fogs[fog as usize]);
        let fog_surface = fog.and_then(|fog| fog.visible_side).map(Plane::flipped);
        let fog_parms = fog.and_then(|fog| geometry.material(fog.shader).drawn().fog);
        Self {
            vantage: vantage.within(world_from_model),
            clip_plane: plane_in_model(clip_plane, world_from_model),
            fog_surface: plane_in_model(fog_surface, world_from_model),
            fog_per_unit: fog_parms.map_or(0.0, |parms| parms.depth.max(1.0).recip()),
        }
    }
}

/// With no plane, it gives an equation that has every point in front.
fn plane_in_model(plane: Option<Plane>, world_from_model: DAffine3) -> Vec4 {
    let Some(plane) = plane else { return Vec4::W };
    let normal = world_from_model.matrix3.transpose() * plane.normal;
    normal.extend(plane.distance(world_from_model.translation)).as_vec4()
}

/// `Pass` in `surface.wgsl`. Its size is the alignment of a dynamic offset.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct PassUniform {
    clip_from_model: Mat4,
    clip_plane: Vec4,
    pub color: Vec4,
    color_per_vertex: Vec4,
    uv_matrix: Mat2,
    uv_offset: Vec2,
    alpha_range: Vec2,
    turbulence_sine: Mat2,
    turbulence_cosine: Mat2,
    s_axis: Vec3,
    tc_gen: u32,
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
    pub fn new(pass: &Pass, space: &ModelSpace, time: f64) -> Self {
        let paint = pass.paint(time);
        let motion = pass.texture_motion(time);
        let (tc_gen, s_axis, t_axis) = match pass.coordinates() {
            TcGen::Base => (TC_GEN_BASE, Vec3::ZERO, Vec3::ZERO),
            TcGen::Lightmap => (TC_GEN_LIGHTMAP, Vec3::ZERO, Vec3::ZERO),
            TcGen::Environment => (TC_GEN_ENVIRONMENT, Vec3::ZERO, Vec3::ZERO),
            TcGen::Vector(s, t) => (TC_GEN_VECTOR, s, t),
        };
        Self {
            clip_from_model: space.vantage.clip_from_world.as_mat4(),
            clip_plane: space.clip_plane,
            color: paint.constant,
            color_per_vertex: paint.per_vertex,
            uv_matrix: motion.transform.matrix2,
            uv_offset: motion.transform.translation,
            alpha_range: pass.alpha_range(),
            turbulence_sine: motion.sine,
            turbulence_cosine: motion.cosine,
            s_axis,
            tc_gen,
            t_axis,
            specular: (pass.stage.alpha_gen == Some(AlphaGen::LightingSpecular)).into(),
            eye: space.vantage.eye.as_vec3(),
            portal_range: pass.stage.portal_range().map_or(0.0, |range| range.max(1.0)),
            fog_surface: space.fog_surface,
            fog_fade: pass.fades.map(f32::from).into(),
            fog_per_unit: space.fog_per_unit,
            padding: 0.0,
        }
    }

    /// Alpha is kept, so the pass still hides what it hid.
    pub fn blacken(&mut self) {
        self.color *= Vec4::W;
        self.color_per_vertex *= Vec4::W;
    }
}
