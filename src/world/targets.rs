//! Which entities a `target` key means. As in the game, letter case makes no difference.

use rustc_hash::FxHashMap;

use super::Entity;
use crate::formats::map::Keys;

pub struct Targets<'a>(FxHashMap<String, Vec<&'a Entity>>);

impl<'a> Targets<'a> {
    pub fn new(entities: &'a [Entity]) -> Self {
        let mut named: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (name, entity) in entities.iter().filter_map(|own| Some((own.keys.get("targetname")?, own))) {
            named.entry(name.to_ascii_lowercase()).or_default().push(entity);
        }
        Self(named)
    }

    pub fn of(&self, keys: &Keys) -> impl Iterator<Item = &'a Entity> + use<'a, '_> {
        keys.get("target")
            .and_then(|name| self.0.get(&name.to_ascii_lowercase()))
            .into_iter()
            .flatten()
            .copied()
    }
}
