//! Finds the polygons where leaves meet.
//!
//! Each node's plane is clipped to its cell and carved by the subtree in front, and each piece by
//! the subtree behind. What is left lies between exactly two leaves. Unlike the classic way, which
//! splits a shared list of portals on the way down, no node depends on another. So all run at once,
//! and rounding errors do not build up with depth.

use rayon::prelude::*;

use super::{Child, Cut, CutKind, NodeId, OUTSIDE, Portal, PortalKind, Tree};
use crate::geometry::{Plane, Winding, tolerance};

pub struct TreePortals {
    /// Every portal that has an open leaf on at least one side, except the slivers.
    pub portals: Vec<Portal>,
    /// The portals between two open leaves that are too small for q3map2 to keep.
    pub slivers: Vec<Portal>,
}

impl Tree {
    pub fn portals(&self) -> TreePortals {
        let finder = PortalFinder::new(self);
        let nodes = (0..self.nodes.len() as NodeId).into_par_iter();
        let open_nodes = nodes.filter(|&node| !finder.is_all_opaque(Child::Node(node)));
        let add_node = |mut batch, node| {
            finder.add_on_node(node, &mut batch);
            batch
        };
        let mut batches: Vec<Vec<Portal>> = open_nodes.fold(Vec::new, add_node).collect();
        batches.push(finder.on_outer_box());

        let mut portals = Vec::with_capacity(batches.iter().map(Vec::len).sum());
        for batch in batches {
            portals.extend(batch);
        }
        let slivers = portals.extract_if(.., |portal| portal.winding.is_tiny()).collect();
        TreePortals { portals, slivers }
    }
}

struct PortalFinder<'a> {
    tree: &'a Tree,
    /// By node, whether every leaf under it is opaque.
    all_opaque: Vec<bool>,
}

impl<'a> PortalFinder<'a> {
    fn new(tree: &'a Tree) -> Self {
        let mut finder = Self { tree, all_opaque: vec![false; tree.nodes.len()] };
        for (index, node) in tree.nodes.iter().enumerate().rev() {
            finder.all_opaque[index] = node.children.iter().all(|&child| finder.is_all_opaque(child));
        }
        finder
    }

    fn is_all_opaque(&self, child: Child) -> bool {
        match child {
            Child::Node(node) => self.all_opaque[node as usize],
            Child::Leaf(leaf) => self.tree.leaf(leaf).opaque,
        }
    }

    fn on_outer_box(&self) -> Vec<Portal> {
        let walls = self.tree.bounds.planes();
        let mut portals = Vec::new();
        for plane in walls {
            if let Some(winding) = Winding::bounded(&plane, walls, tolerance::PORTAL_SPLIT) {
                self.add_between([Child::Leaf(OUTSIDE), self.tree.root], plane, winding, None, &mut portals);
            }
        }
        portals
    }

    fn add_on_node(&self, id: NodeId, portals: &mut Vec<Portal>) {
        let node = self.tree.node(id);
        if let Some(winding) =
            Winding::bounded(&node.plane, self.tree.cell_walls(id), tolerance::PORTAL_SPLIT)
        {
            self.add_between(node.children, node.plane, winding, Some(node.cut), portals);
        }
    }

    /// Carves a polygon by the subtrees on both sides of it.
    fn add_between(
        &self,
        [front, back]: [Child; 2],
        plane: Plane,
        winding: Winding,
        cut: Option<Cut>,
        portals: &mut Vec<Portal>,
    ) {
        let tree = self.tree;
        let is_hint = cut.is_some_and(|cut| cut.kind == CutKind::Hint);
        let kind = if is_hint { PortalKind::Hint } else { PortalKind::Plain };
        tree.carve(front, winding, Some(plane.normal), tolerance::PORTAL_SPLIT, |front_leaf, piece| {
            let is_front_open = front_leaf != OUTSIDE && !tree.leaf(front_leaf).opaque;
            if !is_front_open && (self.is_all_opaque(back) || piece.is_tiny()) {
                return;
            }
            tree.carve(back, piece, Some(-plane.normal), tolerance::PORTAL_SPLIT, |back_leaf, winding| {
                let is_back_open = !tree.leaf(back_leaf).opaque;
                let is_kept = match (is_front_open, is_back_open) {
                    (true, true) => true,
                    (false, false) => false,
                    _ => !winding.is_tiny(),
                };
                if is_kept {
                    portals.push(Portal { winding, plane, leaves: [front_leaf, back_leaf], cut, kind });
                }
            });
        });
    }
}
