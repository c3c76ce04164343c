//! Shortest ways through portals.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::DVec3;

use super::{LeafId, Partition, Portal, Tree};
use crate::geometry::{Plane, Winding, tolerance};

/// How far a taut path keeps from the edges of a portal that is large enough.
const CLEARANCE: f64 = 12.0;
/// Each pass tightens a path by about one portal's worth.
const TIGHTENING_PASSES: usize = 96;
/// In portals.
const LONGEST_LEG: usize = 64;

/// For each leaf, the portals to its open neighbours.
#[derive(Clone)]
pub struct Exits {
    /// Pairs of a leaf and a portal's index, sorted.
    exits: Vec<(LeafId, u32)>,
    /// Where each leaf's run of `exits` starts.
    first: Vec<u32>,
}

impl Exits {
    pub fn new(tree: &Tree, portals: &[Portal]) -> Self {
        let open = (0..).zip(portals).filter(|(_, portal)| portal.is_open(tree));
        let mut exits: Vec<(LeafId, u32)> =
            open.flat_map(|(i, portal)| portal.leaves.map(|leaf| (leaf, i))).collect();
        exits.sort_unstable();
        let first = (0..=tree.leaves.len() as LeafId)
            .map(|leaf| exits.partition_point(|exit| exit.0 < leaf) as u32)
            .collect();
        Self { exits, first }
    }

    pub fn of(&self, leaf: LeafId) -> impl Iterator<Item = usize> {
        self.exits[self.first[leaf as usize] as usize..self.first[leaf as usize + 1] as usize]
            .iter()
            .map(|exit| exit.1 as usize)
    }

    /// Which leaves can be reached from some, through the portals that `passes` allows into a leaf.
    pub fn flood(
        &self,
        portals: &[Portal],
        from: impl IntoIterator<Item = LeafId>,
        passes: impl Fn(&Portal, LeafId) -> bool,
    ) -> Vec<bool> {
        let mut reached = vec![false; self.first.len() - 1];
        let mut waiting: Vec<LeafId> = from.into_iter().collect();
        waiting.iter().for_each(|&leaf| reached[leaf as usize] = true);
        while let Some(leaf) = waiting.pop() {
            for portal in self.of(leaf).map(|portal| &portals[portal]) {
                let next = portal.beyond(leaf);
                if !reached[next as usize] && passes(portal, next) {
                    reached[next as usize] = true;
                    waiting.push(next);
                }
            }
        }
        reached
    }
}

/// The shortest way to each leaf from the nearest of some starting points.
pub struct Routes<'a> {
    portals: &'a [Portal],
    arrivals: Vec<Option<Arrival>>,
}

#[derive(Clone, Copy)]
struct Arrival {
    /// The starting point, or the centre of the portal.
    at: DVec3,
    cost: f64,
    through: Option<usize>,
}

impl<'a> Routes<'a> {
    /// `toll` multiplies the length of a step through a portal into a leaf, or bars it.
    pub fn spread(
        portals: &'a [Portal],
        exits: &Exits,
        starts: impl IntoIterator<Item = (LeafId, DVec3)>,
        toll: impl Fn(&Portal, LeafId) -> Option<f64>,
    ) -> Self {
        let mut arrivals: Vec<Option<Arrival>> = vec![None; exits.first.len() - 1];
        let mut queue = BinaryHeap::new();
        for (leaf, at) in starts {
            arrivals[leaf as usize].get_or_insert_with(|| {
                queue.push(Reverse((0, leaf)));
                Arrival { at, cost: 0.0, through: None }
            });
        }
        // Costs are never negative, so their bits sort as they do.
        while let Some(Reverse((bits, leaf))) = queue.pop() {
            let Some(here) = arrivals[leaf as usize].filter(|here| here.cost.to_bits() == bits) else {
                continue;
            };
            for (index, portal) in exits.of(leaf).map(|index| (index, &portals[index])) {
                let (next, at) = (portal.beyond(leaf), portal.winding.center());
                let Some(toll) = toll(portal, next) else { continue };
                let cost = here.cost + here.at.distance(at) * toll;
                if arrivals[next as usize].is_none_or(|earlier| cost < earlier.cost) {
                    arrivals[next as usize] = Some(Arrival { at, cost, through: Some(index) });
                    queue.push(Reverse((cost.to_bits(), next)));
                }
            }
        }
        Self { portals, arrivals }
    }

