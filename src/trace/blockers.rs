//! Shadow rays. They are most of what a compile costs, so they are `f32`, in a tree eight boxes wide.

use std::time::Duration;

use glam::{DVec2, DVec3, Vec3, Vec3A};
use obvhs::BvhBuildParams;
use obvhs::cwbvh::CwBvh;
use obvhs::cwbvh::builder::build_cwbvh;
use obvhs::ray::{Ray, RayHit};
use obvhs::triangle::Triangle;

use crate::assets::{Image, texel_at};
use crate::formats::map::ShaderId;
use crate::problem::EntityId;

/// Triangles overlap by this share of their size, so that no ray slips between them.
const OVERLAP: f32 = 1e-4;

/// What a triangle does to light.
#[derive(Clone, Copy)]
pub enum Blocker<'a> {
    Solid,
    /// Part of this `misc_model`.
    Model(EntityId),
    Sky(ShaderId),
    Filter(&'a Filter<'a>),
}

pub struct Filter<'a> {
    pub image: &'a Image,
    pub uvs: [DVec2; 3],
    pub by_alpha: bool,
    pub by_color: bool,
}

pub struct Blockers<'a> {
    all: Triangles<'a>,
    /// With these by themselves, a ray to the sun has an end, and can stop at anything in its way.
    sky: Triangles<'a>,
}

struct Triangles<'a> {
    tree: CwBvh,
    /// A corner, and the two edges from it, in the tree's order.
    list: Vec<([Vec3A; 3], Blocker<'a>)>,
}

/// The rays from some neighbouring places to one light.
#[derive(Clone, Copy)]
pub struct Bundle {
    /// A model that casts no shadow on them.
    own: Option<EntityId>,
    /// What is nearer than this to where they start does not count.
    near: f32,
    /// What stopped the last of them is likely to stop the next.
    last: Option<usize>,
}

impl Bundle {
    pub fn new(own: Option<EntityId>, near: f32) -> Self {
        Self { own, near, last: None }
    }
}

impl Filter<'_> {
    fn passes(&self, u: f32, v: f32) -> Vec3 {
        let [a, b, c] = self.uvs;
        let texel = texel_at(self.image, a + (b - a) * f64::from(u) + (c - a) * f64::from(v));
        let [red, green, blue, alpha] = texel.0.map(|channel| f32::from(channel) / 255.0);
        let color = if self.by_color { Vec3::new(red, green, blue) } else { Vec3::ONE };
        color * if self.by_alpha { 1.0 - alpha } else { 1.0 }
    }
}

impl<'a> Triangles<'a> {
    fn new(triangles: Vec<&([DVec3; 3], Blocker<'a>)>) -> Self {
        let corners = triangles.iter().map(|(corners, _)| corners.map(|corner| corner.as_vec3a()));
        let corners: Vec<Triangle> = corners.map(|[v0, v1, v2]| Triangle { v0, v1, v2 }).collect();
        let tree = build_cwbvh(&corners, BvhBuildParams::fast_build(), &mut Duration::default());
        let in_order = tree.primitive_indices.iter().map(|&index| {
            let Triangle { v0, v1, v2 } = corners[index as usize];
            ([v0, v1 - v0, v2 - v0], triangles[index as usize].1)
        });
        Self { list: in_order.collect(), tree }
    }
}

impl<'a> Blockers<'a> {
    pub fn new(triangles: &[([DVec3; 3], Blocker<'a>)]) -> Self {
        let sky = triangles.iter().filter(|(_, blocker)| matches!(blocker, Blocker::Sky(_)));
        Self { all: Triangles::new(triangles.iter().collect()), sky: Triangles::new(sky.collect()) }
    }

    /// How far it is to the sky along a unit direction, and which sky that is.
    pub fn sky(&self, from: Vec3A, direction: Vec3A, bundle: &Bundle) -> Option<(f32, ShaderId)> {
        let (Triangles { tree, list }, mut hit) = (&self.sky, RayHit::none());
        let meet = |ray: &Ray, index: usize| crossing(ray, &list[index].0).map_or(f32::INFINITY, |met| met.0);
        let is_met = !list.is_empty()
            && tree.ray_traverse(Ray::new(from, direction, bundle.near, f32::MAX), &mut hit, meet);
        match list.get(hit.primitive_id as usize).filter(|_| is_met)?.1 {
            Blocker::Sky(shader) => Some((hit.t, shader)),
            _ => None,
        }
    }

    /// The share of each colour that gets some way along a unit direction.
    pub fn passing(&self, from: Vec3A, direction: Vec3A, reach: f32, bundle: &mut Bundle) -> Vec3 {
        let (Triangles { tree, list }, ray) = (&self.all, Ray::new(from, direction, bundle.near, reach));
        if bundle.last.is_some_and(|last| crossing(&ray, &list[last].0).is_some()) {
            return Vec3::ZERO;
        }
        let (mut passed, mut last_filter) = (Vec3::ONE, f32::NEG_INFINITY);
        let meet = |ray: &Ray, index: usize| {
            let (triangle, blocker) = &list[index];
            let Some((distance, u, v)) = crossing(ray, triangle) else { return f32::INFINITY };
            match *blocker {
                Blocker::Model(entity) if bundle.own == Some(entity) => {}
                Blocker::Filter(filter) => {
                    // The two halves of a pane overlap.
                    if (distance - std::mem::replace(&mut last_filter, distance)).abs() > 0.01 {
                        passed *= filter.passes(u, v);
                    }
                }
                _ => {
                    bundle.last = Some(index);
                    return distance;
                }
            }
            f32::INFINITY
        };
        if list.is_empty() || tree.ray_traverse_miss(ray, meet) { passed } else { Vec3::ZERO }
    }
}

/// How far along the ray, and along each of the two edges.
#[inline(always)]
fn crossing(ray: &Ray, &[corner, first, second]: &[Vec3A; 3]) -> Option<(f32, f32, f32)> {
    let (across, offset) = (ray.direction.cross(second), ray.origin - corner);
    let (scale, up) = (first.dot(across).recip(), offset.cross(first));
    let (u, v, distance) =
        (offset.dot(across) * scale, ray.direction.dot(up) * scale, second.dot(up) * scale);
    let is_inside = (u >= -OVERLAP) & (v >= -OVERLAP) & (u + v <= 1.0 + OVERLAP);
    (is_inside & (distance > ray.tmin) & (distance < ray.tmax)).then_some((distance, u, v))
}
