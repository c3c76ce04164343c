//! What the BSP stage makes. Every node, portal, brush and triangle in it has a [`Source`].

use std::ops::Deref;
use std::sync::Arc;

use glam::DAffine3;
use serde::Serialize;

use super::brush::Brush;
use super::entities::{Entity, entities_of};
use super::model::{Instance, Model};
use super::movers::{Moment, Motion};
use super::partition::Partition;
use super::surface::Surface;
use crate::assets::{Level, Material};
use crate::formats::map::ShaderId;
use crate::game::{Class, Game, Parms};
use crate::geometry::{Bounds, Plane};
use crate::problem::{EntityId, Source};

/// A [`Partition`], with the brushes, surfaces and entities that are in it.
///
/// Its large parts are shared, so the same geometry with other entities costs little.
#[derive(Clone)]
pub struct Geometry {
    pub game: Arc<Game>,
    /// Indexed by [`ShaderId`].
    pub materials: Arc<[Material]>,
    pub partition: Arc<Partition>,
    /// Worldspawn first.
    pub entities: Vec<Entity>,
    /// The world itself, and then one for each brush entity.
    pub models: Vec<Model>,
    pub brushes: Arc<Vec<Brush>>,
    /// Those that a `.bsp` gets, and then the unbaked ones.
    pub surfaces: Arc<Vec<Surface>>,
    /// In the order of their entities.
    pub instances: Vec<Instance>,
    pub fogs: Vec<Fog>,
}

/// What a [`Geometry`] has besides its partition and its entities.
#[derive(Default)]
pub struct Solids {
    pub models: Vec<Model>,
    pub brushes: Vec<Brush>,
    pub surfaces: Vec<Surface>,
    pub instances: Vec<Instance>,
    pub fogs: Vec<Fog>,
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

impl Deref for Geometry {
    type Target = Partition;

    fn deref(&self) -> &Partition {
        &self.partition
    }
}

impl Geometry {
    pub fn new(level: &Level, partition: Partition, solids: Solids) -> Self {
        let unpeopled = Self {
            game: level.game().clone(),
            materials: level.bsp_input.materials.clone(),
            partition: partition.into(),
            entities: Vec::new(),
            models: solids.models,
            brushes: solids.brushes.into(),
            surfaces: solids.surfaces.into(),
            instances: solids.instances,
            fogs: solids.fogs,
        };
        unpeopled.with_entities_of(level)
    }

    /// With the entities of a level that compiles to the same brushes and surfaces.
    pub fn with_entities_of(mut self, level: &Level) -> Self {
        self.entities = entities_of(level, &self.models);
        for entity in &self.entities[1..] {
            let Some(model) = entity.model.map(|model| &mut self.models[model]) else { continue };
            model.origin = entity.keys.origin;
            model.motion = Motion::of(&entity.keys, model.bounds, &self.entities, self.game.player.gravity);
            model.is_trigger = entity.keys.class.is_trigger();
        }
        self
    }

    /// Without the lights, which make no difference to play. In a map with no spawn point they stay, since
    /// they are all that tells where players might be.
    pub fn for_play(&self) -> Self {
        let mut geometry = self.clone();
        if self.entities.iter().any(|entity| entity.keys.class == Class::Spawn) {
            let is_plain_light = |entity: &Entity| {
                entity.keys.class.is_light() && entity.model.is_none() && entity.keys.targetname.is_none()
            };
            geometry.entities.retain(|entity| !is_plain_light(entity));
        }
        geometry
    }

    pub fn material(&self, id: ShaderId) -> &Material {
        &self.materials[id.0 as usize]
    }

    pub fn entity(&self, id: EntityId) -> Option<&Entity> {
        let index = self.entities.binary_search_by_key(&id, |entity| entity.id).ok()?;
        Some(&self.entities[index])
    }

    pub fn instance(&self, entity: EntityId) -> Option<&Instance> {
        let index = self.instances.partition_point(|instance| instance.entity < entity);
        self.instances.get(index).filter(|instance| instance.entity == entity)
    }

    /// From the coordinates of an instance's file to the world's.
    pub fn placement_of(&self, instance: &Instance, moment: Moment) -> DAffine3 {
        self.models[instance.model].placement(moment) * instance.placement
    }

    /// The place in [`Geometry::models`] of one of them.
    pub fn index_of(&self, model: &Model) -> usize {
        self.models.element_offset(model).expect("it is this geometry's model")
    }

    /// The model that a part of the map moves with.
    pub fn model_of(&self, source: Source) -> &Model {
        let of_entity = |entity| {
            let brush_model = self.models.binary_search_by_key(&entity, |model| model.entity).ok();
            brush_model.or_else(|| Some(self.instance(entity)?.model))
        };
        let index = match source {
            Source::Surface(surface) => self.models.iter().position(|model| {
                model.surfaces.contains(&(surface as usize))
                    || model.unbaked_surfaces.contains(&(surface as usize))
            }),
            _ => source.entity().and_then(of_entity),
        };
        &self.models[index.unwrap_or(0)]
    }

    /// Each brush, with the model that it belongs to.
    pub fn placed_brushes(&self) -> impl Iterator<Item = (&Brush, &Model)> {
        self.models.iter().flat_map(move |model| {
            self.brushes[model.brushes.clone()].iter().map(move |brush| (brush, model))
        })
    }

    /// The mapper's brushes that are there in the game: no triggers, and no clip from models.
    pub fn standing_brushes(&self) -> impl Iterator<Item = (&Brush, &Model)> {
        self.placed_brushes().filter(|(brush, model)| brush.source.brush().is_some() && !model.is_trigger)
    }

    /// The surfaces that a `.bsp` gets.
    pub fn baked_surfaces(&self) -> &[Surface] {
        let unbaked: usize = self.models.iter().map(|model| model.unbaked_surfaces.len()).sum();
        &self.surfaces[..self.surfaces.len() - unbaked]
    }

    /// Each surface that the engine draws, with its index and the model that it belongs to.
    pub fn drawn_surfaces(&self) -> impl Iterator<Item = (usize, &Surface, &Model)> {
        self.live_surfaces().filter(|(index, _, model)| model.surfaces.contains(index))
    }

    /// The same, with every level of detail.
    pub fn live_surfaces(&self) -> impl Iterator<Item = (usize, &Surface, &Model)> {
        let all = self.models.iter().flat_map(move |model| {
            let indices = model.surfaces.clone().chain(model.unbaked_surfaces.clone());
            indices.map(move |index| (index, &self.surfaces[index], model))
        });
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
