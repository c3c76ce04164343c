//! One frame: a mirror's view if one shows, the world, and then the overlays.

use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, DMat4, DVec3, Mat4, Vec2, Vec3, Vec4};

use super::gpu::Gpu;
use super::overlays::{HEAT, LightView, Overlay, Overlays, ShadowView, sketch_focus};
use super::pipelines::{Program, State};
use super::scene::{Preview, Scene};
use super::sketch::Drawing;
use super::surfaces::{Shot, Tally, Volumes};
use super::target::Target;
use crate::analysis::shadows::VolumeSide;
use crate::formats::shader::{Blend, BlendFactor};
use crate::geometry::Plane;
use crate::problem::EntityId;
use crate::scene::{Areaportals, Camera, LodSelector, Vantage};
use crate::world::{Model, Moment, World};

const BACKGROUND: wgpu::Color = wgpu::Color { r: 0.085, g: 0.095, b: 0.115, a: 1.0 };

pub(super) const BRIGHTEN: State = State {
    blend: Some(Blend { source: BlendFactor::DstColor, destination: BlendFactor::OneMinusDstColor }),
    depth_test: wgpu::CompareFunction::Less,
    ..State::overlay(Program::Brighten)
};

/// The engine's limit. The overlays of any further models stay where they were built.
const MOVABLE_MODELS: usize = 256;

/// All that a frame depends on, apart from the scene.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    pub vantage: Vantage,
    /// The place whose PVS is drawn. With none, everything is.
    pub vis_from: Option<DVec3>,
    pub areaportals: Areaportals,
    /// Nothing above this height is drawn.
    pub cut: Option<f64>,
    pub moment: Moment,
    /// Leaves the last frame in place where nothing is drawn, as the engine does.
    pub smear: bool,
    pub pixels_per_point: f32,
    pub overlays: Overlays,
    pub shadows: ShadowView,
    /// Whether models have the level that a `.bsp` gets, and do not switch.
    pub baked: bool,
    /// Whether the LOD overlay tints levels.
    pub tints_levels: bool,
    /// The container whose planes the LOD overlay draws, if not the one that is looked at.
    pub container: Option<(EntityId, usize)>,
    /// Lifts what is dark, as players do with their gamma setting.
    pub brighten: bool,
}

impl View {
    /// What the engine shows.
    pub fn new(camera: &Camera, target: &Target) -> Self {
        Self {
            vantage: Vantage::of(camera, f64::from(target.size().x) / f64::from(target.size().y)),
            vis_from: Some(camera.eye),
            areaportals: Areaportals::default(),
            cut: None,
            moment: Moment::default(),
            smear: false,
            pixels_per_point: 1.0,
            overlays: Overlays::default(),
            shadows: ShadowView::default(),
            baked: false,
            tints_levels: true,
            container: None,
            brighten: false,
        }
    }
}

/// What is drawn with a scene and is not part of it.
#[derive(Clone, Copy, Default)]
pub struct Extras<'a> {
    /// In place of the scene's own.
    pub board: Option<&'a LodSelector>,
    pub preview: Option<&'a Preview>,
    /// What [`Scene::hidden_from`] gives.
    pub hidden: Option<&'a Drawing>,
    /// What [`sketch_difference`](super::sketch_difference) gives.
    pub difference: Option<&'a Drawing>,
    /// It goes on top of everything.
    pub highlight: Option<&'a Drawing>,
}

/// `Frame` in `frame.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct FrameUniform {
    clip_from_world: Mat4,
    eye: Vec3,
    cut: f32,
    size: Vec2,
    pixels_per_point: f32,
    padding: f32,
    heat: [Vec4; 4],
    movers: [[Vec4; 3]; MOVABLE_MODELS],
}

