//! What casts shadows.

use glam::DVec3;
use rayon::prelude::*;

use super::input::LightInput;
use crate::assets::Image;
use crate::game::Parms;
use crate::problem::Source;
use crate::trace::{Blocker, Blockers, Filter};
use crate::world::{Brush, Geometry, Model, Surface};

fn casting<'a>(
    input: &'a LightInput,
    geometry: &'a Geometry,
) -> impl Iterator<Item = (&'a Surface, &'a Model)> {
    let surfaces = geometry.drawn_surfaces().map(|(_, surface, model)| (surface, model));
    surfaces.filter(|(surface, model)| input.casts_shadows(surface.sources[0], model.entity == 0))
}

/// The world's brushes that light does not get through.
pub fn opaque_brushes<'a>(input: &'a LightInput, geometry: &'a Geometry) -> impl Iterator<Item = &'a Brush> {
    geometry.brushes[geometry.models[0].brushes.clone()].iter().filter(|brush| {
        let is_ghost = brush.parms.contains(Parms::NODRAW) && !brush.parms.contains(Parms::SOLID);
        let is_clip = matches!(brush.source, Source::Model { .. });
        brush.seals() || brush.is_opaque() && !is_ghost && !is_clip && input.casts_shadows(brush.source, true)
    })
}

fn filters<'a>(
    input: &LightInput,
    geometry: &Geometry,
    images: &'a [Option<Image>],
) -> Vec<([DVec3; 3], Filter<'a>)> {
    let mut filters = Vec::new();
    for (surface, model) in casting(input, geometry) {
        let material = geometry.material(surface.shader);
        let Some(image) = images[surface.shader.0 as usize].as_ref() else {
            continue;
        };
        let by_alpha = material.is(Parms::ALPHA_SHADOW);
        let by_color = material.is(Parms::LIGHT_FILTER);
        filters.extend(surface.mesh.triangles.iter().map(|triangle| {
            let corners = triangle.map(|vertex| &surface.mesh.vertices[vertex as usize]);
            let filter = Filter { image, uvs: corners.map(|corner| corner.uv), by_alpha, by_color };
            (corners.map(|corner| corner.position + model.origin), filter)
        }));
    }
    filters
}

pub fn blockers<'a>(input: &LightInput, geometry: &Geometry, images: &'a [Option<Image>]) -> Blockers<'a> {
    let (panes, filters): (Vec<_>, _) = filters(input, geometry, images).into_iter().unzip();
    let mut triangles: Vec<_> = panes.into_iter().zip((0..).map(Blocker::Filter)).collect();
    for (surface, model) in casting(input, geometry) {
        let blocker = match (geometry.material(surface.shader), surface.sources[0]) {
            (material, _) if material.is(Parms::SKY) => Blocker::Sky(surface.shader),
            (material, _) if material.is(Parms::TRANS | Parms::NODRAW | Parms::AUTOSPRITE) => continue,
            (_, Source::Model { entity, .. }) => Blocker::Model(entity),
            (_, Source::Patch(_)) => Blocker::Patch,
            _ => Blocker::Solid,
        };
        triangles.extend(
            surface.mesh.all_corners().map(|corners| (corners.map(|corner| corner + model.origin), blocker)),
        );
    }
    let sides: Vec<_> = opaque_brushes(input, geometry).flat_map(|brush| &brush.sides).collect();
    let caulked = sides
        .par_iter()
        .filter(|side| geometry.material(side.shader).is(Parms::NODRAW) && geometry.borders_cluster(side));
    triangles.par_extend(caulked.flat_map_iter(|side| {
        let blocker = if geometry.material(side.shader).is(Parms::SKY) {
            Blocker::Sky(side.shader)
        } else {
            Blocker::Solid
        };
        // A little way in, so that a sky face in the same plane is met first.
        side.winding
            .fan()
            .map(move |corners| (corners.map(|corner| corner - side.plane.normal * 0.125), blocker))
    }));
    Blockers::new(&triangles, filters)
}
