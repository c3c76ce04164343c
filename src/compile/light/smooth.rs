//! Rounds the light over the edges between brush faces, where a mapper has asked for that.

use glam::{IVec3, Vec3};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::sources::first_number;
use crate::assets::Level;
use crate::world::{Shape, Surface};

/// In radians.
fn shade_angle(level: &Level, surface: &Surface) -> Option<f32> {
    let keys = &level.map.entity(surface.sources.first()?.entity()?).keys;
    let own = first_number(keys, &["_shadeangle", "_smoothnormals", "_sn", "_sa", "_smooth"]);
    let degrees = own.map(|own| own as f32).or(level.material(surface.shader).shader.glow.shade_angle)?;
    matches!(surface.shape, Shape::Planar(_)).then_some(degrees.to_radians())
}

/// Each vertex gets the mean normal of the faces that meet there at less than both their angles.
pub fn smooth(level: &Level, surfaces: &mut [Surface]) {
    let mut asking: Vec<_> =
        surfaces.iter_mut().filter_map(|surface| Some((shade_angle(level, surface)?, surface))).collect();
    let place = |at: glam::DVec3| (at * 4.0).round().as_ivec3();
    let mut meeting: FxHashMap<IVec3, SmallVec<[(Vec3, f32); 4]>> = FxHashMap::default();
    for (angle, surface) in &asking {
        for vertex in surface.vertices() {
            let faces = meeting.entry(place(vertex.position)).or_default();
            if !faces.iter().any(|(normal, _)| normal.abs_diff_eq(vertex.normal, 0.01)) {
                faces.push((vertex.normal, *angle));
            }
        }
    }
    for (angle, surface) in &mut asking {
        for vertex in surface.vertices_mut() {
            let faces = meeting[&place(vertex.position)].iter();
            let near =
                faces.filter(|(normal, own)| normal.dot(vertex.normal) > (own.min(*angle) - 1e-4).cos());
            vertex.normal = near.map(|(normal, _)| normal).sum::<Vec3>().normalize_or(vertex.normal);
        }
    }
}
