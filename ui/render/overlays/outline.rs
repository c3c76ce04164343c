//! The shape of any part of a map, for highlighting and framing it.

use crate::geometry::{Bounds, Winding};
use crate::problem::{BrushId, Problem, Source};
use crate::scene::Marker;
use crate::world::{Geometry, Model, Moment, Shape, Surface};

/// Polygons whose edges outline a source, where the editor shows it. Curved things get their box.
pub fn outline_of(geometry: &Geometry, source: Source) -> Vec<Winding> {
    match source {
        Source::Block | Source::Plug | Source::Node(_) | Source::Entity(0) => Vec::new(),
        Source::Entity(id) => match geometry.entity(id) {
            Some(entity) => box_faces(Marker::of(entity, geometry).bounds),
            None => Vec::new(),
        },
        Source::Brush(id) => brush_sides(geometry, id, None),
        Source::Side(id, _) => brush_sides(geometry, id, Some(source)),
        Source::Surface(index)
            if let Some(Surface { shape: Shape::Planar(plane), mesh, .. }) =
                geometry.surfaces.get(index as usize) =>
        {
            let origin = geometry.model_of(source).origin;
            let triangles = mesh.all_corners().map(|corners| Winding::from_iter(corners).moved(origin));
            Winding::merge(triangles.collect(), plane.normal)
        }
        Source::Patch(_) | Source::Model { .. } | Source::Surface(_) => {
            let surfaces =
                geometry.live_surfaces().filter(|(_, surface, _)| surface.sources.first() == Some(&source));
            box_faces(surfaces.map(|(_, surface, model)| surface.mesh.bounds().moved(model.origin)).collect())
        }
    }
}

fn box_faces(bounds: Bounds) -> Vec<Winding> {
    if bounds.is_empty() { Vec::new() } else { bounds.faces().into() }
}

fn brush_sides(geometry: &Geometry, id: BrushId, only_side: Option<Source>) -> Vec<Winding> {
    let mut windings = Vec::new();
    for (brush, model) in geometry.placed_brushes().filter(|(brush, _)| brush.source == Source::Brush(id)) {
        for side in &brush.sides {
            if only_side.is_none_or(|wanted| wanted == side.source) {
                windings.push(side.winding.moved(model.origin));
            }
        }
    }
    windings
}

/// The model that a problem's culprit is part of. With no culprit, that is the world.
pub fn culprit_model<'a>(geometry: &'a Geometry, problem: &Problem) -> &'a Model {
    problem.culprit.map_or(&geometry.models[0], |culprit| geometry.model_of(culprit))
}

/// A problem's outline, taken back to where the editor shows the model that it is on.
pub fn outline_as_built(problem: &Problem, model: &Model) -> Vec<Winding> {
    let model_from_world = model.placement(Moment::of(problem)).inverse();
    let as_built = |piece: &Winding| -> Winding {
        piece.iter().map(|&corner| model_from_world.transform_point3(corner) + model.origin).collect()
    };
    problem.outline.iter().map(as_built).collect()
}
