//! Planes, and the set that makes nearly equal ones exactly equal.

use glam::DVec3;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::tolerance;

/// A component of a normal that is smaller would be printed as 0.00, so it is left out.
const MIN_PRINTED_COMPONENT: f64 = 0.005;

/// The points `p` with `normal · p = dist`. The normal has unit length and points to the front.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plane {
    pub normal: DVec3,
    pub dist: f64,
}

/// A plane's exact value in a form that can be hashed and sorted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PlaneKey([u64; 4]);

impl Plane {
    pub fn axial(axis: usize, dist: f64) -> Self {
        Self { normal: DVec3::AXES[axis], dist }
    }

    /// The plane through `point` that faces along `direction`, or `None` if that has no length.
    pub fn facing(direction: DVec3, point: DVec3) -> Option<Self> {
        direction.try_normalize().map(|normal| Self { normal, dist: normal.dot(point) })
    }

    /// The plane from whose front the points run clockwise, or `None` if they are in a line.
    pub fn through([a, b, c]: [DVec3; 3]) -> Option<Self> {
        Self::facing((c - a).cross(b - a), a)
    }

    #[inline]
    pub fn distance(&self, point: DVec3) -> f64 {
        self.normal.dot(point) - self.dist
    }

    pub fn flipped(self) -> Self {
        Self { normal: -self.normal, dist: -self.dist }
    }

    pub fn moved(self, offset: DVec3) -> Self {
        Self { dist: self.dist + self.normal.dot(offset), ..self }
    }

    /// The same plane moved along its normal.
    pub fn pushed(self, distance: f64) -> Self {
        Self { dist: self.dist + distance, ..self }
    }

    /// The axis that the normal lies along, in either direction.
    pub fn axis(&self) -> Option<usize> {
        (0..3).find(|&axis| self.normal[axis].abs() == 1.0)
    }

    /// Of this plane and its opposite, the one whose largest normal component is positive.
    pub fn positive(self) -> Self {
        if self.normal[self.normal.abs().max_position()] < 0.0 { self.flipped() } else { self }
    }

    pub fn key(&self) -> PlaneKey {
        // Adding zero turns -0 into 0.
        PlaneKey([self.normal.x, self.normal.y, self.normal.z, self.dist].map(|v| (v + 0.0).to_bits()))
    }

    pub fn nearly_equals(&self, other: &Self) -> bool {
        (self.dist - other.dist).abs() < tolerance::DISTANCE
            && self.normal.abs_diff_eq(other.normal, tolerance::NORMAL)
    }

    /// Removes the noise that editors leave in planes meant to be axial or upright.
    fn snapped(mut self, points: &[DVec3; 3]) -> Self {
        let size = self.normal.abs();
        let nearly_axial = size.cmplt(DVec3::splat(tolerance::AXIAL_NORMAL)).bitmask().count_ones() == 2;
        let limit = if nearly_axial { tolerance::AXIAL_NORMAL } else { tolerance::NORMAL };
        let normal = DVec3::select(size.cmplt(DVec3::splat(limit)), DVec3::ZERO, self.normal);
        if nearly_axial || normal != self.normal {
            self.normal = normal / normal.length();
            self.dist = self.normal.dot(points.iter().sum::<DVec3>()) / 3.0;
        }
        if nearly_axial && (self.dist - self.dist.round()).abs() < tolerance::DISTANCE {
            self.dist = self.dist.round();
        }
        self
    }
}

/// Gives sides that share a plane the very same value, so later stages compare planes with `==`.
#[derive(Default)]
pub struct PlaneSet {
    by_distance: FxHashMap<i64, SmallVec<[Plane; 1]>>,
}

impl PlaneSet {
    /// The set's version of `plane`, which was made from `points`.
    pub fn share(&mut self, plane: Plane, points: &[DVec3; 3]) -> Plane {
        let plane = plane.snapped(points);
        let bucket = |offset: f64| (plane.dist.abs() + offset).round() as i64;
        let fits = |known: &Plane| {
            known.nearly_equals(&plane)
                && (*known == plane || points.iter().all(|&p| known.distance(p).abs() <= tolerance::DISTANCE))
        };
        let known = (bucket(-tolerance::DISTANCE)..=bucket(tolerance::DISTANCE))
            .filter_map(|bucket| self.by_distance.get(&bucket))
            .flatten()
            .map(|&known| if known.normal.dot(plane.normal) < 0.0 { known.flipped() } else { known })
            .find(fits);
        if let Some(known) = known {
            return known;
        }
        self.by_distance.entry(bucket(0.0)).or_default().push(plane);
        plane
    }
}

/// Such as "x = 128".
impl std::fmt::Display for Plane {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { normal, dist } = self.positive();
        // One decimal is shown. Adding zero turns -0 into 0.
        let dist = (dist * 10.0).round() / 10.0 + 0.0;
        match self.axis() {
            Some(axis) => write!(f, "{} = {dist}", ["x", "y", "z"][axis]),
            None => {
                let mut terms = Vec::new();
                for (component, axis) in normal.to_array().into_iter().zip(["x", "y", "z"]) {
                    if component.abs() >= MIN_PRINTED_COMPONENT {
                        terms.push(format!("{component:.2}{axis}"));
                    }
                }
                write!(f, "{} = {dist}", terms.join(" + ").replace("+ -", "- "))
            }
        }
    }
}
