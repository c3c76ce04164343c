//! All that a frame depends on, apart from the scene.

use glam::DVec3;

use super::color::{Color, HEAT_COLORS};
use super::frame_uniform::{FrameUniform, mover_matrices};
use super::overlays::kind::Overlays;
use super::overlays::shadows::ShadowView;
use super::target::Target;
use crate::problem::EntityId;
use crate::scene::{Areaportals, Camera, Vantage};
use crate::world::{Geometry, Moment};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    pub vantage: Vantage,
    /// The place whose PVS is drawn. With none, everything is drawn.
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
    /// Whether models have the level of detail that a `.bsp` gets, and do not switch.
    pub baked: bool,
    /// Whether the LOD overlay tints levels.
    pub tints_levels: bool,
    /// The container whose planes the LOD overlay draws, if not the one that is looked at.
    pub container: Option<(EntityId, usize)>,
    /// Brightens what is dark, as players do with their gamma setting.
    pub brighten: bool,
}

impl View {
    /// The view that the engine shows.
    pub fn new(camera: &Camera, target: &Target) -> Self {
        let aspect_ratio = f64::from(target.size().x) / f64::from(target.size().y);
        Self {
            vantage: Vantage::of(camera, aspect_ratio),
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

    pub(super) fn uniform(&self, geometry: &Geometry, target: &Target) -> FrameUniform {
        FrameUniform {
            clip_from_world: self.vantage.clip_from_world.as_mat4(),
            eye: self.vantage.eye.as_vec3(),
            cut_height: self.cut.map_or(f32::MAX, |cut| cut as f32),
            size: target.size().as_vec2(),
            pixels_per_point: self.pixels_per_point,
            padding: 0.0,
            heat_colors: HEAT_COLORS.map(Color::to_vec4),
            movers: mover_matrices(geometry, self.moment),
        }
    }
}
