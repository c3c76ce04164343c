//! Shadow rays. They are most of what a compile costs, so they are `f32`.

use glam::{DVec2, DVec3, Vec3, Vec3A};
use obvhs::BvhBuildParams;
use obvhs::ray::Ray;

use super::triangles::Triangles;
use crate::assets::{Image, texel_at};
use crate::formats::map::ShaderId;
use crate::geometry::ray;
use crate::problem::EntityId;

/// Triangles overlap by this share of their size, so that no ray slips between them.
const OVERLAP: f32 = 1e-4;

/// What a triangle does to light.
#[derive(Clone, Copy)]
pub enum Blocker {
    Solid,
    Patch,
    /// Part of this `misc_model`.
    Model(EntityId),
    Sky(ShaderId),
    /// Its place in the list of filters.
    Filter(u32),
}

pub struct Filter<'a> {
    pub image: &'a Image,
    pub uvs: [DVec2; 3],
    pub by_alpha: bool,
    pub by_color: bool,
}

pub struct Blockers<'a> {
    all: Triangles<(Edges, Blocker)>,
    /// With these by themselves, a ray to the sun has an end, and can stop at anything in its way.
    sky: Triangles<(Edges, Blocker)>,
    filters: Vec<Filter<'a>>,
}

/// A triangle's corner, and the two edges from it.
type Edges = [Vec3A; 3];

/// The rays from some neighbouring places to one light.
#[derive(Clone, Copy)]
pub struct Bundle {
    /// A model that casts no shadow on them.
    own: Option<EntityId>,
    /// What is nearer than this to where they start does not count.
    near: f32,
    passes_patches: bool,
    /// What stopped the last of them is likely to stop the next.
    last: Option<usize>,
}

impl Bundle {
    pub fn new(own: Option<EntityId>, near: f32, passes_patches: bool) -> Self {
        Self { own, near, passes_patches, last: None }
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

impl<'a> Blockers<'a> {
    pub fn new(triangles: &[([DVec3; 3], Blocker)], filters: Vec<Filter<'a>>) -> Self {
        let tree = |triangles: &[_]| {
            Triangles::new(triangles, BvhBuildParams::fast_build(), |corners, blocker| {
                let [a, b, c] = corners.map(|corner| corner.as_vec3a());
                ([a, b - a, c - a], blocker)
            })
        };
        let sky: Vec<_> = triangles.iter().filter(|own| matches!(own.1, Blocker::Sky(_))).copied().collect();
        Self { all: tree(triangles), sky: tree(&sky), filters }
    }

    /// How far it is to the sky along a unit direction, and which sky that is.
    pub fn sky(&self, from: Vec3A, direction: Vec3A, bundle: &Bundle) -> Option<(f32, ShaderId)> {
        let mut nearest = None;
        self.sky.along(ray(from, direction, bundle.near, f32::MAX), |ray, (edges, blocker)| {
            let Blocker::Sky(shader) = *blocker else { return None };
            Some(nearest.insert((crossing(ray, edges)?.0, shader)).0)
        });
        nearest
    }

    /// The share of each colour that gets some way along a unit direction.
    pub fn passing(&self, from: Vec3A, direction: Vec3A, reach: f32, bundle: &mut Bundle) -> Vec3 {
        let ray = ray(from, direction, bundle.near, reach);
        if bundle.last.is_some_and(|last| crossing(&ray, &self.all.list[last].0).is_some()) {
            return Vec3::ZERO;
        }
        let (mut passed, mut last_filter) = (Vec3::ONE, f32::NEG_INFINITY);
        let stopper = self.all.any(ray, |(edges, blocker)| {
            crossing(&ray, edges).is_some_and(|(distance, u, v)| match *blocker {
                Blocker::Model(entity) => bundle.own != Some(entity),
                Blocker::Patch => !bundle.passes_patches,
                Blocker::Filter(filter) => {
                    // The two halves of a pane overlap.
                    if (distance - std::mem::replace(&mut last_filter, distance)).abs() > 0.01 {
                        passed *= self.filters[filter as usize].passes(u, v);
                    }
                    false
                }
                Blocker::Solid | Blocker::Sky(_) => true,
            })
        });
        bundle.last = stopper.or(bundle.last);
        if stopper.is_some() { Vec3::ZERO } else { passed }
    }
}

/// How far along the ray, and along each of the two edges.
#[inline(always)]
fn crossing(ray: &Ray, &[corner, first, second]: &Edges) -> Option<(f32, f32, f32)> {
    let (across, offset) = (ray.direction.cross(second), ray.origin - corner);
    let (scale, up) = (first.dot(across).recip(), offset.cross(first));
    let (u, v, distance) =
        (offset.dot(across) * scale, ray.direction.dot(up) * scale, second.dot(up) * scale);
    let is_inside = (u >= -OVERLAP) & (v >= -OVERLAP) & (u + v <= 1.0 + OVERLAP);
    (is_inside & (distance > ray.tmin) & (distance < ray.tmax)).then_some((distance, u, v))
}
