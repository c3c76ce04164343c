//! Open space cut along the brushes that look like walls, and which of it is inside the map.

use std::collections::BTreeSet;

use glam::DVec3;
use rayon::prelude::*;
use smallvec::SmallVec;

use super::min_cut::{Network, UNCUTTABLE};
use crate::compile::bsp::{DividedSpace, FirstPass, Occupant};
use crate::game::Parms;
use crate::geometry::SIX_WAYS;
use crate::progress::{Cancelled, Progress};
use crate::world::{Brush, BrushSide, LeafId, OUTSIDE, Portal};

/// An opening narrower than this, in units, is a crack. The void is not taken to reach in through one.
pub const CRACK_WIDTH: f64 = 4.0;
/// What cutting along a suspect that stands against the void costs, for its area.
const SUSPECT_DISCOUNT: f64 = 0.001;
/// The same when a wide hole lets the void in, which makes every suspect stand against it.
const WEAK_DISCOUNT: f64 = 0.25;
/// Costs are whole numbers, so that equal areas tie exactly.
const COST_PER_SQUARE_UNIT: f64 = 4096.0;
/// The box around the tree costs this many times its area, so that a real opening wins a tie with it.
const TREE_BOUNDS_BIAS: f64 = 1.001;

/// A brush that is solid to look at or to touch, and does not seal.
pub struct Suspect<'a> {
    pub brush: &'a Brush,
    pub in_entity: bool,
    /// Whether the void reaches the brush.
    pub outermost: bool,
}

impl Suspect<'_> {
    /// Whether the brush is no thicker than a crack.
    pub fn is_thin(&self) -> bool {
        let corners = || self.brush.sides.iter().flat_map(|side| side.winding.iter());
        self.brush.planes().any(|plane| corners().all(|&corner| plane.distance(corner) > -CRACK_WIDTH))
    }
}

/// An entity in open space, and its leaf.
pub struct EntityInLeaf {
    pub occupant: Occupant,
    pub leaf: LeafId,
}

/// A leaf that looks like part of a room, and the area that leaving it outside the map costs.
pub struct RoomLeaf {
    pub leaf: LeafId,
    pub area: f64,
}

pub struct Cells<'a> {
    pub first_pass: &'a FirstPass<'a>,
    pub space: DividedSpace,
    pub suspects: Vec<Suspect<'a>>,
    /// The suspects that fill each leaf.
    filled_by: Vec<SmallVec<[u32; 2]>>,
    /// The leaves that the void reaches without passing a suspect or a crack.
    pub void: Vec<bool>,
    /// The `void` leaves, and those that the void reaches inside the outermost suspects.
    exposed: Vec<bool>,
}

pub fn suspects<'a>(first_pass: &'a FirstPass<'a>) -> Vec<Suspect<'a>> {
    let level = first_pass.level;
    let is_wall_side = |side: &BrushSide| {
        let parms = level.material(side.shader).shader.parms;
        parms.contains(Parms::SOLID) && !parms.contains(Parms::TRANS | Parms::NODRAW)
    };
    let mut suspects = Vec::new();
    for model in
        first_pass.layout.models.iter().filter(|model| !level.entity(model.entity).class.is_trigger())
    {
        let in_entity = model.entity > 0;
        for brush in &model.brushes {
            if (in_entity || !brush.seals()) && brush.sides.iter().any(is_wall_side) {
                suspects.push(Suspect { brush, in_entity, outermost: false });
            }
        }
    }
    suspects
}

impl<'a> Cells<'a> {
    /// `extra_splitters` cut space as the suspects do, and fill none of it.
    pub fn new(
        first_pass: &'a FirstPass<'a>,
        mut suspects: Vec<Suspect<'a>>,
        extra_splitters: &[BrushSide],
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let splitters = suspects.iter().flat_map(|suspect| &suspect.brush.sides).chain(extra_splitters);
        let space = first_pass.space.refined(splitters, progress)?;

        let mut filled_by = vec![SmallVec::new(); space.tree.leaves.len()];
        let filled: Vec<Vec<LeafId>> =
            suspects.par_iter().map(|suspect| space.tree.filled_by(suspect.brush)).collect();
        for (suspect, leaves) in (0..).zip(filled) {
            for leaf in leaves {
                filled_by[leaf as usize].push(suspect);
            }
        }

        let is_wide = |portal: &Portal| portal.width() >= CRACK_WIDTH;
        let void = space.exits.flood(&space.portals, [OUTSIDE], |portal, leaf| {
            filled_by[leaf as usize].is_empty() && (portal.cut.is_none() || is_wide(portal))
        });
        let borders_void = |portal: &&Portal| portal.leaves.iter().any(|&leaf| void[leaf as usize]);
        for leaf in space.portals.iter().filter(borders_void).flat_map(|portal| portal.leaves) {
            if !space.tree.leaf(leaf).opaque {
                for &suspect in &filled_by[leaf as usize] {
                    suspects[suspect as usize].outermost = true;
                }
            }
        }

        // A brush that pokes right through a wall is no suspect on the inner side.
        let void_leaves = (0..void.len() as LeafId).filter(|&leaf| void[leaf as usize]);
        let exposed = space.exits.flood(&space.portals, void_leaves, |portal, leaf| {
            let mut filling = filled_by[leaf as usize].iter().map(|&suspect| &suspects[suspect as usize]);
            filling.any(|suspect| suspect.outermost && (suspect.is_thin() || is_wide(portal)))
        });
        Ok(Self { first_pass, space, suspects, filled_by, void, exposed })
    }

