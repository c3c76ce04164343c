//! The few numbers by which two ways of dividing one map are compared.

use rayon::prelude::*;
use serde::Serialize;

use crate::compile::vis::{self, Graph};
use crate::problem::grouped;
use crate::world::{Pvs, Tallier, World};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Figures {
    pub clusters: usize,
    pub portals: usize,
    /// The mean of what is drawn from the spawn points.
    pub triangles: f64,
}

impl Figures {
    /// With no PVS, vis is run for the spawn points alone, which is a little looser.
    pub fn of(world: &World, pvs: Option<&Pvs>) -> Self {
        let (tallier, graph) = (Tallier::new(world), pvs.is_none().then(|| Graph::of(world)));
        let own: Vec<_> = world.viewpoints().into_iter().filter_map(|eye| world.cluster_at(eye)).collect();
        let drawn = own.par_iter().map(|&from| {
            let seen = pvs
                .map(|pvs| pvs.seen_from(from).collect())
                .or_else(|| Some(vis::seen_from(graph.as_ref()?, from)));
            tallier.cost(from, seen.unwrap_or_default(), &mut tallier.scratch()).triangles
        });
        let triangles = drawn.sum::<usize>() as f64 / own.len().max(1) as f64;
        Self { clusters: world.clusters.len(), portals: world.portals.len(), triangles }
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
    match (new as f64 / old.max(1) as f64 - 1.0) * 100.0 {
        _ if old == new => "same".into(),
        percent if percent.abs() < 0.95 => format!("{percent:+.1}%"),
        percent => format!("{percent:+.0}%"),
    }
}
