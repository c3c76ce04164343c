//! Sorting things into groups as links between them turn up.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// Items are numbered from 0. A group is known by its lowest item.
pub struct Groups(Vec<usize>);

impl Groups {
    pub fn new(items: usize) -> Self {
        Self((0..items).collect())
    }

    /// Items that have a key in common are in one group.
    pub fn sharing<Key: Hash + Eq>(
        items: impl Iterator<Item = impl IntoIterator<Item = Key>>,
    ) -> Vec<Vec<usize>> {
        let (mut groups, mut first_with) = (Self::new(0), FxHashMap::default());
        for (item, keys) in items.enumerate() {
            groups.0.push(item);
            keys.into_iter().for_each(|key| groups.join(item, *first_with.entry(key).or_insert(item)));
        }
        groups.into_lists()
    }

    pub fn of(&mut self, mut item: usize) -> usize {
        while self.0[item] != item {
            self.0[item] = self.0[self.0[item]];
            item = self.0[item];
        }
        item
    }

    pub fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.of(a), self.of(b));
        self.0[a.max(b)] = a.min(b);
    }

    /// Each group's items, in order.
    pub fn into_lists(mut self) -> Vec<Vec<usize>> {
        let mut lists = vec![Vec::new(); self.0.len()];
        (0..lists.len()).for_each(|item| lists[self.of(item)].push(item));
        lists.retain(|list| !list.is_empty());
        lists
    }
}
