//! The views that show light in place of textures.

use super::{Key, Overlay, Overlays, Swatch};
use crate::formats::shader::{RgbGen, Stage, Texture};
use crate::scene::{Batch, Pass, Texels};
use crate::ui::render::sketch::{Color, Pattern};

const fn key(color: Color, text: &'static str) -> Key {
    Key(Swatch::Fill(Pattern::Plain), color, text)
}

pub const LEGEND: &[Key] = &[key(Color::WHITE, "Light alone, without textures")];

/// `texel_density` in `surface.wgsl` has these colours.
pub const TEXEL_LEGEND: &[Key] = &[
    key(Color::rgb(77, 140, 255), "Texels under 12 units"),
    key(Color::rgb(115, 204, 115), "12 to 24 units"),
    key(Color::rgb(255, 179, 51), "24 to 48 units"),
    key(Color::rgb(255, 77, 77), "Over 48 units"),
    key(Color::rgb(128, 128, 128), "No lightmap"),
];

#[derive(Clone, Copy)]
pub enum LightView {
    Light,
    Texels,
}

impl LightView {
    pub fn of(overlays: Overlays) -> Option<Self> {
        overlays
            .has(Overlay::Texels)
            .then_some(Self::Texels)
            .or(overlays.has(Overlay::Lightmap).then_some(Self::Light))
    }

    /// What takes the place of a batch's own passes. What can be seen through keeps those.
    pub fn pass(self, batch: &Batch) -> Option<Pass> {
        let first =
            batch.passes.first().filter(|first| batch.is_solid() && first.stage.alpha_test.is_none())?;
        let (texels, rgb_gen) = match (self, batch.is_lightmapped) {
            (Self::Light, true) => (Texels::Lightmap, RgbGen::Const([0.8; 3].into())),
            (Self::Light, false) => (Texels::None, RgbGen::ExactVertex),
            (Self::Texels, true) => (Texels::Density, RgbGen::Identity),
            (Self::Texels, false) => (Texels::None, RgbGen::Const([0.5; 3].into())),
        };
        let stage = Stage { texture: Texture::White, rgb_gen: Some(rgb_gen), ..Stage::default() };
        Some(Pass { texels, cull: first.cull, polygon_offset: first.polygon_offset, ..Pass::plain(stage) })
    }
}
