//! Open space cut along the brushes that look like walls, and which of it is inside the map.

use glam::DVec3;
use rayon::prelude::*;
use smallvec::SmallVec;

use super::min_cut::{Network, UNCUTTABLE};
use crate::compile::{Occupant, Space, Survey};
use crate::formats::shader::Parms;
use crate::geometry::SIX_WAYS;
use crate::progress::{Cancelled, Progress};
use crate::world::{Brush, BrushSide, LeafId, OUTSIDE, Portal};

/// An opening narrower than this is a crack. The void is not taken to reach in through one.
pub const CRACK: f64 = 4.0;
/// What cutting along a suspect that stands against the void costs, for its area.
const SUSPECT_DISCOUNT: f64 = 0.001;
/// The same when a wide hole lets the void in, which makes every suspect stand against it.
const WEAK_DISCOUNT: f64 = 0.25;
/// Costs are whole numbers, so that equal areas tie exactly.
const COST_PER_SQUARE_UNIT: f64 = 4096.0;

/// A brush that is solid to look at or to touch, and does not seal.
pub struct Suspect<'a> {
    pub brush: &'a Brush,
    pub in_entity: bool,
    /// Whether the void reaches it.
    pub outermost: bool,
}

impl Suspect<'_> {
    /// Whether a crack is all the room that it takes up.
    pub fn is_thin(&self) -> bool {
        let corners = || self.brush.sides.iter().flat_map(|side| side.winding.iter());
        self.brush.planes().any(|plane| corners().all(|&corner| plane.distance(corner) > -CRACK))
    }
}

/// An entity in open space, and its leaf.
pub type Placed = (Occupant, LeafId);

pub struct Cells<'a> {
    pub survey: &'a Survey<'a>,
    pub space: Space,
    pub suspects: Vec<Suspect<'a>>,
    /// The suspects that fill each leaf.
    filled_by: Vec<SmallVec<[u32; 2]>>,
    /// The leaves that the void reaches without passing a suspect or a crack.
    pub void: Vec<bool>,
    /// Those, and the leaves that it reaches inside the outermost suspects.
    exposed: Vec<bool>,
}

impl<'a> Cells<'a> {
    /// `knives` cut space too, and fill none of it.
    pub fn new(
        survey: &'a Survey<'a>,
        with_suspects: bool,
        knives: &[BrushSide],
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let level = survey.level;
        let wall_like = |brush: &&Brush| {
            let mut shaders = brush.sides.iter().map(|side| level.material(side.shader).shader.parms);
            with_suspects
                && shaders.any(|parms| {
                    parms.contains(Parms::SOLID) && !parms.contains(Parms::TRANS | Parms::NODRAW)
                })
        };
        let models =
            survey.layout.models.iter().filter(|parts| !level.map.entity(parts.entity).keys.is_trigger());
        let suspects = models.flat_map(|parts| {
            let brushes =
                parts.brushes.iter().filter(|brush| parts.entity > 0 || !brush.seals()).filter(wall_like);
            brushes.map(|brush| Suspect { brush, in_entity: parts.entity > 0, outermost: false })
        });
        let mut suspects: Vec<Suspect> = suspects.collect();
        let space = survey
            .space
            .refined(suspects.iter().flat_map(|suspect| &suspect.brush.sides).chain(knives), progress)?;

        let mut filled_by = vec![SmallVec::new(); space.tree.leaves.len()];
        let filled: Vec<Vec<LeafId>> =
            suspects.par_iter().map(|suspect| space.tree.filled_by(suspect.brush)).collect();
        for (suspect, leaves) in (0..).zip(filled) {
            leaves.into_iter().for_each(|leaf| filled_by[leaf as usize].push(suspect));
        }
        let is_wide = |portal: &Portal| portal.width() >= CRACK;
        let void = space.exits.flood(&space.portals, [OUTSIDE], |portal, leaf| {
            filled_by[leaf as usize].is_empty() && (portal.cut.is_none() || is_wide(portal))
        });
        for portal in
            space.portals.iter().filter(|portal| portal.leaves.iter().any(|&leaf| void[leaf as usize]))
        {
            for &suspect in portal
                .leaves
                .iter()
                .filter(|&&leaf| !space.tree.leaf(leaf).opaque)
                .flat_map(|&leaf| &filled_by[leaf as usize])
            {
                suspects[suspect as usize].outermost = true;
            }
        }
        // A brush that pokes right through a wall is no suspect on the inner side.
        let exposed = space.exits.flood(
            &space.portals,
            (0..).zip(&void).filter(|(_, void)| **void).map(|(leaf, _)| leaf),
            |portal, leaf| {
                let own = filled_by[leaf as usize].iter().map(|&suspect| &suspects[suspect as usize]);
                own.filter(|suspect| suspect.outermost).any(|suspect| suspect.is_thin() || is_wide(portal))
            },
        );
        Ok(Self { survey, space, suspects, filled_by, void, exposed })
    }

