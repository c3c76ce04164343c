//! Brushes as text that an editor or a compiler reads.

use glam::DVec3;

use super::{Map, Primitive, Projection};
use crate::geometry::{Plane, Winding, tolerance};

/// q3map2 takes the first brush's dialect for the whole file, so what is pasted in must have it too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Classic,
    Valve,
    BrushDef,
}

impl Map {
    pub fn dialect(&self) -> Dialect {
        let mut sides =
            self.entities.iter().flat_map(|entity| &entity.primitives).filter_map(
                |primitive| match primitive {
                    Primitive::Brush(sides) => sides.first(),
                    _ => None,
                },
            );
        match sides.next().map(|side| &side.projection) {
            Some(Projection::Valve { .. }) => Dialect::Valve,
            Some(Projection::BrushDef { .. }) => Dialect::BrushDef,
            Some(Projection::Classic { .. }) | None => Dialect::Classic,
        }
    }
}

fn numbers(vector: DVec3) -> String {
    vector.to_array().map(|value| ((value * 1e5).round() / 1e5 + 0.0).to_string()).join(" ")
}

/// The solid behind some planes, with a shader for each side. Shaders are named without `textures/`.
pub fn brush_text(sides: &[(Plane, &str)], dialect: Dialect) -> String {
    let side = |&(plane, shader): &(Plane, &str)| {
        // Points that are far apart keep the plane exact, and points on the side keep them small.
        let face = Winding::bounded(&plane, sides.iter().map(|side| side.0), tolerance::ROUNDING);
        let near = face.map_or(DVec3::ZERO, |face| face.center().round());
        let (start, u) = (near - plane.normal * plane.distance(near), plane.normal.any_orthonormal_vector());
        let v = u.cross(plane.normal);
        let points = [start, start + u * 128.0, start + v * 128.0]
            .map(|point| format!("( {} )", numbers(point)))
            .join(" ");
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
