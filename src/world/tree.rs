//! The BSP tree, and the ways of pushing things down it.
//!
//! No walk here recurses: a row of parallel faces makes a tree as deep as the row is long.

use glam::DVec3;
use smallvec::{SmallVec, smallvec};

use super::Brush;
use crate::geometry::{Bounds, Placement, Plane, Polytope, Split, Winding, tolerance};
use crate::problem::Source;

pub type NodeId = u32;
pub type LeafId = u32;
pub type ClusterId = u32;

/// The void around the tree's bounds. No node leads to this leaf, but portals do.
pub const OUTSIDE: LeafId = 0;
/// A polygon on a node's plane faces along that plane if the cosine between their normals is at least this.
const MIN_FACING_COSINE: f64 = 0.9;

#[derive(Clone, Debug)]
pub struct Tree {
    pub root: Child,
    /// Parents come before their children.
    pub nodes: Vec<Node>,
    pub leaves: Vec<Leaf>,
    pub bounds: Bounds,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Child {
    Node(NodeId),
    Leaf(LeafId),
}

#[derive(Clone, Debug)]
pub struct Node {
    pub plane: Plane,
    /// Front, then back.
    pub children: [Child; 2],
    pub parent: Option<NodeId>,
    pub cut: Cut,
}

/// Where a node's plane came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cut {
    pub kind: CutKind,
    pub source: Source,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CutKind {
    Block,
    Hint,
    Structural,
    /// As structural, but `_farplanedist` does not cull through it.
    Sky,
    Areaportal,
    Antiportal,
}

#[derive(Clone, Debug, Default)]
pub struct Leaf {
    /// Inside a brush that seals, or filled because no entity reaches it.
    pub opaque: bool,
    pub cluster: Option<ClusterId>,
    pub area: Option<u32>,
    /// Empty for a leaf that no cluster touches.
    pub bounds: Bounds,
    pub brushes: Vec<u32>,
    pub surfaces: Vec<u32>,
}

impl Tree {
    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }

    pub fn leaf(&self, id: LeafId) -> &Leaf {
        &self.leaves[id as usize]
    }

    pub fn leaf_mut(&mut self, id: LeafId) -> &mut Leaf {
        &mut self.leaves[id as usize]
    }

    /// A point on a plane counts as in front of it.
    pub fn leaf_at(&self, point: DVec3) -> LeafId {
        let mut at = self.root;
        loop {
            match at {
                Child::Node(node) => {
                    let node = self.node(node);
                    at = node.children[usize::from(node.plane.distance(point) < 0.0)];
                }
                Child::Leaf(leaf) => return leaf,
            }
        }
    }

    /// Every leaf, depth first and front first.
    pub fn leaves_in_order(&self) -> impl Iterator<Item = LeafId> {
        let mut stack = vec![self.root];
        std::iter::from_fn(move || {
            loop {
                match stack.pop()? {
                    Child::Node(node) => stack.extend(self.node(node).children.into_iter().rev()),
                    Child::Leaf(leaf) => return Some(leaf),
                }
            }
        })
    }

    /// The planes around a node's cell, facing out of it, the nearest ancestor's first.
    pub fn cell_walls(&self, node: NodeId) -> impl Iterator<Item = Plane> {
        let steps = std::iter::successors(Some(node), |&node| self.node(node).parent);
        let ancestors = steps.filter_map(|child| {
            let parent = self.node(self.node(child).parent?);
            Some(if parent.children[0] == Child::Node(child) { parent.plane.flipped() } else { parent.plane })
        });
        ancestors.chain(self.bounds.planes())
    }

    /// The deepest node or leaf that holds all of a box.
    pub fn enclosing(&self, bounds: Bounds) -> Child {
        let bounds = bounds.grown(tolerance::T_JUNCTION);
        let mut at = self.root;
        while let Child::Node(node) = at {
            match bounds.distances(&self.node(node).plane) {
                (nearest, _) if nearest > 0.0 => at = self.node(node).children[0],
                (_, furthest) if furthest < 0.0 => at = self.node(node).children[1],
                _ => break,
            }
        }
        at
    }

    /// The leaves that a box touches.
    pub fn leaves_in(&self, bounds: Bounds) -> impl Iterator<Item = LeafId> {
        let mut waiting: SmallVec<[Child; 16]> = smallvec![self.root];
        std::iter::from_fn(move || {
            loop {
                let Node { plane, children: [front, back], .. } = match waiting.pop()? {
                    Child::Node(node) => self.node(node),
                    Child::Leaf(leaf) => return Some(leaf),
                };
                let (nearest, furthest) = bounds.distances(plane);
                if nearest < 0.0 {
                    waiting.push(*back);
                }
                if furthest >= 0.0 {
                    waiting.push(*front);
                }
            }
        })
    }

