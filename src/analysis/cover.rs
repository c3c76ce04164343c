//! What is left of a face once the brushes that lie against it are taken away.

use glam::DVec3;

use crate::formats::shader::Parms;
use crate::geometry::{Bounds, BoxTree, Placement, Plane, Split, Winding, placement, tolerance};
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

/// A convex volume to take away from a face.
pub struct Cutter {
    pub bounds: Bounds,
    pub walls: Vec<Plane>,
}

impl<'a> Cover<'a> {
    pub fn new(world: &'a World, pose: Pose) -> Self {
        // One can see into a brush that has a see-through side, trans or not.
        let is_clear =
            |brush: &Brush| brush.sides.iter().any(|side| world.material(side.shader).is_see_through());
        let blocks = world.standing_brushes().filter(|(brush, _)| brush.is_opaque() && !is_clear(brush));
        let blocks: Vec<Block> = blocks
            .map(|(brush, model)| Block { brush, offset: model.offset(pose), in_world: model.entity == 0 })
            .collect();
        Self {
            world,
            pose,
            boxes: BoxTree::new(blocks.iter().map(|block| block.brush.bounds.moved(block.offset))),
            blocks,
        }
    }

    /// The pieces of a face of `owner` that open space touches, found as they are asked for.
    ///
    /// A face that `is_drawn` is covered only by what is in front of it for good: not by a face that
    /// it lies flush with, nor by a brush entity.
    pub fn uncovered(
        &self,
        face: Winding,
        plane: &Plane,
        owner: Source,
        is_drawn: bool,
    ) -> impl Iterator<Item = Winding> + use<> {
        let (tree, bounds) = (&self.world.tree, face.bounds());
        let mut pieces = Vec::new();
        tree.carve(
            tree.enclosing(bounds),
            face.clone(),
            Some(plane.normal),
            tolerance::ON_PLANE,
            |leaf, piece| {
                pieces.extend(tree.leaf(leaf).cluster.map(|_| piece));
            },
        );
        let mut cutters = Vec::new();
        if !pieces.is_empty() {
            self.boxes.overlapping(bounds, |index| {
                let block = &self.blocks[index];
                if block.brush.source.brush() != owner.brush() && (block.in_world || !is_drawn) {
                    cutters.extend(self.cutter(block, &face, plane, is_drawn));
                }
            });
        }
        remains(pieces, cutters, plane.normal)
    }

    fn cutter(&self, block: &Block, face: &Winding, plane: &Plane, is_drawn: bool) -> Option<Cutter> {
        let mut walls = Vec::new();
        for side in &block.brush.sides {
            let wall = side.plane.moved(block.offset);
            let hides_if_flush = || !is_drawn && !self.world.material(side.shader).is(Parms::NODRAW);
            match placement(face, &wall, tolerance::ON_PLANE) {
                Placement::Front => return None,
                Placement::On if wall.normal.dot(plane.normal) > 0.0 && !hides_if_flush() => return None,
                Placement::Across => walls.push(wall),
                Placement::On | Placement::Back => {}
            }
        }
        Some(Cutter { bounds: block.brush.bounds.moved(block.offset), walls })
    }
}

/// What some cutters leave of the pieces of a face, without the crumbs.
///
/// A floor can have thousands of brushes on it, and cutting every piece with every one would take
/// their square. So the face is halved until each part has few.
pub fn remains(pieces: Vec<Winding>, cutters: Vec<Cutter>, normal: DVec3) -> impl Iterator<Item = Winding> {
    const FEW: usize = 24;
    const SMALLEST_PART: f64 = 16.0;
    let mut parts = vec![(pieces, (0..cutters.len()).collect::<Vec<_>>())];
    let parts = std::iter::from_fn(move || {
        loop {
            let (pieces, mut near) = parts.pop()?;
            let bounds: Bounds = pieces.iter().map(Winding::bounds).collect();
            near.retain(|&cutter| cutters[cutter].bounds.overlaps(&bounds.grown(tolerance::ON_PLANE)));
            let axis = bounds.size().max_position();
            if near.len() + pieces.len() / 4 > FEW && bounds.size()[axis] > SMALLEST_PART {
                parts.extend(
                    halves(pieces, &Plane::axial(axis, bounds.center()[axis]))
                        .map(|half| (half, near.clone())),
                );
                continue;
            }
            let left = near
                .iter()
                .fold(Winding::merge(pieces, normal), |pieces, &cutter| cutters[cutter].cut(pieces));
            return Some(Winding::merge(left, normal));
        }
    });
    parts.flatten().filter(move |piece| piece.width(normal) >= HAIRLINE)
}

fn halves(pieces: Vec<Winding>, knife: &Plane) -> [Vec<Winding>; 2] {
    let [mut fronts, mut backs] = [Vec::new(), Vec::new()];
    for piece in pieces {
        match piece.split(knife, tolerance::ON_PLANE) {
            Split::Front | Split::On => fronts.push(piece),
            Split::Back => backs.push(piece),
            Split::Across { front, back } => {
                fronts.push(front);
                backs.push(back);
            }
        }
    }
    [fronts, backs]
}

impl Cutter {
    fn cut(&self, pieces: Vec<Winding>) -> Vec<Winding> {
        let mut left = Vec::with_capacity(pieces.len());
        pieces.into_iter().for_each(|piece| piece.leave(self.walls.iter().copied(), &mut left));
        left
    }
}
