//! A map's entities, and which of them a `target` key means.

use glam::DVec3;
use rustc_hash::FxHashMap;

use super::model::Model;
use crate::assets::{GameKeys, Level};
use crate::game::Class;
use crate::problem::EntityId;

#[derive(Clone, Debug, PartialEq)]
pub struct Entity {
    pub id: EntityId,
    /// The origin includes that of an origin brush.
    pub keys: GameKeys,
    /// Its place in [`Geometry::models`](super::Geometry::models), if it has brushes or patches.
    pub model: Option<usize>,
}

/// Worldspawn first. Groups are merged into it, and gone. `models` are in the order of their entities.
pub(super) fn entities_of(level: &Level, models: &[Model]) -> Vec<Entity> {
    let mut entities = Vec::with_capacity(level.entities.len());
    for (id, written) in level.map.numbered() {
        let mut keys = level.entity(id).clone();
        let model = models.binary_search_by_key(&id, |model| model.entity).ok();
        let is_empty = written.keys.0.is_empty() && written.primitives.is_empty();
        if model.is_none() && (is_empty || keys.class == Class::Group) {
            continue;
        }
        if let Some(pivot) = model.map(|model| models[model].pivot).filter(|&pivot| pivot != DVec3::ZERO) {
            keys.origin = as_the_game_reads(keys.origin + pivot);
        }
        entities.push(Entity { id, keys, model });
    }
    entities
}

/// An origin reaches the game as the text of three `f32`s.
fn as_the_game_reads(origin: DVec3) -> DVec3 {
    origin.map(|coordinate| (coordinate as f32).to_string().parse().unwrap_or(coordinate))
}

/// Entities by their `targetname`. As in the game, letter case makes no difference.
pub struct Targets<'a>(FxHashMap<String, Vec<&'a Entity>>);

impl<'a> Targets<'a> {
    pub fn new(entities: &'a [Entity]) -> Self {
        let mut named: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for entity in entities {
            if let Some(name) = &entity.keys.targetname {
                named.entry(name.to_ascii_lowercase()).or_default().push(entity);
            }
        }
        Self(named)
    }

    pub fn named(&self, name: &str) -> &[&'a Entity] {
        self.0.get(&name.to_ascii_lowercase()).map_or(&[], Vec::as_slice)
    }

    /// The entities that some keys target.
    pub fn of(&self, keys: &GameKeys) -> impl Iterator<Item = &'a Entity> + use<'a, '_> {
        keys.target.as_ref().map_or(&[][..], |name| self.named(name)).iter().copied()
    }
}
