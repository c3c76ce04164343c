//! Triangles that are drawn and can never be seen, and brushes that nothing can touch.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cover::Cover;
use crate::game::Parms;
use crate::problem::{Code, Problem, Source, counted, sentence};
use crate::world::{Brush, BrushSide, Geometry};

/// A face narrower than this, in units, is not worth reporting.
const MIN_FACE_WIDTH: f64 = 1.0;
/// How many units in front of a face open space is looked for.
const PROBE_DISTANCE: f64 = 0.5;

/// The problems that waste the most triangles come first.
pub fn check(geometry: &Geometry, cover: &Cover) -> Vec<Problem> {
    let triangles = triangles_by_source(geometry);
    let brushes_in_clusters: FxHashSet<u32> =
        geometry.clusters.iter().flat_map(|&leaf| &geometry.tree.leaf(leaf).brushes).copied().collect();

    let brushes = &geometry.brushes[geometry.models[0].brushes.clone()];
    let problems = brushes.par_iter().enumerate().filter_map(|(index, brush)| {
        let buried: Vec<&BrushSide> = brush
            .sides
            .iter()
            .filter(|side| brush.source.brush().is_some() && triangles.contains_key(&side.source))
            .filter(|side| is_buried(geometry, cover, side))
            .collect();
        if !buried.is_empty() {
            let wasted: usize = buried.iter().map(|side| triangles[&side.source]).sum();
            Some((wasted, buried_faces(brush, &buried, wasted)))
        } else if brushes_in_clusters.contains(&(index as u32)) {
            None
        } else {
            Some((0, in_solid(geometry, brush)?))
        }
    });
    let mut problems: Vec<(usize, Problem)> = problems.collect();
    problems.sort_by_key(|(wasted, _)| std::cmp::Reverse(*wasted));
    problems.into_iter().map(|(_, problem)| problem).collect()
}

/// How many of the world model's triangles come from each source.
fn triangles_by_source(geometry: &Geometry) -> FxHashMap<Source, usize> {
    let mut triangles = FxHashMap::default();
    for surface in &geometry.surfaces[geometry.models[0].surfaces.clone()] {
        let material = geometry.material(surface.shader);
        // Deformed and offset surfaces show beyond their polygons, so they are never called buried.
        if material.shader.deforms.is_empty() && !material.is(Parms::POLYGON_OFFSET) {
            for source in &surface.sources {
                *triangles.entry(*source).or_default() += 1;
            }
        }
    }
    triangles
}

fn is_buried(geometry: &Geometry, cover: &Cover, side: &BrushSide) -> bool {
    let in_front = || side.winding.center() + side.plane.normal * PROBE_DISTANCE;
    side.winding.width(side.plane.normal) >= MIN_FACE_WIDTH
        && cover.uncovered(side.winding.clone(), &side.plane, side.source, true).next().is_none()
        && (geometry.is_sealed() || geometry.cluster_at(in_front()).is_some())
}

fn buried_faces(brush: &Brush, buried: &[&BrushSide], wasted: usize) -> Problem {
    let (verb, culprit) = if let [side] = buried { ("is", side.source) } else { ("are", brush.source) };
    let message = format!(
        "{} of {} {verb} buried in detail brushes, which wastes {}",
        counted(buried.len(), "face"),
        brush.source,
        counted(wasted, "triangle")
    );
    let problem = Problem::note(Code::BuriedFace, message)
        .fix("Caulk what is buried.")
        .blame(culprit)
        .at(buried[0].winding.center());
    let outline: Vec<_> = buried.iter().map(|side| side.winding.clone()).collect();
    Problem { area: Some(outline.iter().map(|face| face.area()).sum()), outline, ..problem }
}

/// For a brush that is in no cluster. A brush that only borders a cluster still does its job.
fn in_solid(geometry: &Geometry, brush: &Brush) -> Option<Problem> {
    let is_waste = geometry.is_sealed()
        && brush.is_detail()
        && !brush.parms.contains(Parms::LIGHTGRID)
        && matches!(brush.source, Source::Brush(_));
    if !is_waste || brush.sides.iter().any(|side| geometry.borders_cluster(side)) {
        return None;
    }
    let message =
        sentence(format!("{} lies wholly in solid or outside the map, so it does nothing", brush.source));
    Some(
        Problem::note(Code::BuriedFace, message)
            .fix("Delete it.")
            .blame(brush.source)
            .at(brush.bounds.center()),
    )
}