impl FrameUniform {
    fn new(world: &World, view: &View, target: &Target) -> Self {
        let mut movers = [Zeroable::zeroed(); MOVABLE_MODELS];
        for (rows, model) in movers.iter_mut().zip(&world.models) {
            let moved = DMat4::from(model.placement(view.moment) * DAffine3::from_translation(-model.origin));
            *rows = [0, 1, 2].map(|row| moved.row(row).as_vec4());
        }
        Self {
            clip_from_world: view.vantage.clip_from_world.as_mat4(),
            eye: view.vantage.eye.as_vec3(),
            cut: view.cut.map_or(f32::MAX, |cut| cut as f32),
            size: target.size().as_vec2(),
            pixels_per_point: view.pixels_per_point,
            padding: 0.0,
            heat: HEAT.map(|color| Vec4::from(color.0.map(f32::from)) / 255.0),
            movers,
        }
    }
}

/// Marks an overlay's vertex as one that moves with a model.
pub(super) fn model_tag(world: &World, model: &Model) -> u32 {
    Some(world.index_of(model))
        .filter(|&index| index < MOVABLE_MODELS)
        .map_or(0, |index| (index as u32) << 24)
}

/// Returns what the picture itself took, without mirrors or overlays.
pub fn draw(gpu: &Gpu, target: &Target, scene: &Scene, view: &View, extras: Extras) -> Tally {
    target.set_frame(gpu, &FrameUniform::new(&scene.world, view, target));
    let shadows = Some(view.shadows).filter(|_| view.overlays.has(Overlay::Shadows));
    let board = extras.board.unwrap_or(&scene.board);
    let painter = Painter { gpu, scene, view, board, preview: extras.preview };

    // These two views compare pictures, which are drawn aside first.
    let (program, aside) = match shadows {
        Some(ShadowView::Layers) => (Some(Program::Layers), &[Volumes::Counted][..]),
        Some(ShadowView::Error) => {
            (Some(Program::Leftover), &[Volumes::Counted, Volumes::Drawn, Volumes::Hidden][..])
        }
        _ => (None, &[][..]),
    };
    for (place, &volumes) in aside.iter().enumerate() {
        painter.world(&target.aside(gpu).targets[place], volumes, Some(wgpu::Color::BLACK), |_| ());
    }
    let volumes = match shadows {
        Some(ShadowView::Dark) => Volumes::Only(VolumeSide::Outward),
        Some(ShadowView::Light) => Volumes::Only(VolumeSide::Inward),
        _ => Volumes::Drawn,
    };
    painter.world(target, volumes, (!view.smear).then_some(BACKGROUND), |pass| {
        // A smear is drawn over the last frame, which is bright already.
        if view.brighten && !view.smear {
            pass.set_pipeline(&gpu.pipelines.get(BRIGHTEN));
            pass.draw(0..3, 0..1);
        }
        if let Some(program) = program {
            pass.set_pipeline(
                &gpu.pipelines
                    .get(State { depth_test: wgpu::CompareFunction::Always, ..State::overlay(program) }),
            );
            pass.set_bind_group(1, &target.aside(gpu).group, &[]);
            pass.draw(0..3, 0..1);
        }
        let costs = scene.costs.as_deref().filter(|_| view.overlays.has(Overlay::Cost));
        if let Some(clusters) =
            scene.clusters.as_ref().filter(|_| costs.is_some() || view.overlays.has(Overlay::Clusters))
        {
            clusters.draw(gpu, pass, scene, costs, view.vis_from.unwrap_or(view.vantage.eye));
        }
        let is_on = |overlay| match overlay {
            Overlay::Caulk if view.smear => false,
            Overlay::Shadows => shadows == Some(ShadowView::Hulls),
            _ => view.overlays.has(overlay),
        };
        let overlays = scene.drawings.iter().filter(|(overlay, _)| is_on(*overlay)).map(|(_, own)| &**own);
        let hulls = extras.preview.filter(|_| is_on(Overlay::Shadows)).map(|preview| &preview.hulls);
        let focus = || {
            let container =
                view.container.or_else(|| board.nearest_to_view(&scene.world, &view.vantage, view.moment))?;
            Some(sketch_focus(&board.focus(&scene.world, container, view.moment)?, &view.vantage).finish(gpu))
        };
        let focus = is_on(Overlay::Lod).then(focus).flatten();
        overlays
            .chain(hulls)
            .chain(&focus)
            .chain(extras.difference)
            .chain(extras.hidden)
            .chain(extras.highlight)
            .for_each(|drawing| drawing.draw(gpu, pass));
    })
}

