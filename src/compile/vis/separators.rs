//! The planes that bound every line through two polygons, beyond the second.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x8};
use glam::Vec3;

use super::graph::Gate;
use super::polygon::{Edges, LANES, Polygon, Wide};
use crate::geometry::{Plane, Winding};

/// Lets two polygons share an edge despite rounding.
const SLACK: f32 = 0.0002;
/// A plane steeper than this lies almost in its polygon, and bounds nothing worth the risk.
const STEEPEST: f32 = 1e4;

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
    reach: f32x8<S>,
}

impl<S: Simd> Hinges<S> {
    #[inline(always)]
    pub fn new(simd: S, polygon: &Polygon, normal: Vec3) -> Self {
        let edges = polygon.edges(simd, normal);
        let mut reach = edges.outward.dot_one(polygon.corner(0));
        for lane in 1..polygon.count {
            reach = reach.max(edges.outward.dot_one(polygon.corner(lane)));
        }
        Self { edges, reach }
    }

    /// Turns a plane about each edge until it has this polygon on one side and `other` on the other.
    ///
    /// `toward` is 1 if `other` is ahead of `gate` and -1 if behind. Either way the polygon that is
    /// further along the beam ends up in front.
    #[inline(always)]
    pub fn separate(&self, simd: S, gate: &Gate, toward: f32, other: &Polygon) -> Separators {
        let (up, level, outward) = (gate.normal * toward, gate.dist * toward, self.edges.outward);
        // The plane is `slope * height = inset`, where the inset is measured inward from the edge.
        let mut slope = f32x8::splat(simd, -STEEPEST);
        let mut lowest = f32::INFINITY;
        for lane in 0..other.count {
            let corner = other.corner(lane);
            let (inset, height) = (self.reach - outward.dot_one(corner), up.dot(corner) - level);
            slope = slope.max((inset - SLACK) * (1.0 / height.max(1e-6)));
            lowest = lowest.min(height);
        }
        let mut usable = slope.simd_le(STEEPEST) & outward.dot(outward).simd_gt(0.5);
        if lowest < -SLACK {
            for lane in 0..other.count {
                let corner = other.corner(lane);
                let (inset, height) = (self.reach - outward.dot_one(corner), up.dot(corner) - level);
                if height < -SLACK {
                    usable &= (inset - SLACK).simd_le(slope * height);
                }
            }
        }
        let scale = f32x8::splat(simd, toward) / (slope * slope + 1.0).sqrt();
        let (zero, slope) = (f32x8::splat(simd, 0.0), slope.min(STEEPEST));
        Separators {
            normals: ((Wide::splat(simd, up) * slope + outward) * usable.select(scale, zero)).store(),
            dists: usable.select((slope * level + self.reach) * scale, zero - 1.0).to_array(),
        }
    }
}

impl Separators {
    pub const OPEN: Self = Self { normals: [[0.0; LANES]; 3], dists: [-1.0; LANES] };

    #[inline(always)]
    pub fn distances<S: Simd>(&self, simd: S, point: Vec3) -> f32x8<S> {
        Wide::load(simd, &self.normals).dot_one(point) - f32x8::load_array_ref(simd, &self.dists)
    }

    #[inline(always)]
    pub fn plane(&self, lane: usize) -> (Vec3, f32) {
        let lane = lane % LANES;
        (Vec3::new(self.normals[0][lane], self.normals[1][lane], self.normals[2][lane]), self.dists[lane])
    }
}

/// Those that a flow uses, for showing. The view beyond `pass` is in front of each.
pub fn separating_planes(source: &Winding, pass: &Winding) -> Vec<Plane> {
    let origin = source.center();
    let narrow = |winding: &Winding| {
        let (normal, corners) = (-winding.normal(), winding.iter().map(|corner| (corner - origin).as_vec3()));
        let dist = normal.dot(winding[0] - origin) as f32;
        (Polygon::new(corners), Gate { normal: normal.as_vec3(), dist, to: 0, face: 0, is_sky: false })
    };
    let ((source, from), (pass, through)) = (narrow(source), narrow(pass));
    let both = dispatch!(Level::new(), simd => [
        Hinges::new(simd, &source, from.normal).separate(simd, &from, 1.0, &pass),
        Hinges::new(simd, &pass, through.normal).separate(simd, &through, -1.0, &source),
    ]);
    let planes = both.into_iter().flat_map(|own| (0..LANES).map(move |lane| own.plane(lane)));
    let used = planes.filter(|(normal, _)| *normal != Vec3::ZERO);
    used.map(|(normal, dist)| Plane { normal: normal.as_dvec3(), dist: dist.into() }.moved(origin)).collect()
}
