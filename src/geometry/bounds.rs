//! Axis-aligned boxes.

use glam::{BVec3, DAffine3, DVec3};

use super::{Plane, WORLD_EXTENT, Winding};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub min: DVec3,
    pub max: DVec3,
}

impl Bounds {
    pub const EMPTY: Self = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };
    pub const WORLD: Self = Self { min: DVec3::splat(-WORLD_EXTENT), max: DVec3::splat(WORLD_EXTENT) };

    pub fn of(points: impl IntoIterator<Item = DVec3>) -> Self {
        points.into_iter().map(Self::point).collect()
    }

    pub fn point(point: DVec3) -> Self {
        Self { min: point, max: point }
    }

    pub fn is_empty(&self) -> bool {
        self.min.cmpgt(self.max).any()
    }

    pub fn center(&self) -> DVec3 {
        (self.min + self.max) / 2.0
    }

    pub fn size(&self) -> DVec3 {
        self.max - self.min
    }

    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn grown(self, margin: f64) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    pub fn moved(self, offset: DVec3) -> Self {
        Self { min: self.min + offset, max: self.max + offset }
    }

    /// The axis-aligned box around this box after `placement` has turned and moved it.
    pub fn placed(self, placement: DAffine3) -> Self {
        let middle = placement.transform_point3(self.center());
        let half_extent = placement.matrix3.abs() * self.size() / 2.0;
        Self { min: middle - half_extent, max: middle + half_extent }
    }

    /// Boxes that only touch count as overlapping.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.min.cmple(other.max).all() && other.min.cmple(self.max).all()
    }

    pub fn encloses(&self, other: &Self) -> bool {
        self.min.cmple(other.min).all() && other.max.cmple(self.max).all()
    }

    pub fn contains(&self, point: DVec3) -> bool {
        self.encloses(&Self::point(point))
    }

    /// Bit `n` of a corner's index is set where it has the maximum on axis `n`.
    pub fn corners(&self) -> [DVec3; 8] {
        std::array::from_fn(|i| {
            DVec3::select(BVec3::new(i & 1 != 0, i & 2 != 0, i & 4 != 0), self.max, self.min)
        })
    }

    /// The six sides, facing out, in the engine's order: -X, +X, -Y, +Y, -Z, +Z.
    pub fn planes(&self) -> [Plane; 6] {
        std::array::from_fn(|i| match i % 2 {
            0 => Plane::axial(i / 2, self.min[i / 2]).flipped(),
            _ => Plane::axial(i / 2, self.max[i / 2]),
        })
    }

    /// The six sides, in the order of [`Bounds::planes`].
    pub fn faces(&self) -> [Winding; 6] {
        let corners = self.corners();
        [[0, 2, 6, 4], [1, 5, 7, 3], [0, 4, 5, 1], [2, 3, 7, 6], [0, 1, 3, 2], [4, 6, 7, 5]]
            .map(|face| face.map(|i| corners[i]).into_iter().collect())
    }

    /// The distance at which a ray enters the box. `None` if the ray misses, or starts inside.
    pub fn entered(&self, from: DVec3, direction: DVec3) -> Option<f64> {
        let to_min = (self.min - from) / direction;
        let to_max = (self.max - from) / direction;
        let enters = to_min.min(to_max).max_element();
        let leaves = to_min.max(to_max).min_element();
        (0.0 < enters && enters <= leaves).then_some(enters)
    }

    /// The least and the greatest signed distance of the box from a plane.
    pub fn distances(&self, plane: &Plane) -> (f64, f64) {
        let middle = plane.distance(self.center());
        let half_extent = plane.normal.abs().dot(self.size()) / 2.0;
        (middle - half_extent, middle + half_extent)
    }
}

impl Default for Bounds {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl FromIterator<Self> for Bounds {
    fn from_iter<I: IntoIterator<Item = Self>>(boxes: I) -> Self {
        boxes.into_iter().fold(Self::EMPTY, Self::union)
    }
}
