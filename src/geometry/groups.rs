//! Disjoint sets (union-find): sorts items into groups as links between them turn up.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// Items are numbered from 0. A group is known by its lowest item.
pub struct Groups {
    parents: Vec<usize>,
}

impl Groups {
    pub fn new(items: usize) -> Self {
        Self { parents: (0..items).collect() }
    }

    /// Items that have a key in common are in one group.
    pub fn sharing<Key: Hash + Eq>(
        items: impl Iterator<Item = impl IntoIterator<Item = Key>>,
    ) -> Vec<Vec<usize>> {
        let mut groups = Self::new(0);
        let mut first_with_key = FxHashMap::default();
        for (item, keys) in items.enumerate() {
            groups.parents.push(item);
            for key in keys {
                let first = *first_with_key.entry(key).or_insert(item);
                groups.join(item, first);
            }
        }
        groups.into_lists()
    }

    /// The group that an item is in.
    pub fn of(&mut self, mut item: usize) -> usize {
        while self.parents[item] != item {
            self.parents[item] = self.parents[self.parents[item]];
            item = self.parents[item];
        }
        item
    }

    pub fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.of(a), self.of(b));
        self.parents[a.max(b)] = a.min(b);
    }

    /// Each group's items, in order.
    pub fn into_lists(mut self) -> Vec<Vec<usize>> {
        let mut lists = vec![Vec::new(); self.parents.len()];
        for item in 0..lists.len() {
            lists[self.of(item)].push(item);
        }
        lists.retain(|list| !list.is_empty());
        lists
    }
}
