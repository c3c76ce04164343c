//! The flow of beams from one cluster.

use std::ops::Range;

use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use glam::{DVec3, Vec3};

use super::EPSILON;
use super::graph::{Graph, OneWayPortal};
use super::polygon::{ALL_LANES, LANES, Polygon, above};
use super::separators::{Hinges, Separators};
use crate::geometry::Winding;
use crate::world::ClusterId;

/// Neighbouring portals act as one source while their hull is at most this much larger than they are.
const MAX_SOURCE_GROWTH: f32 = 1.2;
/// Clusters that share a flow see so much that the shape of a source hardly matters.
const MAX_GROUP_GROWTH: f32 = 16.0;
/// A beam that keeps growing is given its whole portal, so that the flow is sure to end.
const MAX_GROWTHS: u8 = 32;
/// Clusters are ordered from a point this many world units behind the sources, so that it is on their near side.
const EYE_INSET: f32 = 0.1;
/// An index that refers to nothing.
const NONE: u32 = u32::MAX;
/// A bit for each plane of an entry's two sets of separators.
const ALL_SEPARATORS: u32 = ALL_LANES << LANES | ALL_LANES;

/// What one source sees of one portal.
#[derive(Clone, Debug)]
pub struct Beam {
    pub from: ClusterId,
    pub to: ClusterId,
    /// Points into the cluster `to`.
    pub normal: DVec3,
    pub portal: Winding,
    pub polygon: Winding,
}

/// Scratch space that one thread reuses for many clusters.
pub struct Flow<'a> {
    graph: &'a Graph,
    /// The clusters that no beam may enter.
    pub excluded: Vec<bool>,
    /// For each portal, how far the current source's flow has got with it.
    states: Vec<PortalState>,
    /// The beam at each portal that the flow has reached, with that portal's index.
    beams: Vec<(Polygon, u32)>,
    /// For each cluster, the first of the portals into it whose beams grew since it was visited.
    first_dirty: Vec<u32>,
    /// The clusters from near to far.
    order: Vec<u32>,
    /// For each cluster, its index in `order`.
    rank: Vec<u32>,
    /// A bit for each rank that is still to be visited.
    queue: Vec<u64>,
    /// The words of `queue` before this one are empty.
    queue_start: usize,
    /// The beams that come into the cluster being visited.
    entries: Vec<IncomingBeam>,
    /// The entries that reach only part of an exit, each with a bit for every separator that cuts the exit.
    partial_entries: Vec<(usize, u32)>,
}

#[derive(Clone, Copy)]
struct PortalState {
    /// An index into `Flow::beams`.
    beam: u32,
    next_dirty: u32,
    dirty: bool,
    /// The beam is as large as it can be.
    full: bool,
    growths: u8,
}

const UNREACHED: PortalState =
    PortalState { beam: NONE, next_dirty: NONE, dirty: false, full: false, growths: 0 };

struct IncomingBeam {
    plane_id: u32,
    planes: [Separators; 2],
}

