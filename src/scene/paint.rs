//! A pass at one time: its image, its colour, and where its texture has moved to.

use std::f64::consts::TAU;

use glam::{Affine2, DVec2, Mat2, Vec2, Vec3, Vec4};

use super::passes::Pass;
use super::waves::wave_at;
use crate::formats::shader::{AlphaGen, AlphaTest, RgbGen, TcMod, Texture};

// Bounds that every alpha lies well within, for the open ends of an alpha test.
const BELOW_ANY_ALPHA: f32 = -1.0;
const ABOVE_ANY_ALPHA: f32 = 2.0;
/// Half a step of an 8-bit alpha. Anything less is stored as zero.
const MIN_NONZERO_ALPHA: f32 = 0.5 / 255.0;

/// A colour of `constant + per_vertex * vertex colour`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Paint {
    pub constant: Vec4,
    pub per_vertex: Vec4,
}

/// Any list of `tcMod`s as `transform * uv + sine * sin(a) + cosine * cos(a)`, where the two
/// angles `a` come from a vertex's position. A `turb` is a sum of those two, whatever its phase.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TextureMotion {
    pub transform: Affine2,
    pub sine: Mat2,
    pub cosine: Mat2,
}

impl Pass {
    /// The name of the image at a time. `None` stands for white.
    pub fn image(&self, time: f64) -> Option<&str> {
        let Texture::Images { names, frames_per_second, .. } = &self.stage.texture else { return None };
        Some(&names[(time * f64::from(*frames_per_second)) as usize % names.len()])
    }

    pub fn clamps(&self) -> bool {
        matches!(self.stage.texture, Texture::Images { clamp: true, .. })
    }

    pub fn paint(&self, time: f64) -> Paint {
        let wave = |wave| wave_at(wave, time, 0.0).clamp(0.0, 1.0);
        // The game gives maps and movers a black entity colour, with no alpha.
        let (rgb, rgb_per_vertex) = match self.stage.rgb_gen {
            Some(RgbGen::Vertex | RgbGen::ExactVertex | RgbGen::LightingDiffuse) => (Vec3::ZERO, 1.0),
            Some(RgbGen::OneMinusVertex) => (Vec3::ONE, -1.0),
            Some(RgbGen::Const(color)) => (color, 0.0),
            Some(RgbGen::Wave(shape)) => (Vec3::splat(wave(shape)), 0.0),
            Some(RgbGen::Entity) => (Vec3::ZERO, 0.0),
            None | Some(RgbGen::Identity | RgbGen::IdentityLighting | RgbGen::OneMinusEntity) => {
                (Vec3::ONE, 0.0)
            }
        };
        let (alpha, alpha_per_vertex) = match (self.stage.alpha_gen, self.stage.rgb_gen) {
            (Some(AlphaGen::Vertex), _) | (None, Some(RgbGen::Vertex)) => (0.0, 1.0),
            (Some(AlphaGen::OneMinusVertex), _) => (1.0, -1.0),
            (Some(AlphaGen::Const(alpha)), _) => (alpha, 0.0),
            (Some(AlphaGen::Wave(shape)), _) => (wave(shape), 0.0),
            (Some(AlphaGen::Entity), _) => (0.0, 0.0),
            _ => (1.0, 0.0),
        };
        Paint {
            constant: rgb.extend(alpha),
            per_vertex: Vec3::splat(rgb_per_vertex).extend(alpha_per_vertex),
        }
    }

    pub fn is_turbulent(&self) -> bool {
        self.stage.tc_mods.iter().any(|tc_mod| matches!(tc_mod, TcMod::Turbulence(_)))
    }

    pub fn texture_motion(&self, time: f64) -> TextureMotion {
        let middle = Affine2::from_translation(Vec2::splat(0.5));
        let about_middle = |transform| middle * transform * middle.inverse();
        let mut motion = TextureMotion { transform: Affine2::IDENTITY, sine: Mat2::ZERO, cosine: Mat2::ZERO };
        for tc_mod in &self.stage.tc_mods {
            let step = match *tc_mod {
                TcMod::Transform(transform) => transform,
                TcMod::Scroll(speed) => {
                    Affine2::from_translation((speed.as_dvec2() * time).fract_gl().as_vec2())
                }
                TcMod::Rotate(speed) => {
                    about_middle(Affine2::from_angle((-f64::from(speed) * time % 360.0).to_radians() as f32))
                }
                TcMod::Stretch(wave) => {
                    about_middle(Affine2::from_scale(Vec2::splat(wave_at(wave, time, 0.0).recip())))
                }
                TcMod::Turbulence(wave) => {
                    let turns = f64::from(wave.phase) + time * f64::from(wave.frequency);
                    let phase = DVec2::from_angle(TAU * turns).as_vec2() * wave.amplitude;
                    motion.sine += Mat2::IDENTITY * phase.x;
                    motion.cosine += Mat2::IDENTITY * phase.y;
                    continue;
                }
            };
            motion.transform = step * motion.transform;
            motion.sine = step.matrix2 * motion.sine;
            motion.cosine = step.matrix2 * motion.cosine;
        }
        motion
    }

    /// Fragments whose alpha is outside this range are dropped.
    pub fn alpha_range(&self) -> Vec2 {
        match self.stage.alpha_test {
            None => Vec2::new(BELOW_ANY_ALPHA, ABOVE_ANY_ALPHA),
            Some(AlphaTest::AboveZero) => Vec2::new(MIN_NONZERO_ALPHA, ABOVE_ANY_ALPHA),
            Some(AlphaTest::BelowHalf) => Vec2::new(BELOW_ANY_ALPHA, 0.5),
            Some(AlphaTest::HalfOrMore) => Vec2::new(0.5, ABOVE_ANY_ALPHA),
        }
    }
}
