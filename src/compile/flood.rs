//! Floods open space from the entities. What the flood reaches is the inside of the map.

use super::layout::Layout;
use super::space::Space;
use crate::problem::{Code, Problem, Source};
use crate::world::{OUTSIDE, Seal};

/// If the map is sealed, the leaves that no entity reaches become opaque.
pub fn fill_outside(space: &mut Space, layout: &Layout, problems: &mut Vec<Problem>) -> Seal {
    if !layout.world().brushes.iter().any(|brush| brush.seals()) {
        let problem =
            Problem::error(Code::NoStructure, "The world has no structural brush, so nothing seals it");
        problems.push(
            problem.fix("Enclose the map in opaque brushes that are not detail.").blame(Source::Entity(0)),
        );
        return Seal::Unknown;
    }
    let starts = layout.occupants.iter().filter_map(|occupant| occupant.open_leaf(&space.tree));
    let reached = space.exits.flood(&space.portals, starts, |_, _| true);
    if !reached.contains(&true) {
        let problem = Problem::error(
            Code::NoEntity,
            "There is no entity in open space, so inside cannot be told from outside",
        );
        problems.push(
            problem
                .fix("Put an entity, such as info_player_deathmatch, inside the map.")
                .blame(Source::Entity(0)),
        );
        return Seal::Unknown;
    }
    if reached[OUTSIDE as usize] {
        return Seal::Leaks;
    }
    for ((id, leaf), reached) in (0..).zip(&mut space.tree.leaves).zip(reached) {
        if !reached && !std::mem::replace(&mut leaf.opaque, true) {
            space.unreached.push(id);
        }
    }
    Seal::Sealed
}
