//! How each dialect lays a texture on a brush side.

use glam::{DVec2, DVec3, DVec4};

/// A normal whose X and Y are both smaller than this points straight up or down.
const VERTICAL_TOLERANCE: f64 = 1e-6;
/// Components of a normal that differ by less than this are equal, as in q3map2.
const TIE_TOLERANCE: f64 = 0.0001;

#[derive(Clone, Debug, PartialEq)]
pub enum Projection {
    /// Along the nearest axis, in texels. The rotation is in degrees.
    Classic { shift: DVec2, rotation: f64, scale: DVec2 },
    /// Along axes of the mapper's choice, in texels. Each `w` is that axis' shift.
    Valve { u: DVec4, v: DVec4, scale: DVec2 },
    /// A matrix on the side's own plane, in whole images.
    BrushDef { s: DVec3, t: DVec3 },
}

/// Texture coordinates as an affine function of position.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TextureAxes {
    pub s: DVec4,
    pub t: DVec4,
}

impl TextureAxes {
    pub fn at(&self, position: DVec3) -> DVec2 {
        DVec2::new(self.s.dot(position.extend(1.0)), self.t.dot(position.extend(1.0)))
    }
}

impl Projection {
    pub fn axes(&self, normal: DVec3, image_size: DVec2) -> TextureAxes {
        let in_texels = |u: DVec4, v: DVec4, scale: DVec2| {
            let row = |axis: DVec4, scale: f64| {
                let scale = if scale == 0.0 { 1.0 } else { scale };
                (axis.truncate() / scale).extend(axis.w)
            };
            TextureAxes { s: row(u, scale.x) / image_size.x, t: row(v, scale.y) / image_size.y }
        };
        match *self {
            Self::Classic { shift, rotation, scale } => {
                let (a, b) = nearest_axial_plane(normal);
                let (sin, cos) = rotation.to_radians().sin_cos();
                in_texels((a * cos + b * sin).extend(shift.x), (a * sin - b * cos).extend(shift.y), scale)
            }
            Self::Valve { u, v, scale } => in_texels(u, v, scale),
            Self::BrushDef { s, t } => {
                let is_horizontal = normal.x.abs().max(normal.y.abs()) < VERTICAL_TOLERANCE;
                let u =
                    if is_horizontal { DVec3::Y } else { DVec3::new(-normal.y, normal.x, 0.0).normalize() };
                let v = u.cross(normal);
                TextureAxes { s: (u * s.x + v * s.y).extend(s.z), t: (u * t.x + v * t.y).extend(t.z) }
            }
        }
    }
}

/// Floors win ties over walls, and walls that face X over those that face Y.
fn nearest_axial_plane(normal: DVec3) -> (DVec3, DVec3) {
    let size = normal.abs();
    let x_wins = size.x > size.z + TIE_TOLERANCE;
    if size.y > TIE_TOLERANCE + if x_wins { size.x } else { size.z } {
        (DVec3::X, DVec3::Z)
    } else if x_wins {
        (DVec3::Y, DVec3::Z)
    } else {
        (DVec3::X, DVec3::Y)
    }
}
