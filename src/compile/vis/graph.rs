//! Clusters and portals in the form that vis reads.

use std::ops::Range;

use glam::{DVec3, Vec3};
use rustc_hash::FxHashMap;

use super::polygon::{LANES, Polygon};
use crate::formats::map::Keys;
use crate::geometry::{Plane, Winding};
use crate::world::{Child, ClusterId, CutKind, Portal, PortalKind, Tree, World};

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
    pub(super) center: DVec3,
    pub(super) reach: Option<Reach>,
}

/// A portal as vis takes it.
pub struct Opening {
    pub winding: Winding,
    pub plane: Plane,
    /// In front of the plane, and behind it.
    pub clusters: [ClusterId; 2],
    pub is_sky: bool,
}

/// Worldspawn's `_farplanedist`: portals further apart than this do not see each other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reach {
    distance: f32,
    /// Whether that is between their middles, and not between the spheres around them.
    between_middles: bool,
}

impl Reach {
    pub fn of(world: &Keys) -> Option<Self> {
        let value = ["_farplanedist", "fogclip", "distancecull"].iter().find_map(|key| world.get(key))?;
        let distance = fast_float2::parse_partial(&*value)
            .ok()
            .map(|(distance, _)| distance)
            .filter(|&distance| distance > 0.0)?;
        Some(Self { distance, between_middles: value.ends_with('o') })
    }

    pub(super) fn joins(self, a: &Polygon, b: &Polygon) -> bool {
        let [(a, a_radius), (b, b_radius)] = [a, b].map(Polygon::sphere);
        a.distance(b) <= self.distance + if self.between_middles { 0.0 } else { a_radius + b_radius }
    }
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
    pub is_sky: bool,
}

#[derive(Debug, PartialEq)]
struct Fork {
    normal: Vec3,
    dist: f32,
    /// Here a leaf is a cluster.
    children: [Child; 2],
    /// The lowest and the highest under it. Compilers number them so that none between is elsewhere.
    clusters: Range<usize>,
}

fn clusters_under(forks: &[Fork], child: Child) -> Range<usize> {
    match child {
        Child::Node(fork) => forks[fork as usize].clusters.clone(),
        Child::Leaf(cluster) => cluster as usize..cluster as usize + 1,
    }
}

impl Graph {
    pub fn of(world: &World) -> Self {
        Self::through(world, world.portals.iter().chain(&world.slivers))
    }

    /// With only some of a world's portals.
    pub fn through<'a>(world: &World, portals: impl Iterator<Item = &'a Portal>) -> Self {
        let openings = portals.filter(|portal| portal.kind != PortalKind::Antiportal).map(|portal| Opening {
            winding: portal.winding.clone(),
            plane: portal.plane,
            clusters: world.clusters_of(portal),
            is_sky: portal.cut.is_some_and(|cut| cut.kind == CutKind::Sky),
        });
        Self::new(
            &world.tree,
            world.clusters.len(),
            &openings.collect::<Vec<_>>(),
            Reach::of(&world.entities[0].keys),
        )
    }

    pub(super) fn new(tree: &Tree, clusters: usize, openings: &[Opening], reach: Option<Reach>) -> Self {
        let center = (tree.bounds.center() / 1024.0).round() * 1024.0;
        let narrow = |plane: Plane| (plane.normal.as_vec3(), plane.moved(-center).dist as f32);

        let mut faces = FxHashMap::default();
        let mut gates = Vec::new();
        for portal in openings {
            let next = faces.len() as u32;
            let face = *faces.entry(portal.plane.positive().key()).or_insert(next);
            let Opening { clusters: [front, back], is_sky, .. } = *portal;
            let corners: Vec<Vec3> =
                portal.winding.iter().map(|&corner: &DVec3| (corner - center).as_vec3()).collect();
            // A portal with more corners than there are lanes is cut along diagonals.
            for start in (1..corners.len() - 1).step_by(LANES - 2) {
                let part = || corners[..1].iter().chain(corners[start..].iter().take(LANES - 1)).copied();
                let ((normal, dist), reversed): (_, Vec<Vec3>) = (narrow(portal.plane), part().collect());
                gates.push((
                    back,
                    Gate { normal, dist, to: front, face, is_sky },
                    Polygon::new(reversed.into_iter().rev()),
                ));
                gates.push((
                    front,
                    Gate { normal: -normal, dist: -dist, to: back, face, is_sky },
                    Polygon::new(part()),
                ));
            }
        }
        gates.sort_by_key(|(from, gate, _)| (*from, gate.face));
        let first_gate = (0..=clusters as u32)
            .map(|cluster| gates.partition_point(|gate| gate.0 < cluster) as u32)
            .collect();
        let (gates, polygons) = gates.into_iter().map(|(_, gate, polygon)| (gate, polygon)).unzip();

        let (mut forks, mut is_placed) = (Vec::new(), vec![false; clusters]);
        let mut pruned: Vec<Option<Child>> = vec![None; tree.nodes.len()];
        for (index, node) in tree.nodes.iter().enumerate().rev() {
            let children = node.children.map(|child| match child {
                Child::Node(node) => pruned[node as usize],
                Child::Leaf(leaf) => tree
                    .leaf(leaf)
                    .cluster
                    .filter(|&cluster| !std::mem::replace(&mut is_placed[cluster as usize], true))
                    .map(Child::Leaf),
            });
            pruned[index] = match children {
                [Some(front), Some(back)] => {
                    let (normal, dist) = narrow(node.plane);
                    let [a, b] = [front, back].map(|child| clusters_under(&forks, child));
                    let clusters = a.start.min(b.start)..a.end.max(b.end);
                    forks.push(Fork { normal, dist, children: [front, back], clusters });
                    Some(Child::Node(forks.len() as u32 - 1))
                }
                [front, back] => front.or(back),
            };
        }
        Self { gates, polygons, first_gate, forks, center, reach }
    }

    pub fn clusters(&self) -> usize {
        self.first_gate.len() - 1
    }

    pub(super) fn exits(&self, clusters: Range<usize>) -> Range<usize> {
        self.first_gate[clusters.start] as usize..self.first_gate[clusters.end] as usize
    }

    /// The cluster that a gate leaves.
    pub(super) fn source_of(&self, gate: usize) -> ClusterId {
        self.first_gate.partition_point(|&first| first as usize <= gate) as ClusterId - 1
    }

    /// Cuts a run of clusters into the largest branches of the tree that have no more than `most`.
    pub(super) fn groups(&self, all: Range<usize>, most: usize) -> Vec<Range<usize>> {
        let mut ends: Vec<usize> = all.clone().map(|cluster| cluster + 1).collect();
        for own in self
            .forks
            .iter()
            .map(|fork| &fork.clusters)
            .filter(|own| own.len() <= most && all.start <= own.start && own.end <= all.end)
        {
            ends[own.start - all.start] = ends[own.start - all.start].max(own.end);
        }
        let from = |start: usize| ends.get(start - all.start).map(|&end| start..end);
        std::iter::successors(from(all.start), |last| from(last.end)).collect()
    }

    /// The one of some clusters whose portals have the median area.
    pub(super) fn middling(&self, clusters: Range<usize>) -> usize {
        let area = |cluster: usize| {
            self.polygons[self.exits(cluster..cluster + 1)].iter().map(Polygon::area).sum::<f32>()
        };
        let mut all: Vec<usize> = clusters.collect();
        all.sort_by_cached_key(|&cluster| area(cluster).to_bits());
        all[all.len() / 2]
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
