//! Which part of each brush side is worth drawing.

use rayon::prelude::*;
use smallvec::SmallVec;

use crate::assets::BspInput;
use crate::game::Parms;
use crate::geometry::{Bounds, BoxTree, Placement, Winding, placement, tolerance};
use crate::world::{Brush, BrushSide, Tree};

/// For each side of each brush, the part that shows, if any does.
pub type Hulls = Vec<Vec<Option<Winding>>>;

/// A brush's index, and the index of one of its sides.
type SideIndex = (usize, usize);

/// The convex hull of the pieces of each side that face open leaves.
pub fn visible(input: &BspInput, brushes: &[Brush], tree: &Tree) -> Hulls {
    let hull = |from, side: &BrushSide| {
        let (mut corners, mut whole) = (SmallVec::<[_; 32]>::new(), true);
        tree.carve(
            from,
            side.winding.clone(),
            Some(side.plane.normal),
            tolerance::ON_PLANE,
            |leaf, piece| {
                if tree.leaf(leaf).opaque { whole = false } else { corners.extend_from_slice(&piece) }
            },
        );
        if corners.is_empty() {
            return None;
        }
        if whole || input.material(side.shader).is(Parms::NO_CLIP) {
            return Some(side.winding.clone());
        }
        Some(Winding::hull(corners, side.plane.normal).welded(tolerance::ON_PLANE))
            .filter(|hull| hull.len() >= 3)
    };
    let hulls = brushes.par_iter().map(|brush| {
        let from = tree.enclosing(brush.bounds);
        // A detail brush's nodraw sides neither show nor split.
        let matters =
            |side: &&BrushSide| !(brush.is_detail() && input.material(side.shader).is(Parms::NODRAW));
        brush.sides.iter().map(|side| hull(from, Some(side).filter(matters)?)).collect()
    });
    hulls.collect()
}

/// For a brush entity, which can move to where any side shows.
pub fn whole(brushes: &[Brush]) -> Hulls {
    brushes.iter().map(|brush| brush.sides.iter().map(|side| Some(side.winding.clone())).collect()).collect()
}

/// Drops each side that one other brush covers: it lies in or on a brush whose sides are all opaque
/// and drawn, or it matches such a side exactly. Like q3map2, this does no other CSG.
pub fn drop_covered(input: &BspInput, brushes: &[Brush], hulls: &mut Hulls) {
    let boxes = BoxTree::new(brushes.iter().map(|brush| brush.bounds));
    let covers = (0..brushes.len()).into_par_iter().flat_map_iter(|brush| {
        let exempt = Parms::NODRAW | Parms::AUTOSPRITE | Parms::POLYGON_OFFSET;
        let sides = brushes[brush].sides.iter().enumerate();
        let sides =
            sides.filter(|(i, side)| hulls[brush][*i].is_some() && !input.material(side.shader).is(exempt));
        let mut sides: SmallVec<[(usize, &BrushSide, Bounds); 8]> =
            sides.map(|(i, side)| (i, side, side.winding.bounds())).collect();
        let mut covers: Vec<(SideIndex, Option<SideIndex>)> = Vec::new();
        if !sides.is_empty() {
            boxes.overlapping(brushes[brush].bounds, |other| {
                let around = brushes[other].bounds.grown(tolerance::ON_PLANE);
                sides.retain(|&mut (i, side, bounds)| {
                    let is_near = other != brush && around.encloses(&bounds);
                    let Some(by) = is_near.then(|| cover(input, side, &brushes[other])).flatten() else {
                        return true;
                    };
                    // A later face is still there when this one's turn comes, so no other cover matters.
                    let is_settled = by.is_none_or(|by| other > brush && hulls[other][by].is_some());
                    if is_settled {
                        covers.retain(|((_, own), _)| *own != i);
                    }
                    covers.push(((brush, i), by.map(|by| (other, by))));
                    !is_settled
                });
            });
        }
        covers
    });
    // Of two faces that hide each other, one must stay.
    let covers: Vec<(SideIndex, Option<SideIndex>)> = covers.collect();
    for ((brush, side), by) in covers {
        if by.is_none_or(|(brush, side)| hulls[brush][side].is_some()) {
            hulls[brush][side] = None;
        }
    }
}

/// `Some` if the brush covers the side. It holds the brush's own side that must be drawn instead.
fn cover(input: &BspInput, side: &BrushSide, brush: &Brush) -> Option<Option<usize>> {
    const SEE_THROUGH: Parms = Parms::TRANS.union(Parms::NODRAW);
    let mut flush = None;
    for (i, wall) in brush.sides.iter().enumerate() {
        match placement(&side.winding, &wall.plane, tolerance::ON_PLANE) {
            Placement::Front | Placement::Across => return None,
            Placement::On => flush = Some((i, wall)),
            Placement::Back => {}
        }
    }
    if !brush.parms.intersects(SEE_THROUGH) {
        return Some(
            flush.filter(|(_, wall)| wall.plane.normal.dot(side.plane.normal) > 0.0).map(|(i, _)| i),
        );
    }
    let (i, wall) = flush?;
    let shared =
        |corner: &glam::DVec3| side.winding.iter().any(|own| own.abs_diff_eq(*corner, tolerance::ON_PLANE));
    let matches = wall.winding.len() == side.winding.len() && wall.winding.iter().all(shared);
    (matches && !input.material(wall.shader).is(SEE_THROUGH | Parms::POLYGON_OFFSET)).then_some(Some(i))
}
