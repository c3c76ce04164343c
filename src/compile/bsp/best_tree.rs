//! Tries other rules for the tree, and keeps the one that draws least.

use std::sync::Arc;

use glam::DVec3;

use super::tree::SplitRule;
use super::{Flood, LeakRepair, finish, first_pass_by};
use crate::assets::Level;
use crate::compile::vis::{self, Graph};
use crate::progress::{Cancelled, Progress};
use crate::world::{Geometry, Pvs, costs};

/// Trees are compared from this many places.
const SAMPLE_PLACES: usize = 1500;
/// Finer clusters always draw less, so their number is held to this many times q3map2's, and a few more.
const MAX_CLUSTER_FACTOR: usize = 2;
const MAX_EXTRA_CLUSTERS: usize = 300;

struct Variant {
    /// `None` is the size that the map asks for.
    block_size: Option<f64>,
    /// How much large faces are favoured.
    area_weight: f64,
}

const VARIANTS: [Variant; 6] = [
    Variant { block_size: None, area_weight: 0.25 },
    Variant { block_size: Some(0.0), area_weight: 0.25 },
    Variant { block_size: Some(512.0), area_weight: 0.0 },
    Variant { block_size: Some(512.0), area_weight: 0.25 },
    Variant { block_size: Some(256.0), area_weight: 0.0 },
    Variant { block_size: Some(256.0), area_weight: 0.25 },
];

pub struct BestTree {
    /// `None` if no rule does better than q3map2's.
    pub better: Option<(Geometry, Arc<Pvs>)>,
    /// Those of every tree that was tried.
    pub floods: Vec<Flood>,
}

/// `baseline` and its `pvs` are what q3map2's rule gave.
pub fn best_tree(
    level: &Level,
    baseline: &Geometry,
    pvs: &Pvs,
    progress: &Progress,
) -> Result<BestTree, Cancelled> {
    let places = baseline.places(SAMPLE_PLACES);
    let max_clusters =
        (baseline.clusters.len() * MAX_CLUSTER_FACTOR + MAX_EXTRA_CLUSTERS).min(vis::Q3MAP2_CLUSTERS);
    let open_volume: f64 =
        baseline.clusters.iter().map(|&leaf| baseline.tree.leaf(leaf).bounds.size().element_product()).sum();

    let mut best = BestTree { better: None, floods: Vec::new() };
    let mut lowest_cost = drawing_cost(baseline, pvs, &places);
    for Variant { block_size, area_weight } in VARIANTS {
        // The blocks in open space alone would be too many.
        if block_size.is_some_and(|size| size > 0.0 && open_volume / size.powi(3) > max_clusters as f64) {
            continue;
        }
        let rule = |asked| SplitRule {
            block_size: block_size.map_or(asked, DVec3::splat),
            area_weight,
            is_recorded: false,
        };
        let compiled = finish(first_pass_by(level, rule, progress)?, &LeakRepair::default(), progress)?;
        best.floods.extend(compiled.floods);
        let geometry = compiled.geometry;

        // Rounding can shut a crack in one tree that is open in another.
        let is_same_space = geometry.is_sealed()
            && geometry.areas == baseline.areas
            && places.iter().all(|&place| geometry.cluster_at(place).is_some());
        if !is_same_space || geometry.clusters.len() > max_clusters {
            continue;
        }
        let pvs = vis::solve(&Graph::of(&geometry), progress)?;
        let cost = drawing_cost(&geometry, &pvs, &places);
        if cost < lowest_cost {
            lowest_cost = cost;
            best.better = Some((geometry, pvs.into()));
        }
    }
    Ok(best)
}

/// The triangles drawn from some places, times the pairs of them whose players are sent to each other.
fn drawing_cost(geometry: &Geometry, pvs: &Pvs, places: &[DVec3]) -> f64 {
    let costs = costs(geometry, pvs);
    let clusters: Vec<_> = places.iter().filter_map(|&place| geometry.cluster_at(place)).collect();
    let triangles: usize = clusters.iter().map(|&cluster| costs[cluster as usize].triangles).sum();
    let seen_from = |&from: &u32| clusters.iter().filter(|&&to| pvs.sees(from, to)).count();
    let pairs: usize = clusters.iter().map(seen_from).sum();
    triangles as f64 * pairs as f64
}
