//! One frame: a mirror's view if one shows, the world, and then the overlays.

use glam::DVec3;

use super::draw_calls::{DrawCalls, DrawCounts, SurfaceView, VolumeMode};
use super::drawing::Drawing;
use super::gpu::Gpu;
use super::overlays::kind::{Overlay, Overlays};
use super::overlays::light::LightView;
use super::overlays::lod::sketch_focus;
use super::overlays::shadows::ShadowView;
use super::pipelines::{PipelineState, Program};
use super::scene::{Preview, Scene};
use super::target::{PixelRect, Target};
use super::view::View;
use crate::analysis::shadows::VolumeSide;
use crate::formats::shader::{Blend, BlendFactor};
use crate::geometry::Plane;
use crate::scene::{LodSelector, LodState, Vantage};
use crate::world::Geometry;

const BACKGROUND: wgpu::Color = wgpu::Color { r: 0.085, g: 0.095, b: 0.115, a: 1.0 };

/// The depth test leaves the background as it is.
pub const BRIGHTEN: PipelineState = PipelineState {
    blend: Some(Blend { source: BlendFactor::DstColor, destination: BlendFactor::OneMinusDstColor }),
    depth_test: wgpu::CompareFunction::Less,
    ..PipelineState::overlay(Program::Brighten)
};

/// What is drawn with a scene and is not part of it.
#[derive(Clone, Copy, Default)]
pub struct Extras<'a> {
    /// Chooses levels of detail in place of [`Scene::lod`].
    pub lod: Option<&'a LodSelector>,
    pub preview: Option<&'a Preview>,
    /// What [`Scene::hidden_from`] gives.
    pub hidden: Option<&'a Drawing>,
    /// What `sketch_difference` gives.
    pub difference: Option<&'a Drawing>,
    /// This goes on top of everything.
    pub highlight: Option<&'a Drawing>,
}

/// Returns the counts of the camera's view alone, without mirrors or overlays.
pub fn draw(gpu: &Gpu, target: &Target, scene: &Scene, view: &View, extras: Extras) -> DrawCounts {
    target.set_frame_uniform(gpu, &view.uniform(&scene.geometry, target));
    let frame = Frame {
        gpu,
        scene,
        view,
        extras,
        lod: extras.lod.unwrap_or(&scene.lod),
        shadow_view: view.overlays.has(Overlay::Shadows).then_some(view.shadows),
    };
    let comparison = frame.draw_shadow_pictures(target);
    let volumes = match frame.shadow_view {
        Some(ShadowView::Dark) => VolumeMode::Only(VolumeSide::Outward),
        Some(ShadowView::Light) => VolumeMode::Only(VolumeSide::Inward),
        _ => VolumeMode::Drawn,
    };
    let clear = if view.smear { None } else { Some(BACKGROUND) };
    frame.draw_world(target, volumes, clear, |pass| {
        // A smear is drawn over the last frame, which is bright already.
        if view.brighten && !view.smear {
            draw_full_screen(gpu, pass, BRIGHTEN);
        }
        if let Some(program) = comparison {
            pass.set_bind_group(1, &target.shadow_pictures(gpu).group, &[]);
            draw_full_screen(gpu, pass, PipelineState::overlay(program).through_walls());
        }
        frame.draw_cluster_tint(pass);
        frame.draw_overlays(pass);
    })
}

pub fn draw_without_surfaces(
    gpu: &Gpu,
    target: &Target,
    geometry: &Geometry,
    view: &View,
    drawings: &[&Drawing],
) {
    target.set_frame_uniform(gpu, &view.uniform(geometry, target));
    target.submit_pass(gpu, Some(BACKGROUND), |pass| {
        for drawing in drawings {
            drawing.draw(gpu, pass);
        }
    });
}

/// Draws one triangle that covers the whole picture.
fn draw_full_screen(gpu: &Gpu, pass: &mut wgpu::RenderPass, state: PipelineState) {
    pass.set_pipeline(&gpu.pipelines.get(state));
    pass.draw(0..3, 0..1);
}

struct Frame<'a> {
    gpu: &'a Gpu,
    scene: &'a Scene,
    view: &'a View,
    extras: Extras<'a>,
    lod: &'a LodSelector,
    /// This is `None` while the shadows overlay is off.
    shadow_view: Option<ShadowView>,
}

/// What culling leaves of the surfaces. Each list has an item for every surface.
struct Culled {
    distances: Vec<Option<f32>>,
    lod_states: Vec<LodState>,
}

