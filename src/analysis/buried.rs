//! Triangles that are drawn and can never be seen, and brushes that nothing can touch.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cover::Cover;
use crate::formats::shader::Parms;
use crate::problem::{Code, Problem, Source, counted, sentence};
use crate::world::{Brush, BrushSide, World};

pub fn check(world: &World, cover: &Cover) -> Vec<Problem> {
    let own = &world.models[0];
    let mut triangles: FxHashMap<Source, usize> = FxHashMap::default();
    // These show beyond their own polygons.
    let stays_put = |shader| {
        world.material(shader).shader.deforms.is_empty() && !world.material(shader).is(Parms::POLYGON_OFFSET)
    };
    for surface in world.surfaces[own.surfaces.clone()].iter().filter(|surface| stays_put(surface.shader)) {
        surface.sources.iter().for_each(|source| *triangles.entry(*source).or_default() += 1);
    }
    let in_open: FxHashSet<u32> =
        world.clusters.iter().flat_map(|&leaf| &world.tree.leaf(leaf).brushes).copied().collect();

    let problems = world.brushes[own.brushes.clone()].par_iter().enumerate().filter_map(|(index, brush)| {
        let is_buried = |side: &&BrushSide| {
            let is_wide = side.winding.width(side.plane.normal) >= 1.0;
            let faces_open = || world.cluster_at(side.winding.center() + side.plane.normal * 0.5).is_some();
            triangles.contains_key(&side.source)
                && is_wide
                && cover.uncovered(side.winding.clone(), &side.plane, side.source, true).next().is_none()
                && (world.is_sealed() || faces_open())
        };
        let buried: Vec<&BrushSide> =
            brush.sides.iter().filter(|_| brush.source.brush().is_some()).filter(is_buried).collect();
        let wasted: usize = buried.iter().map(|side| triangles[&side.source]).sum();
        match buried[..] {
            [] if in_open.contains(&(index as u32)) => None,
            [] => in_solid(world, brush).map(|problem| (0, problem)),
            _ => Some((wasted, buried_faces(brush, &buried, wasted))),
        }
    });
    let mut problems: Vec<(usize, Problem)> = problems.collect();
    problems.sort_by_key(|(wasted, _)| std::cmp::Reverse(*wasted));
    problems.into_iter().map(|(_, problem)| problem).collect()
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

/// For a brush that is in no cluster. One that only borders a cluster still does its job.
fn in_solid(world: &World, brush: &Brush) -> Option<Problem> {
    let is_waste = world.is_sealed()
        && brush.is_detail()
        && !brush.parms.contains(Parms::LIGHTGRID)
        && matches!(brush.source, Source::Brush(_));
    (is_waste && !brush.sides.iter().any(|side| world.borders_cluster(side))).then(|| {
        let message =
            sentence(format!("{} lies wholly in solid or outside the map, so it does nothing", brush.source));
        Problem::note(Code::BuriedFace, message)
            .fix("Delete it.")
            .blame(brush.source)
            .at(brush.bounds.center())
    })
}
