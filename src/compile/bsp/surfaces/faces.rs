//! Brush sides as the polygons that are drawn.

use glam::DVec3;

use crate::assets::BspInput;
use crate::compile::bsp::hulls::Hulls;
use crate::game::Parms;
use crate::geometry::{Plane, Split, Winding, tolerance};
use crate::world::{Brush, BrushSide};

/// A `tessSize` is doubled until it cuts a face into no more than this many strips.
const MAX_STRIPS: f64 = 256.0;

#[derive(Clone)]
pub struct DrawFace<'a> {
    pub side: &'a BrushSide,
    /// The side's plane, or its opposite for the inner face of fog.
    pub plane: Plane,
    pub winding: Winding,
    pub fog: Option<u32>,
}

pub fn of<'a>(input: &BspInput, brushes: &'a [Brush], hulls: Hulls) -> Vec<DrawFace<'a>> {
    let mut faces = Vec::new();
    for (side, hull) in brushes.iter().flat_map(|brush| &brush.sides).zip(hulls.into_iter().flatten()) {
        let material = input.material(side.shader);
        let Some(winding) = hull.filter(|_| !material.is(Parms::NODRAW)) else { continue };
        // Fog is seen from within too.
        if material.is(Parms::FOG) {
            faces.push(DrawFace {
                side,
                plane: side.plane.flipped(),
                winding: winding.reversed(),
                fog: None,
            });
        }
        faces.push(DrawFace { side, plane: side.plane, winding, fog: None });
    }
    faces
}

/// Cuts faces along their shaders' `tessSize` grids, and rounds every corner.
pub fn subdivide_and_round<'a>(input: &BspInput, mut waiting: Vec<DrawFace<'a>>) -> Vec<DrawFace<'a>> {
    let mut faces = Vec::with_capacity(waiting.len());
    waiting.reverse();
    while let Some(face) = waiting.pop() {
        let grid_line =
            input.material(face.side.shader).shader.tess_size.and_then(|size| grid_line(&face, size));
        match grid_line.map(|plane| face.winding.split(&plane, tolerance::ON_PLANE)) {
            Some(Split::Across { front, back }) => {
                waiting.extend([front, back].map(|winding| DrawFace { winding, ..face }))
            }
            _ => {
                if let Some(winding) = rounded(&face.winding) {
                    faces.push(DrawFace { winding, ..face });
                }
            }
        }
    }
    faces
}

/// The lowest grid line across a face that is wider than the grid.
fn grid_line(face: &DrawFace, mut size: f64) -> Option<Plane> {
    while face.side.winding.bounds().size().max_element() > size * MAX_STRIPS {
        size *= 2.0;
    }
    let bounds = face.winding.bounds().grown(-2.0 * tolerance::ON_PLANE);
    let axis = (0..3).find(|&axis| bounds.size()[axis] > size)?;
    Some(Plane::axial(axis, ((bounds.min[axis] / size).floor() + 1.0) * size))
}

/// Snaps corners to the vertex grid. `None` if the polygon collapses.
fn rounded(winding: &Winding) -> Option<Winding> {
    let round = |point: DVec3| (point / tolerance::VERTEX_GRID + 0.5).floor() * tolerance::VERTEX_GRID;
    let corners: Winding =
        winding.edges().map(|(a, b)| (round(a), round(b))).filter(|(a, b)| a != b).map(|(a, _)| a).collect();
    (corners.len() >= 3).then_some(corners)
}
