//! The point entities, from which floods start.

use glam::DVec3;
use rustc_hash::FxHashSet;

use crate::assets::Level;
use crate::game::Class;
use crate::problem::{Code, EntityId, Problem, Severity, Source};
use crate::world::{LeafId, Tree};

#[derive(Clone, Copy)]
pub struct Occupant {
    pub entity: EntityId,
    pub origin: DVec3,
}

impl Occupant {
    /// A unit up, so that an entity standing exactly on the floor is in the open.
    pub fn probe(&self) -> DVec3 {
        self.origin + DVec3::Z
    }

    pub fn open_leaf(&self, tree: &Tree) -> Option<LeafId> {
        Some(tree.leaf_at(self.probe())).filter(|&leaf| !tree.leaf(leaf).opaque)
    }
}

/// Each entity that has keys, and no brushes or patches.
pub fn occupants(level: &Level) -> Vec<Occupant> {
    let points = level.map.numbered().filter(|(id, entity)| {
        entity.primitives.is_empty() && !entity.keys.0.is_empty() && level.entity(*id).class != Class::Group
    });
    points.map(|(entity, _)| Occupant { entity, origin: level.entity(entity).origin }).collect()
}

/// `strays` are in the void, which is solid once it is filled. They are reported as leaks.
pub fn entities_in_solid(level: &Level, tree: &Tree, strays: &[EntityId]) -> Vec<Problem> {
    let strays: FxHashSet<EntityId> = strays.iter().copied().collect();
    let mut problems = Vec::new();
    for occupant @ Occupant { entity, origin } in occupants(level) {
        if occupant.open_leaf(tree).is_some() || strays.contains(&entity) {
            continue;
        }
        let keys = level.entity(entity);
        let severity = match keys.class {
            // A model's origin is only a handle, and is often sunk into the floor.
            Class::Model => continue,
            Class::Spawn | Class::TeleportDestination | Class::Pickup => Severity::Warning,
            _ => Severity::Note,
        };
        let message = format!("{} (entity {entity}) is inside a solid", keys.classname);
        let problem = Problem::new(severity, Code::EntityInSolid, message).fix("Move it into open space.");
        problems.push(problem.blame(Source::Entity(entity)).at(origin));
    }
    problems
}
