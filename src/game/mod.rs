//! Game profiles: everything that differs between id Tech 3 games, as data.
//!
//! A profile is a TOML file in this folder. No code asks which game it is working for.

mod classes;
mod engine;
mod flags;

use std::path::Path;
use std::sync::{Arc, LazyLock};

use glam::DVec3;
use serde::Deserialize;

pub use classes::{Class, ClassPattern, Classes};
pub use engine::{ShaderWords, Spawning};
pub use flags::{FlagTable, Parms, SurfaceParm};

use crate::geometry::Bounds;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Game {
    pub name: String,
    pub format: BspFormat,
    /// The extensions of images, in the compiler's order of preference.
    pub image_kinds: Vec<String>,
    /// The same for the engine, which tries these when a name's own extension finds nothing.
    pub engine_image_kinds: Vec<String>,
    pub folders: Folders,
    pub limits: Limits,
    pub player: Player,
    pub flags: FlagTable,
    pub classes: Classes,
    pub spawning: Spawning,
    pub shader_words: ShaderWords,
}

/// The layout of a `.bsp`. Only `formats::bsp` knows what each means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BspFormat {
    Ibsp46,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Folders {
    /// The names that the base game's folder may have. A mod's maps use its assets too.
    pub base: Vec<String>,
    /// Where shader scripts are.
    pub scripts: String,
    /// The extension of a zip archive of assets.
    pub archive: String,
    /// The extension of a folder that stands for such an archive.
    pub unpacked_archive: String,
}

/// The most that the engine takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Limits {
    /// Alive at once, besides the world, the players and their bodies.
    pub entities: usize,
    pub keys_per_entity: usize,
    /// Of all its keys and values, with a zero after each.
    pub bytes_per_entity: usize,
    /// A longer key or value is cut.
    pub bytes_per_word: usize,
    pub sounds: usize,
    pub models: usize,
    pub areas: usize,
    pub fogs: usize,
    pub shaders: usize,
    pub lightmaps: usize,
    pub vertices_per_lightmapped_surface: usize,
    pub vertices_per_surface: usize,
    pub triangles_per_surface: usize,
    pub stages_per_shader: usize,
    pub tc_mods_per_stage: usize,
    /// The widest that an image can be made, when its sides are rounded down to powers of two.
    pub resampled_width: usize,
    /// For the collision of one patch: the points along a side of its grid, its facets and its planes.
    pub patch_grid: usize,
    pub patch_facets: usize,
    pub patch_planes: usize,
}

/// Lengths are in world units, and heights are above the player's origin.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Player {
    pub min: DVec3,
    pub max: DVec3,
    /// The top of the box when crouching.
    pub crouched_top: f64,
    pub eye_height: f64,
    pub crouched_eye_height: f64,
    /// The highest ledge that is walked onto.
    pub step_height: f64,
    /// How far a jump lifts the player.
    pub jump_height: f64,
    /// How far from its start a running jump peaks.
    pub jump_run_up: f64,
    /// In units a second.
    pub top_speed: f64,
    /// In units a second, each second.
    pub gravity: f64,
    /// The least Z in the normal of a floor that can be stood on.
    pub min_floor_normal: f64,
    /// A `trigger_hurt` that does this much damage kills before the player can get out.
    pub lethal_damage: f64,
}

static QUAKE3: LazyLock<Arc<Game>> =
    LazyLock::new(|| toml::from_str(include_str!("quake3.toml")).expect("the built-in profile is valid"));

impl Game {
    pub fn quake3() -> Arc<Self> {
        QUAKE3.clone()
    }
}

impl Folders {
    pub fn is_archive(&self, path: &Path) -> bool {
        has_extension(path, &self.archive)
    }

    pub fn is_unpacked_archive(&self, path: &Path) -> bool {
        has_extension(path, &self.unpacked_archive)
    }

    /// The file in which a mod names surfaceparms of its own.
    pub fn custom_parms(&self) -> String {
        format!("{}/custinfoparms.txt", self.scripts)
    }

    /// The file that tells q3map2 which scripts to read first.
    pub fn shader_list(&self) -> String {
        format!("{}/shaderlist.txt", self.scripts)
    }
}

impl Player {
    /// The standing player's box, about their origin.
    pub fn bounds(&self) -> Bounds {
        Bounds { min: self.min, max: self.max }
    }
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}
