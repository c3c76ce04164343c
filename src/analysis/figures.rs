//! The few numbers by which two ways of dividing one map are compared.

use rayon::prelude::*;
use serde::Serialize;

use crate::compile::vis::{self, Graph};
use crate::problem::grouped;
use crate::world::{CostCounter, Geometry, Pvs};

/// A change of fewer percent than this would round to 1% or to nothing, so it is given with a decimal.
const MIN_WHOLE_PERCENT: f64 = 0.95;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Figures {
    pub clusters: usize,
    pub portals: usize,
    /// The mean of what is drawn from the spawn points.
    pub triangles: f64,
}

impl Figures {
    /// With no PVS, vis is run for the spawn points alone, which is a little looser.
    pub fn of(geometry: &Geometry, pvs: Option<&Pvs>) -> Self {
        let counter = CostCounter::new(geometry);
        let graph = pvs.is_none().then(|| Graph::of(geometry));
        let spawn_clusters: Vec<_> =
            geometry.viewpoints().into_iter().filter_map(|eye| geometry.cluster_at(eye)).collect();
        let drawn = spawn_clusters.par_iter().map(|&from| {
            let seen = match (pvs, &graph) {
                (Some(pvs), _) => pvs.seen_from(from).collect(),
                (None, Some(graph)) => vis::seen_from(graph, from),
                (None, None) => Vec::new(),
            };
            counter.cost(from, seen, &mut counter.scratch()).triangles
        });
        let triangles = drawn.sum::<usize>() as f64 / spawn_clusters.len().max(1) as f64;
        Self { clusters: geometry.clusters.len(), portals: geometry.portals.len(), triangles }
    }

    /// Such as "portals 900 to 450 (-50%), triangles drawn 2,000 to 2,020 (+1%)".
    pub fn gain_over(&self, before: &Self) -> String {
        let row =
            |old: usize, new: usize| format!("{} to {} ({})", grouped(old), grouped(new), change(old, new));
        format!(
            "portals {}, triangles drawn {}",
            row(before.portals, self.portals),
            row(before.triangles.round() as usize, self.triangles.round() as usize)
        )
    }
}

/// Such as "-12%".
pub fn change(old: usize, new: usize) -> String {
    let percent = (new as f64 / old.max(1) as f64 - 1.0) * 100.0;
    if old == new {
        "same".into()
    } else if percent.abs() < MIN_WHOLE_PERCENT {
        format!("{percent:+.1}%")
    } else {
        format!("{percent:+.0}%")
    }
}
