//! The keys of a `misc_model`.

use glam::{DAffine3, DVec3};

use super::game::GameKeys;
use super::reader::KeyReader;
use crate::formats::{name_key, without_extension};
use crate::geometry::rotation;

const CLIP: u32 = 2;
const LIGHTMAPPED: u32 = 4;
const COLOR_TO_ALPHA: u32 = 32;

#[derive(Clone, Debug, PartialEq)]
pub struct ModelKeys {
    /// The model's path in the game.
    pub path: String,
    pub frame: u32,
    /// The end of the name of its `.skin` file.
    pub skin: Option<String>,
    pub world_from_model: DAffine3,
    pub remaps: Vec<Remap>,
    /// The name of the brush entities that it moves with.
    pub target: Option<String>,
    /// Whether players collide with its solid triangles.
    pub is_clipped: bool,
    /// Whether it gets lightmaps. Other models are lit by vertex.
    pub is_lightmapped: bool,
    pub turns_color_to_alpha: bool,
}

/// A `_remap…` key, which holds `from;to`.
#[derive(Clone, Debug, PartialEq)]
pub struct Remap {
    /// The end of the names that it replaces. `None` is `*`, which matches all.
    from: Option<String>,
    to: String,
}

impl ModelKeys {
    pub(super) fn read(keys: &GameKeys, reader: &mut KeyReader) -> Self {
        let uniform_scale = reader.strict_number("modelscale").filter(|&scale| scale != 0.0).unwrap_or(1.0);
        let scale = reader.strict_vector("modelscale_vec").unwrap_or(DVec3::splat(uniform_scale));
        Self {
            path: reader.text("model").unwrap_or_default().replace('\\', "/"),
            frame: reader.first(&["_frame", "frame"], KeyReader::number).map_or(0, |frame| frame as u32),
            skin: reader.first_text(&["_skin", "skin"]),
            world_from_model: DAffine3::from_scale_rotation_translation(
                scale,
                rotation(keys.angles),
                keys.origin,
            ),
            remaps: reader
                .all_starting_with("_remap")
                .iter()
                .filter_map(|value| Remap::parse(value))
                .collect(),
            target: reader.first_text(&["_target", "target"]),
            is_clipped: reader.spawnflag(CLIP),
            is_lightmapped: reader.spawnflag(LIGHTMAPPED),
            turns_color_to_alpha: reader.spawnflag(COLOR_TO_ALPHA),
        }
    }

    /// The shader that takes the place of one in the model. The longest match on the end of the name wins.
    pub fn remapped<'a>(&'a self, shader: &'a str) -> &'a str {
        let key = name_key(shader);
        // As in q3map2, the first of equal matches wins, and the last `*`.
        let matching =
            self.remaps.iter().filter(|remap| remap.from.as_ref().is_some_and(|from| key.ends_with(from)));
        let longest = matching.rev().max_by_key(|remap| remap.from.as_ref().map(String::len));
        let for_all = || self.remaps.iter().rfind(|remap| remap.from.is_none());
        longest.or_else(for_all).map_or(shader, |remap| &remap.to)
    }
}

impl Remap {
    fn parse(value: &str) -> Option<Self> {
        let (from, to) = value.split_once(';').filter(|(from, to)| !from.is_empty() && !to.is_empty())?;
        let from = name_key(without_extension(from.trim()));
        Some(Self {
            from: (from != "*").then_some(from),
            to: without_extension(to.trim()).replace('\\', "/"),
        })
    }
}
