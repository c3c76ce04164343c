//! The tree that every ray goes through. It is eight boxes wide, and they are tested together.

use std::hash::BuildHasher;
use std::time::Duration;

use glam::{DVec3, UVec2, Vec3A};
use obvhs::cwbvh::CwBvh;
use obvhs::cwbvh::builder::build_cwbvh;
use obvhs::ray::{Ray, RayHit};
use obvhs::{BvhBuildParams, traverse};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::geometry::{Bounds, rounded_out};

/// No tree can separate copies of one triangle, so more than this many would take quadratic time and show nothing new.
const MAX_COPIES: usize = 32;

/// How a ray meets a `T` is up to the caller: light wants speed, and caulk exactness.
pub struct TriangleTree<T> {
    tree: CwBvh,
    /// In the tree's order.
    pub list: Vec<T>,
}

impl<T> TriangleTree<T> {
    /// `store` makes the value that is kept for each triangle.
    pub fn new<Tag: Copy>(
        triangles: &[([DVec3; 3], Tag)],
        build_params: BvhBuildParams,
        store: impl Fn([DVec3; 3], Tag) -> T,
    ) -> Self {
        let mut copies: FxHashMap<u64, usize> =
            FxHashMap::with_capacity_and_hasher(triangles.len(), FxBuildHasher);
        let is_needed = |(corners, _): &&([DVec3; 3], Tag)| {
            let count = copies.entry(FxBuildHasher.hash_one(bytemuck::bytes_of(corners))).or_default();
            *count += 1;
            *count <= MAX_COPIES
        };
        let triangles: Vec<_> = triangles.iter().filter(is_needed).collect();
        let boxes: Vec<_> = triangles.iter().map(|(corners, _)| rounded_out(Bounds::of(*corners))).collect();
        let tree = build_cwbvh(&boxes, build_params, &mut Duration::default());
        let in_order = tree.primitive_indices.iter().map(|&index| *triangles[index as usize]);
        Self { list: in_order.map(|(corners, tag)| store(corners, tag)).collect(), tree }
    }

    /// Visits the triangles along a ray. When `intersect` returns a distance, the ray ends there.
    #[inline]
    pub fn along(&self, ray: Ray, mut intersect: impl FnMut(&Ray, &T) -> Option<f32>) {
        if !self.list.is_empty() {
            let intersect =
                |ray: &Ray, index: usize| intersect(ray, &self.list[index]).unwrap_or(f32::INFINITY);
            self.tree.ray_traverse(ray, &mut RayHit::none(), intersect);
        }
    }

    /// The index in `list` of any triangle that `stops` a ray.
    #[inline]
    pub fn any(&self, ray: Ray, mut stops: impl FnMut(&T) -> bool) -> Option<usize> {
        let mut found = None;
        if !self.list.is_empty() {
            self.tree.ray_traverse_miss(ray, |_, index| {
                found = stops(&self.list[index]).then_some(index);
                if found.is_some() { 0.0 } else { f32::INFINITY }
            });
        }
        found
    }

    /// Visits the triangles that may be in a box.
    pub fn overlapping(&self, bounds: Bounds, mut visit: impl FnMut(&T)) {
        if !self.list.is_empty() {
            let within = rounded_out(bounds);
            let mut state = self.tree.new_traversal(Vec3A::ONE);
            let mut node;
            traverse!(self.tree, node, state, node.intersect_aabb(&within, state.oct_inv4), {
                visit(&self.list[state.primitive_id as usize])
            });
        }
    }
}
