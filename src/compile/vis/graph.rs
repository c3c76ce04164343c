//! Clusters and portals in the form that vis reads.

use std::ops::Range;

use glam::{DVec3, Vec3};
use rustc_hash::FxHashMap;

use super::polygon::{LANES, Polygon};
use crate::assets::FarPlane;
use crate::geometry::{Plane, Winding};
use crate::world::{Child, ClusterId, CutKind, Partition, Portal, PortalKind, Tree};

/// The middle of the map is rounded to this many world units, so that moving to it keeps coordinates on their grid.
const CENTER_GRID: f64 = 1024.0;

/// All that the PVS depends on: equal graphs give equal results.
///
/// Coordinates are relative to the middle of the map, where `f32` is at its finest.
#[derive(Debug, PartialEq)]
pub struct Graph {
    /// Grouped by the cluster that they leave.
    pub(super) portals: Vec<OneWayPortal>,
    /// The polygon of each portal, anticlockwise seen from where it leads.
    pub(super) polygons: Vec<Polygon>,
    /// For each cluster, and one past the last, the index of the first portal that leaves it.
    first_portal: Vec<u32>,
    /// The tree without its opaque leaves. The last node is its root.
    nodes: Vec<ClusterNode>,
    pub(super) center: DVec3,
    pub(super) far_plane: Option<FarPlane>,
}

/// A portal as vis takes it.
pub struct InputPortal {
    pub winding: Winding,
    pub plane: Plane,
    /// In front of the plane, and behind it.
    pub clusters: [ClusterId; 2],
    pub is_sky: bool,
}

/// Whether two portals are near enough to see each other.
pub(super) fn are_in_range(far_plane: FarPlane, a: &Polygon, b: &Polygon) -> bool {
    let [(a, a_radius), (b, b_radius)] = [a, b].map(Polygon::sphere);
    a.distance(b) <= far_plane.distance + if far_plane.is_between_middles { 0.0 } else { a_radius + b_radius }
}

/// One direction of a portal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct OneWayPortal {
    /// Points to where it leads.
    pub normal: Vec3,
    pub dist: f32,
    pub to: u32,
    /// The same for all portals on one plane, whichever way they lead.
    pub plane_id: u32,
    pub is_sky: bool,
}

#[derive(Debug, PartialEq)]
struct ClusterNode {
    normal: Vec3,
    dist: f32,
    /// Here a leaf is a cluster.
    children: [Child; 2],
    /// The clusters under this node. Compilers number them so that none between is elsewhere.
    clusters: Range<usize>,
}

fn clusters_under(nodes: &[ClusterNode], child: Child) -> Range<usize> {
    match child {
        Child::Node(node) => nodes[node as usize].clusters.clone(),
        Child::Leaf(cluster) => cluster as usize..cluster as usize + 1,
    }
}

/// A plane's normal and distance in `f32`, relative to `center`.
fn local_plane(plane: Plane, center: DVec3) -> (Vec3, f32) {
    (plane.normal.as_vec3(), plane.moved(-center).dist as f32)
}

/// A way out of a cluster, before the graph sorts it into place.
struct Exit {
    from: ClusterId,
    portal: OneWayPortal,
    polygon: Polygon,
}

/// Both directions of each portal.
fn exits_of(portals: &[InputPortal], center: DVec3) -> Vec<Exit> {
    let mut plane_ids = FxHashMap::default();
    let mut exits = Vec::new();
    for portal in portals {
        let next_id = plane_ids.len() as u32;
        let plane_id = *plane_ids.entry(portal.plane.positive().key()).or_insert(next_id);
        let InputPortal { clusters: [front, back], is_sky, .. } = *portal;
        let (normal, dist) = local_plane(portal.plane, center);
        let corners: Vec<Vec3> = portal.winding.iter().map(|&corner| (corner - center).as_vec3()).collect();
        // A portal with more corners than there are lanes is cut along diagonals.
        for start in (1..corners.len() - 1).step_by(LANES - 2) {
            let end = corners.len().min(start + LANES - 1);
            let part = corners[..1].iter().chain(&corners[start..end]).copied();
            exits.push(Exit {
                from: back,
                portal: OneWayPortal { normal, dist, to: front, plane_id, is_sky },
                polygon: Polygon::new(part.clone().rev()),
            });
            exits.push(Exit {
                from: front,
                portal: OneWayPortal { normal: -normal, dist: -dist, to: back, plane_id, is_sky },
                polygon: Polygon::new(part),
            });
        }
    }
    exits
}

