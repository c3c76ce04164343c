//! The functions of time that shaders are animated by.

use std::f32::consts::TAU;
use std::hash::{BuildHasher, BuildHasherDefault};

use glam::{IVec4, Vec4};
use rustc_hash::FxHasher;

use crate::formats::shader::{Wave, WaveShape};

/// `shift` adds to the wave's phase.
pub fn wave_at(wave: Wave, time: f64, shift: f32) -> f32 {
    let x = (f64::from(wave.phase + shift) + time * f64::from(wave.frequency)).rem_euclid(1.0) as f32;
    let value = match wave.shape {
        WaveShape::Sine => (x * TAU).sin(),
        WaveShape::Triangle => 1.0 - 4.0 * ((x + 0.25).fract() - 0.5).abs(),
        WaveShape::Square if x < 0.5 => 1.0,
        WaveShape::Square => -1.0,
        WaveShape::Sawtooth => x,
        WaveShape::InverseSawtooth => 1.0 - x,
        WaveShape::Noise => noise(Vec4::W * (time as f32 + wave.phase) * wave.frequency),
    };
    wave.base + wave.amplitude * value
}

/// Random values from -1 to 1 at whole places and times, and a blend of them between.
pub fn noise(at: Vec4) -> f32 {
    let corners = (0..16).map(|i| at.floor() + (IVec4::new(i, i >> 1, i >> 2, i >> 3) & 1).as_vec4());
    let random = |corner: Vec4| {
        let hash = BuildHasherDefault::<FxHasher>::default().hash_one(corner.as_ivec4());
        // The hash of a few small numbers is too regular, so it is mixed once more.
        let mixed = (hash.wrapping_mul(hash >> 29) >> 24) as i16;
        f32::from(mixed) / -f32::from(i16::MIN)
    };
    corners.map(|corner| random(corner) * (1.0 - (corner - at).abs()).element_product()).sum()
}
