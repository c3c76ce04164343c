//! Triangles for polygons: the compiler's convex faces, and the outlines of any shape that models have.

use glam::DVec3;

use super::{tolerance, triangle_normal};

/// How good a corner is to cut off. The fields are compared in order, and more is better.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct EarRank {
    /// Whether the cut passes clear of every other point.
    is_clear: bool,
    /// Area over squared edge lengths, which is greatest for an equilateral triangle.
    compactness: f64,
}

/// For a convex polygon. Uses every point, as T-junction repair needs, and makes no triangle of three points in a line.
///
/// Corners are cut off one at a time, the most compact first, but never along a line that passes
/// through another point.
pub fn triangulate(points: &[DVec3], normal: DVec3) -> Vec<[u32; 3]> {
    let mut ring: Vec<u32> = (0..points.len() as u32).collect();
    let mut triangles = Vec::with_capacity(points.len().saturating_sub(2));
    while ring.len() >= 3 {
        let ear = |i: usize| [ring[(i + ring.len() - 1) % ring.len()], ring[i], ring[(i + 1) % ring.len()]];
        let corners = |i: usize| ear(i).map(|point| points[point as usize]);
        let compactness = |i: usize| {
            let [a, b, c] = corners(i);
            triangle_normal([a, b, c]).dot(normal)
                / (a.distance_squared(b) + b.distance_squared(c) + c.distance_squared(a))
        };
        let is_clear = |i: usize| {
            let ends = ear(i);
            let [a, _, c] = corners(i);
            let inward = (c - a).cross(normal).normalize_or_zero();
            ring.iter().all(|p| ends.contains(p) || inward.dot(points[*p as usize] - a) > tolerance::ON_PLANE)
        };

        let mut best_ear = None;
        let mut best_rank = EarRank { is_clear: false, compactness: 0.0 };
        for i in 0..ring.len() {
            // `is_clear` is slow, so it is asked only of an ear that could win.
            let at_best = EarRank { is_clear: true, compactness: compactness(i) };
            if at_best.compactness > tolerance::ROUNDING && at_best > best_rank {
                let rank = EarRank { is_clear: is_clear(i), ..at_best };
                if rank > best_rank {
                    best_rank = rank;
                    best_ear = Some(i);
                }
            }
        }
        let Some(i) = best_ear else { break };
        triangles.push(ear(i));
        ring.remove(i);
    }
    triangles
}

fn fan(corners: usize) -> impl Iterator<Item = [u32; 3]> {
    (2..corners as u32).map(|corner| [0, corner - 1, corner])
}

/// As [`triangle_normal`], for a polygon that need not be convex or flat.
pub fn polygon_normal(points: &[DVec3]) -> DVec3 {
    fan(points.len()).map(|triangle| triangle_normal(triangle.map(|point| points[point as usize]))).sum()
}

/// For a polygon that may be concave. The triangles run the same way round as it does.
pub fn triangulate_outline(points: &[DVec3]) -> Vec<[u32; 3]> {
    let normal = polygon_normal(points).normalize_or_zero();
    let is_reversed =
        |triangle: [u32; 3]| triangle_normal(triangle.map(|point| points[point as usize])).dot(normal) < 0.0;
    // A fan splits a bent quad along the diagonal that modelling programs show.
    if !fan(points.len()).any(is_reversed) {
        return fan(points.len()).collect();
    }
    let (across, up) = normal.any_orthonormal_pair();
    let flattened = points.iter().map(|point| [point.dot(across), point.dot(up)]);
    let mut corners: Vec<u32> = Vec::new();
    earcut::Earcut::new().earcut(flattened, &[], &mut corners);
    let turned = |&[a, b, c]: &[u32; 3]| if is_reversed([a, b, c]) { [a, c, b] } else { [a, b, c] };
    corners.as_chunks().0.iter().map(turned).collect()
}
