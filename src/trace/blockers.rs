//! Shadow rays. They are most of what a compile costs, so they are `f32`.

use glam::{DVec2, DVec3, Vec3, Vec3A};
use obvhs::BvhBuildParams;
use obvhs::ray::Ray;

use super::triangles::TriangleTree;
use crate::assets::{Image, texel_at};
use crate::formats::map::ShaderId;
use crate::geometry::ray;
use crate::problem::EntityId;

/// Triangles overlap by this share of their size, so that no ray slips between them.
const OVERLAP: f32 = 1e-4;
/// Filter triangles that a ray meets within this many world units are one pane, since the halves of a pane overlap.
const SAME_PANE: f32 = 0.01;

/// What a triangle does to light.
#[derive(Clone, Copy)]
pub enum Blocker {
    Solid,
    Patch,
    /// Part of this `misc_model`.
    Model(EntityId),
    Sky(ShaderId),
    /// An index into the list of filters.
    Filter(u32),
}

pub struct Filter<'a> {
    pub image: &'a Image,
    pub uvs: [DVec2; 3],
    pub by_alpha: bool,
    pub by_color: bool,
}

pub struct Blockers<'a> {
    all: TriangleTree<(EdgeTriangle, Blocker)>,
    /// The sky's triangles again. With these apart, a ray to the sun has an end, and can stop at anything in its way.
    sky: TriangleTree<(EdgeTriangle, Blocker)>,
    filters: Vec<Filter<'a>>,
}

/// A triangle's corner, and the two edges from it.
type EdgeTriangle = [Vec3A; 3];

/// Where a ray meets a triangle.
struct Crossing {
    distance: f32,
    /// The shares of the triangle's first and second edges.
    u: f32,
    v: f32,
}

/// What the rays from some neighbouring samples to one light have in common.
#[derive(Clone, Copy)]
pub struct RayBundle {
    /// A model that casts no shadow on the samples.
    ignored_model: Option<EntityId>,
    /// Triangles nearer than this to a ray's start are ignored.
    near: f32,
    passes_patches: bool,
    /// The triangle that stopped the last ray, which is likely to stop the next.
    last_blocker: Option<usize>,
}

impl RayBundle {
    pub fn new(ignored_model: Option<EntityId>, near: f32, passes_patches: bool) -> Self {
        Self { ignored_model, near, passes_patches, last_blocker: None }
    }
}

impl Filter<'_> {
    /// The share of each colour that passes through a point of the triangle.
    fn transmission(&self, u: f32, v: f32) -> Vec3 {
        let [a, b, c] = self.uvs;
        let texel = texel_at(self.image, a + (b - a) * f64::from(u) + (c - a) * f64::from(v));
        let [red, green, blue, alpha] = texel.0.map(|channel| f32::from(channel) / 255.0);
        let color = if self.by_color { Vec3::new(red, green, blue) } else { Vec3::ONE };
        color * if self.by_alpha { 1.0 - alpha } else { 1.0 }
    }
}

impl<'a> Blockers<'a> {
    pub fn new(triangles: &[([DVec3; 3], Blocker)], filters: Vec<Filter<'a>>) -> Self {
        let tree = |triangles: &[_]| {
            TriangleTree::new(triangles, BvhBuildParams::fast_build(), |corners, blocker| {
                let [a, b, c] = corners.map(|corner| corner.as_vec3a());
                ([a, b - a, c - a], blocker)
            })
        };
        let sky: Vec<_> =
            triangles.iter().filter(|(_, blocker)| matches!(blocker, Blocker::Sky(_))).copied().collect();
        Self { all: tree(triangles), sky: tree(&sky), filters }
    }

    /// How far it is to the sky along a unit direction, and which sky that is.
    pub fn sky(&self, from: Vec3A, direction: Vec3A, bundle: &RayBundle) -> Option<(f32, ShaderId)> {
        let mut nearest = None;
        self.sky.along(ray(from, direction, bundle.near, f32::MAX), |ray, (edges, blocker)| {
            let Blocker::Sky(shader) = *blocker else { return None };
            let distance = crossing(ray, edges)?.distance;
            nearest = Some((distance, shader));
            Some(distance)
        });
        nearest
    }

    /// The share of each colour that gets as far as `reach` along a unit direction.
    pub fn passing(&self, from: Vec3A, direction: Vec3A, reach: f32, bundle: &mut RayBundle) -> Vec3 {
        let ray = ray(from, direction, bundle.near, reach);
        if bundle
            .last_blocker
            .is_some_and(|last_blocker| crossing(&ray, &self.all.list[last_blocker].0).is_some())
        {
            return Vec3::ZERO;
        }
        let mut passed = Vec3::ONE;
        let mut last_filter_distance = f32::NEG_INFINITY;
        let stopper = self.all.any(ray, |(edges, blocker)| {
            let Some(Crossing { distance, u, v }) = crossing(&ray, edges) else { return false };
            match *blocker {
                Blocker::Model(entity) => bundle.ignored_model != Some(entity),
                Blocker::Patch => !bundle.passes_patches,
                Blocker::Filter(filter) => {
                    if (distance - last_filter_distance).abs() > SAME_PANE {
                        passed *= self.filters[filter as usize].transmission(u, v);
                    }
                    last_filter_distance = distance;
                    false
                }
                Blocker::Solid | Blocker::Sky(_) => true,
            }
        });
        bundle.last_blocker = stopper.or(bundle.last_blocker);
        if stopper.is_some() { Vec3::ZERO } else { passed }
    }
}

/// The Möller-Trumbore test.
#[inline(always)]
fn crossing(ray: &Ray, &[corner, first, second]: &EdgeTriangle) -> Option<Crossing> {
    let across = ray.direction.cross(second);
    let offset = ray.origin - corner;
    let scale = first.dot(across).recip();
    let up = offset.cross(first);
    let u = offset.dot(across) * scale;
    let v = ray.direction.dot(up) * scale;
    let distance = second.dot(up) * scale;
    let is_inside = (u >= -OVERLAP) & (v >= -OVERLAP) & (u + v <= 1.0 + OVERLAP);
    (is_inside & (distance > ray.tmin) & (distance < ray.tmax)).then_some(Crossing { distance, u, v })
}
