//! Entities and keys that would change q3map2's result, and do not change ours.

use crate::assets::{Kind, Level};
use crate::problem::{Code, Problem, Source};

const CLASSES: [&str; 2] = ["_decal", "_skybox"];
const KEYS: [&str; 13] = [
    "_celshader",
    "_clone",
    "_clonename",
    "_foghull",
    "_frame",
    "_indexmap",
    "_instance",
    "_patchmeta",
    "_skin",
    "alphamap",
    "patchmeta",
    "_ins",
    "skin",
];
/// These change nothing at their usual values.
const LIGHT_KEYS: [(&str, f64); 12] = [
    ("_anglescale", 0.0),
    ("_deviance", 0.0),
    ("_deviation", 0.0),
    ("_extradist", 0.0),
    ("_filter", 0.0),
    ("_filterradius", 0.0),
    ("_floodlight", 0.0),
    ("_jitter", 0.0),
    ("_receiveShadows", 1.0),
    ("_rs", 1.0),
    ("_style", 0.0),
    ("style", 0.0),
];

pub fn check(level: &Level) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (id, entity) in level.map.numbered().filter(|_| matches!(level.kind, Kind::Source)) {
        let problem = |what: &str| {
            Problem::warning(
                Code::Unsupported,
                format!("`{what}` is not supported, so the map is compiled without it"),
            )
            .blame(Source::Entity(id))
        };
        problems.extend(CLASSES.into_iter().filter(|class| entity.keys.is(class)).map(problem));
        let unusual = LIGHT_KEYS
            .into_iter()
            .filter(|&(key, usual)| entity.keys.number(key).is_some_and(|own| own != usual));
        for key in KEYS.into_iter().chain(unusual.map(|(key, _)| key)) {
            problems.extend(
                entity
                    .keys
                    .position(key)
                    .map(|index| problem(key).on_line(level.lines.entities[id as usize].keys[index])),
            );
        }
    }
    problems
}
