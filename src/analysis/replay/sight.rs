//! The one chain of portals that vis is watched along.

use glam::DVec3;

use crate::analysis::why::{Why, explain};
use crate::compile::vis::{Graph, separating_planes};
use crate::geometry::{Bounds, Plane};
use crate::world::{ClusterId, Pvs, World};

/// How many ends are tried, and the length of chain that shows the most.
const TRIED: usize = 24;
const BEST_LENGTH: usize = 4;

pub struct Sight {
    pub why: Why,
}

impl Sight {
    /// It is one that a slice at `height` shows, and one that dies teaches more than one that arrives.
    pub(super) fn choose(world: &World, graph: &Graph, pvs: &Pvs, eye: DVec3, height: f64) -> Option<Self> {
        let own = world.cluster_at(eye)?;
        let rim = world.portals.iter().map(|portal| world.clusters_of(portal)).filter_map(|[a, b]| {
            match [a, b].map(|to| pvs.sees(own, to)) {
                [true, false] => Some(b),
                [false, true] => Some(a),
                _ => None,
            }
        });
        let mut seen: Vec<ClusterId> = pvs.seen_from(own).collect();
        seen.sort_by_cached_key(|&to| {
            std::cmp::Reverse(world.cluster(to).bounds.center().distance(eye) as u64)
        });
        let is_level = |bounds: Bounds| (bounds.min.z..bounds.max.z).contains(&height);
        let ends =
            rim.filter(|&to| is_level(world.cluster(to).bounds)).take(TRIED).chain(seen.into_iter().take(4));
        let whys = ends.filter_map(|to| explain(world, graph, pvs, [eye, world.middle_of(to)]));
        let whys = whys.filter(|why| {
            !why.is_from_far_end && !why.beams.is_empty() && why.clusters.len() == why.beams.len() + 1
        });
        let why = whys.min_by_key(|why| {
            (
                !why.beams.iter().all(|beam| is_level(beam.bounds())),
                why.missed.is_none(),
                why.beams.len().abs_diff(BEST_LENGTH),
            )
        })?;
        Some(Self { why })
    }

    pub(super) fn steps(&self) -> usize {
        self.why.beams.len() + usize::from(self.why.missed.is_some())
    }

    /// The planes that bound the view beyond one of the chain's portals, facing into it. The first has none.
    pub fn separators(&self, portal: usize) -> Vec<Plane> {
        let beams = &self.why.beams;
        beams
            .get(portal)
            .filter(|_| portal > 0)
            .map_or_else(Vec::new, |pass| separating_planes(&beams[0], pass))
    }
}
