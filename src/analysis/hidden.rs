//! Surfaces that are drawn although other surfaces hide them from the eye.

use glam::DVec3;
use rayon::prelude::*;

use crate::geometry::triangle_middle;
use crate::trace::PosedScenery;
use crate::world::{Geometry, Moment};

/// How many of a surface's triangles are sampled.
const SAMPLED_TRIANGLES: usize = 6;
/// A triangle is sampled at its middle, and at this share of the way from there to each corner.
const TOWARD_CORNER: f64 = 0.95;
/// A ray stops this many units short of its sample, so that a surface in the same plane does not hide it.
const RAY_MARGIN: f64 = 0.5;

/// Of the `surfaces` that are flagged, those of which no sampled point can be seen from the eye.
pub fn hidden_from(
    geometry: &Geometry,
    scenery: &PosedScenery,
    moment: Moment,
    eye: DVec3,
    surfaces: &[bool],
) -> Vec<usize> {
    let is_visible = |surface: usize, point: DVec3| {
        let (direction, distance) = (point - eye).normalize_and_length();
        let blocker = scenery.cast(eye, direction, distance - RAY_MARGIN, |hit| {
            let material = geometry.material(geometry.surfaces[hit.what.surface].shader);
            hit.what.surface != surface && material.hides() && material.drawn().cull.shows(hit.from_front)
        });
        blocker.is_none()
    };
    let flagged: Vec<_> = geometry.drawn_surfaces().filter(|(index, ..)| surfaces[*index]).collect();
    let hidden = flagged.into_par_iter().filter(|(index, surface, model)| {
        let placement = model.placement(moment);
        let stride = surface.mesh.triangles.len().div_ceil(SAMPLED_TRIANGLES);
        let mut points = surface.mesh.all_corners().step_by(stride).flat_map(sample_points);
        !points.any(|point| is_visible(*index, placement.transform_point3(point)))
    });
    hidden.map(|(index, ..)| index).collect()
}

fn sample_points(triangle: [DVec3; 3]) -> [DVec3; 4] {
    let middle = triangle_middle(triangle);
    let [a, b, c] = triangle.map(|corner| middle.lerp(corner, TOWARD_CORNER));
    [middle, a, b, c]
}
