//! The flow of beams from one cluster.

use std::ops::Range;

use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use glam::{DVec3, Vec3};

use super::EPSILON;
use super::graph::{Gate, Graph};
use super::polygon::{ALL_LANES, LANES, Polygon, above};
use super::separators::{Hinges, Separators};
use crate::geometry::Winding;
use crate::world::ClusterId;

/// Neighbouring portals act as one source while their hull is at most this much larger than they are.
const SOURCE_GROWTH: f32 = 1.2;
/// Clusters that share a flow see so much that the shape of a source hardly matters.
const GROUP_GROWTH: f32 = 16.0;
/// A beam that keeps growing is given its whole portal, so that the flow is sure to end.
const MOST_GROWTHS: u8 = 32;
const NONE: u32 = u32::MAX;

/// What one source sees of one portal.
#[derive(Clone, Debug)]
pub struct Beam {
    pub from: ClusterId,
    pub to: ClusterId,
    /// The way that it leads.
    pub normal: DVec3,
    pub portal: Winding,
    pub polygon: Winding,
}

/// Scratch space that one thread reuses for many clusters.
pub struct Flow<'a> {
    graph: &'a Graph,
    /// The clusters that no beam may enter.
    pub shut: Vec<bool>,
    /// For each gate, how far the current source has got with it.
    passages: Vec<Passage>,
    /// The beams of the gates that it has reached, and those gates.
    beams: Vec<(Polygon, u32)>,
    /// For each cluster, the first of the gates into it whose beams grew since it was visited.
    first_dirty: Vec<u32>,
    /// Clusters from near to far, each one's place in that order, and a bit for each place to visit.
    order: Vec<u32>,
    rank: Vec<u32>,
    queue: Vec<u64>,
    queue_start: usize,
    /// The beams coming into the cluster being visited, and the ones that a gate is partly in.
    entries: Vec<Entry>,
    grazing: Vec<(usize, u32)>,
}

#[derive(Clone, Copy)]
struct Passage {
    /// Its place in `beams`.
    beam: u32,
    next_dirty: u32,
    dirty: bool,
    /// The beam is as large as it can be.
    full: bool,
    growths: u8,
}

const UNREACHED: Passage = Passage { beam: NONE, next_dirty: NONE, dirty: false, full: false, growths: 0 };

struct Entry {
    face: u32,
    planes: [Separators; 2],
}

