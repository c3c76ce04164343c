//! Entity keys, read once into typed settings. No stage looks a key up by its name.
//!
//! The settings are grouped by who reads them, so that a stage's input holds only what can change its result.

mod game;
mod light;
mod model;
mod reader;
mod vocabulary;
mod world;

use std::collections::BTreeMap;

pub use self::game::GameKeys;
pub use self::light::{Falloff, LightEntity, LightKeys, MinLight, SurfaceLightKeys, WorldLight, normalised};
pub use self::model::ModelKeys;
use self::reader::KeyReader;
pub use self::world::{FarPlane, WorldKeys};
use super::unsupported::Unsupported;
use crate::formats::map::Map;
use crate::game::{Class, Game};
use crate::problem::{EntityId, Fallible, Problem, SourceLines};

/// All that a map's keys say.
pub struct MapKeys {
    /// By [`EntityId`].
    pub entities: Vec<GameKeys>,
    pub world: WorldKeys,
    pub light: LightKeys,
    pub models: Vec<(EntityId, ModelKeys)>,
}

impl MapKeys {
    /// The compiler's keys that nothing here reads go to `unsupported`, and unreadable numbers to `problems`.
    pub fn read(
        map: &Map,
        lines: &SourceLines,
        game: &Game,
        unsupported: &mut Unsupported,
        problems: &mut Vec<Problem>,
    ) -> Fallible<Self> {
        let mut entities = Vec::with_capacity(map.entities.len());
        let mut world = WorldKeys::default();
        let mut light =
            LightKeys { world: WorldLight::default(), lights: Vec::new(), surfaces: BTreeMap::new() };
        let mut models = Vec::new();
        for (id, entity) in map.numbered() {
            let reader = &mut KeyReader::new(&entity.keys);
            let keys = GameKeys::read(reader, game);
            if id == 0 {
                world = WorldKeys::read(reader);
                light.world = WorldLight::read(reader);
            }
            if keys.class.is_light() {
                light.lights.push(LightEntity::read(id, &keys, reader));
            }
            if keys.class == Class::Model {
                models.push((id, ModelKeys::read(&keys, reader)));
            }
            let has_surfaces = id == 0 || keys.class == Class::Model || !entity.primitives.is_empty();
            if has_surfaces {
                light.surfaces.insert(id, SurfaceLightKeys::read(reader));
            }
            // Only the entities of a `.map` have lines. Those of a `.bsp` are not checked.
            let lines = lines.entities.get(id as usize);
            if let Some(lines) = lines {
                problems.extend(reader.number_problems(id, lines)?);
            }
            let entity = vocabulary::CheckedEntity { id, keys: &keys, has_surfaces, lines };
            vocabulary::report_unread(&entity, reader, unsupported);
            entities.push(keys);
        }
        Ok(Self { entities, world, light, models })
    }
}
