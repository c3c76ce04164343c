//! Convex polygons in space.

use std::ops::Deref;

use glam::DVec3;
use smallvec::SmallVec;

use super::{Bounds, Plane, WORLD_EXTENT, tolerance};

/// A winding that covers a plane reaches this far from its middle, in world units, so that no corner is in the world.
const COVERING_RADIUS: f64 = 4.0 * WORLD_EXTENT;
/// With more polygons than this, finding their shared edges costs more than drawing those.
const MAX_RIM_POLYGONS: usize = 256;
/// An edge is shared if other polygons touch it at each of these shares of its length.
const EDGE_SAMPLES: [f64; 3] = [0.1, 0.5, 0.9];
/// The direction in a plane along which a hull's points are sorted. It is skew, so that no usual edge has its
/// points in an order decided by noise.
const HULL_SWEEP: [f64; 2] = [0.913, 0.408];
/// Polygons are convex together if their hull has at most this many times their area. The excess covers rounding.
const MAX_HULL_GROWTH: f64 = 1.0001;
/// Merging by pairs takes the square of the polygons' number, and tidier outlines are not worth that beyond this.
const MAX_MERGED_POLYGONS: usize = 512;

/// A convex polygon, clockwise seen from its front.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Winding(SmallVec<[DVec3; 6]>);

/// Where some points lie with respect to a plane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    Front,
    Back,
    On,
    Across,
}

/// What a plane does to a winding. Only `Across` makes new ones.
#[allow(clippy::large_enum_variant, reason = "matched at once, never stored")]
pub enum Split {
    Front,
    Back,
    On,
    Across { front: Winding, back: Winding },
}

#[inline]
pub fn placement(points: &[DVec3], plane: &Plane, epsilon: f64) -> Placement {
    let mut front = false;
    let mut back = false;
    for &point in points {
        let distance = plane.distance(point);
        front |= distance > epsilon;
        back |= distance < -epsilon;
    }
    match (front, back) {
        (true, true) => Placement::Across,
        (true, false) => Placement::Front,
        (false, true) => Placement::Back,
        (false, false) => Placement::On,
    }
}

pub fn nearest_on_segment(point: DVec3, from: DVec3, to: DVec3) -> DVec3 {
    let length_squared = from.distance_squared(to).max(f64::MIN_POSITIVE);
    let share = (point - from).dot(to - from) / length_squared;
    from.lerp(to, share.clamp(0.0, 1.0))
}

/// The edges of some polygons, without those that lie along another polygon's edge.
pub fn rim(polygons: &[Winding]) -> impl Iterator<Item = (DVec3, DVec3)> {
    let others = if polygons.len() > MAX_RIM_POLYGONS { &[] } else { polygons };
    polygons.iter().flat_map(move |polygon| {
        polygon.edges().filter(move |&(from, to)| {
            !EDGE_SAMPLES.iter().all(|&share| is_on_another_edge(from.lerp(to, share), polygon, others))
        })
    })
}

/// Whether a point lies on an edge of any of `polygons` except `skipped`.
fn is_on_another_edge(point: DVec3, skipped: &Winding, polygons: &[Winding]) -> bool {
    let others = polygons.iter().filter(|other| !std::ptr::eq(*other, skipped));
    others
        .flat_map(Winding::edges)
        .any(|(a, b)| nearest_on_segment(point, a, b).distance(point) < tolerance::ON_PLANE)
}

impl Winding {
    /// A square on the plane, larger than the world.
    pub fn covering(plane: &Plane) -> Self {
        let (u, v) = plane.normal.any_orthonormal_pair();
        let [u, v] = [u, v].map(|axis| axis * COVERING_RADIUS);
        let center = plane.normal * plane.dist;
        [center - u + v, center + u + v, center + u - v, center - u - v].into_iter().collect()
    }

    /// The part of a plane that is behind all the `walls`, if any is.
    pub fn bounded(plane: &Plane, walls: impl IntoIterator<Item = Plane>, epsilon: f64) -> Option<Self> {
        Self::covering(plane).behind_all(walls, epsilon)
    }

