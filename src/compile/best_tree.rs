//! Tries other rules for the tree, and keeps the one that draws least.

use glam::DVec3;

use super::tree::Rule;
use super::vis::{self, Graph};
use super::{Compiled, Mending, finish, survey_by};
use crate::assets::Level;
use crate::progress::{Cancelled, Progress};
use crate::world::{Pvs, World, costs};

const SAMPLES: usize = 1500;
/// Finer clusters always draw less, so their number is held to this many times q3map2's, and a few more.
const MORE_CLUSTERS: [usize; 2] = [2, 300];

/// Block sizes, where not the map's own, and how much large faces are favoured.
const TRIED: [(Option<f64>, f64); 6] = [
    (None, 0.25),
    (Some(0.0), 0.25),
    (Some(512.0), 0.0),
    (Some(512.0), 0.25),
    (Some(256.0), 0.0),
    (Some(256.0), 0.25),
];

/// `None` if no rule does better than the one that made `world`.
pub fn best_tree(
    level: &Level,
    world: &World,
    pvs: &Pvs,
    progress: &Progress,
) -> Result<Option<(Compiled, Pvs)>, Cancelled> {
    let places = world.places(SAMPLES);
    let most = (world.clusters.len() * MORE_CLUSTERS[0] + MORE_CLUSTERS[1]).min(vis::Q3MAP2_CLUSTERS);
    let (mut best, mut least) = (None, burden(world, pvs, &places));
    let volume: f64 =
        world.clusters.iter().map(|&leaf| world.tree.leaf(leaf).bounds.size().element_product()).sum();
    for (block_size, area_weight) in TRIED {
        // Open space alone would make too many.
        if block_size.is_some_and(|size| size > 0.0 && volume / size.powi(3) > most as f64) {
            continue;
        }
        let survey = survey_by(
            level,
            |own| Rule { block_size: block_size.map_or(own, DVec3::splat), area_weight, is_recorded: false },
            progress,
        )?;
        let compiled = finish(survey, &Mending::default(), progress)?;
        let other = &compiled.world;
        // Rounding can shut a crack in one tree that is open in another.
        let is_alike = other.is_sealed()
            && other.areas == world.areas
            && places.iter().all(|&place| other.cluster_at(place).is_some());
        if is_alike && other.clusters.len() <= most {
            let pvs = vis::solve(&Graph::of(other), progress)?;
            let burden = burden(other, &pvs, &places);
            if burden < least {
                (best, least) = (Some((compiled, pvs)), burden);
            }
        }
    }
    Ok(best)
}

/// The triangles drawn from some places, times the pairs of them whose players are sent to each other.
fn burden(world: &World, pvs: &Pvs, places: &[DVec3]) -> f64 {
    let (costs, clusters) =
        (costs(world, pvs), places.iter().filter_map(|&place| world.cluster_at(place)).collect::<Vec<_>>());
    let triangles: usize = clusters.iter().map(|&cluster| costs[cluster as usize].triangles).sum();
    let pairs: usize =
        clusters.iter().map(|&from| clusters.iter().filter(|&&to| pvs.sees(from, to)).count()).sum();
    triangles as f64 * pairs as f64
}
