//! The engine's sort values. Shaders with lower values are drawn first.

pub const PORTAL: f32 = 1.0;
pub const SKY: f32 = 2.0;
pub const OPAQUE: f32 = 3.0;
pub const DECAL: f32 = 4.0;
pub const SEE_THROUGH: f32 = 5.0;
pub const BANNER: f32 = 6.0;
pub const FOG: f32 = 7.0;
pub const UNDERWATER: f32 = 8.0;
pub const BLEND: f32 = 9.0;
pub const ADDITIVE: f32 = 10.0;
pub const NEAREST: f32 = 16.0;
