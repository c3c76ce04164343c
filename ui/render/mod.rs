//! Draws a compiled map with wgpu, for the window and the `render` command alike.
//!
//! All that is slow happens when a [`Scene`] is built, which any thread may do. A frame only writes
//! a few uniforms and replays buffers, however many markers there are.

mod gpu;
mod overlays;
mod pipelines;
mod scene;
mod sketch;
mod surfaces;
mod target;
mod textures;

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec2, Vec3, Vec4};

pub use gpu::Gpu;
pub use overlays::{Key, Overlay, Overlays, Swatch, outline_of};
pub use scene::{Scene, SceneBuilder};
pub use sketch::{Color, Drawing, Pattern, Sketch};
pub use target::Target;

use self::pipelines::{Program, State};
use crate::formats::shader::{Blend, BlendFactor};
use crate::scene::Camera;
use crate::world::{Model, Pose, Pvs, World};

const BACKGROUND: wgpu::Color = wgpu::Color { r: 0.085, g: 0.095, b: 0.115, a: 1.0 };

const BRIGHTEN: State = State {
    blend: Some(Blend { source: BlendFactor::DstColor, destination: BlendFactor::OneMinusDstColor }),
    depth_test: wgpu::CompareFunction::Less,
    ..State::overlay(Program::Brighten)
};

/// All that a frame depends on, apart from the scene.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    pub clip_from_world: Mat4,
    pub eye: Vec3,
    /// Nothing above this height is drawn.
    pub cut: f32,
    pub time: f32,
    pub pose: Pose,
    /// Leaves the last frame in place where nothing is drawn, as the engine does.
    pub smear: bool,
    pub pixels_per_point: f32,
    pub overlays: Overlays,
    /// Lifts the shadows of a map whose images are dark, as players do with their gamma setting.
    pub brighten: bool,
}

impl View {
    pub fn new(camera: &Camera, target: &Target) -> Self {
        Self {
            clip_from_world: camera.clip_from_world(target.size().x as f32 / target.size().y as f32),
            eye: camera.eye.as_vec3(),
            cut: f32::MAX,
            time: 0.0,
            pose: Pose::Built,
            smear: false,
            pixels_per_point: 1.0,
            overlays: Overlays::default(),
            brighten: false,
        }
    }
}

/// `Frame` in `frame.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct FrameUniform {
    clip_from_world: Mat4,
    eye: Vec3,
    cut: f32,
    size: Vec2,
    pixels_per_point: f32,
    padding: f32,
    travel: [Vec4; MOVABLE_MODELS],
}

/// The engine's limit. Any further models stay where they were built.
const MOVABLE_MODELS: usize = 256;

/// Marks a vertex as one that moves with a model.
fn model_tag(world: &World, model: &Model) -> u32 {
    world
        .models
        .element_offset(model)
        .filter(|&index| index < MOVABLE_MODELS)
        .map_or(0, |index| (index as u32) << 24)
}

/// Draws one frame. `highlight` goes on top of everything.
pub fn draw(
    gpu: &Gpu,
    target: &Target,
    scene: &Scene,
    pvs: Option<&Pvs>,
    view: &View,
    highlight: Option<&Drawing>,
) {
    let View { clip_from_world, eye, cut, pixels_per_point, .. } = *view;
    let mut travel = [Vec4::ZERO; MOVABLE_MODELS];
    for (travel, model) in travel.iter_mut().zip(&scene.world.models) {
        *travel = (scene.world.offset(model, view.pose) - model.origin).as_vec3().extend(0.0);
    }
    let frame = FrameUniform {
        clip_from_world,
        eye,
        cut,
        size: target.size().as_vec2(),
        pixels_per_point,
        padding: 0.0,
        travel,
    };
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    let mut pass = target.begin(gpu, &mut encoder, &frame, view.smear);

    scene.surfaces.draw(gpu, &mut pass, &scene.textures, view.time);
    // A smear is drawn over the last frame, which is bright already.
    if view.brighten && !view.smear && scene.textures.are_dark() {
        pass.set_pipeline(&gpu.pipelines.get(BRIGHTEN));
        pass.draw(0..3, 0..1);
    }
    if view.overlays.has(Overlay::Clusters) {
        scene.clusters.draw(gpu, &mut pass, &scene.world, pvs, eye.as_dvec3());
    }
    let overlays = scene
        .drawings
        .iter()
        .filter(|(overlay, _)| view.overlays.has(*overlay) && !(view.smear && *overlay == Overlay::Caulk));
    for drawing in overlays.map(|(_, drawing)| &**drawing).chain(highlight) {
        drawing.draw(gpu, &mut pass);
    }

    drop(pass);
    gpu.queue.submit([encoder.finish()]);
}
