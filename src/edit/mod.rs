//! New text for the user's files. Nothing here touches the disk; `host` saves what these make.

pub mod lod;
mod shadow_kit;

pub use shadow_kit::{KitFile, ShadowKit};

use crate::assets::Level;
use crate::formats::map::Changes;

/// A level's text, changed only in the lines concerned.
pub fn changed_text(level: &Level, changes: &Changes) -> Vec<u8> {
    changes.apply_to_text(&level.file.bytes, &level.map, &level.lines)
}