impl<'a> Flow<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let clusters = graph.clusters();
        Self {
            graph,
            shut: vec![false; clusters],
            passages: vec![UNREACHED; graph.gates.len()],
            beams: Vec::new(),
            first_dirty: vec![NONE; clusters],
            order: Vec::with_capacity(clusters),
            rank: vec![0; clusters],
            queue: vec![0; clusters.div_ceil(64)],
            queue_start: 0,
            entries: Vec::new(),
            grazing: Vec::new(),
        }
    }

    /// Sets the bit of each cluster that a line from one of these may reach. `watch` sees each source's result.
    #[simd]
    pub fn look_from<S: Simd>(
        &mut self,
        simd: S,
        clusters: Range<usize>,
        row: &mut [u64],
        watch: &mut dyn FnMut(&Self),
    ) {
        clusters.clone().for_each(|cluster| row[cluster / 64] |= 1 << (cluster % 64));
        let (graph, growth) = (self.graph, if clusters.len() == 1 { SOURCE_GROWTH } else { GROUP_GROWTH });
        let leaves = |gate: &usize| {
            !clusters.contains(&(graph.gates[*gate].to as usize))
                && !self.shut[graph.gates[*gate].to as usize]
        };
        let mut unused: Vec<usize> = graph.exits(clusters.clone()).filter(leaves).collect();
        unused.sort_by_key(|&gate| graph.gates[gate].face);
        if unused.is_empty() {
            return;
        }
        let inside = |&gate: &usize| {
            let polygon = &graph.polygons[gate];
            polygon.corners().sum::<Vec3>() / polygon.count as f32 - graph.gates[gate].normal * 0.1
        };
        graph.near_to_far(unused.iter().map(inside).sum::<Vec3>() / unused.len() as f32, &mut self.order);
        for (rank, &cluster) in (0..).zip(&self.order) {
            self.rank[cluster as usize] = rank;
        }

        while let Some(first) = unused.pop() {
            let (gate, mut source) = (&graph.gates[first], graph.polygons[first]);
            let mut area = source.area();
            self.store(first, source, true);
            let mut i = unused.len();
            while i > 0 && graph.gates[unused[i - 1]].face == gate.face {
                i -= 1;
                let (mut hull, polygon) = (source, &graph.polygons[unused[i]]);
                if graph.gates[unused[i]].normal == gate.normal
                    && hull.absorb(simd, polygon, gate.normal).is_some()
                    && hull.area() <= growth * (area + polygon.area())
                {
                    (source, area) = (hull, area + polygon.area());
                    self.store(unused.remove(i), *polygon, true);
                    i = unused.len();
                }
            }
            self.spread(simd, &source, gate, row);
            watch(self);
            for (_, gate) in self.beams.drain(..) {
                self.passages[gate as usize] = UNREACHED;
            }
        }
    }

    pub fn beams(&self) -> Vec<Beam> {
        let graph = self.graph;
        let wide =
            |polygon: &Polygon| polygon.corners().map(|corner| corner.as_dvec3() + graph.center).collect();
        let beams =
            self.beams.iter().map(|(polygon, gate)| (polygon, *gate as usize)).map(|(polygon, gate)| Beam {
                from: graph.source_of(gate),
                to: graph.gates[gate].to,
                normal: graph.gates[gate].normal.as_dvec3(),
                portal: wide(&graph.polygons[gate]),
                polygon: wide(polygon),
            });
        beams.collect()
    }

    /// Visits clusters from near to far until no beam from this source grows any more.
    #[inline(always)]
    fn spread<S: Simd>(&mut self, simd: S, source: &Polygon, source_gate: &Gate, row: &mut [u64]) {
        let graph = self.graph;
        let source_hinges = Hinges::new(simd, source, source_gate.normal);
        let own_gates = self.beams.len() as u32;
        while let Some(cluster) = self.pop() {
            row[cluster / 64] |= 1 << (cluster % 64);
            self.entries.clear();
            let mut dirty = std::mem::replace(&mut self.first_dirty[cluster], NONE);
            while dirty != NONE {
                let (gate, passage) = (&graph.gates[dirty as usize], &mut self.passages[dirty as usize]);
                let beam = &self.beams[passage.beam as usize].0;
                let planes = if passage.beam < own_gates {
                    [Separators::OPEN; 2]
                } else {
                    [
                        source_hinges.separate(simd, source_gate, 1.0, beam),
                        Hinges::new(simd, beam, gate.normal).separate(simd, gate, -1.0, source),
                    ]
                };
                self.entries.push(Entry { face: gate.face, planes });
                (dirty, passage.dirty) = (passage.next_dirty, false);
            }

            for exit in graph.exits(cluster..cluster + 1) {
                let gate = &graph.gates[exit];
                if self.passages[exit].full
                    || self.shut[gate.to as usize]
                    || above(-source.wide(simd).dot_one(gate.normal) + gate.dist, EPSILON) == 0
                {
                    continue;
                }
                let mut opening = graph.polygons[exit];
                let is_near = graph
                    .reach
                    .is_none_or(|reach| gate.is_sky || source_gate.is_sky || reach.joins(source, &opening));
                if is_near && opening.clip(simd, source_gate.normal, source_gate.dist) {
                    self.pass_through(simd, exit, &opening);
                }
            }
        }
    }

    /// Adds to an exit's beam the parts of its opening that the entries reach.
    #[inline(always)]
    fn pass_through<S: Simd>(&mut self, simd: S, exit: usize, opening: &Polygon) {
        let gate = &self.graph.gates[exit];
        let mut reached_corners = 0;
        self.grazing.clear();
        for (index, entry) in self.entries.iter().enumerate().filter(|(_, entry)| entry.face != gate.face) {
            let mut furthest = [f32x8::splat(simd, f32::NEG_INFINITY); 2];
            let (mut inside_corners, mut cutting) = (0, 0);
            for lane in 0..opening.count {
                let corner = opening.corner(lane);
                let distances =
                    [entry.planes[0].distances(simd, corner), entry.planes[1].distances(simd, corner)];
                furthest = [furthest[0].max(distances[0]), furthest[1].max(distances[1])];
                let outside =
                    !(above(distances[0], -EPSILON) | above(distances[1], -EPSILON) << LANES) & 0xffff;
                inside_corners |= u32::from(outside == 0) << lane;
                cutting |= outside;
            }
            if above(furthest[0].min(furthest[1]), EPSILON) == ALL_LANES {
                reached_corners |= inside_corners;
                if reached_corners.count_ones() as usize == opening.count {
                    return self.store(exit, *opening, true);
                }
                self.grazing.push((index, cutting));
            }
        }
        if self.grazing.is_empty() {
            return;
        }

        let mut beam = self.beams.get(self.passages[exit].beam as usize).map(|(beam, _)| *beam);
        let mut grew = false;
        'entries: for &(index, mut cutting) in &self.grazing {
            let mut piece = *opening;
            while cutting != 0 {
                let lane = cutting.trailing_zeros() as usize;
                let (normal, dist) = self.entries[index].planes[lane / LANES % 2].plane(lane);
                if !piece.clip(simd, normal, dist) {
                    continue 'entries;
                }
                cutting &= cutting - 1;
            }
            match &mut beam {
                None => (beam, grew) = (Some(piece), true),
                Some(beam) => match beam.absorb(simd, &piece, gate.normal) {
                    Some(changed) => grew |= changed,
                    None => return self.store(exit, *opening, true),
                },
            }
        }
        match beam {
            Some(_) if grew && self.passages[exit].growths == MOST_GROWTHS => {
                self.store(exit, *opening, true)
            }
            Some(beam) if grew => self.store(exit, beam, false),
            _ => {}
        }
    }

    /// Sets a gate's beam, and queues the cluster beyond it.
    #[inline(always)]
    fn store(&mut self, gate: usize, beam: Polygon, full: bool) {
        let (passage, to) = (&mut self.passages[gate], self.graph.gates[gate].to as usize);
        match self.beams.get_mut(passage.beam as usize) {
            Some(stored) => stored.0 = beam,
            None => {
                passage.beam = self.beams.len() as u32;
                self.beams.push((beam, gate as u32));
            }
        }
        (passage.full, passage.growths) = (full, passage.growths + 1);
        if !passage.dirty {
            passage.dirty = true;
            passage.next_dirty = std::mem::replace(&mut self.first_dirty[to], gate as u32);
        }
        let rank = self.rank[to] as usize;
        self.queue[rank / 64] |= 1 << (rank % 64);
        self.queue_start = self.queue_start.min(rank / 64);
    }

    /// The nearest cluster that is queued.
    #[inline(always)]
    fn pop(&mut self) -> Option<usize> {
        while *self.queue.get(self.queue_start)? == 0 {
            self.queue_start += 1;
        }
        let word = &mut self.queue[self.queue_start];
        let rank = self.queue_start * 64 + word.trailing_zeros() as usize;
        *word &= *word - 1;
        Some(self.order[rank] as usize)
    }
}
