//! What is drawn from each cluster.

use rayon::prelude::*;
use serde::Serialize;

use super::{ClusterId, Geometry, Pvs};

/// All that a cluster's PVS holds, whichever way one looks and with every areaportal open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Cost {
    pub cluster: ClusterId,
    pub clusters: usize,
    pub surfaces: usize,
    pub triangles: usize,
}

/// Adds up what some clusters draw. Brush entities are left out.
pub struct CostCounter {
    /// By surface.
    triangles: Vec<usize>,
    /// The surfaces of each cluster.
    cluster_surfaces: Vec<Vec<u32>>,
}

impl CostCounter {
    pub fn new(geometry: &Geometry) -> Self {
        let mut triangles = vec![0; geometry.surfaces.len()];
        for (index, surface, _) in geometry.drawn_surfaces() {
            triangles[index] = surface.mesh.triangles.len();
        }
        let mut cluster_surfaces = vec![Vec::new(); geometry.clusters.len()];
        for leaf in &geometry.tree.leaves {
            if let Some(cluster) = leaf.cluster {
                cluster_surfaces[cluster as usize].extend(&leaf.surfaces);
            }
        }
        Self { triangles, cluster_surfaces }
    }

    /// For each surface, the last cluster that counted it. One buffer serves for one [`Self::cost`] of each cluster.
    pub fn scratch(&self) -> Vec<ClusterId> {
        vec![ClusterId::MAX; self.triangles.len()]
    }

    pub fn cost(
        &self,
        cluster: ClusterId,
        seen: impl IntoIterator<Item = ClusterId>,
        scratch: &mut [ClusterId],
    ) -> Cost {
        let mut cost = Cost { cluster, clusters: 0, surfaces: 0, triangles: 0 };
        for seen in seen {
            cost.clusters += 1;
            for &surface in &self.cluster_surfaces[seen as usize] {
                let is_new = std::mem::replace(&mut scratch[surface as usize], cluster) != cluster;
                // Multiplying avoids a branch that cannot be predicted.
                let triangles = self.triangles[surface as usize] * usize::from(is_new);
                cost.surfaces += usize::from(triangles > 0);
                cost.triangles += triangles;
            }
        }
        cost
    }
}

/// By cluster.
pub fn costs(geometry: &Geometry, pvs: &Pvs) -> Vec<Cost> {
    let counter = CostCounter::new(geometry);
    (0..geometry.clusters.len() as ClusterId)
        .into_par_iter()
        .map_init(
            || counter.scratch(),
            |scratch, cluster| counter.cost(cluster, pvs.seen_from(cluster), scratch),
        )
        .collect()
}
