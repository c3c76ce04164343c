//! Vis by merged beams.
//!
//! The classic method follows every chain of portals, which takes exponential time in open maps.
//! This one flows front to back from each source portal and merges all the beams that reach a
//! portal into one convex polygon, so each portal is passed about once per source. Merging can only
//! add sight lines. Keeping a pair of clusters only if each finds the other takes back nearly all
//! that it adds.
//!
//! Clusters share nothing but read-only input, and no operation is fused, so the result is the same
//! on any number of threads and any instruction set.

mod flow;
mod graph;
mod polygon;
mod separators;
mod stored;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

pub use graph::Graph;

use self::flow::Flow;
use crate::progress::{Cancelled, Progress, Stage};
use crate::world::{ClusterId, Pvs};

/// Twice q3map2's limit. The table for this many takes 128 MiB.
pub const MOST_CLUSTERS: usize = 32768;

/// A beam thinner than this is lost, in world units.
const EPSILON: f32 = 0.002;

pub fn solve(graph: &Graph, progress: &Progress) -> Result<Pvs, Cancelled> {
    solve_with(Level::new(), graph, progress)
}

/// The clusters that one may see, for when the whole table is not worth its time. It is a little
/// looser than that cluster's row of the table.
pub fn seen_from(graph: &Graph, cluster: ClusterId) -> Vec<ClusterId> {
    let mut row = vec![0; graph.clusters().div_ceil(64)];
    dispatch!(Level::new(), simd => Flow::new(graph).look_from(simd, cluster as usize, &mut row));
    (0..graph.clusters() as ClusterId).filter(|&to| row[to as usize / 64] >> (to % 64) & 1 != 0).collect()
}

/// As [`solve`], with a given instruction set.
pub fn solve_with(level: Level, graph: &Graph, progress: &Progress) -> Result<Pvs, Cancelled> {
    progress.begin(Stage::Vis, graph.clusters());
    let mut pvs = Pvs::new(graph.clusters());
    let row_words = pvs.row_words().max(1);
    pvs.words_mut().par_chunks_mut(row_words).enumerate().try_for_each_init(
        || Flow::new(graph),
        |flow, (cluster, row)| {
            dispatch!(level, simd => flow.look_from(simd, cluster, row));
            progress.step()
        },
    )?;
    pvs.keep_mutual();
    Ok(pvs)
}