    pub fn suspects_in(&self, leaf: LeafId) -> &[u32] {
        &self.filled_by[leaf as usize]
    }

    /// The suspects in a leaf that the void reaches.
    pub fn outermost_in(&self, leaf: LeafId) -> impl Iterator<Item = u32> {
        self.suspects_in(leaf).iter().copied().filter(|&suspect| self.suspects[suspect as usize].outermost)
    }

    pub fn occupants(&self) -> impl Iterator<Item = Placed> {
        self.survey
            .layout
            .occupants
            .iter()
            .filter_map(|occupant| Some((*occupant, occupant.open_leaf(&self.space.tree)?)))
    }

    pub fn leaks(&self) -> bool {
        self.space.exits.flood(&self.space.portals, self.occupants().map(|(_, leaf)| leaf), |_, _| true)
            [OUTSIDE as usize]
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

    pub fn has_wide_hole(&self, residents: &[Placed]) -> bool {
        residents.iter().any(|(_, leaf)| self.void[*leaf as usize])
    }

    /// Which leaves are on the residents' side of the cheapest cut between them and the void.
    ///
    /// Each of the `pulls` is a leaf, and what it costs to leave that outside.
    pub fn inside(
        &self,
        residents: &[Placed],
        pulls: &[(LeafId, f64)],
        progress: &Progress,
    ) -> Result<Vec<bool>, Cancelled> {
        let has_wide_hole = self.has_wide_hole(residents);
        let cost = |area: f64| (area * COST_PER_SQUARE_UNIT).round().max(1.0) as i64;
        let home = self.space.tree.leaves.len() as u32;
        let mut network = Network::new(home as usize + 1);
        for portal in self.space.portals.iter().filter(|portal| portal.is_open(&self.space.tree)) {
            let discount = match portal
                .leaves
                .iter()
                .any(|&leaf| self.exposed[leaf as usize] && !self.void[leaf as usize])
            {
                false => 1.0,
                true if has_wide_hole => WEAK_DISCOUNT,
                true => SUSPECT_DISCOUNT,
            };
            // A real opening wins a tie with the box around the tree.
            let bias = if portal.cut.is_none() { 1.001 } else { 1.0 };
            network.link(portal.leaves[0], portal.leaves[1], cost(portal.winding.area() * discount * bias));
        }
        let mut homes: Vec<LeafId> = residents.iter().map(|(_, leaf)| *leaf).collect();
        homes.sort_unstable();
        homes.dedup();
        homes.into_iter().for_each(|leaf| network.link(home, leaf, UNCUTTABLE));
        if !has_wide_hole {
            // The inner mouth of a crack is the one that can be seen.
            return network.cut(home, OUTSIDE, progress);
        }
        pulls.iter().for_each(|&(leaf, area)| network.link(home, leaf, cost(area)));
        // The open end of a corridor is its hole, not its start.
        let outside = network.cut(OUTSIDE, home, progress)?;
        Ok(self.space.exits.flood(&self.space.portals, residents.iter().map(|(_, leaf)| *leaf), |_, leaf| {
            !outside[leaf as usize]
        }))
    }

    /// How far off the walls are, in those of the six directions that have one.
    pub fn walls_around(&self, point: DVec3) -> impl Iterator<Item = f64> {
        SIX_WAYS.into_iter().filter_map(move |direction| self.first_wall(point, direction))
    }
}