    /// The way from a start to a point in a leaf, pulled taut.
    pub fn path_to(&self, leaf: LeafId, end: DVec3) -> Option<Vec<DVec3>> {
        self.way_to(leaf).map(|(start, gates)| taut(start, &gates, end))
    }

    /// The start from which a leaf is reached, and the portals on the way.
    fn way_to(&self, mut leaf: LeafId) -> Option<(DVec3, Vec<&'a Portal>)> {
        let mut gates = Vec::new();
        let mut arrival = self.arrivals[leaf as usize]?;
        while let Some(portal) = arrival.through.map(|index| &self.portals[index]) {
            gates.push(portal);
            leaf = portal.beyond(leaf);
            arrival = self.arrivals[leaf as usize]?;
        }
        gates.reverse();
        Some((arrival.at, gates))
    }
}

/// Slides a point within each portal toward the straight line between its neighbours. Leaves are
/// convex, so the path stays in open space wherever the points end up.
fn taut(start: DVec3, gates: &[&Portal], end: DVec3) -> Vec<DVec3> {
    let inset = |gate: &&Portal| {
        let margin = CLEARANCE.min(gate.width() / 3.0);
        let edges = gate.winding.edge_planes(gate.plane.normal).map(|edge| edge.pushed(-margin));
        gate.winding.clone().behind_all(edges, tolerance::ROUNDING).unwrap_or_else(|| gate.winding.clone())
    };
    let openings: Vec<Winding> = gates.iter().map(inset).collect();
    let mut points: Vec<DVec3> =
        [start].into_iter().chain(openings.iter().map(Winding::center)).chain([end]).collect();
    for pass in 0..TIGHTENING_PASSES {
        for step in 0..gates.len() {
            let i = if pass % 2 == 0 { step } else { gates.len() - 1 - step };
            points[i + 1] = openings[i]
                .nearest_point(crossing(&gates[i].plane, points[i], points[i + 2]), &gates[i].plane);
        }
    }

    // Sliding is slow to straighten a long run, so legs that can be straight are made so.
    let passes = |from: usize, to: usize| {
        (from + 1..to).all(|i| {
            let crossing = crossing(&gates[i - 1].plane, points[from], points[to]);
            openings[i - 1].nearest_point(crossing, &gates[i - 1].plane).distance(crossing)
                < tolerance::ON_PLANE
        })
    };
    let last = points.len() - 1;
    let corners = std::iter::successors(Some(0), |&from| {
        (from + 1..=last.min(from + LONGEST_LEG)).rev().find(|&to| passes(from, to))
    });
    corners.map(|i| points[i]).collect()
}

/// Where the line between two points meets a plane that lies between them.
fn crossing(plane: &Plane, before: DVec3, after: DVec3) -> DVec3 {
    let (near, far) = (plane.distance(before).abs(), plane.distance(after).abs());
    before.lerp(after, if near + far > 0.0 { near / (near + far) } else { 0.5 })
}

impl Partition {
    /// The shortest way between two points in open space. Like vis, it ignores detail and doors.
    pub fn path(&self, from: DVec3, to: DVec3, areaportals_shut: bool) -> Option<Vec<DVec3>> {
        self.portals_between(from, to, areaportals_shut).map(|gates| taut(from, &gates, to))
    }

    /// The portals on that way.
    pub fn portals_between(&self, from: DVec3, to: DVec3, areaportals_shut: bool) -> Option<Vec<&Portal>> {
        let [start, end] = [from, to].map(|point| self.cluster_at(point).map(|_| self.tree.leaf_at(point)));
        let toll = |portal: &Portal, _| (!areaportals_shut || !portal.divides_areas()).then_some(1.0);
        let routes =
            Routes::spread(&self.portals, &Exits::new(&self.tree, &self.portals), [(start?, from)], toll);
        routes.way_to(end?).map(|(_, gates)| gates)
    }
}

pub fn length_of(path: &[DVec3]) -> f64 {
    path.windows(2).map(|pair| pair[0].distance(pair[1])).sum()
}

/// The point some way along a path, and the path's direction there. It stops at the ends.
pub fn along_path(path: &[DVec3], mut distance: f64) -> (DVec3, DVec3) {
    let mut here = (path.first().copied().unwrap_or_default(), DVec3::X);
    for pair in path.windows(2) {
        if distance >= 0.0 {
            here = (pair[0].move_towards(pair[1], distance), (pair[1] - pair[0]).normalize_or(here.1));
        }
        distance -= pair[0].distance(pair[1]);
    }
    here
}
