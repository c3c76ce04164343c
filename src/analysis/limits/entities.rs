//! The ways in which the game gives up as it spawns a map's entities.

use rustc_hash::FxHashSet;

use super::{Gauge, Limiter};
use crate::assets::{GameKeys, Level};
use crate::formats::map::Keys;
use crate::game::{Class, Game, Limits};
use crate::problem::{Code, Problem, Source, grouped};
use crate::world::{Entity, Geometry, game_entities};

const FEWER_ENTITIES: &str = "Remove some: shots and dropped items need room too.";

/// Whether the game keeps an entity once it has read it.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Kept,
    /// That depends on the game type, or on a mod's code.
    MaybeKept,
    Freed,
}

pub fn check(level: &Level, geometry: &Geometry) -> Vec<Problem> {
    let game = &geometry.game;
    let mut problems = Vec::new();
    let mut spawned = Vec::new();
    for (entity, keys) in game_entities(level, geometry) {
        let faults = [text_fault(&keys, &game.limits), spawn_fault(entity, geometry)];
        problems.extend(faults.into_iter().flatten().map(|fault| fault.blame(Source::Entity(entity.id))));
        // The world has a slot of its own.
        if entity.id != 0 {
            spawned.push((&entity.keys, fate(&entity.keys, game)));
        }
    }
    problems.extend(too_many_entities(&spawned, &game.limits));
    problems.extend(too_many_sounds(&spawned, &game.limits));
    problems
}

/// It counts the entities that every game type keeps.
pub fn gauge(level: &Level, geometry: &Geometry) -> Gauge {
    let game = &geometry.game;
    let entities = game_entities(level, geometry).filter(|(entity, _)| entity.id != 0);
    let spawned: Vec<_> = entities.map(|(entity, _)| (&entity.keys, fate(&entity.keys, game))).collect();
    let count = slots_needed(&spawned, |fate| fate == Fate::Kept);
    Gauge {
        name: "entities",
        count,
        most: game.limits.entities,
        set_by: Limiter::Engine,
        fix: FEWER_ENTITIES,
    }
}

fn fate(keys: &GameKeys, game: &Game) -> Fate {
    let is_unlinked = match keys.class {
        Class::Train => keys.target.is_none(),
        Class::PathCorner => keys.targetname.is_none(),
        _ => false,
    };
    let is_known = game.spawning.kept.contains(&keys.classname) || needs_brushes(keys, game);
    if is_unlinked || !keys.class.stays_alive() {
        Fate::Freed
    } else if is_known && !keys.depends_on_game_type {
        Fate::Kept
    } else {
        Fate::MaybeKept
    }
}

fn needs_brushes(keys: &GameKeys, game: &Game) -> bool {
    game.spawning.kept_with_brushes.contains(&keys.classname)
}

/// The game reads the keys of every entity, even of one that it then frees.
fn text_fault(keys: &Keys, limits: &Limits) -> Option<Problem> {
    let words = || keys.0.iter().flat_map(|(key, value)| [key, value]);
    // A longer word is cut, and each is stored with a zero after it.
    let bytes: usize = words().map(|word| word.len().min(limits.bytes_per_word) + 1).sum();
    let problem = if keys.0.len() > limits.keys_per_entity {
        let most = limits.keys_per_entity;
        Problem::stopping_engine(format!(
            "This entity has {} keys, and the engine takes at most {most}",
            keys.0.len()
        ))
        .fix("Remove the keys that the game does not use.")
    } else if bytes > limits.bytes_per_entity {
        let message = format!(
            "This entity's keys and values take {} bytes, and the engine has room for {}",
            grouped(bytes),
            grouped(limits.bytes_per_entity)
        );
        Problem::stopping_engine(message).fix("Shorten them, or remove the keys that the game does not use.")
    } else if words().any(|word| word.starts_with(b"}")) {
        let message = "A key or a value starts with `}`, which the engine takes for the end of the entity";
        Problem {
            code: Code::Syntax,
            ..Problem::stopping_engine(message).fix("Start it with something else.")
        }
    } else {
        return None;
    };
    Some(problem)
}

fn spawn_fault(entity: &Entity, geometry: &Geometry) -> Option<Problem> {
    let keys = &entity.keys;
    let game = &geometry.game;
    let has_model =
        entity.model.is_some() || keys.stored_model.is_some_and(|model| model < geometry.models.len());
    let (lack, fix) = if needs_brushes(keys, game) && !has_model {
        ("brushes", "Give it a brush or a patch, or delete it.")
    } else if keys.class == Class::Speaker && keys.noise.is_none() {
        ("`noise`", "Name a sound, or delete it.")
    } else {
        return None;
    };
    let message = format!("{} (entity {}) has no {lack}, so the game stops", keys.classname, entity.id);
    let problem = match fate(keys, game) {
        Fate::Kept => Problem::stopping_engine(message),
        Fate::MaybeKept => {
            Problem::warning(Code::Limit, format!("{message} in any game type that spawns it"))
        }
        Fate::Freed => return None,
    };
    Some(problem.fix(fix).at(keys.origin))
}

fn too_many_entities(spawned: &[(&GameKeys, Fate)], limits: &Limits) -> Option<Problem> {
    let most = limits.entities;
    let surely = slots_needed(spawned, |fate| fate == Fate::Kept);
    let possibly = slots_needed(spawned, |fate| fate != Fate::Freed);
    let problem = if surely > most {
        let needed = grouped(surely);
        Problem::stopping_engine(format!(
            "The map needs room for {needed} entities, and the engine takes at most {most}"
        ))
    } else if possibly > most {
        let message = format!(
            "The map needs room for up to {} entities, by game type and mod, and the engine takes at most {most}",
            grouped(possibly)
        );
        Problem::warning(Code::Limit, message)
    } else {
        return None;
    };
    Some(problem.fix(FEWER_ENTITIES))
}

/// The most entities that are alive at once while the map starts.
fn slots_needed(spawned: &[(&GameKeys, Fate)], stays: impl Fn(Fate) -> bool) -> usize {
    let mut alive = 0;
    let mut peak = 0;
    let mut door_triggers = 0;
    for &(keys, fate) in spawned {
        // One that is freed at once still needs a slot for that moment.
        peak = peak.max(alive + 1);
        if !stays(fate) {
            continue;
        }
        alive += 1;
        // The game makes a trigger for a lift or a door that nothing else sets off. Doors get theirs last.
        match keys.class {
            Class::Plat if keys.targetname.is_none() => alive += 1,
            Class::Door if keys.targetname.is_none() && !keys.has_health && !keys.is_in_team => {
                door_triggers += 1
            }
            _ => {}
        }
    }
    peak.max(alive + door_triggers)
}

/// The game's own sounds take a few places too, so this misses a map that is only just past the limit.
fn too_many_sounds(spawned: &[(&GameKeys, Fate)], limits: &Limits) -> Option<Problem> {
    let speakers = spawned.iter().filter(|(keys, fate)| keys.class == Class::Speaker && *fate == Fate::Kept);
    let noises = speakers.filter_map(|(keys, _)| keys.noise.as_deref());
    let sounds: FxHashSet<&str> = noises.map(|noise| noise.trim_end_matches(".wav")).collect();
    (sounds.len() > limits.sounds).then(|| {
        let message =
            format!("The map has {} sounds, and the engine takes at most {}", sounds.len(), limits.sounds);
        Problem::stopping_engine(message).fix("Let speakers share a `noise`.")
    })
}
