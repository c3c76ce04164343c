//! What a line of sight can meet, with the movers in one pose.

use glam::DVec3;

use super::ExposedFace;
use crate::analysis::cover::{Cutter, subtract};
use crate::formats::shader::Cull;
use crate::geometry::{Bounds, Placement, Winding, placement, tolerance, triangle_normal};
use crate::trace::{Hit, Tracer};
use crate::world::{Geometry, Pose, Shape};

/// A patch or a model within this many units over a face is subtracted from the face exactly.
const MAX_COVER_GAP: f64 = 1.0;
/// A triangle covers a face only if the cosine of the angle between them is at least this.
const MIN_COVER_COSINE: f64 = 0.5;

#[derive(Clone, Copy, PartialEq)]
pub enum Occluder {
    /// A surface that hides what is behind it.
    Drawn { surface: u32, cull: Cull, is_brush: bool },
    /// One of the faces being looked for. Only the first along a line is to blame for the hole.
    Face(u32),
}

pub struct Occluders<'a> {
    pub pose: Pose,
    pub faces: &'a [ExposedFace<'a>],
    tracer: Tracer<Occluder>,
}

impl Occluder {
    fn shows(self, from_front: bool) -> bool {
        match self {
            Self::Drawn { cull, .. } => cull.shows(from_front),
            Self::Face(_) => from_front,
        }
    }

    fn is_on_brush(self) -> bool {
        matches!(self, Self::Face(_) | Self::Drawn { is_brush: true, .. })
    }
}

impl<'a> Occluders<'a> {
    pub fn new(geometry: &Geometry, pose: Pose, faces: &'a [ExposedFace]) -> Self {
        let opaque = geometry
            .drawn_surfaces()
            .filter(|(_, surface, model)| geometry.material(surface.shader).hides() && !model.is_trigger);
        let drawn = opaque.flat_map(|(index, surface, model)| {
            let occluder = Occluder::Drawn {
                surface: index as u32,
                cull: geometry.material(surface.shader).drawn().cull,
                is_brush: matches!(surface.shape, Shape::Planar(_)),
            };
            let offset = model.offset(pose);
            surface.mesh.all_corners().map(move |corners| (corners.map(|corner| corner + offset), occluder))
        });
        let holes = (0..).zip(faces).flat_map(|(index, face)| {
            // A little way back, so that a patch lying right on a face is met first.
            let sunk = move |corners: [DVec3; 3]| {
                corners.map(|corner| corner - face.plane.normal * tolerance::DISTANCE)
            };
            face.pieces
                .iter()
                .flat_map(Winding::fan)
                .map(move |corners| (sunk(corners), Occluder::Face(index)))
        });
        Self { pose, faces, tracer: Tracer::new(drawn.chain(holes)) }
    }

    /// What an eye sees first in a direction.
    pub fn first_seen(&self, eye: DVec3, direction: DVec3, max_distance: f64) -> Option<Hit<Occluder>> {
        self.tracer.cast(eye, direction, max_distance, |hit| hit.what.shows(hit.from_front))
    }

    /// How far from a point, up to `max_distance`, an eye can be in a direction and still see it.
    pub fn clear_distance(&self, point: DVec3, direction: DVec3, max_distance: f64) -> f64 {
        // From either side: a ray that gets into a brush by a face must not come out at a caulked back.
        self.tracer
            .cast(point, direction, max_distance, |hit| {
                hit.what.shows(!hit.from_front) || hit.what.is_on_brush()
            })
            .map_or(max_distance, |hit| hit.distance)
    }

    /// The first opaque surface behind a point, looking in a direction, and the place where it is met.
    pub fn surface_behind(&self, point: DVec3, direction: DVec3) -> Option<(u32, DVec3)> {
        let hit = self.tracer.cast(point, direction, f64::INFINITY, |hit| {
            matches!(hit.what, Occluder::Drawn { .. }) && hit.what.shows(hit.from_front)
        })?;
        match hit.what {
            Occluder::Drawn { surface, .. } => Some((surface, hit.at)),
            Occluder::Face(_) => None,
        }
    }

    /// A face's pieces without what flat patches and models cover.
    pub fn uncovered_pieces(&self, face: &ExposedFace) -> impl Iterator<Item = Winding> {
        let normal = face.plane.normal;
        let middle_of_gap = face.plane.pushed(MAX_COVER_GAP / 2.0);
        let bounds: Bounds = face.pieces.iter().map(Winding::bounds).collect();
        let mut cutters = Vec::new();
        self.tracer.overlapping(bounds.grown(MAX_COVER_GAP), |corners, occluder| {
            let from_front = triangle_normal(corners).dot(normal) > 0.0;
            let is_drawn = matches!(occluder, Occluder::Drawn { .. }) && occluder.shows(from_front);
            let lies_on = placement(&corners, &middle_of_gap, MAX_COVER_GAP / 2.0 + tolerance::ON_PLANE)
                == Placement::On;
            let is_edge_on =
                triangle_normal(corners).normalize_or_zero().dot(normal).abs() < MIN_COVER_COSINE;
            if is_drawn && lies_on && !is_edge_on {
                let facing = if from_front { normal } else { -normal };
                let walls = Winding::from_iter(corners).edge_planes(facing).collect();
                cutters.push(Cutter { bounds: Bounds::of(corners).grown(MAX_COVER_GAP), walls });
            }
        });
        subtract(face.pieces.clone(), cutters, normal)
    }
}
