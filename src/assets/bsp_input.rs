//! All that the BSP stage is made from, but for where its floods start.

use std::sync::Arc;

use glam::DVec3;

use super::keys::{FarPlane, GameKeys};
use super::materials::Material;
use super::models::PlacedModel;
use crate::formats::map::{Map, Primitive, ShaderId, Side};
use crate::game::{Class, Game};
use crate::problem::{EntityId, Source};

/// Two levels whose inputs are equal get the same brushes and surfaces.
#[derive(Clone, PartialEq)]
pub struct BspInput {
    pub game: Arc<Game>,
    /// Worldspawn, and then each entity that has brushes or patches.
    pub entities: Vec<BrushEntity>,
    /// In the order of their entities.
    pub models: Vec<PlacedModel>,
    /// Indexed by [`ShaderId`].
    pub materials: Arc<[Material]>,
    /// Always among the materials, for brushes that the compiler makes up.
    pub caulk: ShaderId,
    pub block_size: Option<DVec3>,
    pub far_plane: Option<FarPlane>,
}

#[derive(Clone, PartialEq)]
pub struct BrushEntity {
    pub id: EntityId,
    pub class: Class,
    /// What a model's `target` calls it.
    pub targetname: Option<String>,
    pub primitives: Arc<Vec<Primitive>>,
}

pub(super) fn brush_entities(map: &Map, keys: &[GameKeys]) -> Vec<BrushEntity> {
    let with_primitives = map.numbered().filter(|(id, entity)| *id == 0 || !entity.primitives.is_empty());
    let entities = with_primitives.map(|(id, entity)| BrushEntity {
        id,
        class: keys[id as usize].class,
        targetname: keys[id as usize].name_for_models.clone(),
        primitives: entity.primitives.clone(),
    });
    entities.collect()
}

impl BspInput {
    pub fn material(&self, id: ShaderId) -> &Material {
        &self.materials[id.0 as usize]
    }

    pub fn model(&self, entity: EntityId) -> Option<&PlacedModel> {
        let index = self.models.binary_search_by_key(&entity, |placed| placed.entity).ok()?;
        Some(&self.models[index])
    }

    /// A brush side as the editor saved it.
    pub fn side(&self, source: Source) -> Option<&Side> {
        let Source::Side(id, side) = source else { return None };
        let entity = self.entities.binary_search_by_key(&id.entity, |entity| entity.id).ok()?;
        let Primitive::Brush(sides) = &self.entities[entity].primitives[id.brush as usize] else {
            return None;
        };
        sides.get(usize::from(side))
    }
}