    /// The convex hull of points that lie on a plane with the given normal.
    pub fn hull(points: impl IntoIterator<Item = DVec3>, normal: DVec3) -> Self {
        let (u, v) = normal.any_orthonormal_pair();
        let sweep = u * HULL_SWEEP[0] + v * HULL_SWEEP[1];
        let mut points: SmallVec<[DVec3; 32]> = points.into_iter().collect();
        points.sort_by(|a, b| sweep.dot(*a).total_cmp(&sweep.dot(*b)));
        // Pieces of one polygon repeat their corners with noise, which must not pass for a turn.
        let turns_right = |a: DVec3, b: DVec3, c: DVec3| {
            (c - a).cross(b - a).dot(normal) > tolerance::ROUNDING * a.distance(c)
        };

        let mut hull = SmallVec::<[DVec3; 6]>::new();
        for _chain in ["upper", "lower"] {
            let start = hull.len();
            for &point in &points {
                while hull.len() >= start + 2
                    && !turns_right(hull[hull.len() - 2], hull[hull.len() - 1], point)
                {
                    hull.pop();
                }
                hull.push(point);
            }
            hull.pop();
            points.reverse();
        }
        Self(hull).without_straight_corners()
    }

    /// The hull of polygons on one plane, if they fill it.
    fn convex_union(parts: &[&Self], normal: DVec3) -> Option<Self> {
        let hull = Self::hull(parts.iter().flat_map(|part| part.iter()).copied(), normal);
        let area: f64 = parts.iter().map(|part| part.area()).sum();
        (hull.len() >= 3 && hull.area() <= area * MAX_HULL_GROWTH).then_some(hull)
    }

    /// Joins polygons on one plane wherever two together are convex.
    pub fn merge(mut waiting: Vec<Self>, normal: DVec3) -> Vec<Self> {
        // Pairs alone can get stuck short of a whole that is convex.
        if waiting.len() > 2
            && let Some(whole) = Self::convex_union(&Vec::from_iter(&waiting), normal)
        {
            return vec![whole];
        }
        if waiting.len() > MAX_MERGED_POLYGONS {
            return waiting;
        }
        let mut merged: Vec<(Self, Bounds)> = Vec::new();
        while let Some(next) = waiting.pop() {
            let near = next.bounds().grown(tolerance::ON_PLANE);
            let mut touching = merged.iter().enumerate().filter(|(_, (_, bounds))| bounds.overlaps(&near));
            let joined = touching
                .find_map(|(index, (other, _))| Some((index, Self::convex_union(&[&next, other], normal)?)));
            match joined {
                Some((index, hull)) => {
                    merged.swap_remove(index);
                    waiting.push(hull);
                }
                None => merged.push((next, near)),
            }
        }
        merged.into_iter().map(|(winding, _)| winding).collect()
    }

    fn without_straight_corners(mut self) -> Self {
        let mut i = 0;
        while i < self.len() && self.len() > 3 {
            let before = self[(i + self.len() - 1) % self.len()];
            let after = self[(i + 1) % self.len()];
            if self[i].distance(nearest_on_segment(self[i], before, after)) < tolerance::DISTANCE {
                self.0.remove(i);
            } else {
                i += 1;
            }
        }
        self
    }

    #[inline]
    pub fn split(&self, plane: &Plane, epsilon: f64) -> Split {
        match placement(self, plane, epsilon) {
            Placement::Front => Split::Front,
            Placement::Back => Split::Back,
            Placement::On => Split::On,
            Placement::Across => {
                Split::Across { front: self.cut(&plane.flipped(), epsilon), back: self.cut(plane, epsilon) }
            }
        }
    }

    /// What is left behind all the `walls`. A winding that lies on one of them stays.
    pub fn behind_all(mut self, walls: impl IntoIterator<Item = Plane>, epsilon: f64) -> Option<Self> {
        for wall in walls {
            match placement(&self, &wall, epsilon) {
                Placement::Front => return None,
                Placement::Back | Placement::On => {}
                Placement::Across => self = self.cut(&wall, epsilon),
            }
        }
        Some(self)
    }

    /// Takes away a convex volume. Pieces outside it go to `outside`; the piece inside is returned.
    pub fn subtract(
        mut self,
        walls: impl IntoIterator<Item = Plane>,
        epsilon: f64,
        mut outside: impl FnMut(Self),
    ) -> Option<Self> {
        for wall in walls {
            match self.split(&wall, epsilon) {
                Split::Front => {
                    outside(self);
                    return None;
                }
                Split::Back | Split::On => {}
                Split::Across { front, back } => {
                    outside(front);
                    self = back;
                }
            }
        }
        Some(self)
    }

    /// Adds the parts outside a convex volume to `left`. A winding that the volume misses is added uncut.
    pub fn leave(self, walls: impl IntoIterator<Item = Plane>, left: &mut Vec<Self>) {
        let before = left.len();
        if self.clone().subtract(walls, tolerance::ON_PLANE, |part| left.push(part)).is_none() {
            left.truncate(before);
            left.push(self);
        }
    }

