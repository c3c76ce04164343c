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
        if let Some(id) = id
            && let Some(children) = members.remove(&*id)
        {
            omitted.extend(children);
        }
        entity.primitives = Default::default();
        if index > 0 {
            entity.keys.0.clear();
        }
    }
    find_first_uses(map);
}

/// Points each shader at its first use among what is left. An unused shader gets [`Source::Block`].
fn find_first_uses(Map { entities, shaders }: &mut Map) {
    for shader in shaders.iter_mut() {
        shader.first_use = Source::Block;
    }
    let mut record_use = |ShaderId(index), source| {
        let shader = &mut shaders[index as usize];
        if shader.first_use == Source::Block {
            shader.first_use = source;
        }
    };
    for (entity_id, entity) in (0..).zip(&*entities) {
        for (brush, primitive) in (0..).zip(entity.primitives.iter()) {
            let id = BrushId { entity: entity_id, brush };
            match primitive {
                Primitive::Brush(sides) => {
                    for (index, side) in (0..).zip(sides) {
                        record_use(side.shader, Source::Side(id, index));
                    }
                }
                Primitive::Patch(shader, _) => record_use(*shader, Source::Patch(id)),
                Primitive::Skipped => {}
            }
        }
    }
}
