//! Finds the polygons where leaves meet.
//!
//! Each node's plane is clipped to its cell and carved by the subtree in front, and each piece by
//! the subtree behind. What is left lies between exactly two leaves. Unlike the classic way, which
//! splits a shared list of portals on the way down, no node depends on another. So all run at once,
//! and rounding errors do not build up with depth.

use rayon::prelude::*;

use super::{Child, Cut, CutKind, NodeId, OUTSIDE, Portal, PortalKind, Tree};
use crate::geometry::{Plane, Winding, tolerance};

impl Tree {
    /// Every portal that has an open leaf on at least one side. Then, apart, those between two open
    /// leaves that are too small for q3map2 to keep.
    pub fn portals(&self) -> [Vec<Portal>; 2] {
        let mut all_opaque = vec![false; self.nodes.len()];
        let is_opaque = |all_opaque: &[bool], child| match child {
            Child::Node(node) => all_opaque[node as usize],
            Child::Leaf(leaf) => self.leaf(leaf).opaque,
        };
        for (i, node) in self.nodes.iter().enumerate().rev() {
            all_opaque[i] = node.children.iter().all(|&child| is_opaque(&all_opaque, child));
        }

        let between = |mut portals: Vec<Portal>,
                       plane: Plane,
                       winding: Option<Winding>,
                       [front, back]: [Child; 2],
                       cut: Option<Cut>| {
            let Some(winding) = winding else { return portals };
            let kind = if cut.is_some_and(|cut| cut.kind == CutKind::Hint) {
                PortalKind::Hint
            } else {
                PortalKind::Plain
            };
            self.carve(front, winding, Some(plane.normal), tolerance::PORTAL_SPLIT, |front, piece| {
                let shut = front == OUTSIDE || self.leaf(front).opaque;
                if shut && (is_opaque(&all_opaque, back) || piece.is_tiny()) {
                    return;
                }
                self.carve(back, piece, Some(-plane.normal), tolerance::PORTAL_SPLIT, |back, winding| {
                    let walls = usize::from(shut) + usize::from(self.leaf(back).opaque);
                    if walls == 0 || walls == 1 && !winding.is_tiny() {
                        portals.push(Portal { winding, plane, leaves: [front, back], cut, kind });
                    }
                });
            });
            portals
        };

        let around = self.bounds.planes().into_iter().fold(Vec::new(), |portals, plane| {
            let winding = Winding::bounded(&plane, self.bounds.planes(), tolerance::PORTAL_SPLIT);
            between(portals, plane, winding, [Child::Leaf(OUTSIDE), self.root], None)
        });
        let nodes =
            (0..self.nodes.len() as NodeId).into_par_iter().filter(|&node| !all_opaque[node as usize]);
        let inside = nodes.fold(Vec::new, |portals, id| {
            let node = self.node(id);
            let winding = Winding::bounded(&node.plane, self.cell_walls(id), tolerance::PORTAL_SPLIT);
            between(portals, node.plane, winding, node.children, Some(node.cut))
        });
        let batches: Vec<Vec<Portal>> = inside.collect();
        let mut portals = Vec::with_capacity(around.len() + batches.iter().map(Vec::len).sum::<usize>());
        batches.into_iter().chain([around]).for_each(|batch| portals.extend(batch));
        let slivers = portals.extract_if(.., |portal| portal.winding.is_tiny()).collect();
        [portals, slivers]
    }
}
