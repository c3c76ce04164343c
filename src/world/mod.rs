//! The compiled world. Every node, portal, brush and triangle in it has a [`Source`].

mod brush;
mod cost;
mod export;
mod import;
mod lighting;
mod movers;
mod places;
mod planning;
mod portal;
mod portal_finder;
mod pvs;
mod route;
mod surface;
mod targets;
mod tree;

use std::ops::Range;
use std::sync::Arc;

use glam::{DAffine3, DVec3};
use serde::Serialize;

pub use brush::{Brush, BrushClass, BrushSide};
pub use cost::{Cost, Tallier, costs};
pub use lighting::{GridLight, LightGrid, Lighting, overbright};
pub use movers::{GRAVITY, Moment, Motion, Pose};
pub use places::EYE_HEIGHT;
pub use portal::{Portal, PortalKind};
pub use pvs::Pvs;
pub use route::{Exits, Routes, along_path, length_of};
pub use surface::{Shape, Surface};
pub use targets::Targets;
pub use tree::{Child, ClusterId, Cut, CutKind, Leaf, LeafId, Node, NodeId, OUTSIDE, Tree};

use crate::assets::{Asset, Material};
use crate::formats::map::{Keys, ShaderId};
use crate::formats::shader::Parms;
use crate::geometry::{Bounds, Plane, tolerance};
use crate::problem::{EntityId, Source};

#[derive(Clone)]
pub struct World {
    /// Indexed by [`ShaderId`].
    pub materials: Arc<[Material]>,
    /// Worldspawn first. Groups are merged into it and gone.
    pub entities: Vec<Entity>,
    /// The world itself, and then one for each brush entity.
    pub models: Vec<Model>,
    pub brushes: Vec<Brush>,
    /// Those that a `.bsp` gets, and then the spares.
    pub surfaces: Vec<Surface>,
    /// In the order of their entities.
    pub instances: Vec<Instance>,
    pub fogs: Vec<Fog>,
    /// `None` until it is lit.
    pub lighting: Option<Lighting>,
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
    pub motion: Motion,
    pub bounds: Bounds,
    pub brushes: Range<usize>,
    pub surfaces: Range<usize>,
    /// The levels of detail that are not baked.
    pub spares: Range<usize>,
}

/// A `misc_model`, in the model that it moves with.
#[derive(Clone, Debug)]
pub struct Instance {
    pub entity: EntityId,
    pub model: usize,
    pub asset: Arc<Asset>,
    /// From its file's coordinates to that model's.
    pub placement: DAffine3,
}

impl Instance {
    /// What its LOD ranges are multiplied by: its largest scale factor.
    pub fn scale(&self) -> f64 {
        let lengths = [0, 1, 2].map(|axis| self.placement.matrix3.col(axis).length());
        // A rotation leaves noise in the last bits.
        (DVec3::from(lengths).max_element() * 1e9).round() / 1e9
    }

    /// From its file's coordinates to the world's.
    pub fn placement_at(&self, world: &World, moment: Moment) -> DAffine3 {
        world.models[self.model].placement(moment) * self.placement
    }
}

#[derive(Clone, Debug)]
pub struct Fog {
    pub shader: ShaderId,
    /// `None` for one that fills the whole map.
    pub brush: Option<usize>,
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

    pub fn instance(&self, entity: EntityId) -> Option<&Instance> {
        self.instances
            .get(self.instances.partition_point(|own| own.entity < entity))
            .filter(|own| own.entity == entity)
    }

    /// The place in [`World::models`] of one of them.
    pub fn index_of(&self, model: &Model) -> usize {
        self.models.element_offset(model).expect("it is this world's model")
    }

    /// The model that a part of the map moves with.
    pub fn model_of(&self, source: Source) -> &Model {
        let own = match source {
            Source::Surface(surface) => self.models.iter().position(|model| {
                [&model.surfaces, &model.spares].iter().any(|own| own.contains(&(surface as usize)))
            }),
            _ => source
                .entity()
                .and_then(|entity| self.entity(entity)?.model.or(self.instance(entity).map(|own| own.model))),
        };
        &self.models[own.unwrap_or(0)]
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

    /// The two areas on either side of an areaportal, the lower first.
    pub fn areas_joined_by(&self, portal: &Portal) -> Option<[u32; 2]> {
        let [a, b] = portal.leaves.map(|leaf| self.tree.leaf(leaf).area);
        (portal.kind == PortalKind::Areaportal && a != b).then_some([a?.min(b?), a?.max(b?)])
    }

    /// A place well inside a cluster.
    pub fn middle_of(&self, cluster: ClusterId) -> DVec3 {
        let faces: Vec<DVec3> = self.cluster_faces(cluster).map(|face| face.winding.center()).collect();
        if faces.is_empty() {
            self.cluster(cluster).bounds.center()
        } else {
            faces.iter().sum::<DVec3>() / faces.len() as f64
        }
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
        let is_own = move |leaf| self.tree.leaf(leaf).cluster == Some(cluster);
        self.portals.iter().chain(&self.walls).filter(move |portal| portal.leaves.into_iter().any(is_own))
    }

    /// The surfaces that a `.bsp` gets.
    pub fn baked_surfaces(&self) -> &[Surface] {
        &self.surfaces
            [..self.surfaces.len() - self.models.iter().map(|model| model.spares.len()).sum::<usize>()]
    }

    /// Each surface that the engine draws, with its index and the model that it belongs to.
    pub fn drawn_surfaces(&self) -> impl Iterator<Item = (usize, &Surface, &Model)> {
        self.live_surfaces().filter(|(index, _, model)| model.surfaces.contains(index))
    }

    /// The same, with the spares.
    pub fn live_surfaces(&self) -> impl Iterator<Item = (usize, &Surface, &Model)> {
        let own = |model: &Model| model.surfaces.clone().chain(model.spares.clone());
        let all =
            self.models.iter().flat_map(move |model| own(model).map(move |i| (i, &self.surfaces[i], model)));
        all.filter(|(_, surface, _)| {
            !surface.sources.is_empty() && !self.material(surface.shader).is(Parms::NODRAW)
        })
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
            surfaces: self.baked_surfaces().len(),
            triangles: self.drawn_surfaces().map(|(_, surface, _)| surface.mesh.triangles.len()).sum(),
        }
    }
}
