//! Rays against a map whose movers can be anywhere along their motion.

use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use super::{Hit, Tracer};
use crate::world::{Geometry, Model, Moment, Surface};

/// A triangle of one of the geometry's surfaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SurfaceTriangle {
    pub surface: usize,
    pub triangle: usize,
}

/// A tracer for each of the geometry's models, in that model's coordinates.
pub struct Scenery(Vec<Tracer<SurfaceTriangle>>);

/// A [`Scenery`] with its movers where they are at one moment.
pub struct PosedScenery<'a>(Vec<PosedModel<'a>>);

struct PosedModel<'a> {
    tracer: &'a Tracer<SurfaceTriangle>,
    world_from_model: DAffine3,
    model_from_world: DAffine3,
}

impl Scenery {
    /// Traces the drawn surfaces that are `wanted`.
    pub fn new(geometry: &Geometry, wanted: impl Fn(&Surface) -> bool) -> Self {
        Self::of(geometry, geometry.drawn_surfaces().filter(|(_, surface, _)| wanted(surface)))
    }

    /// Traces every surface, in every level of detail.
    pub fn live(geometry: &Geometry) -> Self {
        Self::of(geometry, geometry.live_surfaces())
    }

    fn of<'a>(geometry: &Geometry, surfaces: impl Iterator<Item = (usize, &'a Surface, &'a Model)>) -> Self {
        let mut triangles = vec![Vec::new(); geometry.models.len()];
        for (index, surface, model) in surfaces {
            let of_model = &mut triangles[geometry.index_of(model)];
            for (triangle, corners) in surface.mesh.all_corners().enumerate() {
                of_model.push((corners, SurfaceTriangle { surface: index, triangle }));
            }
        }
        Self(triangles.into_par_iter().map(Tracer::new).collect())
    }

    pub fn at(&self, geometry: &Geometry, moment: Moment) -> PosedScenery<'_> {
        let models =
            self.0.iter().zip(&geometry.models).filter(|(tracer, _)| !tracer.triangles.list.is_empty());
        let posed = models.map(|(tracer, model)| {
            let world_from_model = model.placement(moment);
            PosedModel { tracer, world_from_model, model_from_world: world_from_model.inverse() }
        });
        PosedScenery(posed.collect())
    }
}

impl PosedScenery<'_> {
    /// As [`Tracer::cast`], in the world's coordinates.
    pub fn cast(
        &self,
        from: DVec3,
        direction: DVec3,
        reach: f64,
        stops: impl Fn(&Hit<SurfaceTriangle>) -> bool,
    ) -> Option<Hit<SurfaceTriangle>> {
        let mut nearest: Option<Hit<SurfaceTriangle>> = None;
        for PosedModel { tracer, world_from_model, model_from_world } in &self.0 {
            let in_world = |hit: &Hit<SurfaceTriangle>| Hit {
                at: from + direction * hit.distance,
                normal: world_from_model.transform_vector3(hit.normal),
                ..*hit
            };
            let local_from = model_from_world.transform_point3(from);
            let local_direction = model_from_world.transform_vector3(direction);
            let limit = nearest.map_or(reach, |hit| hit.distance);
            if let Some(hit) = tracer.cast(local_from, local_direction, limit, |hit| stops(&in_world(hit))) {
                nearest = Some(in_world(&hit));
            }
        }
        nearest
    }

    /// How far, up to `reach`, a ray gets before it meets either side of anything.
    pub fn clear_for(&self, from: DVec3, direction: DVec3, reach: f64) -> f64 {
        self.cast(from, direction, reach, |_| true).map_or(reach, |hit| hit.distance)
    }
}