impl Frame<'_> {
    /// Two of the shadow views compare pictures. This draws those, and returns the program that compares them.
    fn draw_shadow_pictures(&self, target: &Target) -> Option<Program> {
        let program = match self.shadow_view? {
            ShadowView::Layers => Program::ShadowLayers,
            ShadowView::Error => Program::ShadowError,
            ShadowView::Hulls | ShadowView::Dark | ShadowView::Light => return None,
        };
        let pictures = target.shadow_pictures(self.gpu);
        let black = Some(wgpu::Color::BLACK);
        self.draw_world(&pictures.counts, VolumeMode::Counted, black, |_| ());
        if program == Program::ShadowError {
            self.draw_world(&pictures.with_volumes, VolumeMode::Drawn, black, |_| ());
            self.draw_world(&pictures.without_volumes, VolumeMode::Hidden, black, |_| ());
        }
        Some(program)
    }

    fn cull(&self, vis_from: Option<DVec3>, vantage: &Vantage) -> Culled {
        let Self { scene, view, .. } = *self;
        let geometry = &scene.geometry;
        let lod_states = if view.baked {
            LodSelector::baked(geometry)
        } else {
            self.lod.choose(geometry, vantage, view.moment)
        };
        let lookout = vis_from.and_then(|from| scene.lookout(from, view.areaportals));
        let distances = scene.culler.visible(geometry, lookout, vantage, view.moment, &lod_states);
        Culled { distances, lod_states }
    }

    /// Draws the engine's picture, and lets `draw_over` add to it.
    fn draw_world(
        &self,
        target: &Target,
        volumes: VolumeMode,
        mut clear: Option<wgpu::Color>,
        draw_over: impl FnOnce(&mut wgpu::RenderPass),
    ) -> DrawCounts {
        let Self { gpu, scene, view, .. } = *self;
        let culled = self.cull(view.vis_from, &view.vantage);
        let camera_view = SurfaceView {
            vantage: view.vantage,
            moment: view.moment,
            distances: &culled.distances,
            lod: self.lod,
            lod_states: &culled.lod_states,
            tints_levels: view.tints_levels
                && view.overlays.has(Overlay::Lod)
                && volumes != VolumeMode::Counted,
            light_view: LightView::of(view.overlays),
            clip_plane: view.cut.map(|height| Plane::axial(2, height).flipped()),
            is_reflected: false,
            volumes,
            solid_sky: view.overlays != Overlays::default(),
        };
        if let Some(mirror) =
            scene.mirrors.seen(&scene.geometry, &culled.distances, &view.vantage, view.moment)
            && let Some(PixelRect { corner, size }) = target.covered_by(&view.vantage, mirror.bounds)
        {
            let culled = self.cull(view.vis_from.and(Some(mirror.origin)), &mirror.vantage);
            let mirror_view = SurfaceView {
                vantage: mirror.vantage,
                distances: &culled.distances,
                lod_states: &culled.lod_states,
                clip_plane: Some(mirror.plane),
                is_reflected: mirror.is_reflected,
                solid_sky: false,
                ..camera_view
            };
            // The camera's view is drawn over this one, so only this one clears.
            target.submit_pass(gpu, clear.take(), |pass| {
                pass.set_scissor_rect(corner.x, corner.y, size.x, size.y);
                self.draw_surfaces(pass, target, &mirror_view);
            });
        }
        target.submit_pass(gpu, clear, |pass| {
            let counts = self.draw_surfaces(pass, target, &camera_view);
            draw_over(pass);
            counts
        })
    }

    fn draw_surfaces(&self, pass: &mut wgpu::RenderPass, target: &Target, view: &SurfaceView) -> DrawCounts {
        let Self { gpu, scene, .. } = *self;
        let size = target.size().as_vec2();
        let counts =
            DrawCalls::draw(gpu, pass, size, &scene.geometry, &scene.surfaces, &scene.textures, view);
        if let Some(Preview { geometry, surfaces, textures, .. }) = self.extras.preview {
            let unculled = SurfaceView {
                distances: &vec![Some(0.0); geometry.surfaces.len()],
                lod_states: &LodSelector::baked(geometry),
                ..*view
            };
            DrawCalls::draw(gpu, pass, size, geometry, surfaces, textures, &unculled);
        }
        counts
    }

    fn draw_cluster_tint(&self, pass: &mut wgpu::RenderPass) {
        let Self { gpu, scene, view, .. } = *self;
        let costs = scene.costs.as_deref().filter(|_| view.overlays.has(Overlay::Cost));
        if let Some(tint) = &scene.cluster_tint
            && (costs.is_some() || view.overlays.has(Overlay::Clusters))
        {
            let eye = view.vis_from.unwrap_or(view.vantage.eye);
            tint.draw(gpu, pass, &scene.geometry, scene.pvs.as_deref(), costs, eye);
        }
    }

    fn shows_drawing_of(&self, overlay: Overlay) -> bool {
        match overlay {
            Overlay::Caulk if self.view.smear => false,
            Overlay::Shadows => self.shadow_view == Some(ShadowView::Hulls),
            _ => self.view.overlays.has(overlay),
        }
    }

    fn draw_overlays(&self, pass: &mut wgpu::RenderPass) {
        let Self { gpu, extras, .. } = *self;
        for (overlay, drawing) in &self.scene.drawings {
            if self.shows_drawing_of(*overlay) {
                drawing.draw(gpu, pass);
            }
        }
        if let Some(preview) = extras.preview
            && self.shows_drawing_of(Overlay::Shadows)
        {
            preview.hulls.draw(gpu, pass);
        }
        if self.shows_drawing_of(Overlay::Lod)
            && let Some(planes) = self.lod_planes()
        {
            planes.draw(gpu, pass);
        }
        for drawing in [extras.difference, extras.hidden, extras.highlight].into_iter().flatten() {
            drawing.draw(gpu, pass);
        }
    }

    /// The planes at which the chosen container switches levels.
    fn lod_planes(&self) -> Option<Drawing> {
        let Self { view, lod, .. } = *self;
        let geometry = &self.scene.geometry;
        let container =
            view.container.or_else(|| lod.nearest_to_view(geometry, &view.vantage, view.moment))?;
        let focus = lod.focus(geometry, container, view.moment)?;
        Some(sketch_focus(&focus, &view.vantage).finish())
    }
}
