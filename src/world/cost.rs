//! What is drawn from each cluster.

use rayon::prelude::*;
use serde::Serialize;

use super::{ClusterId, Pvs, World};

/// All that a cluster's PVS holds, whichever way one looks and with every areaportal open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Cost {
    pub cluster: ClusterId,
    pub clusters: usize,
    pub surfaces: usize,
    pub triangles: usize,
}

/// By cluster. Brush entities are left out.
pub fn costs(world: &World, pvs: &Pvs) -> Vec<Cost> {
    let mut triangles = vec![0; world.surfaces.len()];
    world.drawn_surfaces().for_each(|(index, surface, _)| triangles[index] = surface.mesh.triangles.len());
    let mut listed = vec![Vec::new(); world.clusters.len()];
    for leaf in &world.tree.leaves {
        leaf.cluster.into_iter().for_each(|cluster| listed[cluster as usize].extend(&leaf.surfaces));
    }
    let cost = |counted_for: &mut Vec<ClusterId>, cluster: ClusterId| {
        let mut cost = Cost { cluster, clusters: 0, surfaces: 0, triangles: 0 };
        for seen in pvs.seen_from(cluster) {
            cost.clusters += 1;
            for &surface in &listed[seen as usize] as &[u32] {
                let is_new = std::mem::replace(&mut counted_for[surface as usize], cluster) != cluster;
                let own = triangles[surface as usize] * usize::from(is_new);
                (cost.surfaces, cost.triangles) =
                    (cost.surfaces + usize::from(own > 0), cost.triangles + own);
            }
        }
        cost
    };
    (0..world.clusters.len() as ClusterId)
        .into_par_iter()
        .map_init(|| vec![ClusterId::MAX; world.surfaces.len()], cost)
        .collect()
}
