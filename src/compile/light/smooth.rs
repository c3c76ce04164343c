//! Rounds the light over the edges between brush faces, where a mapper has asked for that.

use glam::{DVec3, IVec3, Vec3};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::input::LightInput;
use crate::geometry::Vertex;
use crate::world::{Geometry, Shape, Surface};

/// Vertices meet if they are in the same cell of a grid that has this many to a unit.
const CELLS_PER_UNIT: f64 = 4.0;
/// Normals that differ by less on each axis are one face's.
const SAME_NORMAL: f32 = 0.01;
/// In radians. Faces that meet at exactly the shade angle keep their edge.
const ANGLE_MARGIN: f32 = 1e-4;

struct SmoothedFace {
    normal: Vec3,
    shade_angle: f32,
}

/// By surface, if it asks for them: for each vertex, the mean normal of the faces that meet there at less than
/// both their shade angles.
pub fn smoothed_normals(input: &LightInput, geometry: &Geometry) -> Vec<Option<Vec<Vec3>>> {
    let angles: Vec<Option<f32>> =
        geometry.surfaces.iter().map(|surface| shade_angle(input, geometry, surface)).collect();
    let cell = |at: DVec3| (at * CELLS_PER_UNIT).round().as_ivec3();

    let mut faces_at: FxHashMap<IVec3, SmallVec<[SmoothedFace; 4]>> = FxHashMap::default();
    for (surface, &angle) in geometry.surfaces.iter().zip(&angles) {
        let Some(shade_angle) = angle else { continue };
        for vertex in surface.vertices() {
            let faces = faces_at.entry(cell(vertex.position)).or_default();
            if !faces.iter().any(|face| face.normal.abs_diff_eq(vertex.normal, SAME_NORMAL)) {
                faces.push(SmoothedFace { normal: vertex.normal, shade_angle });
            }
        }
    }

    let smoothed = |vertex: &Vertex, angle: f32| {
        let is_near = |face: &&SmoothedFace| {
            face.normal.dot(vertex.normal) > (face.shade_angle.min(angle) - ANGLE_MARGIN).cos()
        };
        let near = faces_at[&cell(vertex.position)].iter().filter(is_near);
        near.map(|face| face.normal).sum::<Vec3>().normalize_or(vertex.normal)
    };
    let surfaces = geometry.surfaces.iter().zip(angles);
    surfaces
        .map(|(surface, angle)| {
            angle.map(|angle| surface.vertices().map(|vertex| smoothed(vertex, angle)).collect())
        })
        .collect()
}

/// In radians.
fn shade_angle(input: &LightInput, geometry: &Geometry, surface: &Surface) -> Option<f32> {
    let of_entity = input.keys_of(*surface.sources.first()?).shade_angle;
    let degrees = of_entity.or(geometry.material(surface.shader).shader.light.shade_angle)?;
    matches!(surface.shape, Shape::Planar(_)).then_some(degrees.to_radians())
}
