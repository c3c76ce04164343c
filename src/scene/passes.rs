//! A shader as the passes that draw it, with the engine's defaults filled in.

use std::f32::consts::TAU;

use glam::{Affine2, Vec2, Vec3, Vec4};

use crate::assets::Material;
use crate::formats::shader::{
    AlphaGen, AlphaTest, Blend, Cull, Parms, RgbGen, Stage, TcGen, TcMod, Texture, Wave, WaveShape,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Pass {
    pub stage: Stage,
    /// One for each frame of an animation.
    pub pictures: Vec<Picture>,
    pub coordinates: Coordinates,
    pub cull: Cull,
    pub polygon_offset: bool,
    /// Whether the map's light multiplies it.
    pub lit: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Picture {
    White,
    Image(String),
    /// The six images whose names start with this.
    SkyBox(String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coordinates {
    Base,
    Environment,
    Vector(Vec3, Vec3),
    SkyBox,
    Clouds { height: f32 },
}

/// A pass's colour at some time: `constant + per_vertex * vertex colour`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Paint {
    pub constant: Vec4,
    pub per_vertex: Vec4,
}

pub fn passes(material: &Material) -> Vec<Pass> {
    let shader = material.drawn();
    let pass = |stage: Stage| {
        let images: Vec<Picture> = stage.texture.images().iter().cloned().map(Picture::Image).collect();
        let coordinates = match (&shader.sky, stage.tc_gen) {
            (Some(sky), _) => Coordinates::Clouds { height: sky.cloud_height },
            (None, Some(TcGen::Environment)) => Coordinates::Environment,
            (None, Some(TcGen::Vector(s, t))) => Coordinates::Vector(s, t),
            (None, Some(TcGen::Base | TcGen::Lightmap) | None) => Coordinates::Base,
        };
        let by_vertex =
            matches!(stage.rgb_gen, Some(RgbGen::Vertex | RgbGen::ExactVertex | RgbGen::LightingDiffuse));
        Pass {
            pictures: if images.is_empty() { vec![Picture::White] } else { images },
            coordinates,
            cull: shader.cull,
            polygon_offset: shader.is(Parms::POLYGON_OFFSET),
            lit: by_vertex || stage.texture == Texture::Lightmap,
            stage,
        }
    };

    let sky_box = shader.sky.as_ref().and_then(|sky| sky.outer_box.clone());
    let sky_box = sky_box.map(|name| Pass {
        pictures: vec![Picture::SkyBox(name)],
        coordinates: Coordinates::SkyBox,
        ..pass(Stage::default())
    });
    let mut passes: Vec<Pass> = sky_box.into_iter().chain(shader.stages.iter().cloned().map(pass)).collect();
    if passes.is_empty() {
        passes.push(match shader.fog {
            Some(fog) => pass(Stage {
                blend: Some(Blend::ALPHA),
                rgb_gen: Some(RgbGen::Const(fog.color)),
                alpha_gen: Some(AlphaGen::Const(0.5)),
                ..Stage::default()
            }),
            None => Pass {
                pictures: vec![Picture::Image(material.name.clone())],
                lit: true,
                ..pass(Stage::default())
            },
        });
    }
    passes
}

impl Pass {
    pub fn frame(&self, time: f32) -> usize {
        match self.stage.texture {
            Texture::Images { frames_per_second, .. } => {
                (time * frames_per_second) as usize % self.pictures.len()
            }
            Texture::White | Texture::Lightmap => 0,
        }
    }

    pub fn clamps(&self) -> bool {
        matches!(self.stage.texture, Texture::Images { clamp: true, .. })
    }

    pub fn paint(&self, time: f32) -> Paint {
        let (rgb, rgb_per_vertex) = match self.stage.rgb_gen {
            Some(RgbGen::Vertex | RgbGen::ExactVertex) => (Vec3::ZERO, 1.0),
            Some(RgbGen::OneMinusVertex) => (Vec3::ONE, -1.0),
            Some(RgbGen::Const(color)) => (color, 0.0),
            Some(RgbGen::Wave(wave)) => (Vec3::splat(wave_at(wave, time).clamp(0.0, 1.0)), 0.0),
            _ => (Vec3::ONE, 0.0),
        };
        let (alpha, alpha_per_vertex) = match (self.stage.alpha_gen, self.stage.rgb_gen) {
            (Some(AlphaGen::Vertex), _) | (None, Some(RgbGen::Vertex)) => (0.0, 1.0),
            (Some(AlphaGen::OneMinusVertex), _) => (1.0, -1.0),
            (Some(AlphaGen::Const(alpha)), _) => (alpha, 0.0),
            (Some(AlphaGen::Wave(wave)), _) => (wave_at(wave, time).clamp(0.0, 1.0), 0.0),
            // A highlight covers little of its surface.
            (Some(AlphaGen::LightingSpecular), _) => (0.0, 0.0),
            _ => (1.0, 0.0),
        };
        Paint {
            constant: rgb.extend(alpha),
            per_vertex: Vec3::splat(rgb_per_vertex).extend(alpha_per_vertex),
        }
    }

    /// Each `tcMod` as a transform, and then the amplitude and phase of a turbulence.
    pub fn texture_motion(&self, time: f32) -> impl Iterator<Item = (Affine2, Vec2)> {
        let about_middle = |transform| {
            Affine2::from_translation(Vec2::splat(0.5))
                * transform
                * Affine2::from_translation(Vec2::splat(-0.5))
        };
        self.stage.tc_mods.iter().map(move |change| match *change {
            TcMod::Transform(transform) => (transform, Vec2::ZERO),
            TcMod::Scroll(speed) => (Affine2::from_translation((speed * time).fract_gl()), Vec2::ZERO),
            TcMod::Rotate(speed) => {
                (about_middle(Affine2::from_angle((-speed * time).to_radians())), Vec2::ZERO)
            }
            TcMod::Stretch(wave) => {
                (about_middle(Affine2::from_scale(Vec2::splat(wave_at(wave, time).recip()))), Vec2::ZERO)
            }
            TcMod::Turbulence(wave) => {
                (Affine2::IDENTITY, Vec2::new(wave.amplitude, wave.phase + time * wave.frequency))
            }
        })
    }

    /// Fragments whose alpha is outside this range are dropped.
    pub fn alpha_range(&self) -> [f32; 2] {
        match self.stage.alpha_test {
            None => [-1.0, 2.0],
            Some(AlphaTest::AboveZero) => [0.5 / 255.0, 2.0],
            Some(AlphaTest::BelowHalf) => [-1.0, 0.5],
            Some(AlphaTest::HalfOrMore) => [0.5, 2.0],
        }
    }
}

fn wave_at(wave: Wave, time: f32) -> f32 {
    let cycles = wave.phase + time * wave.frequency;
    let x = cycles - cycles.floor();
    let value = match wave.shape {
        WaveShape::Sine => (x * TAU).sin(),
        WaveShape::Triangle => 1.0 - 4.0 * ((x + 0.25).fract() - 0.5).abs(),
        WaveShape::Square => (0.5 - x - f32::EPSILON).signum(),
        WaveShape::Sawtooth => x,
        WaveShape::InverseSawtooth => 1.0 - x,
        WaveShape::Noise => {
            let random = |step: f32| ((step * 12.9898).sin() * 43758.547).fract();
            random(cycles.floor()) * (1.0 - x) + random(cycles.floor() + 1.0) * x
        }
    };
    wave.base + wave.amplitude * value
}
