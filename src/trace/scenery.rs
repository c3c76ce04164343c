//! Rays against a world whose movers can be anywhere along their motion.

use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use super::{Hit, Tracer};
use crate::world::{Model, Moment, Surface, World};

/// A triangle of one of the world's surfaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Drawn {
    pub surface: usize,
    pub triangle: usize,
}

/// Each model's triangles, in its own coordinates.
pub struct Scenery(Vec<Tracer<Drawn>>);

/// Scenery at one moment.
pub struct Posed<'a>(Vec<(&'a Tracer<Drawn>, DAffine3, DAffine3)>);

impl Scenery {
    /// Of the surfaces that are drawn, those that are `wanted`.
    pub fn new(world: &World, wanted: impl Fn(&Surface) -> bool) -> Self {
        Self::of(world, world.drawn_surfaces().filter(|(_, own, _)| wanted(own)))
    }

    /// With every level of detail.
    pub fn live(world: &World) -> Self {
        Self::of(world, world.live_surfaces())
    }

    fn of<'a>(world: &World, surfaces: impl Iterator<Item = (usize, &'a Surface, &'a Model)>) -> Self {
        let mut triangles = vec![Vec::new(); world.models.len()];
        for (surface, own, model) in surfaces {
            let all = own
                .mesh
                .all_corners()
                .enumerate()
                .map(|(triangle, corners)| (corners, Drawn { surface, triangle }));
            triangles[world.index_of(model)].extend(all);
        }
        Self(triangles.into_par_iter().map(Tracer::new).collect())
    }

    pub fn at(&self, world: &World, moment: Moment) -> Posed<'_> {
        let models = self.0.iter().zip(&world.models).filter(|(tracer, _)| !tracer.triangles.list.is_empty());
        let placed = models.map(|(tracer, model)| (tracer, model.placement(moment)));
        Posed(placed.map(|(tracer, placement)| (tracer, placement, placement.inverse())).collect())
    }
}

impl Posed<'_> {
    /// As [`Tracer::cast`], in the world's coordinates.
    pub fn cast(
        &self,
        from: DVec3,
        direction: DVec3,
        reach: f64,
        stops: impl Fn(&Hit<Drawn>) -> bool,
    ) -> Option<Hit<Drawn>> {
        self.0.iter().fold(None, |nearest: Option<Hit<Drawn>>, (tracer, placement, back)| {
            let placed = |hit: &Hit<Drawn>| Hit {
                at: from + direction * hit.distance,
                normal: placement.transform_vector3(hit.normal),
                ..*hit
            };
            let (start, along) = (back.transform_point3(from), back.transform_vector3(direction));
            let found = tracer
                .cast(start, along, nearest.map_or(reach, |hit| hit.distance), |hit| stops(&placed(hit)));
            found.as_ref().map(placed).or(nearest)
        })
    }

    /// How far, up to `reach`, a ray gets before it meets either side of anything.
    pub fn clear_for(&self, from: DVec3, direction: DVec3, reach: f64) -> f64 {
        self.cast(from, direction, reach, |_| true).map_or(reach, |hit| hit.distance)
    }
}
