//! Rays against triangles.

mod blockers;
mod scenery;
mod triangles;

use glam::DVec3;
use obvhs::BvhBuildParams;

pub use blockers::{Blocker, Blockers, Filter, RayBundle};
pub use scenery::{PosedScenery, Scenery, SurfaceTriangle};

use self::triangles::TriangleTree;
use crate::geometry::{Bounds, ray_end, rough_ray, triangle_normal};

/// Each triangle carries a `T`, which says what it is part of.
pub struct Tracer<T> {
    triangles: TriangleTree<([DVec3; 3], T)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit<T> {
    pub what: T,
    pub at: DVec3,
    pub distance: f64,
    /// The triangle's front normal, whichever side was hit.
    pub normal: DVec3,
    pub from_front: bool,
}

impl<T: Copy> Tracer<T> {
    pub fn new(triangles: impl IntoIterator<Item = ([DVec3; 3], T)>) -> Self {
        let triangles: Vec<_> = triangles.into_iter().collect();
        Self {
            triangles: TriangleTree::new(&triangles, BvhBuildParams::fastest_build(), |corners, what| {
                (corners, what)
            }),
        }
    }

    /// The nearest hit along a unit direction that `stops` the ray.
    pub fn cast(
        &self,
        from: DVec3,
        direction: DVec3,
        reach: f64,
        stops: impl Fn(&Hit<T>) -> bool,
    ) -> Option<Hit<T>> {
        let mut nearest: Option<Hit<T>> = None;
        self.triangles.along(rough_ray(from, direction, reach), |_, triangle| {
            let hit = Self::hit(triangle, from, direction)?;
            let limit = nearest.map_or(reach, |best| best.distance);
            if hit.distance < limit && stops(&hit) {
                nearest = Some(hit);
                return Some(ray_end(hit.distance));
            }
            None
        });
        nearest
    }

    /// Every hit along a unit direction, in no order.
    pub fn all(&self, from: DVec3, direction: DVec3, reach: f64) -> Vec<Hit<T>> {
        let mut hits = Vec::new();
        self.triangles.along(rough_ray(from, direction, reach), |_, triangle| {
            if let Some(hit) = Self::hit(triangle, from, direction)
                && hit.distance < reach
            {
                hits.push(hit);
            }
            None
        });
        hits
    }

    /// Visits the triangles that may be in a box.
    pub fn overlapping(&self, bounds: Bounds, mut visit: impl FnMut([DVec3; 3], T)) {
        self.triangles.overlapping(bounds, |&(corners, what)| visit(corners, what));
    }

    /// Triangles that share an edge get exactly opposite signs for it, so no ray slips between them.
    fn hit(&(corners, what): &([DVec3; 3], T), from: DVec3, direction: DVec3) -> Option<Hit<T>> {
        let [a, b, c] = corners.map(|corner| corner - from);
        let edge_sides =
            DVec3::new(a.cross(b).dot(direction), b.cross(c).dot(direction), c.cross(a).dot(direction));
        if edge_sides.min_element() < 0.0 && edge_sides.max_element() > 0.0 {
            return None;
        }
        let normal = triangle_normal(corners).try_normalize()?;
        let approach = normal.dot(direction);
        let distance = normal.dot(a) / approach;
        (distance >= 0.0 && distance.is_finite()).then(|| Hit {
            what,
            at: from + direction * distance,
            distance,
            normal,
            from_front: approach < 0.0,
        })
    }
}
