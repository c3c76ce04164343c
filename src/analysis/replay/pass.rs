//! One tree, from its first cut to the end of its flood.

use glam::DVec3;
use rayon::prelude::*;

use super::{MAX_STEPS_PER_PHASE, Step, StepKind, runs};
use crate::compile::bsp::DividedSpace;
use crate::geometry::{Plane, Winding, tolerance};
use crate::world::{Child, CutKind, Leaf, LeafId, NodeId, OUTSIDE, Portal, Seal};

/// The step count of what never happens.
const NEVER: usize = usize::MAX;

pub struct TreePass {
    pub space: DividedSpace,
    pub seal: Seal,
    /// By node, the part of its plane that is in its cell.
    pub cuts: Vec<Option<Winding>>,
    /// The leaves, in the order that they are filled.
    pub leaves: Vec<LeafId>,
    /// The indices of the portals that have air on both sides.
    pub portals: Vec<usize>,
    /// The leaves that the flood gets to through no portal, through one, and so on.
    pub waves: Vec<Vec<LeafId>>,
    /// After how many steps each node, each of `portals`, and the flood's verdict are there.
    split_at: Vec<usize>,
    portal_at: Vec<usize>,
    verdict_at: usize,
    /// By leaf.
    histories: Vec<History>,
}

#[derive(Clone)]
struct History {
    parent: Option<NodeId>,
    is_in_brush: bool,
    filled_at: usize,
    flooded_at: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LeafState {
    Unknown,
    Solid,
    Air,
    Flooded,
    /// The flood never got there.
    Outside,
}

impl TreePass {
    /// Adds the pass's steps to `steps`. `number` is 0 for the first pass.
    pub(super) fn new(
        space: DividedSpace,
        seal: Seal,
        entities: &[DVec3],
        number: usize,
        steps: &mut Vec<Step>,
    ) -> Self {
        // The second tree repeats the first one's phases, so each of them is one step.
        let max_steps = if number == 0 { MAX_STEPS_PER_PHASE } else { 1 };
        let mut add = |kind| {
            steps.push(Step { pass: number, kind });
            steps.len()
        };
        let tree = &space.tree;
        let mut histories = blank_histories(&space);

        let mut split_at = vec![NEVER; tree.nodes.len()];
        for node in split_order(&space) {
            split_at[node as usize] = add(StepKind::Split(node));
        }

        let leaves: Vec<LeafId> = tree.leaves_in_order().collect();
        for run in runs(leaves.len(), max_steps) {
            let done = add(StepKind::Fill(run.clone()));
            for &leaf in &leaves[run] {
                histories[leaf as usize].filled_at = done;
            }
        }

        let is_air = |leaf: LeafId| leaf != OUTSIDE && !histories[leaf as usize].is_in_brush;
        let portals: Vec<usize> = (0..space.portals.len())
            .filter(|&portal| space.portals[portal].leaves.into_iter().all(is_air))
            .collect();
        let mut portal_at = vec![NEVER; portals.len()];
        for run in runs(portals.len(), max_steps) {
            let done = add(StepKind::Portals(run.clone()));
            portal_at[run].fill(done);
        }

        let waves = waves(&space, entities);
        for run in runs(waves.len(), max_steps) {
            let done = add(StepKind::Flood(run.clone()));
            for &leaf in waves[run].iter().flatten() {
                histories[leaf as usize].flooded_at = done;
            }
        }
        let verdict_at = add(StepKind::Verdict);
        let cut =
            |node| Winding::bounded(&tree.node(node).plane, tree.cell_walls(node), tolerance::PORTAL_SPLIT);
        let cuts = (0..tree.nodes.len() as NodeId).into_par_iter().map(cut).collect();
        Self { space, seal, cuts, leaves, portals, waves, split_at, portal_at, verdict_at, histories }
    }

    /// After how many steps a node is cut.
    pub fn split_at(&self, node: NodeId) -> usize {
        self.split_at[node as usize]
    }

    /// The cell's node, if the cell has been cut after `done` steps.
    pub fn cut_node(&self, cell: Child, done: usize) -> Option<NodeId> {
        if let Child::Node(node) = cell
            && self.split_at(node) <= done
        {
            Some(node)
        } else {
            None
        }
    }

    pub(super) fn is_air(&self, leaf: LeafId) -> bool {
        !self.histories[leaf as usize].is_in_brush
    }

    pub fn leaf_state(&self, leaf: LeafId, done: usize) -> LeafState {
        match self.histories[leaf as usize] {
            History { filled_at, .. } if done < filled_at => LeafState::Unknown,
            History { is_in_brush: true, .. } => LeafState::Solid,
            History { flooded_at, .. } if done >= flooded_at => LeafState::Flooded,
            _ if done >= self.verdict_at && self.seal == Seal::Sealed => LeafState::Outside,
            _ => LeafState::Air,
        }
    }

