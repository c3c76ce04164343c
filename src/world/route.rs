//! Shortest paths through portals.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::DVec3;

use super::{LeafId, Partition, Portal, Tree};
use crate::geometry::{Plane, Winding, tolerance};

/// How far a path keeps from the edges of a portal that is large enough, in world units.
const CLEARANCE: f64 = 12.0;
/// In a narrow portal, the clearance is the portal's width divided by this.
const CLEARANCES_PER_WIDTH: f64 = 3.0;
/// Each pass tightens a path by about one portal's worth.
const TIGHTENING_PASSES: usize = 96;
/// The most portals that one straight leg is tried through.
const MAX_PORTALS_PER_LEG: usize = 64;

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
        for &leaf in &waiting {
            reached[leaf as usize] = true;
        }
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

/// The shortest path to each leaf from the nearest of some starting points.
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

/// A starting point, and the portals from there to a leaf.
struct Route<'a> {
    start: DVec3,
    portals: Vec<&'a Portal>,
}

impl<'a> Routes<'a> {
    /// `cost_factor` multiplies the length of a step through a portal into a leaf. `None` forbids the step.
    pub fn spread(
        portals: &'a [Portal],
        exits: &Exits,
        starts: impl IntoIterator<Item = (LeafId, DVec3)>,
        cost_factor: impl Fn(&Portal, LeafId) -> Option<f64>,
    ) -> Self {
        let mut arrivals: Vec<Option<Arrival>> = vec![None; exits.first.len() - 1];
        let mut queue = BinaryHeap::new();
        for (leaf, at) in starts {
            if arrivals[leaf as usize].is_none() {
                arrivals[leaf as usize] = Some(Arrival { at, cost: 0.0, through: None });
                queue.push(Reverse((0, leaf)));
            }
        }
        // Costs are never negative, so their bits sort as they do.
        while let Some(Reverse((bits, leaf))) = queue.pop() {
            let Some(here) = arrivals[leaf as usize].filter(|here| here.cost.to_bits() == bits) else {
                continue;
            };
            for index in exits.of(leaf) {
                let portal = &portals[index];
                let next = portal.beyond(leaf);
                let Some(factor) = cost_factor(portal, next) else { continue };
                let at = portal.winding.center();
                let cost = here.cost + here.at.distance(at) * factor;
                if arrivals[next as usize].is_none_or(|earlier| cost < earlier.cost) {
                    arrivals[next as usize] = Some(Arrival { at, cost, through: Some(index) });
                    queue.push(Reverse((cost.to_bits(), next)));
                }
            }
        }
        Self { portals, arrivals }
    }

    /// The path from a start to a point in a leaf, pulled taut.
    pub fn path_to(&self, leaf: LeafId, end: DVec3) -> Option<Vec<DVec3>> {
        self.route_to(leaf).map(|route| taut_path(route.start, &route.portals, end))
    }

    fn route_to(&self, mut leaf: LeafId) -> Option<Route<'a>> {
        let mut portals = Vec::new();
        let mut arrival = self.arrivals[leaf as usize]?;
        while let Some(portal) = arrival.through.map(|index| &self.portals[index]) {
            portals.push(portal);
            leaf = portal.beyond(leaf);
            arrival = self.arrivals[leaf as usize]?;
        }
        portals.reverse();
        Some(Route { start: arrival.at, portals })
    }
}

/// Slides a point within each portal toward the straight line between its neighbours. Leaves are
/// convex, so the path stays in open space wherever the points end up.
fn taut_path(start: DVec3, portals: &[&Portal], end: DVec3) -> Vec<DVec3> {
    let openings: Vec<Winding> = portals.iter().map(|portal| inset_opening(portal)).collect();
    let mut points: Vec<DVec3> =
        [start].into_iter().chain(openings.iter().map(Winding::center)).chain([end]).collect();
    for pass in 0..TIGHTENING_PASSES {
        for step in 0..portals.len() {
            let i = if pass % 2 == 0 { step } else { portals.len() - 1 - step };
            let plane = &portals[i].plane;
            points[i + 1] = openings[i].nearest_point(crossing(plane, points[i], points[i + 2]), plane);
        }
    }

    // Sliding is slow to straighten a long run, so legs that can be straight are made so.
    let can_be_straight = |from: usize, to: usize| {
        (from..to - 1).all(|i| {
            let plane = &portals[i].plane;
            let crossing = crossing(plane, points[from], points[to]);
            openings[i].nearest_point(crossing, plane).distance(crossing) < tolerance::ON_PLANE
        })
    };
    let last = points.len() - 1;
    let corners = std::iter::successors(Some(0), |&from| {
        (from + 1..=last.min(from + MAX_PORTALS_PER_LEG)).rev().find(|&to| can_be_straight(from, to))
    });
    corners.map(|i| points[i]).collect()
}

/// The part of a portal that keeps clear of its edges.
fn inset_opening(portal: &Portal) -> Winding {
    let margin = CLEARANCE.min(portal.width() / CLEARANCES_PER_WIDTH);
    let edges = portal.winding.edge_planes(portal.plane.normal).map(|edge| edge.pushed(-margin));
    portal.winding.clone().behind_all(edges, tolerance::ROUNDING).unwrap_or_else(|| portal.winding.clone())
}

/// Where the line between two points meets a plane that lies between them.
fn crossing(plane: &Plane, before: DVec3, after: DVec3) -> DVec3 {
    let near = plane.distance(before).abs();
    let far = plane.distance(after).abs();
    before.lerp(after, if near + far > 0.0 { near / (near + far) } else { 0.5 })
}

impl Partition {
    /// The shortest path between two points in open space. Like vis, it ignores detail and doors.
    pub fn path(&self, from: DVec3, to: DVec3, areaportals_shut: bool) -> Option<Vec<DVec3>> {
        self.portals_between(from, to, areaportals_shut).map(|portals| taut_path(from, &portals, to))
    }

    /// The portals that [`Self::path`] goes through.
    pub fn portals_between(&self, from: DVec3, to: DVec3, areaportals_shut: bool) -> Option<Vec<&Portal>> {
        let [start, end] = [from, to].map(|point| self.cluster_at(point).map(|_| self.tree.leaf_at(point)));
        let cost_factor = |portal: &Portal, _| (!areaportals_shut || !portal.divides_areas()).then_some(1.0);
        let exits = Exits::new(&self.tree, &self.portals);
        let routes = Routes::spread(&self.portals, &exits, [(start?, from)], cost_factor);
        Some(routes.route_to(end?)?.portals)
    }
}

pub fn length_of(path: &[DVec3]) -> f64 {
    path.windows(2).map(|pair| pair[0].distance(pair[1])).sum()
}

/// The point some way along a path, and the path's direction there. It stops at the ends.
pub fn along_path(path: &[DVec3], mut distance: f64) -> (DVec3, DVec3) {
    let mut point = path.first().copied().unwrap_or_default();
    let mut direction = DVec3::X;
    for pair in path.windows(2) {
        if distance >= 0.0 {
            point = pair[0].move_towards(pair[1], distance);
            direction = (pair[1] - pair[0]).normalize_or(direction);
        }
        distance -= pair[0].distance(pair[1]);
    }
    (point, direction)
}