impl<'a> Flow<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let clusters = graph.clusters();
        Self {
            graph,
            excluded: vec![false; clusters],
            states: vec![UNREACHED; graph.portals.len()],
            beams: Vec::new(),
            first_dirty: vec![NONE; clusters],
            order: Vec::with_capacity(clusters),
            rank: vec![0; clusters],
            queue: vec![0; clusters.div_ceil(64)],
            queue_start: 0,
            entries: Vec::new(),
            partial_entries: Vec::new(),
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
        for cluster in clusters.clone() {
            row[cluster / 64] |= 1 << (cluster % 64);
        }
        let graph = self.graph;
        let max_growth = if clusters.len() == 1 { MAX_SOURCE_GROWTH } else { MAX_GROUP_GROWTH };
        let leads_out = |&portal: &usize| {
            let to = graph.portals[portal].to as usize;
            !clusters.contains(&to) && !self.excluded[to]
        };
        let mut unused: Vec<usize> = graph.exits(clusters.clone()).filter(leads_out).collect();
        unused.sort_by_key(|&portal| graph.portals[portal].plane_id);
        if unused.is_empty() {
            return;
        }
        let inside = |&portal: &usize| {
            let polygon = &graph.polygons[portal];
            polygon.corners().sum::<Vec3>() / polygon.count as f32 - graph.portals[portal].normal * EYE_INSET
        };
        let eye = unused.iter().map(inside).sum::<Vec3>() / unused.len() as f32;
        graph.near_to_far(eye, &mut self.order);
        for (rank, &cluster) in (0..).zip(&self.order) {
            self.rank[cluster as usize] = rank;
        }

        while let Some(first) = unused.pop() {
            let source = self.start_source(simd, first, &mut unused, max_growth);
            self.spread(simd, &source, &graph.portals[first], row);
            watch(self);
            for (_, portal) in self.beams.drain(..) {
                self.states[portal as usize] = UNREACHED;
            }
        }
    }

    /// Starts a beam at the portal `first`, and at each of the `unused` that can join it as one source.
    /// Returns their hull. `unused` is sorted by plane, and `first` came from its end.
    #[inline(always)]
    fn start_source<S: Simd>(
        &mut self,
        simd: S,
        first: usize,
        unused: &mut Vec<usize>,
        max_growth: f32,
    ) -> Polygon {
        let graph = self.graph;
        let portal = &graph.portals[first];
        let mut source = graph.polygons[first];
        let mut area = source.area();
        self.store(first, source, true);
        let mut i = unused.len();
        while i > 0 && graph.portals[unused[i - 1]].plane_id == portal.plane_id {
            i -= 1;
            let polygon = &graph.polygons[unused[i]];
            let mut hull = source;
            if graph.portals[unused[i]].normal == portal.normal
                && hull.grow_to_hull(simd, polygon, portal.normal).is_some()
                && hull.area() <= max_growth * (area + polygon.area())
            {
                source = hull;
                area += polygon.area();
                self.store(unused.remove(i), *polygon, true);
                i = unused.len();
            }
        }
        source
    }

    pub fn beams(&self) -> Vec<Beam> {
        let graph = self.graph;
        let in_world =
            |polygon: &Polygon| polygon.corners().map(|corner| corner.as_dvec3() + graph.center).collect();
        let beams = self.beams.iter().map(|(polygon, index)| {
            let index = *index as usize;
            Beam {
                from: graph.source_of(index),
                to: graph.portals[index].to,
                normal: graph.portals[index].normal.as_dvec3(),
                portal: in_world(&graph.polygons[index]),
                polygon: in_world(polygon),
            }
        });
        beams.collect()
    }

    /// Visits clusters from near to far until no beam from this source grows any more.
    #[inline(always)]
    fn spread<S: Simd>(&mut self, simd: S, source: &Polygon, source_portal: &OneWayPortal, row: &mut [u64]) {
        let graph = self.graph;
        let source_hinges = Hinges::new(simd, source, source_portal.normal);
        let source_beams = self.beams.len() as u32;
        while let Some(cluster) = self.pop() {
            row[cluster / 64] |= 1 << (cluster % 64);
            self.entries.clear();
            let mut dirty = std::mem::replace(&mut self.first_dirty[cluster], NONE);
            while dirty != NONE {
                let portal = &graph.portals[dirty as usize];
                let state = &mut self.states[dirty as usize];
                let beam = &self.beams[state.beam as usize].0;
                let planes = if state.beam < source_beams {
                    [Separators::OPEN; 2]
                } else {
                    [
                        source_hinges.separate(simd, source_portal, 1.0, beam),
                        Hinges::new(simd, beam, portal.normal).separate(simd, portal, -1.0, source),
                    ]
                };
                self.entries.push(IncomingBeam { plane_id: portal.plane_id, planes });
                state.dirty = false;
                dirty = state.next_dirty;
            }

            for exit in graph.exits(cluster..cluster + 1) {
                let portal = &graph.portals[exit];
                if self.states[exit].full
                    || self.excluded[portal.to as usize]
                    || above(-source.wide(simd).dot_one(portal.normal) + portal.dist, EPSILON) == 0
                {
                    continue;
                }
                let mut opening = graph.polygons[exit];
                let is_near = graph.far_plane.is_none_or(|far_plane| {
                    portal.is_sky
                        || source_portal.is_sky
                        || super::graph::are_in_range(far_plane, source, &opening)
                });
                if is_near && opening.clip(simd, source_portal.normal, source_portal.dist) {
                    self.pass_through(simd, exit, &opening);
                }
            }
        }
    }

    /// Adds to an exit's beam the parts of its opening that the entries reach.
    #[inline(always)]
    fn pass_through<S: Simd>(&mut self, simd: S, exit: usize, opening: &Polygon) {
        let portal = &self.graph.portals[exit];
        let mut reached_corners = 0;
        self.partial_entries.clear();
        for (index, entry) in
            self.entries.iter().enumerate().filter(|(_, entry)| entry.plane_id != portal.plane_id)
        {
            let mut furthest = [f32x8::splat(simd, f32::NEG_INFINITY); 2];
            let mut inside_corners = 0;
            let mut cutting = 0;
            for lane in 0..opening.count {
                let corner = opening.corner(lane);
                let distances =
                    [entry.planes[0].distances(simd, corner), entry.planes[1].distances(simd, corner)];
                furthest = [furthest[0].max(distances[0]), furthest[1].max(distances[1])];
                let inside = above(distances[0], -EPSILON) | above(distances[1], -EPSILON) << LANES;
                let outside = !inside & ALL_SEPARATORS;
                inside_corners |= u32::from(outside == 0) << lane;
                cutting |= outside;
            }
            if above(furthest[0].min(furthest[1]), EPSILON) == ALL_LANES {
                reached_corners |= inside_corners;
                if reached_corners.count_ones() as usize == opening.count {
                    return self.store(exit, *opening, true);
                }
                self.partial_entries.push((index, cutting));
            }
        }
        if self.partial_entries.is_empty() {
            return;
        }

        let mut beam = self.beams.get(self.states[exit].beam as usize).map(|(beam, _)| *beam);
        let mut grew = false;
        'entries: for &(index, mut cutting) in &self.partial_entries {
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
                None => {
                    beam = Some(piece);
                    grew = true;
                }
                Some(beam) => match beam.grow_to_hull(simd, &piece, portal.normal) {
                    Some(changed) => grew |= changed,
                    None => return self.store(exit, *opening, true),
                },
            }
        }
        match beam {
            Some(_) if grew && self.states[exit].growths == MAX_GROWTHS => self.store(exit, *opening, true),
            Some(beam) if grew => self.store(exit, beam, false),
            _ => {}
        }
    }

    /// Sets a portal's beam, and queues the cluster beyond it.
    #[inline(always)]
    fn store(&mut self, portal: usize, beam: Polygon, full: bool) {
        let state = &mut self.states[portal];
        let to = self.graph.portals[portal].to as usize;
        match self.beams.get_mut(state.beam as usize) {
            Some(stored) => stored.0 = beam,
            None => {
                state.beam = self.beams.len() as u32;
                self.beams.push((beam, portal as u32));
            }
        }
        state.full = full;
        state.growths += 1;
        if !state.dirty {
            state.dirty = true;
            state.next_dirty = std::mem::replace(&mut self.first_dirty[to], portal as u32);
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
