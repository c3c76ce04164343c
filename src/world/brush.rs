//! Brushes as solids.

use glam::DVec3;

use crate::assets::Material;
use crate::formats::map::ShaderId;
use crate::game::Parms;
use crate::geometry::{Bounds, Plane, Polytope, Winding, tolerance};
use crate::problem::Source;

#[derive(Clone, Debug)]
pub struct Brush {
    /// A map's brush, or the model that it clips.
    pub source: Source,
    pub sides: Vec<BrushSide>,
    pub bounds: Bounds,
    /// The one shader that tells the game what the brush is made of.
    pub contents: ShaderId,
    /// Every switch that any side's shader has.
    pub parms: Parms,
    /// Whether the editor flagged it. [`Brush::is_detail`] says whether it is.
    pub flagged_detail: bool,
}

#[derive(Clone, Debug)]
pub struct BrushSide {
    pub source: Source,
    pub plane: Plane,
    pub shader: ShaderId,
    pub winding: Winding,
}

/// What solid, trans and nodraw make of a brush.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BrushClass {
    Wall,
    Window,
    InvisibleWall,
    Caulk,
    /// Drawn, and passed by players and vis alike: vines, water.
    Vines,
    /// Ladders, hints, skip, triggers and clip.
    Tool,
    IllusionaryWall,
    VisBlockingTrigger,
}

impl BrushClass {
    pub fn name(self) -> &'static str {
        match self {
            Self::Wall => "wall",
            Self::Window => "window",
            Self::InvisibleWall => "invisible wall",
            Self::Caulk => "caulk",
            Self::Vines => "see-through and not solid",
            Self::Tool => "tool brush",
            Self::IllusionaryWall => "illusionary wall",
            Self::VisBlockingTrigger => "invisible and not solid",
        }
    }
}

impl Brush {
    /// A brush is as solid as its contents, trans if any side is, and nodraw only if all are.
    pub fn class(&self, materials: &[Material]) -> BrushClass {
        let is = |shader: ShaderId, parms| materials[shader.0 as usize].is(parms);
        let nodraw = self.sides.iter().all(|side| is(side.shader, Parms::NODRAW));
        match (is(self.contents, Parms::SOLID), !self.is_opaque(), nodraw) {
            (true, false, false) => BrushClass::Wall,
            (true, true, false) => BrushClass::Window,
            (true, true, true) => BrushClass::InvisibleWall,
            (true, false, true) => BrushClass::Caulk,
            (false, true, false) => BrushClass::Vines,
            (false, true, true) => BrushClass::Tool,
            (false, false, false) => BrushClass::IllusionaryWall,
            (false, false, true) => BrushClass::VisBlockingTrigger,
        }
    }

    pub fn is_opaque(&self) -> bool {
        !self.parms.contains(Parms::TRANS)
    }

    /// Detail brushes take no part in building the tree.
    pub fn is_detail(&self) -> bool {
        !self.parms.contains(Parms::STRUCTURAL)
            && (self.flagged_detail || self.parms.intersects(Parms::DETAIL | Parms::TRANS))
    }

    /// Whether it keeps out the void and blocks vis, if it belongs to the world.
    pub fn seals(&self) -> bool {
        self.is_opaque() && !self.is_detail()
    }

    pub fn planes(&self) -> impl Iterator<Item = Plane> + Clone {
        self.sides.iter().map(|side| side.plane)
    }

    /// Whether a point is inside, or within `margin` of being so.
    pub fn contains(&self, point: DVec3, margin: f64) -> bool {
        self.planes().all(|plane| plane.distance(point) <= margin)
    }

    /// The part of a segment that is inside, or within `margin` of being so, as shares of its length.
    pub fn span_of(&self, from: DVec3, to: DVec3, margin: f64) -> Option<(f64, f64)> {
        self.planes().try_fold((0.0f64, 1.0f64), |(start, end), plane| {
            let (before, after) = (plane.distance(from) - margin, plane.distance(to) - margin);
            let span = match (before > 0.0, after > 0.0) {
                (true, true) => return None,
                (true, false) => (start.max(before / (before - after)), end),
                (false, true) => (start, end.min(before / (before - after))),
                (false, false) => (start, end),
            };
            (span.0 < span.1).then_some(span)
        })
    }

    pub fn solid(&self) -> Polytope {
        Polytope::new(&self.bounds, self.planes().filter(|plane| plane.axis().is_none()))
    }

    pub fn shift(&mut self, offset: DVec3) {
        self.bounds = self.bounds.moved(offset);
        for side in &mut self.sides {
            (side.plane, side.winding) = (side.plane.moved(offset), side.winding.moved(offset));
        }
    }

    /// The planes that the game collides with, and the shader of each that is a real side.
    ///
    /// The engine traces a box by pushing planes outward, which makes sharp edges stick out.
    /// Bevels trim them. The first six planes are the bounding box, as the engine requires.
    pub fn bevelled(&self) -> Vec<(Plane, Option<ShaderId>)> {
        let real = |side: &BrushSide| (side.plane, Some(side.shader));
        let boxed = self.bounds.planes().map(|wall| {
            self.sides.iter().find(|side| side.plane.normal == wall.normal).map_or((wall, None), real)
        });
        let mut planes = boxed.to_vec();
        planes.extend(self.sides.iter().filter(|side| side.plane.axis().is_none()).map(real));
        if planes.len() == 6 {
            return planes;
        }

        let corners = self.solid();
        let edges = self.sides.iter().flat_map(|side| side.winding.edges());
        // Each edge belongs to two sides, which run along it in opposite directions.
        for (from, to) in
            edges.filter(|(from, to)| from.to_array() < to.to_array() && from.distance_squared(*to) > 0.25)
        {
            let along = (to - from).normalize();
            if along.abs().max_element() > 1.0 - tolerance::ROUNDING {
                continue;
            }
            let normals =
                DVec3::AXES.map(|axis| along.cross(axis)).into_iter().filter(|normal| normal.length() > 0.5);
            for bevel in
                normals.flat_map(|normal| [normal, -normal]).filter_map(|normal| Plane::facing(normal, from))
            {
                let supports =
                    || corners.corners().iter().all(|&corner| bevel.distance(corner) <= tolerance::ON_PLANE);
                if planes
                    .iter()
                    .all(|(known, _)| !known.normal.abs_diff_eq(bevel.normal, tolerance::AXIAL_NORMAL))
                    && supports()
                {
                    planes.push((bevel, None));
                }
            }
        }
        planes
    }
}