/// Some drawings, with no surfaces.
pub fn draw_alone(gpu: &Gpu, target: &Target, world: &World, view: &View, drawings: &[&Drawing]) {
    target.set_frame(gpu, &FrameUniform::new(world, view, target));
    target.paint(gpu, Some(BACKGROUND), |pass| drawings.iter().for_each(|own| own.draw(gpu, pass)));
}

struct Painter<'a> {
    gpu: &'a Gpu,
    scene: &'a Scene,
    view: &'a View,
    board: &'a LodSelector,
    preview: Option<&'a Preview>,
}

impl Painter<'_> {
    /// Draws the engine's picture, and lets `finish` draw over it.
    fn world(
        &self,
        target: &Target,
        volumes: Volumes,
        mut clear: Option<wgpu::Color>,
        finish: impl FnOnce(&mut wgpu::RenderPass),
    ) -> Tally {
        let Self { gpu, scene, view, .. } = *self;
        let View { vantage, moment, .. } = *view;
        let look = |from: Option<DVec3>, vantage| {
            let world = &scene.world;
            let showing = if view.baked {
                LodSelector::baked(world)
            } else {
                self.board.choose(world, vantage, moment)
            };
            (
                scene.culler.visible(
                    world,
                    from.and_then(|from| scene.lookout(from, view.areaportals)),
                    vantage,
                    moment,
                    &showing,
                ),
                showing,
            )
        };
        let (drawn, showing) = look(view.vis_from, &vantage);
        let shot = Shot {
            vantage,
            moment,
            drawn: &drawn,
            board: self.board,
            showing: &showing,
            tints_levels: view.tints_levels && view.overlays.has(Overlay::Lod) && volumes != Volumes::Counted,
            light_view: LightView::of(view.overlays),
            keep: view.cut.map(|cut| Plane::axial(2, cut).flipped()),
            is_reflected: false,
            volumes,
            solid_sky: view.overlays != Overlays::default(),
        };
        let mirror = scene.mirrors.seen(&scene.world, &drawn, &vantage, moment);
        if let Some((mirror, [corner, size])) =
            mirror.as_ref().and_then(|mirror| Some((mirror, target.covered_by(&vantage, mirror.bounds)?)))
        {
            let (drawn, showing) = look(view.vis_from.map(|_| mirror.origin), &mirror.vantage);
            let reflected = Shot {
                vantage: mirror.vantage,
                drawn: &drawn,
                showing: &showing,
                keep: Some(mirror.plane),
                is_reflected: mirror.is_reflected,
                solid_sky: false,
                ..shot
            };
            target.paint(gpu, clear.take(), |pass| {
                pass.set_scissor_rect(corner.x, corner.y, size.x, size.y);
                self.surfaces(pass, target, &reflected);
            });
        }
        target.paint(gpu, clear, |pass| {
            let tally = self.surfaces(pass, target, &shot);
            finish(pass);
            tally
        })
    }

    fn surfaces(&self, pass: &mut wgpu::RenderPass, target: &Target, shot: &Shot) -> Tally {
        let (scene, size) = (self.scene, target.size().as_vec2());
        let tally = scene.surfaces.draw(self.gpu, pass, size, (&scene.world, &scene.textures), shot);
        if let Some(Preview { world, surfaces, textures, .. }) = self.preview {
            let shot = Shot {
                drawn: &vec![Some(0.0); world.surfaces.len()],
                showing: &LodSelector::baked(world),
                ..*shot
            };
            surfaces.draw(self.gpu, pass, size, (world, textures), &shot);
        }
        tally
    }
}
