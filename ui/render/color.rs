//! Colours and fill patterns.

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3, Vec4};

/// The steps of a heat map, the coolest first.
pub const HEAT_COLORS: [Color; 4] =
    [Color::rgb(50, 90, 220), Color::rgb(40, 190, 150), Color::rgb(255, 215, 60), Color::rgb(255, 90, 60)];

/// Red, green, blue and alpha, which is not premultiplied.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
pub struct Color(pub [u8; 4]);

impl Color {
    pub const WHITE: Self = Self::rgb(255, 255, 255);

    pub const fn rgb(red: u8, green: u8, blue: u8) -> Self {
        Self([red, green, blue, 255])
    }

    pub const fn alpha(mut self, alpha: f32) -> Self {
        self.0[3] = (alpha * 255.0) as u8;
        self
    }

    /// Darkens sides and undersides, so that a flat colour shows its shape.
    pub fn shaded(self, normal: DVec3) -> Self {
        self.dimmed(facing_brightness(normal.as_vec3()))
    }

    pub fn dimmed(self, factor: f32) -> Self {
        let [red, green, blue, alpha] = self.0;
        let [red, green, blue] = [red, green, blue].map(|channel| (f32::from(channel) * factor) as u8);
        Self([red, green, blue, alpha])
    }

    /// Each channel, from 0 to 1.
    pub fn to_vec4(self) -> Vec4 {
        Vec4::from(self.0.map(f32::from)) / 255.0
    }
}

/// Tells fills apart without colour. `fill.wgsl` has the same numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    Plain,
    Striped,
    Dotted,
}

/// How a kind of face is filled, in the picture and in the legend.
#[derive(Clone, Copy)]
pub struct Fill {
    pub color: Color,
    pub pattern: Pattern,
}

impl Fill {
    pub const fn plain(color: Color) -> Self {
        Self { color, pattern: Pattern::Plain }
    }

    pub const fn striped(color: Color) -> Self {
        Self { color, pattern: Pattern::Striped }
    }

    pub const fn dotted(color: Color) -> Self {
        Self { color, pattern: Pattern::Dotted }
    }
}

/// A brightness that depends only on which way a face points. It shows shapes where there is no light.
pub fn facing_brightness(normal: Vec3) -> f32 {
    /// With [`PER_AXIS`], this gives a floor a brightness of 1.
    const MEAN: f32 = 0.78;
    /// The three differ so that the six faces of a box all differ.
    const PER_AXIS: Vec3 = Vec3::new(0.07, 0.14, 0.22);
    MEAN + normal.dot(PER_AXIS)
}
