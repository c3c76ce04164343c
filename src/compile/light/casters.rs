//! What casts shadows.

use glam::DVec3;
use rayon::prelude::*;

use super::input::LightInput;
use crate::assets::Image;
use crate::game::Parms;
use crate::problem::Source;
use crate::trace::{Blocker, Blockers, Filter};
use crate::world::{Brush, BrushSide, Geometry, Model, Surface};

/// Caulk blocks light this many world units behind its plane, so that a sky face in that plane is hit first.
const CAULK_INSET: f64 = 0.125;

fn shadow_casting_surfaces<'a>(
    input: &'a LightInput,
    geometry: &'a Geometry,
) -> impl Iterator<Item = (&'a Surface, &'a Model)> {
    let surfaces = geometry.drawn_surfaces().map(|(_, surface, model)| (surface, model));
    surfaces.filter(|(surface, model)| input.casts_shadows(surface.sources[0], model.entity == 0))
}

/// The world's brushes that light does not get through.
pub fn opaque_brushes<'a>(input: &'a LightInput, geometry: &'a Geometry) -> impl Iterator<Item = &'a Brush> {
    geometry.brushes[geometry.models[0].brushes.clone()].iter().filter(|brush| {
        let is_intangible = brush.parms.contains(Parms::NODRAW) && !brush.parms.contains(Parms::SOLID);
        let is_model_clip = matches!(brush.source, Source::Model { .. });
        let blocks_light = brush.is_opaque() && !is_intangible && !is_model_clip;
        brush.seals() || (blocks_light && input.casts_shadows(brush.source, true))
    })
}

pub fn blockers<'a>(input: &LightInput, geometry: &Geometry, images: &'a [Option<Image>]) -> Blockers<'a> {
    let mut triangles = Vec::new();
    let mut filters = Vec::new();
    for (surface, model) in shadow_casting_surfaces(input, geometry) {
        let Some(image) = &images[surface.shader.0 as usize] else { continue };
        let material = geometry.material(surface.shader);
        let by_alpha = material.is(Parms::ALPHA_SHADOW);
        let by_color = material.is(Parms::LIGHT_FILTER);
        for triangle in &surface.mesh.triangles {
            let vertices = triangle.map(|vertex| &surface.mesh.vertices[vertex as usize]);
            let corners = vertices.map(|vertex| vertex.position + model.origin);
            triangles.push((corners, Blocker::Filter(filters.len() as _)));
            filters.push(Filter { image, uvs: vertices.map(|vertex| vertex.uv), by_alpha, by_color });
        }
    }
    for (surface, model) in shadow_casting_surfaces(input, geometry) {
        let Some(blocker) = surface_blocker(geometry, surface) else { continue };
        for corners in surface.mesh.all_corners() {
            triangles.push((corners.map(|corner| corner + model.origin), blocker));
        }
    }
    let sides: Vec<_> = opaque_brushes(input, geometry).flat_map(|brush| &brush.sides).collect();
    let caulked = sides
        .par_iter()
        .filter(|side| geometry.material(side.shader).is(Parms::NODRAW) && geometry.borders_cluster(side));
    triangles.par_extend(caulked.flat_map_iter(|side| caulk_triangles(geometry, side)));
    Blockers::new(&triangles, filters)
}

/// `None` if light passes through the surface.
fn surface_blocker(geometry: &Geometry, surface: &Surface) -> Option<Blocker> {
    let material = geometry.material(surface.shader);
    if material.is(Parms::SKY) {
        return Some(Blocker::Sky(surface.shader));
    }
    if material.is(Parms::TRANS | Parms::NODRAW | Parms::AUTOSPRITE) {
        return None;
    }
    Some(match surface.sources[0] {
        Source::Model { entity, .. } => Blocker::Model(entity),
        Source::Patch(_) => Blocker::Patch,
        _ => Blocker::Solid,
    })
}

fn caulk_triangles(geometry: &Geometry, side: &BrushSide) -> impl Iterator<Item = ([DVec3; 3], Blocker)> {
    let is_sky = geometry.material(side.shader).is(Parms::SKY);
    let blocker = if is_sky { Blocker::Sky(side.shader) } else { Blocker::Solid };
    let inset = side.plane.normal * CAULK_INSET;
    side.winding.fan().map(move |corners| (corners.map(|corner| corner - inset), blocker))
}
