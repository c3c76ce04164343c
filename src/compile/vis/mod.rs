//! Vis by merged beams.
//!
//! The classic method follows every chain of portals, which takes exponential time in open maps.
//! This one flows front to back from each source portal and merges all the beams that reach a
//! portal into one convex polygon, so each portal is passed about once per source. Merging can only
//! add sight lines. Keeping a pair of clusters only if each finds the other takes back nearly all
//! that it adds.
//!
//! Clusters are done in waves, and no beam enters a cluster of an earlier wave that cannot see its
//! source. In a wide open map, neighbours see almost the same thousands of clusters, so they share one
//! flow where a sample shows that little is lost.
//!
//! The waves depend only on the map, and no operation is fused, so the result is the same on any
//! number of threads and any instruction set.

mod flow;
mod graph;
mod polygon;
mod separators;
mod stored;

use std::ops::Range;

use fearless_simd::{Level as SimdLevel, dispatch};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

pub use flow::Beam;
pub use graph::Graph;
pub use separators::separating_planes;

use self::flow::Flow;
use crate::progress::{Cancelled, Progress, Stage};
use crate::world::{ClusterId, Pvs};

/// Twice q3map2's limit. The table for this many takes 128 MiB.
pub const MAX_CLUSTERS: usize = 32768;
/// The most clusters that q3map2's vis takes.
pub const Q3MAP2_CLUSTERS: usize = 16384;

/// A beam thinner than this is lost, in world units.
const EPSILON: f32 = 0.002;
/// More waves let each skip more of what earlier ones found, and leave threads idle more often.
const WAVES: usize = 24;
/// A wave has at least this many groups, so that the threads have enough to share.
const MIN_WAVE_GROUPS: usize = 32;
/// A cluster that sees this many others is in the open, and may share its flow.
const MIN_SEEN_TO_SHARE: usize = 2048;
/// Testing a group takes two flows, so fewer clusters than this would save too little.
const MIN_GROUP_CLUSTERS: usize = 4;
/// The most clusters that may share one flow.
const MAX_GROUP_CLUSTERS: usize = 48;
/// A group shares one flow if its median member sees this share of what the whole group sees.
const MIN_SHARED_SIGHT: f64 = 0.96;
/// The most rows in one task of [`rows`]. Few rows are wanted, so larger tasks would be uneven.
const MAX_ROWS_PER_TASK: usize = 16;

pub fn solve(graph: &Graph, progress: &Progress) -> Result<Pvs, Cancelled> {
    solve_with(SimdLevel::new(), graph, progress)
}

/// As [`solve`], with a given instruction set.
pub fn solve_with(simd_level: SimdLevel, graph: &Graph, progress: &Progress) -> Result<Pvs, Cancelled> {
    progress.begin(Stage::Vis, graph.clusters());
    let mut pvs = Pvs::new(graph.clusters());
    let words = pvs.row_words();
    let max_group = if graph.clusters() > MIN_SEEN_TO_SHARE { MAX_GROUP_CLUSTERS } else { 1 };
    let groups = graph.groups(0..graph.clusters(), max_group);
    for wave in groups.chunks(groups.len().div_ceil(WAVES).max(MIN_WAVE_GROUPS)) {
        let (earlier_rows, mut rest) = pvs.words_mut().split_at_mut(wave[0].start * words);
        let rows: Vec<_> =
            wave.iter().filter_map(|group| rest.split_off_mut(..group.len() * words)).collect();
        wave.par_iter().zip(rows).try_for_each_init(
            || Solver { simd_level, flow: Flow::new(graph), graph, earlier_rows, words, progress },
            |solver, (group, rows)| solver.fill_group(group.clone(), rows),
        )?;
    }
    pvs.keep_mutual();
    Ok(pvs)
}

/// The clusters that one cluster may see, for when the whole table is not worth its time. It is a little
/// looser than that cluster's row of the table.
pub fn seen_from(graph: &Graph, cluster: ClusterId) -> Vec<ClusterId> {
    let mut row = empty_row(graph);
    flow_from(graph, cluster as usize, &mut row, &mut |_| ());
    (0..graph.clusters() as ClusterId).filter(|&to| has_bit(&row, to as usize)).collect()
}

