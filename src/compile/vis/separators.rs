//! The planes that bound every line through two polygons, beyond the second.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x8};
use glam::Vec3;

use super::graph::OneWayPortal;
use super::polygon::{Edges, LANES, Polygon, Vec3x8};
use crate::geometry::{Plane, Winding};

/// Lets two polygons share an edge despite rounding, in world units.
const SLACK: f32 = 0.0002;
/// A plane steeper than this lies almost in its polygon, and bounds nothing worth the risk.
const MAX_SLOPE: f32 = 1e4;
/// Keeps a corner that lies on the portal's plane from dividing by zero, in world units.
const MIN_HEIGHT: f32 = 1e-6;

/// One plane in each lane, with the beam in front. An unused lane has everything in front.
#[derive(Clone, Copy)]
pub struct Separators {
    normals: [[f32; LANES]; 3],
    dists: [f32; LANES],
}

/// A polygon ready to have planes hinged on its edges.
pub struct Hinges<S: Simd> {
    edges: Edges<S>,
    /// How far the polygon reaches along each edge's normal.
    edge_dists: f32x8<S>,
}

impl<S: Simd> Hinges<S> {
    #[inline(always)]
    pub fn new(simd: S, polygon: &Polygon, normal: Vec3) -> Self {
        let edges = polygon.edges(simd, normal);
        let mut edge_dists = edges.outward.dot_one(polygon.corner(0));
        for lane in 1..polygon.count {
            edge_dists = edge_dists.max(edges.outward.dot_one(polygon.corner(lane)));
        }
        Self { edges, edge_dists }
    }

    /// Turns a plane about each edge until it has this polygon on one side and `other` on the other.
    ///
    /// `toward` is 1 if `other` is ahead of `portal` and -1 if behind. Either way the polygon that is
    /// further along the beam ends up in front.
    #[inline(always)]
    pub fn separate(&self, simd: S, portal: &OneWayPortal, toward: f32, other: &Polygon) -> Separators {
        let up = portal.normal * toward;
        let base = portal.dist * toward;
        let outward = self.edges.outward;
        // The plane is `slope * height = inset`, where the inset is measured inward from the edge.
        let mut slope = f32x8::splat(simd, -MAX_SLOPE);
        let mut lowest = f32::INFINITY;
        for lane in 0..other.count {
            let corner = other.corner(lane);
            let inset = self.edge_dists - outward.dot_one(corner);
            let height = up.dot(corner) - base;
            slope = slope.max((inset - SLACK) * (1.0 / height.max(MIN_HEIGHT)));
            lowest = lowest.min(height);
        }
        // An edge's normal is of unit length, or zero in an unused lane.
        let mut usable = slope.simd_le(MAX_SLOPE) & outward.dot(outward).simd_gt(0.5);
        if lowest < -SLACK {
            for lane in 0..other.count {
                let corner = other.corner(lane);
                let inset = self.edge_dists - outward.dot_one(corner);
                let height = up.dot(corner) - base;
                if height < -SLACK {
                    usable &= (inset - SLACK).simd_le(slope * height);
                }
            }
        }
        let scale = f32x8::splat(simd, toward) / (slope * slope + 1.0).sqrt();
        let zero = f32x8::splat(simd, 0.0);
        let slope = slope.min(MAX_SLOPE);
        Separators {
            normals: ((Vec3x8::splat(simd, up) * slope + outward) * usable.select(scale, zero)).store(),
            dists: usable.select((slope * base + self.edge_dists) * scale, zero - 1.0).to_array(),
        }
    }
}

impl Separators {
    pub const OPEN: Self = Self { normals: [[0.0; LANES]; 3], dists: [-1.0; LANES] };

    #[inline(always)]
    pub fn distances<S: Simd>(&self, simd: S, point: Vec3) -> f32x8<S> {
        Vec3x8::load(simd, &self.normals).dot_one(point) - f32x8::load_array_ref(simd, &self.dists)
    }

    #[inline(always)]
    pub fn plane(&self, lane: usize) -> (Vec3, f32) {
        let lane = lane % LANES;
        (Vec3::new(self.normals[0][lane], self.normals[1][lane], self.normals[2][lane]), self.dists[lane])
    }
}

/// The planes that a flow would use, for display. The view beyond `pass` is in front of each.
pub fn separating_planes(source: &Winding, pass: &Winding) -> Vec<Plane> {
    let origin = source.center();
    let to_local = |winding: &Winding| {
        let normal = -winding.normal();
        let corners = winding.iter().map(|corner| (corner - origin).as_vec3());
        let dist = normal.dot(winding[0] - origin) as f32;
        (
            Polygon::new(corners),
            OneWayPortal { normal: normal.as_vec3(), dist, to: 0, plane_id: 0, is_sky: false },
        )
    };
    let (source, source_portal) = to_local(source);
    let (pass, pass_portal) = to_local(pass);
    let both = dispatch!(fearless_simd::Level::new(), simd => [
        Hinges::new(simd, &source, source_portal.normal).separate(simd, &source_portal, 1.0, &pass),
        Hinges::new(simd, &pass, pass_portal.normal).separate(simd, &pass_portal, -1.0, &source),
    ]);
    let planes = both.into_iter().flat_map(|separators| (0..LANES).map(move |lane| separators.plane(lane)));
    let used = planes.filter(|(normal, _)| *normal != Vec3::ZERO);
    used.map(|(normal, dist)| Plane { normal: normal.as_dvec3(), dist: dist.into() }.moved(origin)).collect()
}
