//! The views that show light in place of textures.

use glam::Vec3;

use super::kind::{Overlay, Overlays};
use crate::formats::shader::{RgbGen, ShaderStage, Texture};
use crate::scene::{Batch, Pass, Texels};
use crate::ui::render::color::{Color, Fill};
use crate::ui::render::legend::LegendRow;

/// The light grey that stands in for textures, so that bright light does not all look white.
const UNTEXTURED_GREY: Vec3 = Vec3::splat(0.8);
const NO_LIGHTMAP_GREY: Vec3 = Vec3::splat(0.5);

pub const LEGEND: &[LegendRow] =
    &[LegendRow::filled(Fill::plain(Color::WHITE), "Light alone, without textures")];

/// `texel_density` in `surface.wgsl` has these colours.
pub const TEXEL_LEGEND: &[LegendRow] = &[
    LegendRow::filled(Fill::plain(Color::rgb(77, 140, 255)), "Texels under 12 units"),
    LegendRow::filled(Fill::plain(Color::rgb(115, 204, 115)), "12 to 24 units"),
    LegendRow::filled(Fill::plain(Color::rgb(255, 179, 51)), "24 to 48 units"),
    LegendRow::filled(Fill::plain(Color::rgb(255, 77, 77)), "Over 48 units"),
    LegendRow::filled(Fill::plain(Color::rgb(128, 128, 128)), "No lightmap"),
];

#[derive(Clone, Copy)]
pub enum LightView {
    Light,
    Texels,
}

impl LightView {
    pub fn of(overlays: Overlays) -> Option<Self> {
        if overlays.has(Overlay::Texels) {
            Some(Self::Texels)
        } else if overlays.has(Overlay::Lightmap) {
            Some(Self::Light)
        } else {
            None
        }
    }

    /// The pass that takes the place of a batch's passes. A batch that can be seen through keeps its passes.
    pub fn pass(self, batch: &Batch) -> Option<Pass> {
        let first = batch.passes.first()?;
        if !batch.is_solid() || first.stage.alpha_test.is_some() {
            return None;
        }
        let (texels, rgb_gen) = match (self, batch.is_lightmapped) {
            (Self::Light, true) => (Texels::Lightmap, RgbGen::Const(UNTEXTURED_GREY)),
            (Self::Light, false) => (Texels::None, RgbGen::ExactVertex),
            (Self::Texels, true) => (Texels::Density, RgbGen::Identity),
            (Self::Texels, false) => (Texels::None, RgbGen::Const(NO_LIGHTMAP_GREY)),
        };
        let stage = ShaderStage { texture: Texture::White, rgb_gen: Some(rgb_gen), ..ShaderStage::default() };
        Some(Pass { texels, cull: first.cull, polygon_offset: first.polygon_offset, ..Pass::plain(stage) })
    }
}
