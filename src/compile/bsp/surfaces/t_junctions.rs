//! T-junction repair.
//!
//! Where one face's corner lies along another's edge, rasterising leaves sparkling gaps between
//! them. Adding that corner to the edge closes them.

use glam::DVec3;
use rayon::prelude::*;
use smallvec::SmallVec;

use super::faces::Face;
use crate::assets::BspInput;
use crate::formats::map::ShaderId;
use crate::game::Parms;
use crate::geometry::{BoxTree, Patch, Winding, tolerance};
use crate::problem::BrushId;

/// Edges whose directions have at least this cosine run along each other.
const PARALLEL: f64 = 0.95;

pub fn repair(input: &BspInput, faces: &mut [Face], patches: &[(BrushId, ShaderId, &Patch)]) {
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
        let near = face.winding.bounds().grown(tolerance::T_JUNCTION);
        // Each nearby corner, between the corners before and after it.
        let mut corners: SmallVec<[[DVec3; 3]; 24]> = SmallVec::new();
        if takes_part(face.side.shader) {
            boxes.overlapping(near, |other| {
                let (outline, count) = (outlines[other], outlines[other].len());
                let foreign =
                    (0..count).filter(|&i| near.contains(outline[i]) && !face.winding.contains(&outline[i]));
                corners.extend(
                    foreign.map(|i| [outline[(i + count - 1) % count], outline[i], outline[(i + 1) % count]]),
                );
            });
        }
        (!corners.is_empty()).then(|| with_junctions(&face.winding, &corners))
    });
    let repaired: Vec<Option<Winding>> = repaired.collect();
    for (face, winding) in faces.iter_mut().zip(repaired) {
        if let Some(winding) = winding {
            face.winding = winding;
        }
    }
}

fn with_junctions(winding: &Winding, corners: &[[DVec3; 3]]) -> Winding {
    let mut points: SmallVec<[DVec3; 16]> = SmallVec::new();
    for (from, to) in winding.edges() {
        let (direction, length) = (to - from).normalize_and_length();
        let on_edge = corners.iter().filter_map(|&[before, corner, after]| {
            let along = direction.dot(corner - from);
            let between = along > tolerance::ON_PLANE && along < length - tolerance::ON_PLANE;
            // A corner that only touches the edge opens no gap.
            let runs_along =
                |other: DVec3| direction.dot(other - corner).abs() > PARALLEL * other.distance(corner);
            let close = || corner.distance_squared(from + direction * along) <= tolerance::T_JUNCTION.powi(2);
            (between && close() && (runs_along(before) || runs_along(after))).then_some((along, corner))
        });
        let mut on_edge: SmallVec<[(f64, DVec3); 8]> = on_edge.collect();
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
