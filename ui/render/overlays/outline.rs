//! The shape of any part of a map, for highlighting and framing it.

use crate::geometry::{Bounds, Winding};
use crate::problem::Source;
use crate::scene::Marker;
use crate::world::{Shape, Surface, World};

/// Polygons whose edges outline a source, where the editor shows it. Curved things get their box.
pub fn outline_of(world: &World, source: Source) -> Vec<Winding> {
    let boxed = |bounds: Bounds| if bounds.is_empty() { Vec::new() } else { bounds.faces().into() };
    match source {
        Source::Block | Source::Plug | Source::Node(_) | Source::Entity(0) => Vec::new(),
        Source::Entity(id) => {
            world.entity(id).map_or_else(Vec::new, |entity| boxed(Marker::of(entity, world).bounds))
        }
        Source::Brush(id) | Source::Side(id, _) => {
            let brush = world.placed_brushes().filter(|(brush, _)| brush.source == Source::Brush(id));
            let sides = brush.flat_map(|(brush, model)| brush.sides.iter().map(move |side| (side, model)));
            let sides = sides.filter(|(side, _)| source == Source::Brush(id) || source == side.source);
            sides.map(|(side, model)| side.winding.moved(model.origin)).collect()
        }
        Source::Surface(index)
            if let Some(Surface { shape: Shape::Planar(plane), mesh, .. }) =
                world.surfaces.get(index as usize) =>
        {
            let triangles = mesh
                .all_corners()
                .map(|corners| Winding::from_iter(corners).moved(world.model_of(source).origin));
            Winding::merge(triangles.collect(), plane.normal)
        }
        Source::Patch(_) | Source::Model { .. } | Source::Surface(_) => {
            let own =
                world.live_surfaces().filter(|(_, surface, _)| surface.sources.first() == Some(&source));
            boxed(own.map(|(_, surface, model)| surface.mesh.bounds().moved(model.origin)).collect())
        }
    }
}
