//! What is left of a face once the brushes that lie against it are taken away.

use glam::DVec3;

use crate::formats::shader::Parms;
use crate::geometry::{BoxTree, Placement, Plane, Winding, placement, tolerance};
use crate::problem::Source;
use crate::world::{Brush, Pose, World};

/// Narrower strips come from rounding, and are not there to be seen.
const HAIRLINE: f64 = 0.25;

/// The brushes that hide what is inside them.
pub struct Cover<'a> {
    world: &'a World,
    pub pose: Pose,
    blocks: Vec<Block<'a>>,
    boxes: BoxTree,
}

struct Block<'a> {
    brush: &'a Brush,
    offset: DVec3,
    in_world: bool,
}

impl<'a> Cover<'a> {
    pub fn new(world: &'a World, pose: Pose) -> Self {
        // One can see into a brush that has a see-through side, trans or not.
        let hides = |brush: &Brush| {
            brush.is_opaque()
                && brush.source.brush().is_some()
                && brush.sides.iter().all(|side| !world.material(side.shader).is_see_through())
        };
        let blocks = world.placed_brushes().filter(|(brush, model)| hides(brush) && !world.is_trigger(model));
        let blocks: Vec<Block> = blocks
            .map(|(brush, model)| Block {
                brush,
                offset: world.offset(model, pose),
                in_world: model.entity == 0,
            })
            .collect();
        Self {
            world,
            pose,
            boxes: BoxTree::new(blocks.iter().map(|block| block.brush.bounds.moved(block.offset))),
            blocks,
        }
    }

    /// The pieces of a face of `owner` that open space touches.
    ///
    /// A face that `is_drawn` is covered only by what is in front of it for good: not by a face that
    /// it lies flush with, nor by a brush entity.
    pub fn uncovered(&self, face: Winding, plane: &Plane, owner: Source, is_drawn: bool) -> Vec<Winding> {
        let (tree, bounds) = (&self.world.tree, face.bounds());
        let mut pieces = Vec::new();
        tree.carve(tree.enclosing(bounds), face, Some(plane.normal), tolerance::ON_PLANE, |leaf, piece| {
            pieces.extend(tree.leaf(leaf).cluster.map(|_| piece));
        });
        if pieces.is_empty() {
            return pieces;
        }
        pieces = Winding::merge(pieces, plane.normal);
        self.boxes.overlapping(bounds, |index| {
            let block = &self.blocks[index];
            if block.brush.source.brush() != owner.brush() && (block.in_world || !is_drawn) {
                pieces = std::mem::take(&mut pieces)
                    .into_iter()
                    .flat_map(|piece| self.outside(block, piece, plane, is_drawn))
                    .collect();
            }
        });
        without_hairlines(pieces, plane.normal)
    }

    fn outside(
        &self,
        block: &Block,
        piece: Winding,
        plane: &Plane,
        is_drawn: bool,
    ) -> smallvec::SmallVec<[Winding; 1]> {
        let walls = block.brush.planes().map(|wall| wall.moved(block.offset));
        let flush = block.brush.sides.iter().zip(walls.clone()).find(|(_, wall)| {
            wall.normal.dot(plane.normal) > 0.0
                && placement(&piece, wall, tolerance::ON_PLANE) == Placement::On
        });
        let hides =
            flush.is_none_or(|(side, _)| !is_drawn && !self.world.material(side.shader).is(Parms::NODRAW));
        let mut outside = smallvec::SmallVec::new();
        if !hides || piece.clone().subtract(walls, tolerance::ON_PLANE, |part| outside.push(part)).is_none() {
            return smallvec::smallvec![piece];
        }
        outside
    }
}

/// Joins what is left of a face, and drops the crumbs.
pub fn without_hairlines(pieces: Vec<Winding>, normal: DVec3) -> Vec<Winding> {
    let mut pieces = Winding::merge(pieces, normal);
    pieces.retain(|piece| piece.width(normal) >= HAIRLINE);
    pieces
}
