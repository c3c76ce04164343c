//! The keys that the game reads.

use glam::DVec3;

use super::reader::KeyReader;
use crate::game::{Class, Game};

/// What the game makes of an entity, as far as Portalscope follows it. A key that is not there is `None`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GameKeys {
    pub classname: String,
    pub class: Class,
    pub origin: DVec3,
    /// Pitch, yaw and roll in degrees.
    pub angles: DVec3,
    pub spawnflags: u32,
    pub target: Option<String>,
    pub targetname: Option<String>,
    /// What a `misc_model` calls it. `_targetname` gives it one that the game does not see.
    pub name_for_models: Option<String>,
    /// In a `.bsp`, the number after the `*` of its `model`.
    pub stored_model: Option<usize>,
    pub speed: Option<f64>,
    pub wait: Option<f64>,
    pub lip: Option<f64>,
    pub height: Option<f64>,
    pub phase: Option<f64>,
    pub roll: Option<f64>,
    pub damage: Option<f64>,
    pub noise: Option<String>,
    pub has_health: bool,
    pub is_in_team: bool,
    /// Whether some game types may leave it out.
    pub depends_on_game_type: bool,
}

impl GameKeys {
    pub(super) fn read(reader: &mut KeyReader, game: &Game) -> Self {
        let classname = reader.text("classname").unwrap_or_default().into_owned();
        let yaw = reader.strict_number("angle").unwrap_or(0.0);
        Self {
            class: game.classes.of(&classname),
            classname,
            origin: reader.strict_vector("origin").unwrap_or_default(),
            angles: reader.strict_vector("angles").unwrap_or(DVec3::Y * yaw),
            spawnflags: reader.spawnflags(),
            target: reader.text("target").map(Into::into),
            targetname: reader.text("targetname").map(Into::into),
            name_for_models: reader.first_text(&["_targetname", "targetname"]),
            stored_model: reader.text("model").and_then(|model| model.strip_prefix('*')?.parse().ok()),
            speed: reader.game_number("speed"),
            wait: reader.game_number("wait"),
            lip: reader.game_number("lip"),
            height: reader.game_number("height"),
            phase: reader.game_number("phase"),
            roll: reader.game_number("roll"),
            damage: reader.game_number("dmg"),
            noise: reader.text("noise").map(Into::into),
            has_health: reader.game_number("health").is_some_and(|health| health != 0.0),
            is_in_team: reader.text("team").is_some(),
            depends_on_game_type: game
                .spawning
                .game_type_keys
                .iter()
                .any(|key| reader.position(key).is_some()),
        }
    }

    pub fn has_spawnflag(&self, flag: u32) -> bool {
        self.spawnflags & flag != 0
    }
}
