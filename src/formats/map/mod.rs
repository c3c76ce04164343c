//! The `.map` file: entities, with their brushes and patches, as the editor saved them.

mod changes;
mod parse;
mod projection;
mod write;

use std::borrow::Cow;
use std::cell::LazyCell;
use std::sync::Arc;

use glam::DVec3;
use rustc_hash::{FxHashMap, FxHashSet};

pub use changes::{Changes, Hint};
pub use parse::{MAX_SIDES, Parsed, parse, starts_as_map};
pub use projection::{Projection, TextureAxes};
pub use write::{Dialect, brush_text};

use super::lexer::text;
use crate::geometry::Patch;
use crate::problem::{BrushId, EntityId, Source};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Map {
    /// The world comes first.
    pub entities: Vec<Entity>,
    pub shaders: Vec<UsedShader>,
}

/// A shader that a map's brushes or patches name.
#[derive(Clone, Debug, PartialEq)]
pub struct UsedShader {
    /// The name, with `textures/` in front.
    pub name: Bytes,
    pub first_use: Source,
}

/// An index into [`Map::shaders`], which a loaded level extends with the shaders of models and clones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ShaderId(pub u32);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entity {
    pub keys: Keys,
    /// These are shared, since a changed copy of a level keeps most of them.
    pub primitives: Arc<Vec<Primitive>>,
}

/// Keys and values in file order. They stay bytes, so that the game gets what the mapper typed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Keys(pub Vec<(Bytes, Bytes)>);

type Bytes = Box<[u8]>;

/// The points of a brush's sides as bits, which can be hashed.
type BrushShape = Vec<[u64; 3]>;

#[derive(Clone, Debug, PartialEq)]
pub enum Primitive {
    Brush(Vec<Side>),
    Patch(ShaderId, Patch),
    /// An unreadable brush or patch. It is kept so that later primitives have the editor's numbers.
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
        let by_shape = LazyCell::new(|| self.brushes_by_shape());
        move |id| {
            let shape = old.shape(id)?;
            if self.shape(id).as_ref() == Some(&shape) { Some(id) } else { by_shape.get(&shape).copied() }
        }
    }

    fn brushes_by_shape(&self) -> FxHashMap<BrushShape, BrushId> {
        let mut by_shape = FxHashMap::default();
        for (entity_id, entity) in self.numbered() {
            for brush in 0..entity.primitives.len() as u32 {
                let id = BrushId { entity: entity_id, brush };
                if let Some(shape) = self.shape(id) {
                    by_shape.insert(shape, id);
                }
            }
        }
        by_shape
    }

    fn shape(&self, id: BrushId) -> Option<BrushShape> {
        let entity = self.entities.get(id.entity as usize)?;
        let Primitive::Brush(sides) = entity.primitives.get(id.brush as usize)? else { return None };
        let points = sides.iter().flat_map(|side| side.points);
        Some(points.map(|point| point.to_array().map(f64::to_bits)).collect())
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

    /// As a `.bsp` gets them: only the first of each name, and with no spaces at their ends.
    pub fn tidied(&self) -> Self {
        let mut names = FxHashSet::default();
        let firsts = self.0.iter().filter(|(key, _)| names.insert(key.to_ascii_lowercase()));
        Self(firsts.map(|(key, value)| (key.trim_ascii().into(), value.trim_ascii().into())).collect())
    }

    pub fn classname(&self) -> Cow<'_, str> {
        self.get("classname").unwrap_or_default()
    }

    pub fn is(&self, classname: &str) -> bool {
        self.classname().eq_ignore_ascii_case(classname)
    }
}
