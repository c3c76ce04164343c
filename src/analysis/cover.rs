//! What is left of a face once the brushes that lie against it are taken away.

use glam::DVec3;

use crate::game::Parms;
use crate::geometry::{Bounds, BoxTree, Placement, Plane, Split, Winding, placement, tolerance};
use crate::problem::Source;
use crate::world::{Brush, Geometry, Pose};

/// Strips narrower than this, in units, come from rounding and are not there to be seen.
const MIN_PIECE_WIDTH: f64 = 0.25;
/// A part of a face is halved until it has about this many cutters, or is this many units long.
const MAX_CUTTERS_PER_PART: usize = 24;
const MIN_PART_SIZE: f64 = 16.0;
/// This many pieces in a part count as one more cutter.
const PIECES_PER_CUTTER: usize = 4;

/// The brushes that hide what is inside them.
pub struct Cover<'a> {
    geometry: &'a Geometry,
    pub pose: Pose,
    brushes: Vec<OpaqueBrush<'a>>,
    boxes: BoxTree,
}

struct OpaqueBrush<'a> {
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
    pub fn new(geometry: &'a Geometry, pose: Pose) -> Self {
        // One can see into a brush that has a see-through side, trans or not.
        let is_see_through =
            |brush: &Brush| brush.sides.iter().any(|side| geometry.material(side.shader).is_see_through());
        let brushes: Vec<OpaqueBrush> = geometry
            .standing_brushes()
            .filter(|(brush, _)| brush.is_opaque() && !is_see_through(brush))
            .map(|(brush, model)| OpaqueBrush {
                brush,
                offset: model.offset(pose),
                in_world: model.entity == 0,
            })
            .collect();
        let boxes = BoxTree::new(brushes.iter().map(|opaque| opaque.brush.bounds.moved(opaque.offset)));
        Self { geometry, pose, brushes, boxes }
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
        let tree = &self.geometry.tree;
        let bounds = face.bounds();
        let mut pieces = Vec::new();
        tree.carve(
            tree.enclosing(bounds),
            face.clone(),
            Some(plane.normal),
            tolerance::ON_PLANE,
            |leaf, piece| {
                if tree.leaf(leaf).cluster.is_some() {
                    pieces.push(piece);
                }
            },
        );
        let mut cutters = Vec::new();
        if !pieces.is_empty() {
            self.boxes.overlapping(bounds, |index| {
                let other = &self.brushes[index];
                let can_cover = other.brush.source.brush() != owner.brush() && (other.in_world || !is_drawn);
                if can_cover && let Some(cutter) = self.cutter(other, &face, plane, is_drawn) {
                    cutters.push(cutter);
                }
            });
        }
        subtract(pieces, cutters, plane.normal)
    }

    /// The volume that a brush takes away from a face, if the brush covers any of it.
    fn cutter(&self, other: &OpaqueBrush, face: &Winding, plane: &Plane, is_drawn: bool) -> Option<Cutter> {
        let mut walls = Vec::new();
        for side in &other.brush.sides {
            let wall = side.plane.moved(other.offset);
            let hides_if_flush = || !is_drawn && !self.geometry.material(side.shader).is(Parms::NODRAW);
            match placement(face, &wall, tolerance::ON_PLANE) {
                Placement::Front => return None,
                Placement::On if wall.normal.dot(plane.normal) > 0.0 && !hides_if_flush() => return None,
                Placement::Across => walls.push(wall),
                Placement::On | Placement::Back => {}
            }
        }
        Some(Cutter { bounds: other.brush.bounds.moved(other.offset), walls })
    }
}

/// What some cutters leave of the pieces of a face, without hairline strips.
///
/// A floor can have thousands of brushes on it, and cutting every piece with every one would take
/// their square. So the face is halved until each part has few.
pub fn subtract(pieces: Vec<Winding>, cutters: Vec<Cutter>, normal: DVec3) -> impl Iterator<Item = Winding> {
    let mut waiting = vec![Region { pieces, cutters: (0..cutters.len()).collect() }];
    let cut_next_region = move || {
        loop {
            let Region { pieces, cutters: mut near } = waiting.pop()?;
            let bounds: Bounds = pieces.iter().map(Winding::bounds).collect();
            near.retain(|&cutter| cutters[cutter].bounds.overlaps(&bounds.grown(tolerance::ON_PLANE)));
            let axis = bounds.size().max_position();
            let is_crowded = near.len() + pieces.len() / PIECES_PER_CUTTER > MAX_CUTTERS_PER_PART;
            if is_crowded && bounds.size()[axis] > MIN_PART_SIZE {
                for pieces in halves(pieces, &Plane::axial(axis, bounds.center()[axis])) {
                    waiting.push(Region { pieces, cutters: near.clone() });
                }
                continue;
            }
            let mut left = Winding::merge(pieces, normal);
            for cutter in near {
                left = cutters[cutter].cut(left);
            }
            return Some(Winding::merge(left, normal));
        }
    };
    std::iter::from_fn(cut_next_region).flatten().filter(move |piece| piece.width(normal) >= MIN_PIECE_WIDTH)
}

/// A part of a face, and the indices of the cutters that may reach it.
struct Region {
    pieces: Vec<Winding>,
    cutters: Vec<usize>,
}

fn halves(pieces: Vec<Winding>, plane: &Plane) -> [Vec<Winding>; 2] {
    let mut fronts = Vec::new();
    let mut backs = Vec::new();
    for piece in pieces {
        match piece.split(plane, tolerance::ON_PLANE) {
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
        for piece in pieces {
            piece.leave(self.walls.iter().copied(), &mut left);
        }
        left
    }
}
