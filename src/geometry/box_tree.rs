//! Finds which of many boxes overlap a box or lie along a ray.

use std::time::Duration;

use glam::{DVec3, Vec3A};
use obvhs::BvhBuildParams;
use obvhs::aabb::Aabb;
use obvhs::bvh2::Bvh2;
use obvhs::bvh2::builder::build_bvh2;
use obvhs::ray::{Ray, RayHit};

use super::Bounds;

/// Boxes and rays grow by this many world units, which covers the rounding of coordinates to `f32`.
const MARGIN: f64 = 1.0 / 32.0;

/// Items are known by their place in the list given to [`BoxTree::new`]. Queries may report an item
/// that narrowly misses, and never leave one out.
pub struct BoxTree(Bvh2);

/// An `f32` box that is sure to hold `bounds`.
pub fn rounded_out(bounds: Bounds) -> Aabb {
    let bounds = bounds.grown(MARGIN);
    Aabb::new(bounds.min.as_vec3a(), bounds.max.as_vec3a())
}

/// An `f32` ray that is sure to be at least `reach` long.
pub fn rough_ray(from: DVec3, direction: DVec3, reach: f64) -> Ray {
    ray(from.as_vec3a(), direction.as_vec3a(), 0.0, ray_end(reach))
}

#[inline]
pub fn ray(from: Vec3A, direction: Vec3A, near: f32, far: f32) -> Ray {
    // Adding zero turns -0 into 0. The wide tree takes -0 to point both ways, and misses everything.
    Ray::new(from, direction + 0.0, near, far)
}

/// A distance in `f32` that is sure to be no less than `distance`.
pub fn ray_end(distance: f64) -> f32 {
    (distance + MARGIN) as f32
}

impl BoxTree {
    pub fn new(boxes: impl IntoIterator<Item = Bounds>) -> Self {
        let boxes: Vec<Aabb> = boxes.into_iter().map(rounded_out).collect();
        Self(build_bvh2(&boxes, BvhBuildParams::fastest_build(), &mut Duration::default()))
    }

    pub fn overlapping(&self, bounds: Bounds, mut visit: impl FnMut(usize)) {
        self.0.aabb_traverse(rounded_out(bounds), |tree, node| {
            let node = &tree.nodes[node as usize];
            for item in &tree.primitive_indices[node.first_index as usize..][..node.prim_count as usize] {
                visit(*item as usize);
            }
            true
        });
    }

    /// Visits items along a unit direction.
    pub fn along(&self, from: DVec3, direction: DVec3, reach: f64, mut visit: impl FnMut(usize)) {
        if !self.0.nodes.is_empty() {
            self.0.ray_traverse(rough_ray(from, direction, reach), &mut RayHit::none(), |_, slot| {
                visit(self.0.primitive_indices[slot] as usize);
                f32::INFINITY
            });
        }
    }
}
