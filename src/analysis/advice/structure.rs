//! The structural brushes as the leaves that they fill, so that a brush can be removed or put back with no compile.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::compile::bsp::FirstPass;
use crate::geometry::Bounds;
use crate::problem::BrushId;
use crate::world::{Brush, Exits, LeafId, Portal, Tree};

/// A wall within this many world units of a brush's box counts as being at the brush.
const WALL_MARGIN: f64 = 0.5;

pub struct Structure<'a> {
    /// The brushes that seal.
    pub brushes: Vec<&'a Brush>,
    /// A tree that is split by every side of those brushes.
    pub tree: Tree,
    /// The portals between all leaves, solid or not.
    pub portals: Vec<Portal>,
    pub portal_bounds: Vec<Bounds>,
    pub exits: Exits,
    /// The leaves of each brush.
    pub leaves_of_brush: Vec<Vec<LeafId>>,
    /// The brushes in each leaf.
    pub brushes_in_leaf: Vec<Vec<usize>>,
    /// The leaves that entities are in.
    pub occupied: FxHashSet<LeafId>,
}

impl<'a> Structure<'a> {
    pub fn new(first_pass: &'a FirstPass) -> Self {
        let brushes: Vec<&Brush> =
            first_pass.layout.world().brushes.iter().filter(|brush| brush.seals()).collect();
        let mut tree = first_pass.space.tree.clone();
        for leaf in &mut tree.leaves {
            leaf.opaque = false;
        }
        let portals = tree.portals().portals;
        let leaves_of_brush: Vec<Vec<LeafId>> =
            brushes.par_iter().map(|brush| tree.filled_by(brush)).collect();
        let mut brushes_in_leaf = vec![Vec::new(); tree.leaves.len()];
        for (brush, leaves) in leaves_of_brush.iter().enumerate() {
            for &leaf in leaves {
                brushes_in_leaf[leaf as usize].push(brush);
            }
        }
        let occupied =
            first_pass.layout.occupants.iter().map(|occupant| tree.leaf_at(occupant.probe())).collect();
        let portal_bounds = portals.iter().map(|portal| portal.winding.bounds()).collect();
        let exits = Exits::new(&tree, &portals);
        Self { brushes, tree, portals, portal_bounds, exits, leaves_of_brush, brushes_in_leaf, occupied }
    }

    pub fn brush_id(&self, brush: usize) -> Option<BrushId> {
        self.brushes[brush].source.brush()
    }

    /// The leaves that share a portal with a leaf.
    pub fn leaves_beside(&self, leaf: LeafId) -> impl Iterator<Item = LeafId> {
        self.exits.of(leaf).map(move |portal| self.portals[portal].beyond(leaf))
    }

    /// The brushes that touch a brush or overlap it.
    pub fn neighbours(&self, brush: usize) -> Vec<usize> {
        let leaves =
            self.leaves_of_brush[brush].iter().flat_map(|&leaf| self.leaves_beside(leaf).chain([leaf]));
        let mut all: Vec<usize> =
            leaves.flat_map(|leaf| &self.brushes_in_leaf[leaf as usize]).copied().collect();
        all.sort_unstable();
        all.dedup();
        all.retain(|&other| other != brush);
        all
    }

    /// Of some removed brushes, those that should stay removed. A brush is put back if it fills a niche or
    /// continues a wall, and so leaves no more planes in sight than there were.
    pub fn worth_removing(&self, removed: &[usize]) -> Vec<usize> {
        let mut is_removed = vec![false; self.brushes.len()];
        for &brush in removed {
            is_removed[brush] = true;
        }
        let is_empty =
            |leaf: LeafId| self.brushes_in_leaf[leaf as usize].iter().all(|&brush| is_removed[brush]);
        let starts = self.occupied.iter().copied().filter(|&leaf| is_empty(leaf));
        let mut is_inside = self.exits.flood(&self.portals, starts, |_, leaf| is_empty(leaf));
        let mut waiting = removed.to_vec();
        while let Some(brush) = waiting.pop() {
            if !is_removed[brush] {
                continue;
            }
            let before = self.wall_planes_at(brush, |leaf| is_inside[leaf as usize]);
            let filled: Vec<LeafId> = self.leaves_of_brush[brush]
                .iter()
                .copied()
                .filter(|&leaf| is_inside[leaf as usize])
                .collect();
            for &leaf in &filled {
                is_inside[leaf as usize] = false;
            }
            if self.wall_planes_at(brush, |leaf| is_inside[leaf as usize]) <= before {
                is_removed[brush] = false;
                waiting.extend(self.neighbours(brush));
            } else {
                for &leaf in &filled {
                    is_inside[leaf as usize] = true;
                }
            }
        }
        removed.iter().copied().filter(|&brush| is_removed[brush]).collect()
    }

    /// How many planes the walls of the inside have, at and about a brush.
    pub fn wall_planes_at(&self, brush: usize, is_inside: impl Fn(LeafId) -> bool) -> usize {
        let near = self.brushes[brush].bounds.grown(WALL_MARGIN);
        let mut planes = FxHashSet::default();
        for leaf in self.tree.leaves_in(near).filter(|&leaf| is_inside(leaf)) {
            for index in self.exits.of(leaf) {
                let portal = &self.portals[index];
                if self.portal_bounds[index].overlaps(&near) && !is_inside(portal.beyond(leaf)) {
                    let faces_front = portal.leaves[0] == leaf;
                    planes.insert((portal.plane.key(), faces_front));
                }
            }
        }
        planes.len()
    }
}
