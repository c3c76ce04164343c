//! Convex polygons with one corner in each SIMD lane.

use std::ops::{Add, Mul, Sub};

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, u8x32};
use glam::Vec3;

use super::EPSILON;

pub const LANES: usize = 8;

/// An edge shorter than this, in world units, has no direction that can be trusted.
const MIN_EDGE_LENGTH: f32 = 0.001;
/// Keeps a clip from dividing by zero in lanes whose corner stays where it is.
const MIN_DIVISOR: f32 = 1e-12;

/// Up to eight corners, anticlockwise. Spare lanes repeat the first, so that no test needs a mask.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Polygon {
    axes: [[f32; LANES]; 3],
    pub count: usize,
}

/// Eight vectors.
#[derive(Clone, Copy)]
pub struct Vec3x8<S: Simd> {
    pub x: f32x8<S>,
    pub y: f32x8<S>,
    pub z: f32x8<S>,
}

/// The edges of a polygon, each in the lane of the corner that it starts at.
pub struct Edges<S: Simd> {
    /// Unit normals in the polygon's plane. Zero for spare lanes and edges that are too short.
    pub outward: Vec3x8<S>,
    /// One bit for each lane that has a normal.
    pub valid: u32,
}

impl<S: Simd> Vec3x8<S> {
    #[inline(always)]
    pub fn splat(simd: S, vector: Vec3) -> Self {
        Self {
            x: f32x8::splat(simd, vector.x),
            y: f32x8::splat(simd, vector.y),
            z: f32x8::splat(simd, vector.z),
        }
    }

    #[inline(always)]
    pub fn load(simd: S, [x, y, z]: &[[f32; LANES]; 3]) -> Self {
        Self {
            x: f32x8::load_array_ref(simd, x),
            y: f32x8::load_array_ref(simd, y),
            z: f32x8::load_array_ref(simd, z),
        }
    }

    #[inline(always)]
    pub fn store(self) -> [[f32; LANES]; 3] {
        [self.x.to_array(), self.y.to_array(), self.z.to_array()]
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> f32x8<S> {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    #[inline(always)]
    pub fn dot_one(self, other: Vec3) -> f32x8<S> {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    #[inline(always)]
    fn cross_one(self, other: Vec3) -> Self {
        Self {
            x: self.y * other.z - self.z * other.y,
            y: self.z * other.x - self.x * other.z,
            z: self.x * other.y - self.y * other.x,
        }
    }

    #[inline(always)]
    fn swizzled(self, lanes: u8x32<S>) -> Self {
        Self { x: self.x.swizzle_dyn(lanes), y: self.y.swizzle_dyn(lanes), z: self.z.swizzle_dyn(lanes) }
    }

    #[inline(always)]
    fn next_lane(self) -> Self {
        Self {
            x: self.x.rotate_elements_left::<1>(),
            y: self.y.rotate_elements_left::<1>(),
            z: self.z.rotate_elements_left::<1>(),
        }
    }
}

impl<S: Simd> Add for Vec3x8<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }
}

impl<S: Simd> Sub for Vec3x8<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z }
    }
}

impl<S: Simd> Mul<f32x8<S>> for Vec3x8<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: f32x8<S>) -> Self {
        Self { x: self.x * factor, y: self.y * factor, z: self.z * factor }
    }
}

/// One bit for each lane that is above a limit.
#[inline(always)]
pub fn above<S: Simd>(values: f32x8<S>, limit: f32) -> u32 {
    values.simd_gt(limit).to_bitmask() as u32
}

pub const ALL_LANES: u32 = 0xff;

/// Where the set bits of a mask over `count` lanes start and how many there are, if they are one
/// run that may wrap round, and not all the lanes.
const fn single_run(mask: u32, count: usize) -> Option<(usize, usize)> {
    let after_set = (mask << 1 | mask >> (count - 1)) & ((1 << count) - 1);
    let starts = mask & !after_set;
    if starts.count_ones() == 1 {
        Some((starts.trailing_zeros() as usize, mask.count_ones() as usize))
    } else {
        None
    }
}

/// How to clip a polygon: each new corner lies between an old one in `from` and one in `to`.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct ClipSwizzle {
    from: [u8; 4 * LANES],
    to: [u8; 4 * LANES],
}

/// Each lane is four bytes to a swizzle. The table is indexed by the mask of corners that stay,
/// with a bit set above it to tell the number of corners.
static CLIP_SWIZZLES: [ClipSwizzle; 2 << LANES] = {
    let mut swizzles = [ClipSwizzle { from: [0; 4 * LANES], to: [0; 4 * LANES] }; 2 << LANES];
    // A polygon has at least three corners.
    let mut index: usize = 1 << 3;
    while index < swizzles.len() {
        let count = index.ilog2() as usize;
        if let Some((start, kept)) = single_run((index - (1 << count)) as u32, count) {
            let mut byte = 0;
            while byte < 4 * LANES {
                let (from, to) = match byte / 4 {
                    lane if lane < kept => (lane, lane),
                    lane if lane == kept => (kept - 1, kept),
                    lane if lane == kept + 1 => (0, count - 1),
                    _ => (0, 0),
                };
                swizzles[index].from[byte] = ((start + from) % count * 4 + byte % 4) as u8;
                swizzles[index].to[byte] = ((start + to) % count * 4 + byte % 4) as u8;
                byte += 1;
            }
        }
        index += 1;
    }
    swizzles
};

