//! Tells a save that has changed only lights, and so needs no BSP stage, checks or vis.

use crate::assets::{Kind, Level, Placed};
use crate::compile::Occupant;
use crate::formats::map::{self, Keys};
use crate::problem::EntityId;
use crate::world::{Entity, Exits, World};

const WORLD_KEYS: [&str; 10] = [
    "_ambient",
    "ambient",
    "_color",
    "_minlight",
    "_minvertexlight",
    "_mingridlight",
    "_noshadersun",
    "_lightmapscale",
    "_lightmapsamplesize",
    "_shadeangle",
];

/// A light, or what a spot aims at.
fn is_for_light(entity: &map::Entity) -> bool {
    entity.primitives.is_empty() && (entity.keys.class_starts_with("light") || entity.keys.is("info_null"))
}

fn without_light(keys: &Keys) -> impl Iterator<Item = impl PartialEq> {
    keys.0.iter().filter(|(key, _)| !WORLD_KEYS.iter().any(|own| key.eq_ignore_ascii_case(own.as_bytes())))
}

/// Whether both are sources, with the same shaders and models.
pub fn have_same_assets(old: &Level, new: &Level) -> bool {
    let are_alike = |(a, b): (&Placed, &Placed)| {
        a.shaders == b.shaders && a.asset.model == b.asset.model && a.asset.containers == b.asset.containers
    };
    matches!((&old.kind, &new.kind), (Kind::Source, Kind::Source))
        && old.materials == new.materials
        && old.models.len() == new.models.len()
        && old.models.iter().zip(&new.models).all(are_alike)
}

/// The entities that `world`, which was made of `old`, would have if it were made of `new`. `None` if more would change.
pub fn relit_entities(old: &Level, world: &World, new: &Level) -> Option<Vec<Entity>> {
    let (before, after) = (&old.map.entities, &new.map.entities);
    let is_rest_same = have_same_assets(old, new)
        && world.is_sealed()
        && before != after
        && before[0].primitives == after[0].primitives
        && without_light(&before[0].keys).eq(without_light(&after[0].keys));
    if !is_rest_same {
        return None;
    }
    let changed: Vec<usize> =
        (1..before.len().max(after.len())).filter(|&i| before.get(i) != after.get(i)).collect();

    // Lights flood too. One changes nothing where another entity's flood gets anyway.
    let leaf =
        |entity: &map::Entity| Occupant { entity: 0, origin: entity.keys.origin() }.open_leaf(&world.tree);
    let steady = (1..before.len()).filter(|i| changed.binary_search(i).is_err()).map(|i| &before[i]);
    let starts = steady.filter(|own| own.primitives.is_empty() && own.keys.position("origin").is_some());
    let reached =
        Exits::new(&world.tree, &world.portals).flood(&world.portals, starts.filter_map(leaf), |_, _| true);
    let mut touched = changed.iter().flat_map(|&i| before.get(i).into_iter().chain(after.get(i)));
    if !touched.all(|own| is_for_light(own) && leaf(own).is_some_and(|leaf| reached[leaf as usize])) {
        return None;
    }

    let mut entities = world.entities.clone();
    entities.retain(|entity| changed.binary_search(&(entity.id as usize)).is_err());
    entities[0].keys = after[0].keys.clone();
    let fresh = changed.iter().filter_map(|&i| Some((i as EntityId, after.get(i)?.keys.clone())));
    entities.extend(fresh.map(|(id, keys)| Entity { id, keys, model: None }));
    entities.sort_by_key(|entity| entity.id);
    Some(entities)
}
