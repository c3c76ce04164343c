//! Counts that the engine refuses a map for.

use super::vis::MOST_CLUSTERS;
use crate::problem::{Code, Problem};
use crate::world::World;

pub fn check(world: &World) -> impl Iterator<Item = Problem> {
    let limits = [
        (
            "brush models",
            world.models.len(),
            256,
            "the engine",
            "Merge brush entities, or make them func_group.",
        ),
        ("areas", world.areas, 256, "the engine", "Use fewer areaportals and sealed-off rooms."),
        ("fog volumes", world.fogs.len(), 31, "the engine", "Use one brush for each body of fog."),
        (
            "clusters",
            world.clusters.len(),
            MOST_CLUSTERS,
            "vis",
            "Make small brushes detail, or raise `_blocksize`.",
        ),
    ];
    limits.into_iter().filter(|(_, count, most, ..)| count > most).map(|(what, count, most, who, fix)| {
        Problem::error(Code::Limit, format!("The map has {count} {what}, and {who} takes at most {most}"))
            .fix(fix)
    })
}