    pub fn suspects_in(&self, leaf: LeafId) -> &[u32] {
        &self.filled_by[leaf as usize]
    }

    /// The suspects in a leaf that the void reaches.
    pub fn outermost_in(&self, leaf: LeafId) -> impl Iterator<Item = u32> {
        self.suspects_in(leaf).iter().copied().filter(|&suspect| self.suspects[suspect as usize].outermost)
    }

    pub fn entities(&self) -> impl Iterator<Item = EntityInLeaf> {
        let occupants = self.first_pass.layout.occupants.iter();
        occupants.filter_map(|&occupant| {
            Some(EntityInLeaf { occupant, leaf: occupant.open_leaf(&self.space.tree)? })
        })
    }

    pub fn leaks(&self) -> bool {
        let starts = self.entities().map(|entity| entity.leaf);
        let reached = self.space.exits.flood(&self.space.portals, starts, |_, _| true);
        reached[OUTSIDE as usize]
    }

    /// How far a ray goes before it meets a wall or a suspect.
    pub fn first_wall(&self, from: DVec3, direction: DVec3) -> Option<f64> {
        let tree = &self.space.tree;
        let reach = from.distance(tree.bounds.center()) + tree.bounds.size().length();
        let is_filled = |leaf| !self.suspects_in(leaf).is_empty();
        // A ray may start in the suspect that it looks out of.
        let mut leaves = tree
            .leaves_along(from, from + direction * reach)
            .skip_while(|&(leaf, _)| is_filled(leaf) && !tree.leaf(leaf).opaque);
        leaves.find(|&(leaf, _)| tree.leaf(leaf).opaque || is_filled(leaf)).map(|(_, share)| share * reach)
    }

    pub fn has_wide_hole(&self, residents: &[EntityInLeaf]) -> bool {
        residents.iter().any(|resident| self.void[resident.leaf as usize])
    }

    /// Which leaves are on the residents' side of the cheapest cut between them and the void.
    pub fn inside(
        &self,
        residents: &[EntityInLeaf],
        room_leaves: &[RoomLeaf],
        progress: &Progress,
    ) -> Result<Vec<bool>, Cancelled> {
        let has_wide_hole = self.has_wide_hole(residents);
        let cost = |area: f64| (area * COST_PER_SQUARE_UNIT).round().max(1.0) as i64;
        // One more node stands for the whole inside of the map.
        let interior = self.space.tree.leaves.len() as u32;
        let mut network = Network::new(interior as usize + 1);
        let is_exposed_suspect = |&leaf: &LeafId| self.exposed[leaf as usize] && !self.void[leaf as usize];
        let suspect_discount = if has_wide_hole { WEAK_DISCOUNT } else { SUSPECT_DISCOUNT };
        for portal in self.space.portals.iter().filter(|portal| portal.is_open(&self.space.tree)) {
            let discount = if portal.leaves.iter().any(is_exposed_suspect) { suspect_discount } else { 1.0 };
            let bias = if portal.cut.is_none() { TREE_BOUNDS_BIAS } else { 1.0 };
            network.link(portal.leaves[0], portal.leaves[1], cost(portal.winding.area() * discount * bias));
        }
        let resident_leaves: BTreeSet<LeafId> = residents.iter().map(|resident| resident.leaf).collect();
        for &leaf in &resident_leaves {
            network.link(interior, leaf, UNCUTTABLE);
        }
        if !has_wide_hole {
            // The inner mouth of a crack is the one that can be seen.
            return network.cut(interior, OUTSIDE, progress);
        }
        for room in room_leaves {
            network.link(interior, room.leaf, cost(room.area));
        }
        // The open end of a corridor is its hole, not its start.
        let outside = network.cut(OUTSIDE, interior, progress)?;
        Ok(self.space.exits.flood(&self.space.portals, resident_leaves, |_, leaf| !outside[leaf as usize]))
    }

    /// How far off the walls are, in those of the six directions that have one.
    pub fn walls_around(&self, point: DVec3) -> impl Iterator<Item = f64> {
        SIX_WAYS.into_iter().filter_map(move |direction| self.first_wall(point, direction))
    }
}