    /// Cuts a polygon into the piece that each leaf under `from` holds.
    ///
    /// Where it lies on a node's plane it goes the way that it is `facing`, or both ways if it has
    /// no one front.
    pub fn carve(
        &self,
        from: Child,
        mut winding: Winding,
        facing: Option<DVec3>,
        epsilon: f64,
        mut visit: impl FnMut(LeafId, Winding),
    ) {
        let mut waiting: SmallVec<[(Child, Winding); 4]> = SmallVec::new();
        let mut at = from;
        loop {
            let node = match at {
                Child::Node(node) => self.node(node),
                Child::Leaf(leaf) => {
                    visit(leaf, winding);
                    let Some(next) = waiting.pop() else { return };
                    (at, winding) = next;
                    continue;
                }
            };
            let [front, back] = node.children;
            at = match winding.split(&node.plane, epsilon) {
                Split::Front => front,
                Split::Back => back,
                Split::On => match facing.map(|normal| normal.dot(node.plane.normal)) {
                    Some(cosine) if cosine >= MIN_FACING_COSINE => front,
                    Some(cosine) if cosine < -MIN_FACING_COSINE => back,
                    _ => {
                        waiting.push((back, winding.clone()));
                        front
                    }
                },
                Split::Across { front: front_piece, back: back_piece } => {
                    waiting.push((back, back_piece));
                    winding = front_piece;
                    front
                }
            };
        }
    }

    /// Cuts a solid into the piece that each leaf holds. What is thinner than a plane is left off.
    ///
    /// `visit` also learns whether the piece is a sliver: one that reaches so little way across
    /// some plane that the brush's faces were not cut there.
    pub fn carve_solid(&self, solid: Polytope, mut visit: impl FnMut(LeafId, &Polytope, bool)) {
        let mut waiting: SmallVec<[(Child, Polytope, bool); 4]> = smallvec![(self.root, solid, false)];
        while let Some((mut at, mut solid, mut is_sliver)) = waiting.pop() {
            while let Child::Node(node) = at {
                let Node { plane, children: [front, back], .. } = self.node(node);
                at = match solid.placement(plane, tolerance::ON_PLANE - tolerance::ROUNDING) {
                    Placement::Front => *front,
                    Placement::Back | Placement::On => *back,
                    Placement::Across => {
                        let face_placement = solid.placement(plane, tolerance::FACE_SPLIT);
                        waiting.push((
                            *back,
                            solid.behind(plane),
                            is_sliver || face_placement == Placement::Front,
                        ));
                        solid = solid.behind(&plane.flipped());
                        is_sliver |= face_placement == Placement::Back;
                        *front
                    }
                };
            }
            if let Child::Leaf(leaf) = at {
                visit(leaf, &solid, is_sliver);
            }
        }
    }

    /// The leaves that a brush fills, in a tree that its sides have split.
    pub fn filled_by(&self, brush: &Brush) -> Vec<LeafId> {
        let mut leaves = Vec::new();
        self.carve_solid(brush.solid(), |leaf, piece, is_sliver| {
            // The tip of a brush that pokes into a room must not fill the room.
            let fills = || brush.contains(self.cell_at(piece.center()).center(), tolerance::ON_PLANE);
            let is_substantial = !is_sliver && piece.has_volume(tolerance::TINY_VOLUME);
            if is_substantial || fills() {
                leaves.push(leaf);
            }
        });
        leaves
    }

    /// The leaves that a segment passes, in order, each with the fraction of the way at which it enters.
    pub fn leaves_along(&self, from: DVec3, to: DVec3) -> impl Iterator<Item = (LeafId, f64)> {
        let mut waiting: SmallVec<[(Child, f64, f64); 16]> = smallvec![(self.root, 0.0, 1.0)];
        std::iter::from_fn(move || {
            let (mut at, start, mut end) = waiting.pop()?;
            loop {
                let Node { plane, children, .. } = match at {
                    Child::Node(node) => self.node(node),
                    Child::Leaf(leaf) => return Some((leaf, start)),
                };
                let [before, after] = [start, end].map(|fraction| plane.distance(from.lerp(to, fraction)));
                at = children[usize::from(before < 0.0)];
                if (before < 0.0) != (after < 0.0) {
                    let crossing = start + (end - start) * before / (before - after);
                    waiting.push((children[usize::from(after < 0.0)], crossing, end));
                    end = crossing;
                }
            }
        })
    }

    /// Whether no opaque leaf lies between two points.
    pub fn is_clear(&self, from: DVec3, to: DVec3) -> bool {
        self.leaves_along(from, to).all(|(leaf, _)| !self.leaf(leaf).opaque)
    }

    /// The shape of the leaf that holds a point.
    fn cell_at(&self, point: DVec3) -> Polytope {
        let mut at = self.root;
        let walls = std::iter::from_fn(|| {
            let Child::Node(node) = at else { return None };
            let Node { plane, children, .. } = self.node(node);
            let behind = plane.distance(point) < 0.0;
            at = children[usize::from(behind)];
            Some(if behind { *plane } else { plane.flipped() })
        });
        Polytope::new(&self.bounds, walls)
    }
}
