//! Which part of each brush side is worth drawing.

use glam::DVec3;
use rayon::prelude::*;
use smallvec::SmallVec;

use crate::assets::BspInput;
use crate::game::Parms;
use crate::geometry::{Bounds, BoxTree, Placement, Winding, placement, tolerance};
use crate::world::{Brush, BrushSide, Child, Tree};

/// For each side of each brush, the part that shows, if any does.
pub type Hulls = Vec<Vec<Option<Winding>>>;

#[derive(Clone, Copy)]
struct SideIndex {
    brush: usize,
    side: usize,
}

/// How a brush covers a side of another brush.
#[derive(Clone, Copy)]
enum SideCover {
    /// The side is inside the brush, or against it.
    Buried,
    /// This side of the covering brush is drawn in the same place.
    Duplicate(SideIndex),
}

/// The convex hull of the pieces of each side that face open leaves.
pub fn visible(input: &BspInput, brushes: &[Brush], tree: &Tree) -> Hulls {
    let hulls = brushes.par_iter().map(|brush| {
        let subtree = tree.enclosing(brush.bounds);
        let hull = |side: &BrushSide| {
            // A detail brush's nodraw sides neither show nor split.
            if brush.is_detail() && input.material(side.shader).is(Parms::NODRAW) {
                return None;
            }
            visible_hull(input, tree, subtree, side)
        };
        brush.sides.iter().map(hull).collect()
    });
    hulls.collect()
}

fn visible_hull(input: &BspInput, tree: &Tree, subtree: Child, side: &BrushSide) -> Option<Winding> {
    let mut corners = SmallVec::<[_; 32]>::new();
    let mut is_whole = true;
    tree.carve(subtree, side.winding.clone(), Some(side.plane.normal), tolerance::ON_PLANE, |leaf, piece| {
        if tree.leaf(leaf).opaque {
            is_whole = false;
        } else {
            corners.extend_from_slice(&piece);
        }
    });
    if corners.is_empty() {
        return None;
    }
    if is_whole || input.material(side.shader).is(Parms::NO_CLIP) {
        return Some(side.winding.clone());
    }
    let hull = Winding::hull(corners, side.plane.normal).welded(tolerance::ON_PLANE);
    (hull.len() >= 3).then_some(hull)
}

/// Every side in full. This is for a brush entity, which can move to where any side shows.
pub fn whole(brushes: &[Brush]) -> Hulls {
    brushes.iter().map(|brush| brush.sides.iter().map(|side| Some(side.winding.clone())).collect()).collect()
}

/// Drops each side that one other brush covers: it lies in or on a brush whose sides are all opaque
/// and drawn, or it matches such a side exactly. Like q3map2, this does no other CSG.
pub fn drop_covered(input: &BspInput, brushes: &[Brush], hulls: &mut Hulls) {
    let boxes = BoxTree::new(brushes.iter().map(|brush| brush.bounds));
    let covers: Vec<(SideIndex, SideCover)> = (0..brushes.len())
        .into_par_iter()
        .flat_map_iter(|brush| covered_sides(input, brushes, hulls, &boxes, brush))
        .collect();
    for (covered, cover) in covers {
        // Of two faces that hide each other, one must stay.
        let is_still_covered = match cover {
            SideCover::Buried => true,
            SideCover::Duplicate(by) => hulls[by.brush][by.side].is_some(),
        };
        if is_still_covered {
            hulls[covered.brush][covered.side] = None;
        }
    }
}

/// The drawn sides of one brush that other brushes cover. A side may be listed more than once.
fn covered_sides(
    input: &BspInput,
    brushes: &[Brush],
    hulls: &Hulls,
    boxes: &BoxTree,
    brush: usize,
) -> Vec<(SideIndex, SideCover)> {
    let exempt = Parms::NODRAW | Parms::AUTOSPRITE | Parms::POLYGON_OFFSET;
    let sides = &brushes[brush].sides;
    let mut undecided: SmallVec<[(usize, Bounds); 8]> = (0..sides.len())
        .filter(|&side| hulls[brush][side].is_some() && !input.material(sides[side].shader).is(exempt))
        .map(|side| (side, sides[side].winding.bounds()))
        .collect();
    let mut covers: Vec<(SideIndex, SideCover)> = Vec::new();
    if undecided.is_empty() {
        return covers;
    }
    boxes.overlapping(brushes[brush].bounds, |other| {
        let other_bounds = brushes[other].bounds.grown(tolerance::ON_PLANE);
        undecided.retain(|&mut (side, bounds)| {
            if other == brush || !other_bounds.encloses(&bounds) {
                return true;
            }
            let Some(cover) = cover(input, &sides[side], brushes, other) else { return true };
            // A later face is still there when this side's turn comes, so no other cover matters.
            let is_decided = match cover {
                SideCover::Buried => true,
                SideCover::Duplicate(by) => by.brush > brush && hulls[by.brush][by.side].is_some(),
            };
            if is_decided {
                covers.retain(|(covered, _)| covered.side != side);
            }
            covers.push((SideIndex { brush, side }, cover));
            !is_decided
        });
    });
    covers
}

/// `None` if the brush at index `brush` does not cover the side.
fn cover(input: &BspInput, side: &BrushSide, brushes: &[Brush], brush: usize) -> Option<SideCover> {
    const SEE_THROUGH: Parms = Parms::TRANS.union(Parms::NODRAW);
    let is_see_through = brushes[brush].parms.intersects(SEE_THROUGH);
    let mut coplanar = None;
    for (index, wall) in brushes[brush].sides.iter().enumerate() {
        match placement(&side.winding, &wall.plane, tolerance::ON_PLANE) {
            Placement::Front | Placement::Across => return None,
            Placement::On => coplanar = Some((index, wall)),
            Placement::Back => {}
        }
    }
    let Some((index, wall)) = coplanar else {
        return (!is_see_through).then_some(SideCover::Buried);
    };
    let duplicate = SideCover::Duplicate(SideIndex { brush, side: index });
    if !is_see_through {
        let faces_same_way = wall.plane.normal.dot(side.plane.normal) > 0.0;
        return Some(if faces_same_way { duplicate } else { SideCover::Buried });
    }
    let is_shared =
        |corner: &DVec3| side.winding.iter().any(|other| other.abs_diff_eq(*corner, tolerance::ON_PLANE));
    let has_same_corners = wall.winding.len() == side.winding.len() && wall.winding.iter().all(is_shared);
    let is_opaque = !input.material(wall.shader).is(SEE_THROUGH | Parms::POLYGON_OFFSET);
    (has_same_corners && is_opaque).then_some(duplicate)
}
