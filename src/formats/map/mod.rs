//! The `.map` file: entities, with their brushes and patches, as the editor saved them.

mod changes;
mod parse;
mod projection;
mod write;

use std::borrow::Cow;
use std::cell::LazyCell;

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
    pub primitives: Vec<Primitive>,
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
    pub fn world(&self) -> &Keys {
        &self.entities[0].keys
    }

    pub fn entity(&self, id: EntityId) -> &Entity {
        &self.entities[id as usize]
    }

    pub fn numbered(&self) -> impl Iterator<Item = (EntityId, &Entity)> {
        (0..).zip(&self.entities)
    }

    pub fn primitive(&self, id: BrushId) -> &Primitive {
        &self.entity(id.entity).primitives[id.brush as usize]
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

    pub fn side(&self, source: Source) -> Option<&Side> {
        match (source, self.primitive(source.brush()?)) {
            (Source::Side(_, side), Primitive::Brush(sides)) => sides.get(usize::from(side)),
            _ => None,
        }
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

    pub fn class_starts_with(&self, prefix: &str) -> bool {
        self.classname().get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
    }

    /// Whether the game neither draws its brushes nor lets them block anything.
    pub fn is_trigger(&self) -> bool {
        self.class_starts_with("trigger_")
    }

    /// Whether players appear here.
    pub fn is_spawn(&self) -> bool {
        let class = self.classname().to_ascii_lowercase();
        let for_team =
            class.starts_with("team_ctf_") && (class.ends_with("player") || class.ends_with("spawn"));
        for_team
            || class.starts_with("info_player_") && class != "info_player_intermission"
            || class == "misc_teleporter_dest"
    }

    /// Whether players collect it.
    pub fn is_pickup(&self) -> bool {
        ["item_", "weapon_", "ammo_", "holdable_", "team_"].iter().any(|class| self.class_starts_with(class))
            && !self.is_spawn()
    }

    /// The value's first `N` words, if each is a finite number.
    pub fn numbers<const N: usize>(&self, key: &str) -> Option<[f64; N]> {
        let value = self.get(key)?;
        let mut words = value.split_ascii_whitespace();
        let mut numbers = [0.0; N];
        for number in &mut numbers {
            *number = words.next()?.parse().ok().filter(|n: &f64| n.is_finite())?;
        }
        Some(numbers)
    }

    pub fn number(&self, key: &str) -> Option<f64> {
        self.numbers(key).map(|[number]| number)
    }

    pub fn vector(&self, key: &str) -> Option<DVec3> {
        self.numbers(key).map(DVec3::from)
    }

    pub fn origin(&self) -> DVec3 {
        self.vector("origin").unwrap_or_default()
    }

    /// Pitch, yaw and roll in degrees.
    pub fn angles(&self) -> DVec3 {
        self.vector("angles").unwrap_or_else(|| DVec3::Y * self.number("angle").unwrap_or(0.0))
    }

    pub fn has_spawnflag(&self, flag: u32) -> bool {
        self.number("spawnflags").is_some_and(|flags| flags as u32 & flag != 0)
    }
}
