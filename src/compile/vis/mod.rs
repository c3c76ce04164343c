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

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

pub use flow::Beam;
pub use graph::Graph;
pub use separators::separating_planes;

use self::flow::Flow;
use crate::progress::{Cancelled, Progress, Stage};
use crate::world::{ClusterId, Pvs};

/// Twice q3map2's limit. The table for this many takes 128 MiB.
pub const MOST_CLUSTERS: usize = 32768;
/// The most that q3map2's own vis takes.
pub const Q3MAP2_CLUSTERS: usize = 16384;

/// A beam thinner than this is lost, in world units.
const EPSILON: f32 = 0.002;
const WAVES: usize = 24;
const SMALLEST_WAVE: usize = 32;
/// A cluster that sees this many others is in the open, and may share its flow.
const OPEN: usize = 2048;
const LARGEST_GROUP: usize = 48;
/// A group shares one flow if a middling member sees this much of what that finds.
const ALIKE: f64 = 0.96;

pub fn solve(graph: &Graph, progress: &Progress) -> Result<Pvs, Cancelled> {
    solve_with(Level::new(), graph, progress)
}

/// As [`solve`], with a given instruction set.
pub fn solve_with(level: Level, graph: &Graph, progress: &Progress) -> Result<Pvs, Cancelled> {
    progress.begin(Stage::Vis, graph.clusters());
    let mut pvs = Pvs::new(graph.clusters());
    let words = pvs.row_words();
    let groups = graph.groups(0..graph.clusters(), if graph.clusters() > OPEN { LARGEST_GROUP } else { 1 });
    for wave in groups.chunks(groups.len().div_ceil(WAVES).max(SMALLEST_WAVE)) {
        let (done, mut rest) = pvs.words_mut().split_at_mut(wave[0].start * words);
        let rows: Vec<_> =
            wave.iter().filter_map(|group| rest.split_off_mut(..group.len() * words)).collect();
        wave.par_iter().zip(rows).try_for_each_init(
            || Solver { level, flow: Flow::new(graph), graph, done, words, progress },
            |solver, (group, rows)| solver.fill(group.clone(), rows),
        )?;
    }
    pvs.keep_mutual();
    Ok(pvs)
}

/// The clusters that one may see, for when the whole table is not worth its time. It is a little
/// looser than that cluster's row of the table.
pub fn seen_from(graph: &Graph, cluster: ClusterId) -> Vec<ClusterId> {
    let (mut row, own) = (vec![0; graph.clusters().div_ceil(64)], cluster as usize);
    dispatch!(Level::new(), simd => Flow::new(graph).look_from(simd, own..own + 1, &mut row, &mut |_| ()));
    (0..graph.clusters() as ClusterId).filter(|&to| has(&row, to as usize)).collect()
}

/// A table with only some clusters' rows, as [`seen_from`] gives them.
pub fn rows(graph: &Graph, wanted: FxHashSet<ClusterId>) -> Pvs {
    let mut pvs = Pvs::new(graph.clusters());
    let words = pvs.row_words().max(1);
    let rows = pvs.words_mut().par_chunks_mut(words).enumerate().with_max_len(16);
    rows.filter(|(own, _)| wanted.contains(&(*own as ClusterId))).for_each(|(own, row)| {
        dispatch!(Level::new(), simd => Flow::new(graph).look_from(simd, own..own + 1, row, &mut |_| ()))
    });
    pvs
}

/// For each source of a cluster, the beams that its flow ends with, in the order that they began.
pub fn beams_from(graph: &Graph, cluster: ClusterId) -> Vec<Vec<Beam>> {
    let (mut row, own, mut all) = (vec![0; graph.clusters().div_ceil(64)], cluster as usize, Vec::new());
    dispatch!(Level::new(), simd => Flow::new(graph).look_from(simd, own..own + 1, &mut row, &mut |flow| all.push(flow.beams())));
    all
}

fn has(row: &[u64], cluster: usize) -> bool {
    row[cluster / 64] >> (cluster % 64) & 1 != 0
}

struct Solver<'a> {
    level: Level,
    flow: Flow<'a>,
    graph: &'a Graph,
    /// The rows of the earlier waves.
    done: &'a [u64],
    words: usize,
    progress: &'a Progress,
}

impl Solver<'_> {
    /// Fills in the rows of some neighbouring clusters.
    fn fill(&mut self, group: Range<usize>, rows: &mut [u64]) -> Result<(), Cancelled> {
        let words = self.words;
        if group.len() > 3 {
            let member = self.graph.middling(group.clone());
            let (own, mut shared) = (&mut rows[(member - group.start) * words..][..words], vec![0; words]);
            let alone = self.look(member..member + 1, own)?;
            if alone >= OPEN && alone as f64 >= ALIKE * self.look(group.clone(), &mut shared)? as f64 {
                let others = group.zip(rows.chunks_mut(words)).filter(|(other, _)| *other != member);
                others.for_each(|(_, row)| row.copy_from_slice(&shared));
                return (0..rows.len() / words).try_for_each(|_| self.progress.step());
            }
            if alone >= OPEN {
                return self.graph.groups(group.clone(), group.len() / 2).into_iter().try_for_each(|part| {
                    self.fill(
                        part.clone(),
                        &mut rows[(part.start - group.start) * words..][..part.len() * words],
                    )
                });
            }
        }
        group
            .zip(rows.chunks_mut(words))
            .try_for_each(|(own, row)| self.look(own..own + 1, row).and_then(|_| self.progress.step()))
    }

    /// Returns how many clusters are seen. A row that is filled in already is left as it is.
    fn look(&mut self, from: Range<usize>, row: &mut [u64]) -> Result<usize, Cancelled> {
        self.progress.check()?;
        if !has(row, from.start) {
            for (is_shut, earlier) in self.flow.shut.iter_mut().zip(self.done.chunks(self.words)) {
                *is_shut = !from.clone().any(|own| has(earlier, own));
            }
            dispatch!(self.level, simd => self.flow.look_from(simd, from, row, &mut |_| ()));
        }
        Ok(row.iter().map(|word| word.count_ones() as usize).sum())
    }
}
