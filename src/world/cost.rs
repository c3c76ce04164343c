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
pub struct Tallier {
    /// By surface.
    triangles: Vec<usize>,
    /// The surfaces of each cluster.
    listed: Vec<Vec<u32>>,
}

impl Tallier {
    pub fn new(geometry: &Geometry) -> Self {
        let mut triangles = vec![0; geometry.surfaces.len()];
        geometry
            .drawn_surfaces()
            .for_each(|(index, surface, _)| triangles[index] = surface.mesh.triangles.len());
        let mut listed = vec![Vec::new(); geometry.clusters.len()];
        for leaf in &geometry.tree.leaves {
            leaf.cluster.into_iter().for_each(|cluster| listed[cluster as usize].extend(&leaf.surfaces));
        }
        Self { triangles, listed }
    }

    /// It serves once for each cluster.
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
            for &surface in &self.listed[seen as usize] {
                let is_new = std::mem::replace(&mut scratch[surface as usize], cluster) != cluster;
                let own = self.triangles[surface as usize] * usize::from(is_new);
                (cost.surfaces, cost.triangles) =
                    (cost.surfaces + usize::from(own > 0), cost.triangles + own);
            }
        }
        cost
    }
}

/// By cluster.
pub fn costs(geometry: &Geometry, pvs: &Pvs) -> Vec<Cost> {
    let tallier = Tallier::new(geometry);
    (0..geometry.clusters.len() as ClusterId)
        .into_par_iter()
        .map_init(|| tallier.scratch(), |scratch, own| tallier.cost(own, pvs.seen_from(own), scratch))
        .collect()
}
