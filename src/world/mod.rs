//! The compiled world. Every node, portal, brush and triangle in it has a [`Source`].
//!
//! [`Source`]: crate::problem::Source

mod brush;
mod export;
mod movers;
mod portal;
mod pvs;
mod route;
mod surface;
mod tree;

use std::ops::Range;
use std::sync::Arc;

use glam::DVec3;
use serde::Serialize;

pub use brush::{Brush, BrushClass, BrushSide};
pub use movers::Pose;
pub use portal::{Portal, PortalKind};
pub use pvs::Pvs;
pub use route::{Exits, Routes, along_path, length_of};
pub use surface::{Shape, Surface};
pub use tree::{Child, ClusterId, Cut, CutKind, Leaf, LeafId, Node, NodeId, OUTSIDE, Tree};

use crate::assets::Material;
use crate::formats::map::{Keys, ShaderId};
use crate::formats::shader::Parms;
use crate::geometry::{Bounds, Plane, tolerance};
use crate::problem::EntityId;

pub struct World {
    /// Indexed by [`ShaderId`].
    pub materials: Arc<[Material]>,
    /// Worldspawn first. Groups are merged into it and gone.
    pub entities: Vec<Entity>,
    /// The world itself, and then one for each brush entity.
    pub models: Vec<Model>,
    pub brushes: Vec<Brush>,
    pub surfaces: Vec<Surface>,
    pub fogs: Vec<Fog>,
    pub tree: Tree,
    /// Between two clusters.
    pub portals: Vec<Portal>,
    /// Between a cluster and anything else.
    pub walls: Vec<Portal>,
    /// The leaf of each cluster.
    pub clusters: Vec<LeafId>,
    pub areas: usize,
    pub seal: Seal,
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

#[derive(Clone, Debug)]
pub struct Entity {
    pub id: EntityId,
    pub keys: Keys,
    /// Its place in [`World::models`], if it has brushes or patches.
    pub model: Option<usize>,
}

/// Geometry that moves as one. Its coordinates are relative to `origin`.
#[derive(Clone, Debug)]
pub struct Model {
    pub entity: EntityId,
    pub origin: DVec3,
    pub bounds: Bounds,
    pub brushes: Range<usize>,
    pub surfaces: Range<usize>,
}

#[derive(Clone, Debug)]
pub struct Fog {
    pub brush: usize,
    /// The side through which one looks into it.
    pub visible_side: Option<Plane>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Counts {
    pub brushes: usize,
    pub clusters: usize,
    pub portals: usize,
    pub areas: usize,
    pub surfaces: usize,
    pub triangles: usize,
}

impl World {
    pub fn is_sealed(&self) -> bool {
        self.seal == Seal::Sealed
    }

    pub fn material(&self, id: ShaderId) -> &Material {
        &self.materials[id.0 as usize]
    }

    pub fn entity(&self, id: EntityId) -> Option<&Entity> {
        self.entities.binary_search_by_key(&id, |entity| entity.id).ok().map(|index| &self.entities[index])
    }

    pub fn cluster_at(&self, point: DVec3) -> Option<ClusterId> {
        self.tree.leaf(self.tree.leaf_at(point)).cluster
    }

    pub fn cluster(&self, cluster: ClusterId) -> &Leaf {
        self.tree.leaf(self.clusters[cluster as usize])
    }

    /// The clusters in front of and behind one of [`World::portals`].
    pub fn clusters_of(&self, portal: &Portal) -> [ClusterId; 2] {
        portal.leaves.map(|leaf| self.tree.leaf(leaf).cluster.expect("a portal joins two clusters"))
    }

    /// Each brush, with the model that it belongs to.
    pub fn placed_brushes(&self) -> impl Iterator<Item = (&Brush, &Model)> {
        self.models.iter().flat_map(move |model| {
            self.brushes[model.brushes.clone()].iter().map(move |brush| (brush, model))
        })
    }

    /// The mapper's own brushes that are there in the game: no triggers, and no clip from models.
    pub fn standing_brushes(&self) -> impl Iterator<Item = (&Brush, &Model)> {
        self.placed_brushes()
            .filter(|(brush, model)| brush.source.brush().is_some() && !self.is_trigger(model))
    }

    /// Whether any of a world brush's side faces into a cluster.
    pub fn borders_cluster(&self, side: &BrushSide) -> bool {
        let mut found = false;
        self.tree.carve(
            self.tree.root,
            side.winding.clone(),
            Some(side.plane.normal),
            tolerance::ON_PLANE,
            |leaf, _| found |= self.tree.leaf(leaf).cluster.is_some(),
        );
        found
    }

    /// The polygons around a cluster.
    pub fn cluster_faces(&self, cluster: ClusterId) -> impl Iterator<Item = &Portal> {
        let leaf = self.clusters[cluster as usize];
        self.portals.iter().chain(&self.walls).filter(move |portal| portal.leaves.contains(&leaf))
    }

    /// Each surface that is drawn, with its index and the model that it belongs to.
    pub fn drawn_surfaces(&self) -> impl Iterator<Item = (usize, &Surface, &Model)> {
        let all = self
            .models
            .iter()
            .flat_map(move |model| model.surfaces.clone().map(move |i| (i, &self.surfaces[i], model)));
        all.filter(|(_, surface, _)| !self.material(surface.shader).is(Parms::NODRAW))
    }

    /// Holds every brush and patch of the world and of its brush entities.
    pub fn bounds(&self) -> Bounds {
        self.models.iter().map(|model| model.bounds.moved(model.origin)).collect()
    }

    pub fn counts(&self) -> Counts {
        Counts {
            brushes: self.brushes.len(),
            clusters: self.clusters.len(),
            portals: self.portals.len(),
            areas: self.areas,
            surfaces: self.surfaces.len(),
            triangles: self.drawn_surfaces().map(|(_, surface, _)| surface.mesh.triangles.len()).sum(),
        }
    }
}
