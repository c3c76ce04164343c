//! Space as clusters, areas and the portals between them. It is all that vis needs.

use glam::DVec3;

use super::brush::BrushSide;
use super::portal::{Portal, PortalKind};
use super::tree::{ClusterId, Leaf, LeafId, Tree};
use crate::assets::FarPlane;
use crate::geometry::tolerance;

pub struct Partition {
    pub tree: Tree,
    /// Between two clusters.
    pub portals: Vec<Portal>,
    /// The same, but too thin for a `.prt`. Vis still looks through them.
    pub slivers: Vec<Portal>,
    /// Between a cluster and anything else.
    pub walls: Vec<Portal>,
    /// The leaf of each cluster. Another compiler may give a cluster more, and this is one of them.
    pub clusters: Vec<LeafId>,
    pub areas: usize,
    pub seal: Seal,
    pub far_plane: Option<FarPlane>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seal {
    /// Some entity is in open space, and none can reach the void.
    Sealed,
    /// It leaks, and its clusters are those that it would have with its holes stopped.
    Plugged,
    Leaks,
    /// It has no structural brush, or no entity in open space.
    Unknown,
}

impl Seal {
    /// Whether the clusters are the inside of the map, and not all of space.
    pub fn has_inside(self) -> bool {
        matches!(self, Self::Sealed | Self::Plugged)
    }
}

impl Partition {
    pub fn is_sealed(&self) -> bool {
        self.seal == Seal::Sealed
    }

    pub fn cluster_at(&self, point: DVec3) -> Option<ClusterId> {
        self.tree.leaf(self.tree.leaf_at(point)).cluster
    }

    pub fn cluster(&self, cluster: ClusterId) -> &Leaf {
        self.tree.leaf(self.clusters[cluster as usize])
    }

    /// The clusters in front of and behind one of [`Partition::portals`].
    pub fn clusters_of(&self, portal: &Portal) -> [ClusterId; 2] {
        portal.leaves.map(|leaf| self.tree.leaf(leaf).cluster.expect("a portal joins two clusters"))
    }

    /// The two areas on either side of an areaportal, the lower first.
    pub fn areas_joined_by(&self, portal: &Portal) -> Option<[u32; 2]> {
        let [front, back] = portal.leaves.map(|leaf| self.tree.leaf(leaf).area);
        let (front, back) = front.zip(back)?;
        (portal.kind == PortalKind::Areaportal && front != back).then_some([front.min(back), front.max(back)])
    }

    /// A place well inside a cluster.
    pub fn middle_of(&self, cluster: ClusterId) -> DVec3 {
        let centers: Vec<DVec3> = self.cluster_faces(cluster).map(|face| face.winding.center()).collect();
        if centers.is_empty() {
            return self.cluster(cluster).bounds.center();
        }
        centers.iter().sum::<DVec3>() / centers.len() as f64
    }

    /// Whether any of a world brush's side faces into a cluster.
    pub fn borders_cluster(&self, side: &BrushSide) -> bool {
        let mut found = false;
        let facing = Some(side.plane.normal);
        self.tree.carve(self.tree.root, side.winding.clone(), facing, tolerance::ON_PLANE, |leaf, _| {
            found |= self.tree.leaf(leaf).cluster.is_some();
        });
        found
    }

    /// The polygons around a cluster.
    pub fn cluster_faces(&self, cluster: ClusterId) -> impl Iterator<Item = &Portal> {
        let is_in_cluster = move |leaf| self.tree.leaf(leaf).cluster == Some(cluster);
        self.portals
            .iter()
            .chain(&self.walls)
            .filter(move |portal| portal.leaves.into_iter().any(is_in_cluster))
    }
}
