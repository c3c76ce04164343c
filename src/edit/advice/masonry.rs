//! The structure as a stack of leaves that brushes fill, so that a brush can be taken out or put back with no compile.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::compile::Survey;
use crate::geometry::Bounds;
use crate::world::{Brush, Exits, LeafId, Portal, Tree};

pub struct Masonry<'a> {
    /// Those that seal.
    pub brushes: Vec<&'a Brush>,
    /// It has every side of every one of them.
    pub tree: Tree,
    /// Between any two leaves, solid or not, each with its bounds in `boxes`.
    pub portals: Vec<Portal>,
    pub boxes: Vec<Bounds>,
    pub exits: Exits,
    /// The leaves of each brush.
    pub fills: Vec<Vec<LeafId>>,
    /// The brushes in each leaf.
    pub fillers: Vec<Vec<usize>>,
    /// The leaves that entities are in.
    pub occupied: FxHashSet<LeafId>,
}

impl<'a> Masonry<'a> {
    pub fn new(survey: &'a Survey) -> Self {
        let brushes: Vec<&Brush> =
            survey.layout.world().brushes.iter().filter(|brush| brush.seals()).collect();
        let mut tree = survey.space.tree.clone();
        tree.leaves.iter_mut().for_each(|leaf| leaf.opaque = false);
        let [portals, _] = tree.portals();
        let fills: Vec<Vec<LeafId>> = brushes.par_iter().map(|brush| tree.filled_by(brush)).collect();
        let mut fillers = vec![Vec::new(); tree.leaves.len()];
        for (brush, leaves) in fills.iter().enumerate() {
            leaves.iter().for_each(|&leaf| fillers[leaf as usize].push(brush));
        }
        let occupied = survey.layout.occupants.iter().map(|own| tree.leaf_at(own.probe())).collect();
        let (boxes, exits) =
            (portals.iter().map(|own| own.winding.bounds()).collect(), Exits::new(&tree, &portals));
        Self { brushes, tree, portals, boxes, exits, fills, fillers, occupied }
    }

    pub fn beside(&self, leaf: LeafId) -> impl Iterator<Item = LeafId> {
        self.exits.of(leaf).map(move |portal| self.portals[portal].beyond(leaf))
    }

    /// Those that touch a brush or overlap it.
    pub fn neighbours(&self, brush: usize) -> Vec<usize> {
        let leaves = self.fills[brush].iter().flat_map(|&leaf| self.beside(leaf).chain([leaf]));
        let mut all: Vec<usize> = leaves.flat_map(|leaf| &self.fillers[leaf as usize]).copied().collect();
        all.sort_unstable();
        all.dedup();
        all.retain(|&other| other != brush);
        all
    }

    /// Of some brushes that are taken out, those that should stay out. One that is put back fills a niche, or
    /// carries on a wall, and so leaves no more planes in sight than there were.
    pub fn smoothed(&self, taken: &[usize]) -> Vec<usize> {
        let mut is_out = vec![false; self.brushes.len()];
        taken.iter().for_each(|&brush| is_out[brush] = true);
        let is_empty = |leaf: LeafId| self.fillers[leaf as usize].iter().all(|&brush| is_out[brush]);
        let starts = self.occupied.iter().copied().filter(|&leaf| is_empty(leaf));
        let mut is_inside = self.exits.flood(&self.portals, starts, |_, leaf| is_empty(leaf));
        let mut waiting = taken.to_vec();
        while let Some(brush) = waiting.pop() {
            if !is_out[brush] {
                continue;
            }
            let before = self.planes_about(brush, |leaf| is_inside[leaf as usize]);
            let own: Vec<LeafId> =
                self.fills[brush].iter().copied().filter(|&leaf| is_inside[leaf as usize]).collect();
            own.iter().for_each(|&leaf| is_inside[leaf as usize] = false);
            if self.planes_about(brush, |leaf| is_inside[leaf as usize]) <= before {
                is_out[brush] = false;
                waiting.extend(self.neighbours(brush));
            } else {
                own.iter().for_each(|&leaf| is_inside[leaf as usize] = true);
            }
        }
        taken.iter().copied().filter(|&brush| is_out[brush]).collect()
    }

    /// How many planes the walls of the inside have, at and about a brush.
    pub fn planes_about(&self, brush: usize, is_inside: impl Fn(LeafId) -> bool + Copy) -> usize {
        let near = self.brushes[brush].bounds.grown(0.5);
        let leaves = self.tree.leaves_in(near).filter(|&leaf| is_inside(leaf));
        let walls = leaves.flat_map(|leaf| {
            let own = self
                .exits
                .of(leaf)
                .filter(|&portal| self.boxes[portal].overlaps(&near))
                .map(|portal| &self.portals[portal]);
            own.filter(move |portal| !is_inside(portal.beyond(leaf)))
                .map(move |portal| (portal.plane.key(), portal.leaves[0] == leaf))
        });
        walls.collect::<FxHashSet<_>>().len()
    }
}
