//! The `.map` file: entities, with their brushes and patches, as the editor saved them.

mod changes;
mod parse;
mod projection;
mod write;

use std::borrow::Cow;
use std::cell::LazyCell;
use std::sync::Arc;

use glam::DVec3;
use rustc_hash::FxHashMap;

pub use changes::{Changes, Hint};
pub use parse::{MOST_SIDES, Parsed, parse};
pub use projection::{Projection, TextureAxes};
pub use write::{Dialect, brush_text};

use super::lexer::text;
use crate::geometry::Patch;
use crate::problem::{BrushId, EntityId, Source};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Map {
    /// The world comes first.
    pub entities: Vec<Entity>,
    /// The shader names in use, with `textures/` in front, and where each is first used.
    pub shaders: Vec<(Bytes, Source)>,
}

/// An index into [`Map::shaders`], which a loaded level continues with the shaders those bring in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ShaderId(pub u32);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entity {
    pub keys: Keys,
    /// Shared, since a level and each changed copy of it have mostly the same.
    pub primitives: Arc<Vec<Primitive>>,
}

/// Keys and values in file order. They stay bytes, so that the game gets what the mapper typed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Keys(pub Vec<(Bytes, Bytes)>);

type Bytes = Box<[u8]>;

#[derive(Clone, Debug, PartialEq)]
pub enum Primitive {
    Brush(Vec<Side>),
    Patch(ShaderId, Patch),
    /// Unreadable, and kept only so that the ones after it have the editor's numbers.
    Skipped,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Side {
    /// Clockwise seen from outside the brush.
    pub points: [DVec3; 3],
    pub shader: ShaderId,
    pub projection: Projection,
    /// Whether the editor flagged it as detail.
    pub detail: bool,
}

impl Map {
    pub fn entity(&self, id: EntityId) -> &Entity {
        &self.entities[id as usize]
    }

    pub fn numbered(&self) -> impl Iterator<Item = (EntityId, &Entity)> {
        (0..).zip(&self.entities)
    }

    /// Finds the brushes of an older save in this one, by their shapes.
    pub fn renumbering(&self, old: &Self) -> impl Fn(BrushId) -> Option<BrushId> {
        let by_shape = LazyCell::new(|| {
            let brushes = self.numbered().flat_map(|(entity, own)| {
                (0..own.primitives.len() as u32).map(move |brush| BrushId { entity, brush })
            });
            brushes.filter_map(|id| Some((self.shape(id)?, id))).collect::<FxHashMap<_, _>>()
        });
        move |id| {
            let shape = old.shape(id)?;
            if self.shape(id).as_ref() == Some(&shape) { Some(id) } else { by_shape.get(&shape).copied() }
        }
    }

    fn shape(&self, id: BrushId) -> Option<Vec<[u64; 3]>> {
        let Primitive::Brush(sides) =
            self.entities.get(id.entity as usize)?.primitives.get(id.brush as usize)?
        else {
            return None;
        };
        Some(
            sides
                .iter()
                .flat_map(|side| side.points)
                .map(|point| point.to_array().map(f64::to_bits))
                .collect(),
        )
    }
}

impl Keys {
    /// Keys ignore case, and the first of two wins.
    pub fn position(&self, key: &str) -> Option<usize> {
        self.0.iter().position(|(name, _)| name.eq_ignore_ascii_case(key.as_bytes()))
    }

    pub fn get(&self, key: &str) -> Option<Cow<'_, str>> {
        self.position(key).map(|i| text(self.0[i].1.trim_ascii()))
    }

    pub fn set(&mut self, key: &str, value: &str) {
        match self.position(key) {
            Some(i) => self.0[i].1 = value.as_bytes().into(),
            None => self.0.push((key.as_bytes().into(), value.as_bytes().into())),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (Cow<'_, str>, Cow<'_, str>)> {
        self.0.iter().map(|(key, value)| (text(key), text(value)))
    }

    pub fn classname(&self) -> Cow<'_, str> {
        self.get("classname").unwrap_or_default()
    }

    pub fn is(&self, classname: &str) -> bool {
        self.classname().eq_ignore_ascii_case(classname)
    }
}
