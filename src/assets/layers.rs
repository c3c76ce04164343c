//! TrenchBroom's layers, some of which it would not export.

use rustc_hash::FxHashMap;

use crate::formats::map::{Entity, Map, Primitive, ShaderId};
use crate::problem::{BrushId, Source};

/// Empties each entity in a layer marked "omit from export". The rest keep their numbers.
pub fn drop_omitted_layers(map: &mut Map) {
    let mut omitted: Vec<usize> = Vec::new();
    let mut members: FxHashMap<String, Vec<usize>> = FxHashMap::default();
    for (index, Entity { keys, .. }) in map.entities.iter().enumerate() {
        if keys.get("_tb_layer_omit_from_export").is_some_and(|omit| omit == "1") {
            omitted.push(index);
        }
        let is_layer = keys.get("_tb_type").is_some_and(|kind| kind == "_tb_layer");
        if index > 0 && !is_layer {
            // What names no parent is in the default layer, which is worldspawn.
            let parent = keys.get("_tb_group").or_else(|| keys.get("_tb_layer")).unwrap_or_default();
            members.entry(parent.into_owned()).or_default().push(index);
        }
    }
    if omitted.is_empty() {
        return;
    }
    while let Some(index) = omitted.pop() {
        let entity = &mut map.entities[index];
        let id = if index == 0 { Some("".into()) } else { entity.keys.get("_tb_id") };
        omitted.extend(id.and_then(|id| members.remove(&*id)).into_iter().flatten());
        entity.primitives = Default::default();
        if index > 0 {
            entity.keys.0.clear();
        }
    }
    find_first_uses(map);
}

fn find_first_uses(Map { entities, shaders }: &mut Map) {
    shaders.iter_mut().for_each(|(_, user)| *user = Source::Block);
    let mut note = |ShaderId(shader), source| {
        if let (_, user @ Source::Block) = &mut shaders[shader as usize] {
            *user = source;
        }
    };
    for (entity, own) in (0..).zip(&*entities) {
        for (id, primitive) in (0..).map(|brush| BrushId { entity, brush }).zip(own.primitives.iter()) {
            match primitive {
                Primitive::Brush(sides) => {
                    (0..).zip(sides).for_each(|(i, side)| note(side.shader, Source::Side(id, i)))
                }
                Primitive::Patch(shader, _) => note(*shader, Source::Patch(id)),
                Primitive::Skipped => {}
            }
        }
    }
}
