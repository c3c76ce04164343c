//! Entities and keys that would change q3map2's result, and do not change ours.

use crate::assets::Level;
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

pub fn keys(level: &Level) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (id, entity) in level.map.numbered() {
        let problem = |what: &str| {
            Problem::warning(
                Code::Unsupported,
                format!("`{what}` is not supported, so the map is compiled without it"),
            )
            .blame(Source::Entity(id))
        };
        problems.extend(CLASSES.into_iter().filter(|class| entity.keys.is(class)).map(problem));
        for key in KEYS {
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
