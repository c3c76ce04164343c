//! Floods open space from the entities. What the flood reaches is the inside of the map.

use super::layout::Layout;
use super::occupants::Occupant;
use super::space::DividedSpace;
use crate::problem::{Code, Problem, Source};
use crate::world::{OUTSIDE, Seal, Tree};

/// What one flood reached. Entities matter to the BSP stage in no other way, so a light can be moved
/// anywhere that leaves each flood the same.
pub struct Flood {
    /// As it was before its outside was filled.
    tree: Tree,
    /// For each leaf that was reached, the number of the connected region that it is in.
    regions: Vec<Option<u32>>,
    region_count: u32,
}

impl Flood {
    fn new(space: &DividedSpace, occupants: &[Occupant]) -> Self {
        let mut regions = vec![None; space.tree.leaves.len()];
        let mut region_count = 0;
        for start in occupants.iter().filter_map(|occupant| occupant.open_leaf(&space.tree)) {
            if regions[start as usize].is_some() {
                continue;
            }
            let mut waiting = vec![start];
            while let Some(leaf) = waiting.pop() {
                if regions[leaf as usize].replace(region_count).is_none() {
                    waiting.extend(space.exits.of(leaf).map(|portal| space.portals[portal].beyond(leaf)));
                }
            }
            region_count += 1;
        }
        Self { tree: space.tree.clone(), regions, region_count }
    }

    /// Whether a flood from other entities would reach the very same leaves.
    pub fn is_same_from(&self, occupants: &[Occupant]) -> bool {
        let mut is_reached = vec![false; self.region_count as usize];
        for leaf in occupants.iter().filter_map(|occupant| occupant.open_leaf(&self.tree)) {
            let Some(region) = self.regions[leaf as usize] else { return false };
            is_reached[region as usize] = true;
        }
        !is_reached.contains(&false)
    }
}

/// If the map is sealed, the leaves that no entity reaches become opaque. The flood is added to `floods`.
pub fn fill_outside(
    space: &mut DividedSpace,
    layout: &Layout,
    floods: &mut Vec<Flood>,
    problems: &mut Vec<Problem>,
) -> Seal {
    if !layout.world().brushes.iter().any(|brush| brush.seals()) {
        let problem =
            Problem::error(Code::NoStructure, "The world has no structural brush, so nothing seals it");
        problems.push(
            problem.fix("Enclose the map in opaque brushes that are not detail.").blame(Source::Entity(0)),
        );
        return Seal::Unknown;
    }
    let flood = floods.push_mut(Flood::new(space, &layout.occupants));
    if flood.region_count == 0 {
        let message = "There is no entity in open space, so inside cannot be told from outside";
        let fix = "Put an entity, such as info_player_deathmatch, inside the map.";
        problems.push(Problem::error(Code::NoEntity, message).fix(fix).blame(Source::Entity(0)));
        return Seal::Unknown;
    }
    if flood.regions[OUTSIDE as usize].is_some() {
        return Seal::Leaks;
    }
    for ((id, leaf), region) in (0..).zip(&mut space.tree.leaves).zip(&flood.regions) {
        if region.is_none() && !leaf.opaque {
            leaf.opaque = true;
            space.unreached.push(id);
        }
    }
    Seal::Sealed
}
