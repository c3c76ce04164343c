//! What a line of sight can meet, with the movers in one pose.

use glam::DVec3;

use super::Face;
use crate::analysis::cover::{Cutter, remains};
use crate::formats::shader::Cull;
use crate::geometry::{Bounds, Placement, Winding, placement, tolerance, triangle_normal};
use crate::trace::{Hit, Tracer};
use crate::world::{Pose, Shape, World};

/// A patch or a model that lies this close over a face is taken off it exactly.
const LYING_ON: f64 = 1.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Thing {
    /// A surface that hides what is behind it.
    Drawn { surface: u32, cull: Cull, is_brush: bool },
    /// One of the faces being looked for. Only the first along a line is to blame for the hole.
    Face(u32),
}

pub struct Stage<'a> {
    pub pose: Pose,
    pub faces: &'a [Face<'a>],
    tracer: Tracer<Thing>,
}

impl Thing {
    fn shows(self, from_front: bool) -> bool {
        match self {
            Self::Drawn { cull, .. } => cull.shows(from_front),
            Self::Face(_) => from_front,
        }
    }
}

impl<'a> Stage<'a> {
    pub fn new(world: &World, pose: Pose, faces: &'a [Face]) -> Self {
        let opaque = world
            .drawn_surfaces()
            .filter(|(_, surface, model)| world.material(surface.shader).hides() && !world.is_trigger(model));
        let drawn = opaque.flat_map(|(index, surface, model)| {
            let (cull, is_brush) =
                (world.material(surface.shader).drawn().cull, matches!(surface.shape, Shape::Planar(_)));
            let (thing, offset) =
                (Thing::Drawn { surface: index as u32, cull, is_brush }, model.offset(pose));
            surface.mesh.all_corners().map(move |corners| (corners.map(|corner| corner + offset), thing))
        });
        let holes = (0..).zip(faces).flat_map(|(index, face)| {
            // A little way back, so that a patch lying right on a face is met first.
            let sunk = move |corners: [DVec3; 3]| {
                corners.map(|corner| corner - face.plane.normal * tolerance::DISTANCE)
            };
            face.pieces.iter().flat_map(Winding::fan).map(move |corners| (sunk(corners), Thing::Face(index)))
        });
        Self { pose, faces, tracer: Tracer::new(drawn.chain(holes)) }
    }

    /// What an eye sees first in a direction.
    pub fn seen(&self, eye: DVec3, direction: DVec3, reach: f64) -> Option<Hit<Thing>> {
        self.tracer.cast(eye, direction, reach, |hit| hit.what.shows(hit.from_front))
    }

    /// How far from a point, up to `reach`, an eye can be in a direction and still see it.
    pub fn clear_from(&self, point: DVec3, direction: DVec3, reach: f64) -> f64 {
        // From either side: a ray that gets into a brush by a face must not come out at a caulked back.
        self.tracer
            .cast(point, direction, reach, |hit| hit.what.shows(!hit.from_front) || is_solid(hit.what))
            .map_or(reach, |hit| hit.distance)
    }

    /// The first opaque surface behind a point, looking in a direction.
    pub fn behind(&self, point: DVec3, direction: DVec3) -> Option<(u32, Hit<Thing>)> {
        let hit = self.tracer.cast(point, direction, f64::INFINITY, |hit| {
            matches!(hit.what, Thing::Drawn { .. }) && hit.what.shows(hit.from_front)
        });
        match hit?.what {
            Thing::Drawn { surface, .. } => Some((surface, hit?)),
            Thing::Face(_) => None,
        }
    }

    /// A face's pieces without what flat patches and models cover.
    pub fn bare_pieces(&self, face: &Face) -> impl Iterator<Item = Winding> {
        let (normal, slab) = (face.plane.normal, face.plane.pushed(LYING_ON / 2.0));
        let mut cutters = Vec::new();
        self.tracer.overlapping(
            face.pieces.iter().map(Winding::bounds).collect::<Bounds>().grown(LYING_ON),
            |corners, thing| {
                let from_front = triangle_normal(corners).dot(normal) > 0.0;
                let lies_on =
                    placement(&corners, &slab, LYING_ON / 2.0 + tolerance::ON_PLANE) == Placement::On;
                let is_upright = triangle_normal(corners).normalize_or_zero().dot(normal).abs() < 0.5;
                if lies_on && !is_upright && matches!(thing, Thing::Drawn { .. }) && thing.shows(from_front) {
                    let walls = Winding::from_iter(corners)
                        .edge_planes(if from_front { normal } else { -normal })
                        .collect();
                    cutters.push(Cutter { bounds: Bounds::of(corners).grown(LYING_ON), walls });
                }
            },
        );
        remains(face.pieces.clone(), cutters, normal)
    }
}

fn is_solid(thing: Thing) -> bool {
    matches!(thing, Thing::Face(_) | Thing::Drawn { is_brush: true, .. })
}