/// A table with only some clusters' rows, as [`seen_from`] gives them.
pub fn rows(graph: &Graph, wanted: FxHashSet<ClusterId>) -> Pvs {
    let mut pvs = Pvs::new(graph.clusters());
    let words = pvs.row_words().max(1);
    let rows = pvs.words_mut().par_chunks_mut(words).enumerate().with_max_len(MAX_ROWS_PER_TASK);
    rows.for_each(|(cluster, row)| {
        if wanted.contains(&(cluster as ClusterId)) {
            flow_from(graph, cluster, row, &mut |_| ());
        }
    });
    pvs
}

/// For each source of a cluster, the beams that its flow ends with, in the order that they began.
pub fn beams_from(graph: &Graph, cluster: ClusterId) -> Vec<Vec<Beam>> {
    let mut beams = Vec::new();
    flow_from(graph, cluster as usize, &mut empty_row(graph), &mut |flow| beams.push(flow.beams()));
    beams
}

/// Runs the flow of one cluster by itself, with no help from other rows.
fn flow_from(graph: &Graph, cluster: usize, row: &mut [u64], watch: &mut dyn FnMut(&Flow)) {
    dispatch!(SimdLevel::new(), simd => Flow::new(graph).look_from(simd, cluster..cluster + 1, row, watch));
}

fn empty_row(graph: &Graph) -> Vec<u64> {
    vec![0; graph.clusters().div_ceil(64)]
}

fn has_bit(row: &[u64], cluster: usize) -> bool {
    row[cluster / 64] >> (cluster % 64) & 1 != 0
}

struct Solver<'a> {
    simd_level: SimdLevel,
    flow: Flow<'a>,
    graph: &'a Graph,
    /// The rows of the earlier waves.
    earlier_rows: &'a [u64],
    /// The length of a row.
    words: usize,
    progress: &'a Progress,
}

impl Solver<'_> {
    /// Fills in the rows of some neighbouring clusters.
    fn fill_group(&mut self, group: Range<usize>, rows: &mut [u64]) -> Result<(), Cancelled> {
        let words = self.words;
        // Where in `rows` the rows of some of the group's clusters are.
        let span = |part: &Range<usize>| (part.start - group.start) * words..(part.end - group.start) * words;
        if group.len() >= MIN_GROUP_CLUSTERS {
            let median = self.graph.median_cluster(group.clone());
            let sample = median..median + 1;
            let seen_by_median = self.fill_row(sample.clone(), &mut rows[span(&sample)])?;
            if seen_by_median >= MIN_SEEN_TO_SHARE {
                let mut shared_row = vec![0; words];
                let seen_by_group = self.fill_row(group.clone(), &mut shared_row)?;
                if seen_by_median as f64 >= MIN_SHARED_SIGHT * seen_by_group as f64 {
                    for (cluster, row) in group.zip(rows.chunks_mut(words)) {
                        if cluster != median {
                            row.copy_from_slice(&shared_row);
                        }
                        self.progress.step()?;
                    }
                } else {
                    for part in self.graph.groups(group.clone(), group.len() / 2) {
                        self.fill_group(part.clone(), &mut rows[span(&part)])?;
                    }
                }
                return Ok(());
            }
        }
        for (cluster, row) in group.zip(rows.chunks_mut(words)) {
            self.fill_row(cluster..cluster + 1, row)?;
            self.progress.step()?;
        }
        Ok(())
    }

    /// Fills in one row with all that some clusters see, and returns how many clusters that is.
    /// A row that is filled in already is left as it is.
    fn fill_row(&mut self, from: Range<usize>, row: &mut [u64]) -> Result<usize, Cancelled> {
        self.progress.check()?;
        if !has_bit(row, from.start) {
            for (is_excluded, earlier) in
                self.flow.excluded.iter_mut().zip(self.earlier_rows.chunks(self.words))
            {
                *is_excluded = !from.clone().any(|cluster| has_bit(earlier, cluster));
            }
            dispatch!(self.simd_level, simd => self.flow.look_from(simd, from, row, &mut |_| ()));
        }
        Ok(row.iter().map(|word| word.count_ones() as usize).sum())
    }
}
