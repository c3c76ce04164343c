//! Convex solids that are quick to cut, for pushing brushes down the tree.
//!
//! A solid is only its corners. Each corner names the three faces that meet there, and two corners
//! with two faces in common are the ends of an edge. Where more than three faces meet, several
//! corners coincide, so there are no special cases and a cut never has to build a polygon.

use glam::DVec3;
use smallvec::SmallVec;

use super::{Bounds, Placement, Plane, placement, tolerance};

#[derive(Clone, Debug)]
pub struct Polytope {
    corners: SmallVec<[DVec3; 10]>,
    faces_at: SmallVec<[[u32; 3]; 10]>,
    next_face: u32,
}

impl Polytope {
    /// The part of a box that is behind all the `walls`.
    pub fn new(bounds: &Bounds, walls: impl IntoIterator<Item = Plane>) -> Self {
        let faces_at = (0..8).map(|i| [i & 1, 2 + (i >> 1 & 1), 4 + (i >> 2)]).collect();
        let mut solid = Self { corners: SmallVec::from_slice(&bounds.corners()), faces_at, next_face: 6 };
        for wall in walls {
            if solid.placement(&wall, tolerance::ROUNDING) == Placement::Across {
                solid = solid.behind(&wall);
            }
        }
        solid
    }

    pub fn corners(&self) -> &[DVec3] {
        &self.corners
    }

    /// The mean of the corners.
    pub fn center(&self) -> DVec3 {
        self.corners.iter().sum::<DVec3>() / self.corners.len() as f64
    }

    #[inline]
    pub fn placement(&self, plane: &Plane, epsilon: f64) -> Placement {
        placement(&self.corners, plane, epsilon)
    }

    /// The part behind a plane.
    pub fn behind(&self, plane: &Plane) -> Self {
        let distances: SmallVec<[f64; 16]> = self.corners.iter().map(|&c| plane.distance(c)).collect();
        let stays = |i: &usize| distances[*i] <= tolerance::ROUNDING;
        let mut kept =
            Self { corners: SmallVec::new(), faces_at: SmallVec::new(), next_face: self.next_face + 1 };
        let cut_off: SmallVec<[usize; 16]> = (0..distances.len()).filter(|i| !stays(i)).collect();
        for i in (0..distances.len()).filter(stays) {
            kept.corners.push(self.corners[i]);
            kept.faces_at.push(self.faces_at[i]);
            for &j in &cut_off {
                if let Some([a, b]) = self.edge_between(i, j) {
                    let along = (distances[i] / (distances[i] - distances[j])).max(0.0);
                    kept.corners.push(self.corners[i].lerp(self.corners[j], along));
                    kept.faces_at.push([a, b, self.next_face]);
                }
            }
        }
        kept
    }

    /// The two faces that meet between two corners, if those are neighbours.
    #[inline]
    fn edge_between(&self, i: usize, j: usize) -> Option<[u32; 2]> {
        let [a, b, c] = self.faces_at[i];
        let other = self.faces_at[j];
        let shared = |face| (other[0] == face) | (other[1] == face) | (other[2] == face);
        match (shared(a), shared(b), shared(c)) {
            (true, true, _) => Some([a, b]),
            (true, _, true) => Some([a, c]),
            (_, true, true) => Some([b, c]),
            _ => None,
        }
    }

    /// Whether the volume is at least `min_volume`. The sum stops as soon as it gets there.
    pub fn has_volume(&self, min_volume: f64) -> bool {
        // Each edge, a corner of either face beside it, and one inner point span a tetrahedron.
        let inner = self.center();
        let mut volume = 0.0;
        for i in (0..self.corners.len()).rev() {
            for j in 0..i {
                for face in self.edge_between(i, j).into_iter().flatten() {
                    let apex = self.faces_at.iter().position(|faces| faces.contains(&face)).unwrap_or(j);
                    let [a, b, c] = [i, j, apex].map(|corner| self.corners[corner] - inner);
                    volume += a.cross(b).dot(c).abs() / 6.0;
                    if volume >= min_volume {
                        return true;
                    }
                }
            }
        }
        false
    }
}
