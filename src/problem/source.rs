//! The parts of a map that results come from, and the lines on which they are written.

use std::fmt;

use serde::{Deserialize, Serialize};

/// An entity's place in the file, counted from 0 as editors do. The world is entity 0.
pub type EntityId = u32;

/// A brush or a patch, numbered within its entity as editors do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct BrushId {
    pub entity: EntityId,
    pub brush: u32,
}

/// The origin of a node, a portal, a triangle or a problem.
///
/// It holds no line number, so results stay valid when an edit only moves text. [`SourceLines`]
/// has those.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Source {
    Entity(EntityId),
    Brush(BrushId),
    /// One side of a brush, numbered in file order.
    Side(BrushId, u16),
    Patch(BrushId),
    /// One node of the model that a `misc_model` places.
    Model {
        entity: EntityId,
        node: u32,
    },
    /// A cut along the `_blocksize` grid.
    Block,
    /// A brush that stops a hole in memory only.
    Plug,
    /// A surface of a `.bsp`, which does not record what made it.
    Surface(u32),
    /// A node of a `.bsp`.
    Node(u32),
}

impl Source {
    pub fn entity(self) -> Option<EntityId> {
        match self {
            Self::Entity(entity) | Self::Model { entity, .. } => Some(entity),
            _ => self.brush().map(|brush| brush.entity),
        }
    }

    pub fn brush(self) -> Option<BrushId> {
        match self {
            Self::Brush(brush) | Self::Side(brush, _) | Self::Patch(brush) => Some(brush),
            _ => None,
        }
    }
}

impl fmt::Display for BrushId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        Source::Brush(*self).fmt(f)
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Entity(entity) => write!(f, "entity {entity}")?,
            Self::Model { entity, .. } => write!(f, "the model of entity {entity}")?,
            Self::Brush(id) => write!(f, "brush {}", id.brush)?,
            Self::Side(id, side) => write!(f, "side {side} of brush {}", id.brush)?,
            Self::Patch(id) => write!(f, "patch {}", id.brush)?,
            Self::Plug => write!(f, "a plug in a hole")?,
            Self::Block => write!(f, "the block grid")?,
            Self::Surface(surface) => write!(f, "surface {surface}")?,
            Self::Node(node) => write!(f, "node {node}")?,
        }
        match self.brush() {
            Some(BrushId { entity: entity @ 1.., .. }) => write!(f, " of entity {entity}"),
            _ => Ok(()),
        }
    }
}

/// Where each part of a map is written. Lines count from 1.
#[derive(Clone, Debug, Default)]
pub struct SourceLines {
    pub entities: Vec<EntityLines>,
}

#[derive(Clone, Debug, Default)]
pub struct EntityLines {
    /// The line of the opening brace.
    pub line: u32,
    /// The line of each key, in the order of the entity's keys.
    pub keys: Vec<u32>,
    pub brushes: Vec<BrushLines>,
    /// The offset in bytes of the closing brace.
    pub end: u32,
}

#[derive(Clone, Debug, Default)]
pub struct BrushLines {
    /// The line of the opening brace.
    pub line: u32,
    pub sides: Vec<u32>,
    /// For each side, the offset in bytes after which its flags are, or would be.
    pub flags: Vec<u32>,
}

impl SourceLines {
    pub fn line(&self, source: Source) -> Option<u32> {
        let entity = self.entities.get(source.entity()? as usize)?;
        let Some(id) = source.brush() else { return Some(entity.line) };
        let brush = entity.brushes.get(id.brush as usize)?;
        match source {
            Source::Side(_, side) => brush.sides.get(usize::from(side)).copied(),
            _ => Some(brush.line),
        }
    }
}
