//! The polygons where two leaves meet.

use super::{Cut, LeafId, Tree};
use crate::geometry::{Plane, Winding};

#[derive(Clone, Debug)]
pub struct Portal {
    pub winding: Winding,
    pub plane: Plane,
    /// The leaf in front of the plane, and the leaf behind it.
    pub leaves: [LeafId; 2],
    /// What made the plane. `None` on the box around the tree.
    pub cut: Option<Cut>,
    pub kind: PortalKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PortalKind {
    Plain,
    Hint,
    /// Divides two areas, which the game joins while a door there is open.
    Areaportal,
    /// Divides two areas, and blocks vis.
    Antiportal,
}

impl Portal {
    /// The leaf on the other side from `leaf`.
    pub fn beyond(&self, leaf: LeafId) -> LeafId {
        self.leaves[usize::from(self.leaves[0] == leaf)]
    }

    pub fn flipped(&self) -> Self {
        let [front, back] = self.leaves;
        Self { winding: self.winding.reversed(), plane: self.plane.flipped(), leaves: [back, front], ..*self }
    }

    /// Whether neither side is opaque.
    pub fn is_open(&self, tree: &Tree) -> bool {
        self.leaves.iter().all(|&leaf| !tree.leaf(leaf).opaque)
    }

    pub fn width(&self) -> f64 {
        self.winding.width(self.plane.normal)
    }

    pub fn divides_areas(&self) -> bool {
        matches!(self.kind, PortalKind::Areaportal | PortalKind::Antiportal)
    }
}
