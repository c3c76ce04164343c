//! The one chain of portals that vis is watched along.

use glam::DVec3;

use crate::analysis::why::{Why, explain};
use crate::compile::vis::{Graph, separating_planes};
use crate::geometry::{Bounds, Plane};
use crate::world::{ClusterId, Geometry, Pvs};

/// How many clusters just outside the PVS are tried as the chain's end, and how many of the furthest in it.
const MAX_HIDDEN_ENDS: usize = 24;
const MAX_SEEN_ENDS: usize = 4;
/// The number of portals in the chain that teaches most.
const BEST_LENGTH: usize = 4;

pub struct PortalChain {
    pub why: Why,
}

impl PortalChain {
    /// Prefers a chain that a slice at `height` shows, and then a chain that dies, which teaches more.
    pub(super) fn choose(
        geometry: &Geometry,
        graph: &Graph,
        pvs: &Pvs,
        eye: DVec3,
        height: f64,
    ) -> Option<Self> {
        let from = geometry.cluster_at(eye)?;
        let just_hidden =
            geometry.portals.iter().map(|portal| geometry.clusters_of(portal)).filter_map(|[a, b]| {
                match [a, b].map(|to| pvs.sees(from, to)) {
                    [true, false] => Some(b),
                    [false, true] => Some(a),
                    _ => None,
                }
            });
        let mut seen: Vec<ClusterId> = pvs.seen_from(from).collect();
        seen.sort_by_cached_key(|&to| {
            std::cmp::Reverse(geometry.cluster(to).bounds.center().distance(eye) as u64)
        });
        let is_in_slice = |bounds: Bounds| (bounds.min.z..bounds.max.z).contains(&height);
        let hidden_ends =
            just_hidden.filter(|&to| is_in_slice(geometry.cluster(to).bounds)).take(MAX_HIDDEN_ENDS);
        let ends = hidden_ends.chain(seen.into_iter().take(MAX_SEEN_ENDS));
        let is_whole_chain = |why: &Why| {
            !why.is_from_far_end && !why.beams.is_empty() && why.clusters.len() == why.beams.len() + 1
        };
        let drawbacks = |why: &Why| {
            let leaves_slice = !why.beams.iter().all(|beam| is_in_slice(beam.bounds()));
            let arrives = why.missed.is_none();
            (leaves_slice, arrives, why.beams.len().abs_diff(BEST_LENGTH))
        };
        let why = ends
            .filter_map(|to| explain(geometry, graph, pvs, [eye, geometry.middle_of(to)]))
            .filter(is_whole_chain)
            .min_by_key(drawbacks)?;
        Some(Self { why })
    }

    pub(super) fn steps(&self) -> usize {
        self.why.beams.len() + usize::from(self.why.missed.is_some())
    }

    /// The planes that bound the view beyond one of the chain's portals, facing into it. The first has none.
    pub fn separators(&self, portal: usize) -> Vec<Plane> {
        let beams = &self.why.beams;
        match beams.get(portal) {
            Some(beam) if portal > 0 => separating_planes(&beams[0], beam),
            _ => Vec::new(),
        }
    }
}
