//! Triangles for a convex polygon that has extra points along its edges.

use glam::DVec3;

use super::{tolerance, triangle_normal};

/// Uses every point, as T-junction repair needs, and makes no triangle of three points in a line.
///
/// Corners are cut off one at a time, the plumpest first, but never along a line that passes
/// through another point.
pub fn triangulate(points: &[DVec3], normal: DVec3) -> Vec<[u32; 3]> {
    let mut ring: Vec<u32> = (0..points.len() as u32).collect();
    let mut triangles = Vec::with_capacity(points.len().saturating_sub(2));
    while ring.len() >= 3 {
        let ear = |i: usize| [ring[(i + ring.len() - 1) % ring.len()], ring[i], ring[(i + 1) % ring.len()]];
        let corners = |i: usize| ear(i).map(|point| points[point as usize]);
        let plumpness = |i: usize| {
            let [a, b, c] = corners(i);
            triangle_normal([a, b, c]).dot(normal)
                / (a.distance_squared(b) + b.distance_squared(c) + c.distance_squared(a))
        };
        let leaves_room = |i: usize| {
            let (ends, [a, _, c]) = (ear(i), corners(i));
            let inward = (c - a).cross(normal).normalize_or_zero();
            ring.iter().all(|p| ends.contains(p) || inward.dot(points[*p as usize] - a) > tolerance::ON_PLANE)
        };

        let mut best = (false, 0.0, None);
        for i in 0..ring.len() {
            let plumpness = plumpness(i);
            if plumpness > tolerance::ROUNDING && (true, plumpness) > (best.0, best.1) {
                let rank = (leaves_room(i), plumpness);
                if rank > (best.0, best.1) {
                    best = (rank.0, rank.1, Some(i));
                }
            }
        }
        let Some(i) = best.2 else { break };
        triangles.push(ear(i));
        ring.remove(i);
    }
    triangles
}
