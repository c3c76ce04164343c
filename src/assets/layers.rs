//! TrenchBroom's layers, some of which it would not export.

use rustc_hash::FxHashMap;

use crate::formats::map::{Entity, Map};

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
    while let Some(index) = omitted.pop() {
        let entity = &mut map.entities[index];
        let id = if index == 0 { Some("".into()) } else { entity.keys.get("_tb_id") };
        omitted.extend(id.and_then(|id| members.remove(&*id)).into_iter().flatten());
        entity.primitives.clear();
        if index > 0 {
            entity.keys.0.clear();
        }
    }
}
