//! What casts shadows.

use glam::DVec3;
use rayon::prelude::*;

use crate::assets::{Image, Level, Material};
use crate::formats::shader::Parms;
use crate::formats::shader::surface_flags::{ALPHA_SHADOW, LIGHT_FILTER};
use crate::problem::Source;
use crate::trace::{Blocker, Blockers, Filter};
use crate::world::{Brush, Model, Surface, World};

pub fn is_filter(material: &Material) -> bool {
    material.shader.surface_flags & (LIGHT_FILTER | ALPHA_SHADOW) != 0
}

/// Brush entities move, so they cast none unless asked to.
pub fn casts(level: &Level, source: Source, is_world: bool) -> bool {
    let keys = source.entity().map(|entity| &level.map.entity(entity).keys);
    let asked = keys.and_then(|keys| keys.number("_castShadows").or(keys.number("_cs")));
    asked.map_or(is_world, |asked| asked != 0.0)
}

fn casting<'a>(level: &'a Level, world: &'a World) -> impl Iterator<Item = (&'a Surface, &'a Model)> {
    let surfaces = world.drawn_surfaces().map(|(_, surface, model)| (surface, model));
    surfaces.filter(|(surface, model)| casts(level, surface.sources[0], model.entity == 0))
}

/// The world's brushes that light does not get through.
pub fn opaque_brushes<'a>(level: &'a Level, world: &'a World) -> impl Iterator<Item = &'a Brush> {
    world.brushes[world.models[0].brushes.clone()].iter().filter(|brush| {
        let is_ghost = brush.parms.contains(Parms::NODRAW) && !brush.parms.contains(Parms::SOLID);
        let is_clip = matches!(brush.source, Source::Model { .. });
        brush.seals() || brush.is_opaque() && !is_ghost && !is_clip && casts(level, brush.source, true)
    })
}

fn filters<'a>(level: &Level, world: &World, images: &'a [Option<Image>]) -> Vec<([DVec3; 3], Filter<'a>)> {
    let mut filters = Vec::new();
    for (surface, model) in casting(level, world) {
        let material = world.material(surface.shader);
        let Some(image) = images[surface.shader.0 as usize].as_ref().filter(|_| is_filter(material)) else {
            continue;
        };
        let [by_alpha, by_color] =
            [ALPHA_SHADOW, LIGHT_FILTER].map(|flag| material.shader.surface_flags & flag != 0);
        filters.extend(surface.mesh.triangles.iter().map(|triangle| {
            let corners = triangle.map(|vertex| &surface.mesh.vertices[vertex as usize]);
            let filter = Filter { image, uvs: corners.map(|corner| corner.uv), by_alpha, by_color };
            (corners.map(|corner| corner.position + model.origin), filter)
        }));
    }
    filters
}

pub fn blockers<'a>(level: &Level, world: &World, images: &'a [Option<Image>]) -> Blockers<'a> {
    let (panes, filters): (Vec<_>, _) = filters(level, world, images).into_iter().unzip();
    let mut triangles: Vec<_> = panes.into_iter().zip((0..).map(Blocker::Filter)).collect();
    for (surface, model) in casting(level, world) {
        let blocker = match (world.material(surface.shader), surface.sources[0]) {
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
    let sides: Vec<_> = opaque_brushes(level, world).flat_map(|brush| &brush.sides).collect();
    let caulked = sides
        .par_iter()
        .filter(|side| world.material(side.shader).is(Parms::NODRAW) && world.borders_cluster(side));
    triangles.par_extend(caulked.flat_map_iter(|side| {
        let blocker = if world.material(side.shader).is(Parms::SKY) {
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
