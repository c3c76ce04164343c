//! Triangles for a convex polygon that has extra points along its edges.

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

/// Uses every point, as T-junction repair needs, and makes no triangle of three points in a line.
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