/// The tree with one leaf for each cluster and no others. Children come before their parents.
fn prune(tree: &Tree, clusters: usize, center: DVec3) -> Vec<ClusterNode> {
    let mut nodes = Vec::new();
    let mut is_placed = vec![false; clusters];
    let mut pruned: Vec<Option<Child>> = vec![None; tree.nodes.len()];
    for (index, node) in tree.nodes.iter().enumerate().rev() {
        let children = node.children.map(|child| match child {
            Child::Node(node) => pruned[node as usize],
            Child::Leaf(leaf) => {
                let cluster = tree.leaf(leaf).cluster?;
                let was_placed = std::mem::replace(&mut is_placed[cluster as usize], true);
                (!was_placed).then_some(Child::Leaf(cluster))
            }
        });
        pruned[index] = match children {
            [Some(front), Some(back)] => {
                let (normal, dist) = local_plane(node.plane, center);
                let [a, b] = [front, back].map(|child| clusters_under(&nodes, child));
                let clusters = a.start.min(b.start)..a.end.max(b.end);
                nodes.push(ClusterNode { normal, dist, children: [front, back], clusters });
                Some(Child::Node(nodes.len() as u32 - 1))
            }
            [front, back] => front.or(back),
        };
    }
    nodes
}

impl Graph {
    pub fn of(partition: &Partition) -> Self {
        Self::through(partition, partition.portals.iter().chain(&partition.slivers))
    }

    /// The graph with only some of a partition's portals.
    pub fn through<'a>(partition: &Partition, portals: impl Iterator<Item = &'a Portal>) -> Self {
        let inputs =
            portals.filter(|portal| portal.kind != PortalKind::Antiportal).map(|portal| InputPortal {
                winding: portal.winding.clone(),
                plane: portal.plane,
                clusters: partition.clusters_of(portal),
                is_sky: portal.cut.is_some_and(|cut| cut.kind == CutKind::Sky),
            });
        Self::new(&partition.tree, partition.clusters.len(), &inputs.collect::<Vec<_>>(), partition.far_plane)
    }

    pub(super) fn new(
        tree: &Tree,
        clusters: usize,
        inputs: &[InputPortal],
        far_plane: Option<FarPlane>,
    ) -> Self {
        let center = (tree.bounds.center() / CENTER_GRID).round() * CENTER_GRID;
        let mut exits = exits_of(inputs, center);
        exits.sort_by_key(|exit| (exit.from, exit.portal.plane_id));
        let first_portal = (0..=clusters as u32)
            .map(|cluster| exits.partition_point(|exit| exit.from < cluster) as u32)
            .collect();
        let (portals, polygons) = exits.into_iter().map(|exit| (exit.portal, exit.polygon)).unzip();
        Self { portals, polygons, first_portal, nodes: prune(tree, clusters, center), center, far_plane }
    }

    pub fn clusters(&self) -> usize {
        self.first_portal.len() - 1
    }

    /// The indices of the portals that leave some clusters.
    pub(super) fn exits(&self, clusters: Range<usize>) -> Range<usize> {
        self.first_portal[clusters.start] as usize..self.first_portal[clusters.end] as usize
    }

    /// The cluster that a portal leaves.
    pub(super) fn source_of(&self, portal: usize) -> ClusterId {
        self.first_portal.partition_point(|&first| first as usize <= portal) as ClusterId - 1
    }

    /// Cuts a run of clusters into the largest branches of the tree that have no more than `max_clusters`.
    pub(super) fn groups(&self, all: Range<usize>, max_clusters: usize) -> Vec<Range<usize>> {
        let mut ends: Vec<usize> = all.clone().map(|cluster| cluster + 1).collect();
        for ClusterNode { clusters, .. } in &self.nodes {
            if clusters.len() <= max_clusters && all.start <= clusters.start && clusters.end <= all.end {
                let end = &mut ends[clusters.start - all.start];
                *end = clusters.end.max(*end);
            }
        }
        let from = |start: usize| ends.get(start - all.start).map(|&end| start..end);
        std::iter::successors(from(all.start), |last| from(last.end)).collect()
    }

    /// Of some clusters, the one whose portals have the median area.
    pub(super) fn median_cluster(&self, clusters: Range<usize>) -> usize {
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
        let root = self.nodes.len().checked_sub(1).map_or(Child::Leaf(0), |last| Child::Node(last as u32));
        let mut waiting = vec![root];
        while let Some(mut at) = waiting.pop() {
            loop {
                match at {
                    Child::Node(node) => {
                        let node = &self.nodes[node as usize];
                        let near = usize::from(node.normal.dot(eye) < node.dist);
                        waiting.push(node.children[1 - near]);
                        at = node.children[near];
                    }
                    Child::Leaf(cluster) => {
                        order.push(cluster);
                        break;
                    }
                }
            }
        }
    }
}