    /// The portals that have appeared, and have not been filled in again.
    pub fn portals_after(&self, done: usize) -> impl Iterator<Item = &Portal> {
        let shown = self.portals[..self.portal_at.partition_point(|&at| at <= done)].iter();
        shown
            .map(|&portal| &self.space.portals[portal])
            .filter(move |portal| self.leaf_state(portal.leaves[0], done) != LeafState::Outside)
    }

    pub fn parent(&self, cell: Child) -> Option<NodeId> {
        match cell {
            Child::Node(node) => self.space.tree.node(node).parent,
            Child::Leaf(leaf) => self.histories[leaf as usize].parent,
        }
    }

    /// The planes around a cell, facing out.
    pub fn walls(&self, cell: Child) -> Vec<Plane> {
        let tree = &self.space.tree;
        let Some(parent) = self.parent(cell) else { return tree.bounds.planes().into() };
        let node = tree.node(parent);
        let last_wall = if node.children[0] == cell { node.plane.flipped() } else { node.plane };
        tree.cell_walls(parent).chain([last_wall]).collect()
    }

    /// The cells that hold a point, from all of space down to one that is not cut.
    pub fn descent(&self, point: DVec3, done: usize) -> impl Iterator<Item = Child> {
        std::iter::successors(Some(self.space.tree.root), move |&cell| {
            let node = self.space.tree.node(self.cut_node(cell, done)?);
            Some(node.children[usize::from(node.plane.distance(point) < 0.0)])
        })
    }

    /// The cells that are not cut, so that none can hide an earlier one from the eye.
    pub fn near_to_far(&self, eye: DVec3, done: usize) -> Vec<Child> {
        let mut waiting = vec![self.space.tree.root];
        let mut order = Vec::new();
        while let Some(cell) = waiting.pop() {
            match self.cut_node(cell, done).map(|node| self.space.tree.node(node)) {
                Some(node) => {
                    let near = usize::from(node.plane.distance(eye) < 0.0);
                    waiting.extend([node.children[1 - near], node.children[near]]);
                }
                None => order.push(cell),
            }
        }
        order
    }
}

/// By leaf, before any step.
fn blank_histories(space: &DividedSpace) -> Vec<History> {
    let blank =
        |leaf: &Leaf| History { parent: None, is_in_brush: leaf.opaque, filled_at: NEVER, flooded_at: NEVER };
    let mut histories: Vec<History> = space.tree.leaves.iter().map(blank).collect();
    for &leaf in &space.unreached {
        histories[leaf as usize].is_in_brush = false;
    }
    for (id, node) in (0..).zip(&space.tree.nodes) {
        for child in node.children {
            if let Child::Leaf(leaf) = child {
                histories[leaf as usize].parent = Some(id);
            }
        }
    }
    histories
}

/// Cuts are shown in this order, except that no cut comes before its parent.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum CutRank {
    Block,
    Hint,
    ShapesInside,
    Rest,
}

fn split_order(space: &DividedSpace) -> Vec<NodeId> {
    let tree = &space.tree;
    let mut has_air = vec![false; tree.nodes.len()];
    for (id, node) in tree.nodes.iter().enumerate().rev() {
        has_air[id] = node.children.iter().any(|&child| match child {
            Child::Node(child) => has_air[child as usize],
            Child::Leaf(leaf) => !tree.leaf(leaf).opaque,
        });
    }
    let mut waiting = vec![(tree.root, CutRank::Block)];
    let mut order = Vec::new();
    while let Some((cell, parent_rank)) = waiting.pop() {
        let Child::Node(id) = cell else { continue };
        let rank = parent_rank.max(match tree.node(id).cut.kind {
            CutKind::Block => CutRank::Block,
            CutKind::Hint => CutRank::Hint,
            _ if has_air[id as usize] => CutRank::ShapesInside,
            _ => CutRank::Rest,
        });
        order.push((rank, id));
        waiting.extend(tree.node(id).children.into_iter().rev().map(|child| (child, rank)));
    }
    order.sort_by_key(|&(rank, _)| rank);
    order.into_iter().map(|(_, node)| node).collect()
}

fn waves(space: &DividedSpace, entities: &[DVec3]) -> Vec<Vec<LeafId>> {
    let mut is_flooded = vec![false; space.tree.leaves.len()];
    let mut candidates: Vec<LeafId> = entities.iter().map(|&at| space.tree.leaf_at(at)).collect();
    let mut waves = Vec::new();
    loop {
        let mut wave = Vec::new();
        for leaf in candidates.drain(..) {
            if leaf != OUTSIDE && !space.tree.leaf(leaf).opaque && !is_flooded[leaf as usize] {
                is_flooded[leaf as usize] = true;
                wave.push(leaf);
            }
        }
        if wave.is_empty() {
            return waves;
        }
        for &leaf in &wave {
            candidates.extend(space.exits.of(leaf).map(|portal| space.portals[portal].beyond(leaf)));
        }
        waves.push(wave);
    }
}