    /// The part behind a plane that the winding is known to cross.
    fn cut(&self, plane: &Plane, epsilon: f64) -> Self {
        let axis = plane.axis();
        let mut kept = SmallVec::new();
        let mut from = self[self.len() - 1];
        let mut from_distance = plane.distance(from);
        for &to in self.iter() {
            let to_distance = plane.distance(to);
            if from_distance.min(to_distance) < -epsilon && from_distance.max(to_distance) > epsilon {
                let mut crossing = from + (to - from) * (from_distance / (from_distance - to_distance));
                if let Some(axis) = axis {
                    crossing[axis] = plane.dist * plane.normal[axis];
                }
                kept.push(crossing);
            }
            if to_distance <= epsilon {
                kept.push(to);
            }
            from = to;
            from_distance = to_distance;
        }
        Self(kept)
    }

    /// Joins corners that are closer than `epsilon` to the one before, down to a triangle.
    pub fn welded(mut self, epsilon: f64) -> Self {
        let mut i = 0;
        while i < self.len() && self.len() > 3 {
            if self[i].distance_squared(self[(i + 1) % self.len()]) < epsilon * epsilon {
                self.0.remove(i);
            } else {
                i += 1;
            }
        }
        self
    }

    pub fn reversed(&self) -> Self {
        self.iter().rev().copied().collect()
    }

    pub fn moved(&self, offset: DVec3) -> Self {
        self.iter().map(|&point| point + offset).collect()
    }

    pub fn edges(&self) -> impl Iterator<Item = (DVec3, DVec3)> + Clone {
        self.iter().copied().zip(self.iter().skip(1).chain(self.first()).copied())
    }

    /// The planes that stand on the edges and face away from the polygon, whose normal is given.
    pub fn edge_planes(&self, normal: DVec3) -> impl Iterator<Item = Plane> + Clone {
        self.edges().filter_map(move |(a, b)| Plane::facing(normal.cross(b - a), a))
    }

    /// Triangles that cover the polygon and face the same way.
    pub fn fan(&self) -> impl Iterator<Item = [DVec3; 3]> {
        self.windows(2).skip(1).map(|pair| [self[0], pair[0], pair[1]])
    }

    /// The unit normal, or zero if the polygon has no area.
    pub fn normal(&self) -> DVec3 {
        self.fan().map(super::triangle_normal).sum::<DVec3>().normalize_or_zero()
    }

    pub fn area(&self) -> f64 {
        self.fan().map(|[a, b, c]| (c - a).cross(b - a)).sum::<DVec3>().length() / 2.0
    }

    /// The mean of the corners.
    pub fn center(&self) -> DVec3 {
        self.iter().sum::<DVec3>() / self.len() as f64
    }

    pub fn bounds(&self) -> Bounds {
        Bounds::of(self.iter().copied())
    }

    /// The gap between the closest pair of parallel lines that hold the polygon.
    pub fn width(&self, normal: DVec3) -> f64 {
        let across = |edge: Plane| self.iter().map(|&corner| -edge.distance(corner)).fold(0.0, f64::max);
        self.edge_planes(normal).map(across).reduce(f64::min).unwrap_or(0.0)
    }

    /// The point of the polygon that is nearest to `point`. `plane` is the polygon's.
    pub fn nearest_point(&self, point: DVec3, plane: &Plane) -> DVec3 {
        let point = point - plane.normal * plane.distance(point);
        if self.edges().all(|(a, b)| plane.normal.cross(b - a).dot(point - a) <= 0.0) {
            return point;
        }
        let on_edges = self.edges().map(|(a, b)| nearest_on_segment(point, a, b));
        on_edges
            .min_by(|a, b| a.distance_squared(point).total_cmp(&b.distance_squared(point)))
            .unwrap_or(point)
    }

    /// Whether another polygon comes within `margin` of this one, whose plane is given.
    pub fn touches(&self, plane: &Plane, other: &Self, margin: f64) -> bool {
        let walls =
            self.edge_planes(plane.normal).chain([*plane, plane.flipped()]).map(|wall| wall.pushed(margin));
        other.clone().behind_all(walls, tolerance::ROUNDING).is_some()
    }

    pub fn is_tiny(&self) -> bool {
        let long_edges = self.edges().filter(|(a, b)| a.distance_squared(*b) > tolerance::TINY_EDGE.powi(2));
        long_edges.take(3).count() < 3
    }
}

impl Deref for Winding {
    type Target = [DVec3];

    fn deref(&self) -> &[DVec3] {
        &self.0
    }
}

impl FromIterator<DVec3> for Winding {
    fn from_iter<I: IntoIterator<Item = DVec3>>(points: I) -> Self {
        Self(points.into_iter().collect())
    }
}

impl serde::Serialize for Winding {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}
