//! Lists the world's brushes and surfaces in the leaves that they touch.

use rayon::prelude::*;
use smallvec::SmallVec;

use crate::assets::BspInput;
use crate::formats::shader::Deform;
use crate::game::Parms;
use crate::geometry::{Bounds, Polytope, tolerance};
use crate::world::{Brush, Child, LeafId, Shape, Surface, Tree};

type Leaves = SmallVec<[LeafId; 8]>;

/// A moving surface's box is grown by this many world units, so that a flat surface has a volume.
const MOTION_MARGIN: f64 = 1.0;

/// The game collides only with what it finds through leaves, opaque ones too.
pub fn list_brushes(tree: &mut Tree, brushes: &[Brush]) {
    let touched: Vec<Leaves> =
        brushes.par_iter().map(|brush| touched_by_solid(tree, brush.solid())).collect();
    for (brush, leaves) in (0..).zip(touched) {
        for leaf in leaves {
            tree.leaf_mut(leaf).brushes.push(brush);
        }
    }
}

/// Also drops the surfaces that touch no cluster, unless the map is to be drawn whole.
pub fn list_surfaces(input: &BspInput, tree: &mut Tree, surfaces: &mut Vec<Surface>, keep_all: bool) {
    let touched: Vec<Leaves> =
        surfaces.par_iter().map(|surface| clusters_touched(input, tree, surface)).collect();
    let mut kept = touched.iter().map(|leaves| keep_all || !leaves.is_empty());
    surfaces.retain(|_| kept.next() == Some(true));
    for (surface, leaves) in (0..).zip(touched.into_iter().filter(|leaves| keep_all || !leaves.is_empty())) {
        for leaf in leaves {
            tree.leaf_mut(leaf).surfaces.push(surface);
        }
    }
}

fn touched_by_solid(tree: &Tree, solid: Polytope) -> Leaves {
    let mut leaves = Leaves::new();
    tree.carve_solid(solid, |leaf, _, _| leaves.push(leaf));
    leaves
}

fn clusters_touched(input: &BspInput, tree: &Tree, surface: &Surface) -> Leaves {
    let bounds = surface.mesh.bounds();
    let mut leaves = Leaves::new();
    match (swept_bounds(input, surface, bounds), tree.enclosing(bounds)) {
        (Some(swept_bounds), _) => leaves = touched_by_solid(tree, Polytope::new(&swept_bounds, [])),
        (None, Child::Leaf(leaf)) => leaves.push(leaf),
        (None, from) => {
            let facing = match surface.shape {
                Shape::Planar(plane) => Some(plane.normal),
                Shape::Patch { .. } | Shape::Soup => None,
            };
            // Rounding can move a corner a little further than a plane is thick.
            for corners in surface.mesh.all_corners() {
                tree.carve(from, corners.into_iter().collect(), facing, tolerance::VERTEX_GRID, |leaf, _| {
                    leaves.push(leaf)
                });
            }
        }
    }
    leaves.sort_unstable();
    leaves.dedup();
    leaves.retain(|leaf| tree.leaf(*leaf).cluster.is_some());
    leaves
}

/// The space that a surface can be drawn in, if its shader moves it.
fn swept_bounds(input: &BspInput, surface: &Surface, bounds: Bounds) -> Option<Bounds> {
    let material = input.material(surface.shader);
    let mut swept = None;
    if material.is(Parms::AUTOSPRITE) {
        swept = Some(Bounds::point(bounds.center()).grown(bounds.size().length() / 2.0));
    }
    for deform in &material.shader.deforms {
        if let Deform::Move { by, wave } = deform {
            let start = swept.unwrap_or(bounds.grown(MOTION_MARGIN));
            let extremes = [wave.base - wave.amplitude, wave.base + wave.amplitude];
            swept = Some(extremes.into_iter().map(|amount| start.moved((*by * amount).as_dvec3())).collect());
        }
    }
    swept
}
