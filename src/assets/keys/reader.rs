//! Reads one entity's keys, and knows which of them nobody asked for.

use std::borrow::Cow;

use glam::DVec3;

use crate::formats::map::Keys;

pub(super) struct KeyReader<'a> {
    keys: &'a Keys,
    /// For each key, in file order.
    is_read: Vec<bool>,
    spawnflags: u32,
    spawnflags_read: u32,
}

/// A key that nothing has asked for.
pub(super) struct UnreadKey<'a> {
    /// Its place among the entity's keys.
    pub index: usize,
    pub name: Cow<'a, str>,
    pub value: Cow<'a, str>,
}

impl<'a> KeyReader<'a> {
    pub fn new(keys: &'a Keys) -> Self {
        let mut reader = Self { keys, is_read: vec![false; keys.0.len()], spawnflags: 0, spawnflags_read: 0 };
        reader.spawnflags = reader.number("spawnflags").map_or(0, |flags| flags as u32);
        reader
    }

    /// Keys ignore case, and the first of two wins.
    pub fn text(&mut self, name: &str) -> Option<Cow<'a, str>> {
        for ((key, _), is_read) in self.keys.0.iter().zip(&mut self.is_read) {
            *is_read |= key.eq_ignore_ascii_case(name.as_bytes());
        }
        self.keys.get(name)
    }

    /// The values of all keys that start a certain way, in file order.
    pub fn all_starting_with(&mut self, prefix: &str) -> Vec<Cow<'a, str>> {
        let mut values = Vec::new();
        for ((key, value), is_read) in self.keys.iter().zip(&mut self.is_read) {
            if key.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix)) {
                *is_read = true;
                values.push(value);
            }
        }
        values
    }

    /// The value's first `N` words, if each is a finite number.
    fn numbers<const N: usize>(&mut self, name: &str) -> Option<[f64; N]> {
        let value = self.text(name)?;
        let mut words = value.split_ascii_whitespace();
        let mut numbers = [0.0; N];
        for number in &mut numbers {
            *number = words.next()?.parse().ok().filter(|number: &f64| number.is_finite())?;
        }
        Some(numbers)
    }

    pub fn number(&mut self, name: &str) -> Option<f64> {
        self.numbers(name).map(|[number]| number)
    }

    pub fn vector(&mut self, name: &str) -> Option<DVec3> {
        self.numbers(name).map(DVec3::from)
    }

    /// The first of a key's spellings that `read` makes something of. All the spellings count as read.
    pub fn first<T>(
        &mut self,
        names: &[&str],
        mut read: impl FnMut(&mut Self, &str) -> Option<T>,
    ) -> Option<T> {
        names.iter().fold(None, |found, name| {
            let value = read(self, name);
            found.or(value)
        })
    }

    /// q3map2 takes most zeros for a key that is not there.
    pub fn nonzero(&mut self, names: &[&str]) -> Option<f64> {
        self.first(names, |reader, name| reader.number(name).filter(|&number| number != 0.0))
    }

    pub fn is_on(&mut self, name: &str) -> bool {
        self.nonzero(&[name]).is_some()
    }

    /// All the bits, for the game. That does not count as the compiler's reading them.
    pub fn spawnflags(&self) -> u32 {
        self.spawnflags
    }

    pub fn spawnflag(&mut self, flag: u32) -> bool {
        self.spawnflags_read |= flag;
        self.spawnflags & flag != 0
    }

    pub fn unread_spawnflags(&self) -> u32 {
        self.spawnflags & !self.spawnflags_read
    }

    pub fn unread(&self) -> impl Iterator<Item = UnreadKey<'a>> {
        let unread = self.keys.iter().enumerate().filter(|(index, _)| !self.is_read[*index]);
        unread.map(|(index, (name, value))| UnreadKey { index, name, value })
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.keys.position(name)
    }
}
