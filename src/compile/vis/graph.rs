//! Clusters and portals in the form that vis reads.

use std::ops::Range;

use glam::{DVec3, Vec3};
use rustc_hash::FxHashMap;

use super::polygon::{LANES, Polygon};
use crate::geometry::Plane;
use crate::world::{Child, PortalKind, World};

/// All that the PVS depends on: equal graphs give equal results.
///
/// Coordinates are relative to the middle of the map, where `f32` is at its finest.
#[derive(Debug, PartialEq)]
pub struct Graph {
    /// Grouped by the cluster that they leave.
    pub(super) gates: Vec<Gate>,
    /// The polygon of each gate, anticlockwise seen from where it leads.
    pub(super) polygons: Vec<Polygon>,
    first_gate: Vec<u32>,
    /// The tree without its opaque leaves. The last fork is its root.
    forks: Vec<Fork>,
}

/// One direction of a portal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Gate {
    /// Points to where it leads.
    pub normal: Vec3,
    pub dist: f32,
    pub to: u32,
    /// The same for all gates on one plane, whichever way they lead.
    pub face: u32,
}

#[derive(Debug, PartialEq)]
struct Fork {
    normal: Vec3,
    dist: f32,
    /// Here a leaf is a cluster.
    children: [Child; 2],
}

impl Graph {
    pub fn of(world: &World) -> Self {
        let center = (world.tree.bounds.center() / 1024.0).round() * 1024.0;
        let narrow = |plane: Plane| (plane.normal.as_vec3(), plane.moved(-center).dist as f32);

        let mut faces = FxHashMap::default();
        let mut gates = Vec::new();
        for portal in world.portals.iter().filter(|portal| portal.kind != PortalKind::Antiportal) {
            let next = faces.len() as u32;
            let face = *faces.entry(portal.plane.positive().key()).or_insert(next);
            let [front, back] = world.clusters_of(portal);
            let corners: Vec<Vec3> =
                portal.winding.iter().map(|&corner: &DVec3| (corner - center).as_vec3()).collect();
            // A portal with more corners than there are lanes is cut along diagonals.
            for start in (1..corners.len() - 1).step_by(LANES - 2) {
                let part = || corners[..1].iter().chain(corners[start..].iter().take(LANES - 1)).copied();
                let ((normal, dist), reversed): (_, Vec<Vec3>) = (narrow(portal.plane), part().collect());
                gates.push((
                    back,
                    Gate { normal, dist, to: front, face },
                    Polygon::new(reversed.into_iter().rev()),
                ));
                gates.push((
                    front,
                    Gate { normal: -normal, dist: -dist, to: back, face },
                    Polygon::new(part()),
                ));
            }
        }
        gates.sort_by_key(|(from, gate, _)| (*from, gate.face));
        let first_gate = (0..=world.clusters.len() as u32)
            .map(|cluster| gates.partition_point(|gate| gate.0 < cluster) as u32)
            .collect();
        let (gates, polygons) = gates.into_iter().map(|(_, gate, polygon)| (gate, polygon)).unzip();

        let mut forks = Vec::new();
        let mut pruned: Vec<Option<Child>> = vec![None; world.tree.nodes.len()];
        for (index, node) in world.tree.nodes.iter().enumerate().rev() {
            let children = node.children.map(|child| match child {
                Child::Node(node) => pruned[node as usize],
                Child::Leaf(leaf) => world.tree.leaf(leaf).cluster.map(Child::Leaf),
            });
            pruned[index] = match children {
                [Some(front), Some(back)] => {
                    let (normal, dist) = narrow(node.plane);
                    forks.push(Fork { normal, dist, children: [front, back] });
                    Some(Child::Node(forks.len() as u32 - 1))
                }
                [front, back] => front.or(back),
            };
        }
        Self { gates, polygons, first_gate, forks }
    }

    pub fn clusters(&self) -> usize {
        self.first_gate.len() - 1
    }

    pub(super) fn exits(&self, cluster: usize) -> Range<usize> {
        self.first_gate[cluster] as usize..self.first_gate[cluster + 1] as usize
    }

    /// Lists the clusters so that none can hide an earlier one from `eye`.
    pub(super) fn near_to_far(&self, eye: Vec3, order: &mut Vec<u32>) {
        order.clear();
        let mut waiting =
            vec![self.forks.len().checked_sub(1).map_or(Child::Leaf(0), |root| Child::Node(root as u32))];
        while let Some(mut at) = waiting.pop() {
            loop {
                match at {
                    Child::Node(fork) => {
                        let fork = &self.forks[fork as usize];
                        let near = usize::from(fork.normal.dot(eye) < fork.dist);
                        waiting.push(fork.children[1 - near]);
                        at = fork.children[near];
                    }
                    Child::Leaf(cluster) => break order.push(cluster),
                }
            }
        }
    }
}
