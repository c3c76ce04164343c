//! How near a map is to what the engine and the compilers take.

use serde::Serialize;

use crate::compile::vis::{MAX_CLUSTERS, Q3MAP2_CLUSTERS};
use crate::formats::bsp::MOST_LIGHTMAPS;
use crate::problem::{Code, Problem, Severity, Source};
use crate::world::World;

const MOST_KEYS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Gauge {
    pub name: &'static str,
    pub count: usize,
    pub most: usize,
    /// Who refuses more.
    pub set_by: &'static str,
    #[serde(skip)]
    fix: &'static str,
}

const ENGINE: &str = "the engine";
const FEWER_CLUSTERS: &str = "Make small brushes detail, or raise `_blocksize`.";

/// Each limit's name, size, owner and remedy.
const LIMITS: [(&str, usize, &str, &str); 9] = [
    ("entities", 1024, ENGINE, "Remove some: the game needs room for players and shots too."),
    ("models", 256, ENGINE, "Merge brush entities, or make them func_group."),
    ("areas", 256, ENGINE, "Use fewer areaportals and sealed-off rooms."),
    ("fogs", 31, ENGINE, "Use one brush for each body of fog."),
    ("shaders", 16384, ENGINE, "Use fewer shaders."),
    ("lightmaps", MOST_LIGHTMAPS, ENGINE, "Raise `_lightmapscale`."),
    ("clusters", Q3MAP2_CLUSTERS, "q3map2", FEWER_CLUSTERS),
    ("portals", 131_072, "q3map2", FEWER_CLUSTERS),
    ("surfaces", 131_072, "q3map2", "Caulk the faces that are never seen."),
];

pub fn of_world(world: &World) -> Vec<Gauge> {
    let counts: [usize; LIMITS.len()] = [
        world.game_entities().count(),
        world.models.len(),
        world.areas,
        world.fogs.len(),
        world.materials.len(),
        world.lighting.as_ref().map_or(0, |lighting| lighting.lightmaps.len()),
        world.clusters.len(),
        world.portals.len(),
        world.baked_surfaces().len(),
    ];
    let gauge = |((name, most, set_by, fix), count)| Gauge { name, count, most, set_by, fix };
    LIMITS.into_iter().zip(counts).map(gauge).collect()
}

pub fn check(world: &World) -> Vec<Problem> {
    let exceeded = of_world(world).into_iter().filter(|gauge| gauge.count > gauge.most).map(
        |Gauge { name, count, most, set_by, fix }| {
            let (most, set_by) = if name == "clusters" && count > MAX_CLUSTERS {
                (MAX_CLUSTERS, "vis")
            } else {
                (most, set_by)
            };
            let severity = if set_by == "q3map2" { Severity::Warning } else { Severity::Error };
            Problem::new(
                severity,
                Code::Limit,
                format!("The map has {count} {name}, and {set_by} takes at most {most}"),
            )
            .fix(fix)
        },
    );
    let wordy = world.game_entities().filter(|entity| entity.keys.0.len() > MOST_KEYS).map(|entity| {
        let message =
            format!("This entity has {} keys, and {ENGINE} takes at most {MOST_KEYS}", entity.keys.0.len());
        Problem::error(Code::Limit, message)
            .fix("Remove the keys that the game does not use.")
            .blame(Source::Entity(entity.id))
    });
    exceeded.chain(wordy).collect()
}
