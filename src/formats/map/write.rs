//! Brushes as text that an editor or a compiler reads.

use glam::DVec3;

use super::{Map, Primitive, Projection};
use crate::geometry::{Plane, Winding, tolerance};

/// Numbers are written to five decimal places.
const STEPS_PER_UNIT: f64 = 1e5;
/// The distance between the three points that define a side, in units.
const POINT_SPACING: f64 = 128.0;

/// q3map2 takes the first brush's dialect for the whole file, so what is pasted in must have it too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Classic,
    Valve,
    BrushDef,
}

impl Map {
    pub fn dialect(&self) -> Dialect {
        let mut primitives = self.entities.iter().flat_map(|entity| entity.primitives.iter());
        let first_side = primitives.find_map(|primitive| match primitive {
            Primitive::Brush(sides) => sides.first(),
            _ => None,
        });
        match first_side.map(|side| &side.projection) {
            Some(Projection::Valve { .. }) => Dialect::Valve,
            Some(Projection::BrushDef { .. }) => Dialect::BrushDef,
            Some(Projection::Classic { .. }) | None => Dialect::Classic,
        }
    }
}

fn rounded(vector: DVec3) -> DVec3 {
    // Adding zero turns -0 into 0.
    (vector * STEPS_PER_UNIT).round() / STEPS_PER_UNIT + 0.0
}

fn numbers(vector: DVec3) -> String {
    rounded(vector).to_array().map(|value| value.to_string()).join(" ")
}

fn axes(plane: &Plane) -> [DVec3; 2] {
    let u = plane.normal.any_orthonormal_vector();
    [u, u.cross(plane.normal)]
}

/// Points that are far apart keep the plane exact, and points on the side keep them small.
pub(super) fn points_on(plane: &Plane, walls: impl Iterator<Item = Plane>) -> [DVec3; 3] {
    let near =
        Winding::bounded(plane, walls, tolerance::ROUNDING).map_or(DVec3::ZERO, |face| face.center().round());
    let start = near - plane.normal * plane.distance(near);
    let [u, v] = axes(plane);
    [start, start + u * POINT_SPACING, start + v * POINT_SPACING].map(rounded)
}

/// The solid behind some planes, with a shader for each side. Shaders are named without `textures/`.
pub fn brush_text(sides: &[(Plane, &str)], dialect: Dialect) -> String {
    let side = |&(plane, shader): &(Plane, &str)| {
        let [u, v] = axes(&plane);
        let points = points_on(&plane, sides.iter().map(|&(wall, _)| wall));
        let points = points.map(|point| format!("( {} )", numbers(point))).join(" ");
        match dialect {
            Dialect::Classic => format!("{points} {shader} 0 0 0 0.5 0.5 0 0 0\n"),
            Dialect::Valve => {
                format!("{points} {shader} [ {} 0 ] [ {} 0 ] 0 0.5 0.5 0 0 0\n", numbers(u), numbers(v))
            }
            Dialect::BrushDef => format!("{points} ( ( 0.03125 0 0 ) ( 0 0.03125 0 ) ) {shader} 0 0 0\n"),
        }
    };
    let lines: String = sides.iter().map(side).collect();
    match dialect {
        Dialect::BrushDef => format!("{{\nbrushDef\n{{\n{lines}}}\n}}\n"),
        Dialect::Classic | Dialect::Valve => format!("{{\n{lines}}}\n"),
    }
}