impl Polygon {
    pub fn new(corners: impl IntoIterator<Item = Vec3>) -> Self {
        let mut corners = corners.into_iter().peekable();
        let first = corners.peek().copied().unwrap_or_default();
        let mut polygon = Self { axes: first.to_array().map(|value| [value; LANES]), count: 0 };
        for corner in corners {
            for axis in 0..3 {
                polygon.axes[axis][polygon.count] = corner[axis];
            }
            polygon.count += 1;
        }
        polygon
    }

    #[inline(always)]
    pub fn corner(&self, lane: usize) -> Vec3 {
        Vec3::new(self.axes[0][lane % LANES], self.axes[1][lane % LANES], self.axes[2][lane % LANES])
    }

    #[inline(always)]
    pub fn corners(&self) -> impl Iterator<Item = Vec3> {
        (0..self.count).map(|lane| self.corner(lane))
    }

    /// The mean of the corners, and how far the furthest is from that.
    pub fn sphere(&self) -> (Vec3, f32) {
        let middle = self.corners().sum::<Vec3>() / self.count as f32;
        (middle, self.corners().map(|corner| corner.distance(middle)).fold(0.0, f32::max))
    }

    pub fn area(&self) -> f32 {
        let first = self.corner(0);
        (2..self.count)
            .map(|lane| (self.corner(lane - 1) - first).cross(self.corner(lane) - first).length() / 2.0)
            .sum()
    }

    #[inline(always)]
    fn lanes(&self) -> u32 {
        (1 << self.count) - 1
    }

    #[inline(always)]
    pub fn wide<S: Simd>(&self, simd: S) -> Vec3x8<S> {
        Vec3x8::load(simd, &self.axes)
    }

    #[inline(always)]
    pub fn edges<S: Simd>(&self, simd: S, normal: Vec3) -> Edges<S> {
        let corners = self.wide(simd);
        let outward = (corners.next_lane() - corners).cross_one(normal);
        let length = outward.dot(outward).sqrt();
        let long_enough = length.simd_gt(MIN_EDGE_LENGTH);
        let scale = long_enough.select(f32x8::splat(simd, 1.0) / length, f32x8::splat(simd, 0.0));
        Edges { outward: outward * scale, valid: long_enough.to_bitmask() as u32 }
    }

    /// Keeps the part in front of a plane, and returns whether there is any. A cut that would need
    /// a ninth corner is skipped, which is safe: the beam only stays wider.
    #[inline(always)]
    pub fn clip<S: Simd>(&mut self, simd: S, normal: Vec3, dist: f32) -> bool {
        let corners = self.wide(simd);
        let distances = corners.dot_one(normal) - dist;
        let stay = above(distances, EPSILON) & self.lanes();
        if stay == 0 || above(distances, -EPSILON) == ALL_LANES {
            return stay != 0;
        }
        if let Some((_, kept)) = single_run(stay, self.count).filter(|(_, kept)| kept + 2 <= LANES) {
            let swizzle = &CLIP_SWIZZLES[1 << self.count | stay as usize];
            let from = u8x32::load_array_ref(simd, &swizzle.from);
            let to = u8x32::load_array_ref(simd, &swizzle.to);
            let from_distance = distances.swizzle_dyn(from);
            let to_distance = distances.swizzle_dyn(to);
            let along = (from_distance / (from_distance - to_distance).max(MIN_DIVISOR)).min(1.0);
            let start = corners.swizzled(from);
            *self = Self { axes: (start + (corners.swizzled(to) - start) * along).store(), count: kept + 2 };
        }
        true
    }

    /// Grows to the convex hull of itself and a polygon on the same plane, and returns whether that
    /// changed it. `None` if the hull needs too many corners or is in doubt.
    #[inline(always)]
    pub fn grow_to_hull<S: Simd>(&mut self, simd: S, other: &Self, normal: Vec3) -> Option<bool> {
        let mut edges = self.edges(simd, normal);
        let mut grew = false;
        for lane in 0..other.count {
            let point = other.corner(lane);
            let outside = edges.outward.dot(Vec3x8::splat(simd, point) - self.wide(simd));
            if above(outside, EPSILON) == 0 {
                continue;
            }
            if edges.valid != self.lanes() {
                return None;
            }
            let (start, replaced) = single_run(above(outside, -EPSILON) & self.lanes(), self.count)?;
            let kept = self.count - replaced + 1;
            if kept == LANES {
                return None;
            }
            let old = *self;
            *self = Self { axes: Vec3x8::splat(simd, point).store(), count: kept + 1 };
            for i in 0..kept {
                let from = (start + replaced + i) % old.count;
                for axis in 0..3 {
                    self.axes[axis][(i + 1) % LANES] = old.axes[axis][from % LANES];
                }
            }
            edges = self.edges(simd, normal);
            grew = true;
        }
        // With hardly any edges left, nothing counts as outside.
        (edges.valid.count_ones() >= 3).then_some(grew)
    }
}
