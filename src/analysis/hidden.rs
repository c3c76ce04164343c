//! What is drawn for nothing.

use glam::DVec3;
use rayon::prelude::*;

use crate::geometry::triangle_middle;
use crate::trace::PosedScenery;
use crate::world::{Moment, World};

/// Of some surfaces, those of which no sampled point can be seen from a spot.
pub fn hidden_from(
    world: &World,
    scenery: &PosedScenery,
    moment: Moment,
    eye: DVec3,
    surfaces: &[bool],
) -> Vec<usize> {
    const SAMPLED_TRIANGLES: usize = 6;
    let asked: Vec<_> = world.drawn_surfaces().filter(|(index, ..)| surfaces[*index]).collect();
    let hidden = asked.into_par_iter().filter(|(index, surface, model)| {
        let (placement, mesh) = (model.placement(moment), &surface.mesh);
        let triangles = mesh.all_corners().step_by(mesh.triangles.len().div_ceil(SAMPLED_TRIANGLES));
        let mut points = triangles.flat_map(|corners| {
            let middle = triangle_middle(corners);
            [
                middle,
                middle.lerp(corners[0], 0.95),
                middle.lerp(corners[1], 0.95),
                middle.lerp(corners[2], 0.95),
            ]
        });
        !points.any(|point| {
            let (direction, distance) = (placement.transform_point3(point) - eye).normalize_and_length();
            let covers = |own: usize, from_front| {
                let material = world.material(world.surfaces[own].shader);
                own != *index && material.hides() && material.drawn().cull.shows(from_front)
            };
            scenery
                .cast(eye, direction, distance - 0.5, |hit| covers(hit.what.surface, hit.from_front))
                .is_none()
        })
    });
    hidden.map(|(index, ..)| index).collect()
}
