//! T-junction repair.
//!
//! Where one face's corner lies along another's edge, rasterising leaves sparkling gaps between
//! them. Adding that corner to the edge closes them.

use glam::DVec3;
use rayon::prelude::*;
use smallvec::SmallVec;

use super::faces::DrawFace;
use crate::assets::BspInput;
use crate::formats::map::ShaderId;
use crate::game::Parms;
use crate::geometry::{BoxTree, Patch, Winding, tolerance};
use crate::problem::BrushId;

/// Edges whose directions have at least this cosine run along each other.
const MIN_PARALLEL_COSINE: f64 = 0.95;

/// A corner of a face or of a patch's border, with the corners on either side of it.
#[derive(Clone, Copy)]
struct OutlineCorner {
    before: DVec3,
    at: DVec3,
    after: DVec3,
}

pub fn repair(input: &BspInput, faces: &mut [DrawFace], patches: &[(BrushId, ShaderId, &Patch)]) {
    let takes_part = |shader| !input.material(shader).is(Parms::NO_T_JUNCTIONS | Parms::NODRAW);
    let borders = patches
        .iter()
        .filter(|(_, shader, _)| takes_part(*shader))
        .flat_map(|(_, _, patch)| patch.straight_borders());
    let borders: Vec<Winding> = borders.map(|(a, b)| [a, b].into_iter().collect()).collect();
    let outlines: Vec<&Winding> = faces
        .iter()
        .filter(|face| takes_part(face.side.shader))
        .map(|face| &face.winding)
        .chain(&borders)
        .collect();
    let boxes = BoxTree::new(outlines.iter().map(|outline| outline.bounds()));

    let repaired = faces.par_iter().map(|face| {
        if !takes_part(face.side.shader) {
            return None;
        }
        let corners = corners_near(&face.winding, &outlines, &boxes);
        (!corners.is_empty()).then(|| with_junctions(&face.winding, &corners))
    });
    let repaired: Vec<Option<Winding>> = repaired.collect();
    for (face, winding) in faces.iter_mut().zip(repaired) {
        if let Some(winding) = winding {
            face.winding = winding;
        }
    }
}

/// The corners of `outlines` that are in a winding's box, and are not corners of the winding.
fn corners_near(winding: &Winding, outlines: &[&Winding], boxes: &BoxTree) -> SmallVec<[OutlineCorner; 24]> {
    let near = winding.bounds().grown(tolerance::T_JUNCTION);
    let mut corners = SmallVec::new();
    boxes.overlapping(near, |other| {
        let outline = outlines[other];
        let count = outline.len();
        for (index, &at) in outline.iter().enumerate() {
            if near.contains(at) && !winding.contains(&at) {
                let before = outline[(index + count - 1) % count];
                let after = outline[(index + 1) % count];
                corners.push(OutlineCorner { before, at, after });
            }
        }
    });
    corners
}

fn with_junctions(winding: &Winding, corners: &[OutlineCorner]) -> Winding {
    let mut points: SmallVec<[DVec3; 16]> = SmallVec::new();
    for (from, to) in winding.edges() {
        let (direction, length) = (to - from).normalize_and_length();
        // Each junction, after its distance along the edge.
        let mut on_edge: SmallVec<[(f64, DVec3); 8]> = SmallVec::new();
        for &OutlineCorner { before, at, after } in corners {
            let along = direction.dot(at - from);
            let is_on_edge = along > tolerance::ON_PLANE
                && along < length - tolerance::ON_PLANE
                && at.distance_squared(from + direction * along) <= tolerance::T_JUNCTION.powi(2);
            // A corner that only touches the edge opens no gap.
            let runs_along =
                |other: DVec3| direction.dot(other - at).abs() > MIN_PARALLEL_COSINE * other.distance(at);
            if is_on_edge && (runs_along(before) || runs_along(after)) {
                on_edge.push((along, at));
            }
        }
        on_edge.sort_by(|a, b| a.0.total_cmp(&b.0));
        on_edge.dedup_by(|later, earlier| later.0 - earlier.0 < tolerance::ON_PLANE);
        points.push(from);
        for (_, corner) in on_edge {
            // Near a sharp tip, one corner can be close to both edges.
            if !points.contains(&corner) {
                points.push(corner);
            }
        }
    }
    points.into_iter().collect()
}
