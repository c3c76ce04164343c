//! One tree, from its first cut to the end of its flood.

use glam::DVec3;
use rayon::prelude::*;

use super::{Deed, Step, runs};
use crate::compile::Space;
use crate::geometry::{Plane, Winding, tolerance};
use crate::world::{Child, CutKind, Leaf, LeafId, NodeId, OUTSIDE, Portal, Seal};

const NEVER: usize = usize::MAX;

pub struct Pass {
    pub space: Space,
    pub seal: Seal,
    /// By node, the part of its plane that is in its cell.
    pub cuts: Vec<Option<Winding>>,
    /// In the order that they are filled.
    pub leaves: Vec<LeafId>,
    /// Those of the space that have air on both sides.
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

impl Pass {
    /// Adds its steps, as the pass with this `number`, and with no more than `most` for each phase after the cuts.
    pub(super) fn new(
        space: Space,
        seal: Seal,
        entities: &[DVec3],
        (number, most): (usize, usize),
        steps: &mut Vec<Step>,
    ) -> Self {
        let mut add = |deed| {
            steps.push(Step { pass: number, deed });
            steps.len()
        };
        let tree = &space.tree;
        let history = |leaf: &Leaf| History {
            parent: None,
            is_in_brush: leaf.opaque,
            filled_at: NEVER,
            flooded_at: NEVER,
        };
        let mut histories: Vec<History> = tree.leaves.iter().map(history).collect();
        space.unreached.iter().for_each(|&leaf| histories[leaf as usize].is_in_brush = false);
        for (id, node) in (0..).zip(&tree.nodes) {
            for child in node.children {
                if let Child::Leaf(leaf) = child {
                    histories[leaf as usize].parent = Some(id);
                }
            }
        }

        let mut split_at = vec![NEVER; tree.nodes.len()];
        split_order(&space).into_iter().for_each(|node| split_at[node as usize] = add(Deed::Split(node)));
        let leaves: Vec<LeafId> = tree.leaves_in_order().collect();
        for run in runs(leaves.len(), most) {
            let at = add(Deed::Fill(run.clone()));
            leaves[run].iter().for_each(|&leaf| histories[leaf as usize].filled_at = at);
        }
        let is_air = |leaf: LeafId| leaf != OUTSIDE && !histories[leaf as usize].is_in_brush;
        let portals: Vec<usize> = (0..space.portals.len())
            .filter(|&own| space.portals[own].leaves.into_iter().all(is_air))
            .collect();
        let portal_at = runs(portals.len(), most)
            .flat_map(|run| std::iter::repeat_n(add(Deed::Portals(run.clone())), run.len()))
            .collect();
        let waves = waves(&space, entities);
        for run in runs(waves.len(), most) {
            let at = add(Deed::Flood(run.clone()));
            waves[run].iter().flatten().for_each(|&leaf| histories[leaf as usize].flooded_at = at);
        }
        let verdict_at = add(Deed::Verdict);
        let cut =
            |node| Winding::bounded(&tree.node(node).plane, tree.cell_walls(node), tolerance::PORTAL_SPLIT);
        let cuts = (0..tree.nodes.len() as NodeId).into_par_iter().map(cut).collect();
        Self { space, seal, cuts, leaves, portals, waves, split_at, portal_at, verdict_at, histories }
    }

    /// After how many steps a node is cut.
    pub fn split_at(&self, node: NodeId) -> usize {
        self.split_at[node as usize]
    }

    /// The node, if this is one that has been cut.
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

    /// Those that have appeared, and have not been filled in again.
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
        let own = tree.node(parent);
        tree.cell_walls(parent)
            .chain([if own.children[0] == cell { own.plane.flipped() } else { own.plane }])
            .collect()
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
        let (mut waiting, mut order) = (vec![self.space.tree.root], Vec::new());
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

/// Parents come first. After that: block cuts, hints, the cuts that shape the inside, and the rest.
fn split_order(space: &Space) -> Vec<NodeId> {
    let tree = &space.tree;
    let mut has_air = vec![false; tree.nodes.len()];
    for (id, node) in tree.nodes.iter().enumerate().rev() {
        has_air[id] = node.children.iter().any(|&child| match child {
            Child::Node(child) => has_air[child as usize],
            Child::Leaf(leaf) => !tree.leaf(leaf).opaque,
        });
    }
    let (mut waiting, mut order) = (vec![(tree.root, 0)], Vec::new());
    while let Some((cell, least)) = waiting.pop() {
        let Child::Node(id) = cell else { continue };
        let rank = least.max(match tree.node(id).cut.kind {
            CutKind::Block => 0,
            CutKind::Hint => 1,
            _ => 3 - u8::from(has_air[id as usize]),
        });
        order.push((rank, id));
        waiting.extend(tree.node(id).children.into_iter().rev().map(|child| (child, rank)));
    }
    order.sort_by_key(|&(rank, _)| rank);
    order.into_iter().map(|(_, node)| node).collect()
}

fn waves(space: &Space, entities: &[DVec3]) -> Vec<Vec<LeafId>> {
    let mut is_met = vec![false; space.tree.leaves.len()];
    let mut is_new = |leaf: &LeafId| {
        *leaf != OUTSIDE
            && !space.tree.leaf(*leaf).opaque
            && !std::mem::replace(&mut is_met[*leaf as usize], true)
    };
    let (mut wave, mut waves): (Vec<LeafId>, _) =
        (entities.iter().map(|&at| space.tree.leaf_at(at)).filter(&mut is_new).collect(), Vec::new());
    while !wave.is_empty() {
        let beyond = wave
            .iter()
            .flat_map(|&leaf| space.exits.of(leaf).map(move |portal| space.portals[portal].beyond(leaf)));
        let next = beyond.filter(&mut is_new).collect();
        waves.push(std::mem::replace(&mut wave, next));
    }
    waves
}
