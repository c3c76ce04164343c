//! Brushes as solids.

use std::ops::Range;

use glam::DVec3;

use crate::assets::Material;
use crate::formats::map::ShaderId;
use crate::game::Parms;
use crate::geometry::{Bounds, Plane, Polytope, Winding, tolerance};
use crate::problem::Source;

/// An edge whose squared length is no more than this, in square units, gets no bevel, as in q3map.
const MIN_BEVELLED_EDGE_SQUARED: f64 = 0.25;
/// An edge gets no bevel along an axis unless the sine of the angle between them is more than this.
const MIN_BEVEL_SINE: f64 = 0.5;

#[derive(Clone, Debug)]
pub struct Brush {
    /// A map's brush, or the model that it clips.
    pub source: Source,
    pub sides: Vec<BrushSide>,
    pub bounds: Bounds,
    /// The one shader that tells the game what the brush is made of.
    pub contents: ShaderId,
    /// Every surfaceparm that any side's shader has.
    pub parms: Parms,
    /// Whether the editor marked the brush as detail. Its shaders count too: see [`Brush::is_detail`].
    pub flagged_detail: bool,
}

#[derive(Clone, Debug)]
pub struct BrushSide {
    pub source: Source,
    pub plane: Plane,
    pub shader: ShaderId,
    pub winding: Winding,
}

/// A plane that the game collides with.
#[derive(Clone, Copy, Debug)]
pub struct CollisionPlane {
    pub plane: Plane,
    /// `None` for a bevel.
    pub shader: Option<ShaderId>,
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

    /// Whether the brush keeps out the void and blocks vis, if it belongs to the world.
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

    /// Where a segment enters and leaves the brush grown by `margin`, as fractions of the segment's length.
    pub fn span_of(&self, from: DVec3, to: DVec3, margin: f64) -> Option<Range<f64>> {
        let mut span = 0.0f64..1.0;
        for plane in self.planes() {
            let from_distance = plane.distance(from) - margin;
            let to_distance = plane.distance(to) - margin;
            let crossing = || from_distance / (from_distance - to_distance);
            match (from_distance > 0.0, to_distance > 0.0) {
                (true, true) => return None,
                (true, false) => span.start = span.start.max(crossing()),
                (false, true) => span.end = span.end.min(crossing()),
                (false, false) => {}
            }
            if span.is_empty() {
                return None;
            }
        }
        Some(span)
    }

    pub fn solid(&self) -> Polytope {
        Polytope::new(&self.bounds, self.planes().filter(|plane| plane.axis().is_none()))
    }

    pub fn shift(&mut self, offset: DVec3) {
        self.bounds = self.bounds.moved(offset);
        for side in &mut self.sides {
            side.plane = side.plane.moved(offset);
            side.winding = side.winding.moved(offset);
        }
    }

    /// The planes that the game collides with: the brush's sides, and bevels.
    ///
    /// The engine traces a box by pushing planes outward, which makes sharp edges stick out.
    /// Bevels trim them. The first six planes are the bounding box, as the engine requires.
    pub fn bevelled(&self) -> Vec<CollisionPlane> {
        let of_side = |side: &BrushSide| CollisionPlane { plane: side.plane, shader: Some(side.shader) };
        let box_planes = self.bounds.planes().map(|plane| {
            let side = self.sides.iter().find(|side| side.plane.normal == plane.normal);
            side.map_or(CollisionPlane { plane, shader: None }, of_side)
        });
        let mut planes = box_planes.to_vec();
        planes.extend(self.sides.iter().filter(|side| side.plane.axis().is_none()).map(of_side));
        if planes.len() > box_planes.len() {
            self.add_edge_bevels(&mut planes);
        }
        planes
    }

    fn add_edge_bevels(&self, planes: &mut Vec<CollisionPlane>) {
        let solid = self.solid();
        let is_brush_behind = |bevel: &Plane| {
            solid.corners().iter().all(|&corner| bevel.distance(corner) <= tolerance::ON_PLANE)
        };
        for (from, to) in self.sides.iter().flat_map(|side| side.winding.edges()) {
            // Each edge belongs to two sides, which run along it in opposite directions.
            let is_forward = from.to_array() < to.to_array();
            if !is_forward || from.distance_squared(to) <= MIN_BEVELLED_EDGE_SQUARED {
                continue;
            }
            for bevel in edge_bevels(from, to) {
                let is_known = planes
                    .iter()
                    .any(|known| known.plane.normal.abs_diff_eq(bevel.normal, tolerance::AXIAL_NORMAL));
                if !is_known && is_brush_behind(&bevel) {
                    planes.push(CollisionPlane { plane: bevel, shader: None });
                }
            }
        }
    }
}

/// The planes that contain an edge and run along an axis, facing both ways. An axial edge needs none.
fn edge_bevels(from: DVec3, to: DVec3) -> impl Iterator<Item = Plane> {
    let along = (to - from).normalize();
    let is_axial = along.abs().max_element() > 1.0 - tolerance::ROUNDING;
    let normals = DVec3::AXES.map(|axis| along.cross(axis));
    normals
        .into_iter()
        .filter(move |normal| !is_axial && normal.length() > MIN_BEVEL_SINE)
        .flat_map(|normal| [normal, -normal])
        .filter_map(move |normal| Plane::facing(normal, from))
}
