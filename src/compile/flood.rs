//! Floods open space from the entities. What the flood reaches is the inside of the map.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::DVec3;

use super::layout::Layout;
use super::space::Space;
use crate::problem::{Code, EntityId, Problem, Source};
use crate::world::{LeafId, OUTSIDE};

/// How the flood came into a leaf.
#[derive(Clone, Copy)]
struct Arrival {
    /// The entity's origin, or the centre of the portal.
    at: DVec3,
    distance: f64,
    from: Result<LeafId, EntityId>,
}

/// Returns whether the map is sealed. If it is, the leaves that no entity reaches become opaque.
pub fn check_seal(space: &mut Space, layout: &Layout, problems: &mut Vec<Problem>) -> bool {
    if !layout.models[0].brushes.iter().any(|brush| brush.seals()) {
        let problem =
            Problem::error(Code::NoStructure, "The world has no structural brush, so nothing seals it");
        problems.push(
            problem.fix("Enclose the map in opaque brushes that are not detail.").blame(Source::Entity(0)),
        );
        return false;
    }
    let arrivals = flood(space, &layout.occupants);
    if arrivals.iter().all(Option::is_none) {
        let problem = Problem::error(
            Code::NoEntity,
            "There is no entity in open space, so inside cannot be told from outside",
        );
        problems.push(
            problem
                .fix("Put an entity, such as info_player_deathmatch, inside the map.")
                .blame(Source::Entity(0)),
        );
        return false;
    }
    if let Some(exit) = arrivals[OUTSIDE as usize] {
        problems.push(leak(exit, &arrivals, layout));
        return false;
    }
    for (leaf, arrival) in space.tree.leaves.iter_mut().zip(arrivals) {
        leaf.opaque |= arrival.is_none();
    }
    true
}

/// Spreads by distance, so the first way out that it finds is the shortest.
fn flood(space: &Space, occupants: &[(EntityId, DVec3)]) -> Vec<Option<Arrival>> {
    let mut arrivals: Vec<Option<Arrival>> = vec![None; space.tree.leaves.len()];
    let mut queue = BinaryHeap::new();
    for &(entity, origin) in occupants {
        // A unit up, so that an entity standing exactly on the floor is in the open.
        let leaf = space.tree.leaf_at(origin + DVec3::Z);
        if !space.tree.leaf(leaf).opaque && arrivals[leaf as usize].is_none() {
            arrivals[leaf as usize] = Some(Arrival { at: origin, distance: 0.0, from: Err(entity) });
            queue.push(Reverse((0, leaf)));
        }
    }
    // Distances are never negative, so their bits sort as they do.
    while let Some(Reverse((bits, leaf))) = queue.pop() {
        let Some(here) = arrivals[leaf as usize].filter(|here| here.distance.to_bits() == bits) else {
            continue;
        };
        if leaf == OUTSIDE {
            break;
        }
        for (_, portal) in space.exits(leaf) {
            let (next, at) = (portal.beyond(leaf), portal.winding.center());
            let distance = here.distance + here.at.distance(at);
            if arrivals[next as usize].is_none_or(|earlier| distance < earlier.distance) {
                arrivals[next as usize] = Some(Arrival { at, distance, from: Ok(leaf) });
                queue.push(Reverse((distance.to_bits(), next)));
            }
        }
    }
    arrivals
}

fn leak(exit: Arrival, arrivals: &[Option<Arrival>], layout: &Layout) -> Problem {
    let steps: Vec<Arrival> =
        std::iter::successors(Some(exit), |step| arrivals[step.from.ok()? as usize]).collect();
    let path: Vec<DVec3> = steps.iter().rev().map(|step| step.at).collect();
    let entity = steps.iter().find_map(|step| step.from.err()).unwrap_or_default();
    let class =
        layout.entities.iter().find(|e| e.id == entity).map(|e| e.keys.classname()).unwrap_or_default();
    let problem = Problem::error(
        Code::Leak,
        format!("The map leaks: the void can be reached from {class} (entity {entity})"),
    );
    let problem = problem.fix("Follow the path, and seal the hole with an opaque brush that is not detail.");
    Problem { at: path.get(1).copied(), eye: Some(path[0]), path, ..problem.blame(Source::Entity(entity)) }
}
