//! One source of light, and what it gives a sample that nothing shades. Light is in lightmap bytes.

use std::f32::consts::{PI, TAU};

use glam::{IVec3, Vec3, Vec3A};
use smallvec::SmallVec;

use super::direct::LightSample;
use crate::formats::map::ShaderId;
use crate::problem::Source;
use crate::world::ClusterId;

/// Less light than this from one lamp is dropped, as by `q3map2 -fast`. Maps are tuned to that.
pub const MIN_AMOUNT: f32 = 1.0;
/// A point light counts as at least this many world units from any sample, as in q3map2.
const MIN_POINT_DISTANCE: f32 = 16.0;
/// Keeps a sample that is right on a lamp from dividing by zero.
const MIN_DISTANCE: f32 = 1e-3;
/// Beyond this many of its radii, an area light is as good as a point.
const NEAR_RADII: f32 = 3.0;
/// Stands in for the light of a sample that is near an area light, until its form factor is worked out.
const NEEDS_FORM_FACTOR: f32 = -1.0;
/// A group of lamps is at most this many radians across.
const MAX_GROUP_ANGLE: f32 = 0.4;
/// Keeping only these bits of an `f32` rounds it down to a power of two.
const EXPONENT_BITS: u32 = 0x7f80_0000;
/// A spotlight fades out over this many world units at the edge of its cone.
const SPOT_FADE: f32 = 32.0;
/// An area light reaches at least this many world units, however faint it is.
const MIN_AREA_LIGHT_REACH: f32 = 100.0;
/// A sample within this many world units of an area light's plane is moved out, or the light's edge would
/// draw a black line.
const AREA_LIGHT_CLEARANCE: f32 = 8.0;
/// A sample whose height over an area light's plane is less, in world units, is behind the light.
pub const BEHIND_AREA_LIGHT: f32 = -1.0;
/// An area light skips the surface that it is set in: samples under this height, in world units, whose
/// normals have more than [`COPLANAR_COSINE`] with the light's.
const COPLANAR_HEIGHT: f32 = 3.0;
const COPLANAR_COSINE: f32 = 0.9;

#[derive(Clone, Debug)]
pub struct Lamp {
    /// What shadow rays aim at. For a sun, the direction to it.
    pub at: Vec3A,
    pub cluster: Option<ClusterId>,
    pub color: Vec3,
    pub strength: f32,
    pub kind: LampKind,
    pub source: Source,
    /// `None` for a light entity.
    pub shader: Option<ShaderId>,
    pub lights_surfaces: bool,
    pub lights_grid: bool,
}

#[derive(Clone, Debug)]
pub enum LampKind {
    /// Falls off with the square of distance. It is a spotlight if it has a cone.
    Point {
        by_angle: bool,
        cone: Option<Cone>,
    },
    Linear {
        fade: f32,
    },
    Area(AreaLight),
    /// A sky shader's sun shines only through that sky.
    Sun(Option<ShaderId>),
}

#[derive(Clone, Copy, Debug)]
pub struct Cone {
    pub axis: Vec3A,
    /// The cone's radius at one unit along its axis.
    pub spread: f32,
}

/// The way from a point to a lamp.
pub struct ToLamp {
    /// Of unit length.
    pub direction: Vec3A,
    /// `None` for a sun.
    pub distance: Option<f32>,
}

/// Faint lamps with equal keys share one shadow.
#[derive(PartialEq, Eq, Hash)]
pub struct GroupKey {
    cluster: Option<ClusterId>,
    shader: Option<ShaderId>,
    cell_size_bits: u32,
    cell: IVec3,
}

/// A polygon that glows.
#[derive(Clone, Debug)]
pub struct AreaLight {
    /// Clockwise from the front.
    pub corners: SmallVec<[Vec3A; 4]>,
    pub normal: Vec3A,
    pub area: f32,
    /// The radius of a sphere around the polygon.
    pub radius: f32,
    pub is_two_sided: bool,
}

/// The directions from which a sample takes light.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SampleNormal {
    OneSided(Vec3A),
    TwoSided(Vec3A),
    /// A point of the grid faces each lamp in turn.
    TowardLamp,
}

/// A tile's samples, with an array for each coordinate, so that SIMD can light several at once.
pub struct SampleArrays {
    at: [Vec<f32>; 3],
    normal: [Vec<f32>; 3],
    /// 1 for a sample in the open, and 0 for one that is buried.
    open: Vec<f32>,
    facing: SampleNormal,
}

/// How a lamp lies from one sample.
#[derive(Clone, Copy)]
struct Incidence {
    to_lamp: Vec3,
    distance: f32,
    /// The sample's normal.
    normal: Vec3,
    /// Of the angle between `normal` and `to_lamp`.
    cosine: f32,
}

impl SampleArrays {
    /// Every sample must have the same variant as `facing`.
    pub fn new(samples: &[Option<LightSample>], facing: SampleNormal) -> Self {
        let normal = |sample: &LightSample| match sample.facing {
            SampleNormal::OneSided(normal) | SampleNormal::TwoSided(normal) => normal,
            SampleNormal::TowardLamp => Vec3A::ZERO,
        };
        let array = |value: &dyn Fn(&LightSample) -> f32| {
            samples.iter().map(|sample| sample.as_ref().map_or(0.0, value)).collect()
        };
        Self {
            at: [0, 1, 2].map(|axis| array(&|sample| sample.at[axis])),
            normal: [0, 1, 2].map(|axis| array(&|sample| normal(sample)[axis])),
            open: array(&|_| 1.0),
            facing,
        }
    }

    /// Sets each sample's amount of light. The loop has no branches, so that it vectorises.
    #[inline(always)]
    fn fill(&self, amounts: &mut [f32], to_lamp: impl Fn(Vec3) -> Vec3, amount: impl Fn(Incidence) -> f32) {
        let count = amounts.len();
        let at = self.at.each_ref().map(|array| &array[..count]);
        let normals = self.normal.each_ref().map(|array| &array[..count]);
        let open = &self.open[..count];
        let back_factor = if matches!(self.facing, SampleNormal::TwoSided(_)) { -1.0 } else { 0.0 };
        // A point of the grid has a zero normal, and takes full light from every direction.
        let grid_cosine = f32::from(self.facing == SampleNormal::TowardLamp);
        for index in 0..count {
            let to_lamp = to_lamp(Vec3::new(at[0][index], at[1][index], at[2][index]));
            let normal = Vec3::new(normals[0][index], normals[1][index], normals[2][index]);
            let distance = larger(to_lamp.length(), MIN_DISTANCE);
            let cosine = normal.dot(to_lamp) / distance;
            let cosine = larger(cosine, back_factor * cosine) + grid_cosine;
            let amount = amount(Incidence { to_lamp, distance, normal, cosine }) * open[index];
            amounts[index] = if cosine > 0.0 { amount } else { 0.0 };
        }
    }
}

/// Unlike `f32::max`, this is one instruction.
#[inline(always)]
fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

#[inline(always)]
fn unless_faint(amount: f32) -> f32 {
    if amount.abs() > MIN_AMOUNT { amount } else { 0.0 }
}

impl Lamp {
    /// The distance beyond which the lamp gives nothing. A sun has no such limit.
    pub fn reach(&self) -> Option<f32> {
        match self.kind {
            LampKind::Point { .. } => Some((self.strength.abs() / MIN_AMOUNT).sqrt()),
            LampKind::Linear { fade } => Some(self.strength.abs() / fade),
            LampKind::Area(AreaLight { area, .. }) => {
                Some((self.strength * area / PI / MIN_AMOUNT).sqrt().max(MIN_AREA_LIGHT_REACH))
            }
            LampKind::Sun(_) => None,
        }
    }

    /// The same for area lights of one cluster, or suns of one sky, that are close together as seen from a point.
    pub fn group(&self, point: Vec3A) -> Option<GroupKey> {
        let cell_size = match self.kind {
            LampKind::Sun(_) => MAX_GROUP_ANGLE,
            LampKind::Area(_) => {
                f32::from_bits((self.at.distance(point) * MAX_GROUP_ANGLE).to_bits() & EXPONENT_BITS)
            }
            LampKind::Point { .. } | LampKind::Linear { .. } => return None,
        };
        let cell = (self.at / cell_size).round().as_ivec3();
        Some(GroupKey {
            cluster: self.cluster,
            shader: self.shader,
            cell_size_bits: cell_size.to_bits(),
            cell,
        })
    }

    #[inline(always)]
    pub fn seen_from(&self, point: Vec3A) -> ToLamp {
        if matches!(self.kind, LampKind::Sun(_)) {
            return ToLamp { direction: self.at, distance: None };
        }
        let distance = self.at.distance(point).max(MIN_DISTANCE);
        ToLamp { direction: (self.at - point) / distance, distance: Some(distance) }
    }

    /// Sets `amounts` to the light that each sample would get if nothing cast a shadow.
    #[inline(always)]
    pub fn unshadowed_light(&self, samples: &SampleArrays, amounts: &mut [f32]) {
        let at = Vec3::from(self.at);
        let strength = self.strength;
        let to_lamp = |point: Vec3| at - point;
        match self.kind {
            LampKind::Sun(_) => samples.fill(amounts, |_| at, |ray| strength * ray.cosine),
            LampKind::Linear { fade } => samples.fill(amounts, to_lamp, |ray| {
                larger(strength.abs() - larger(ray.distance, MIN_POINT_DISTANCE) * fade, 0.0)
                    .copysign(strength)
            }),
            LampKind::Point { by_angle, cone: None } => samples.fill(amounts, to_lamp, |ray| {
                let cosine = if by_angle { ray.cosine } else { 1.0 };
                unless_faint(strength / larger(ray.distance, MIN_POINT_DISTANCE).powi(2) * cosine)
            }),
            LampKind::Point { cone: Some(Cone { axis, spread }), .. } => {
                samples.fill(amounts, to_lamp, |ray| {
                    let along_axis = -ray.to_lamp.dot(axis.into());
                    let off_axis = larger(ray.distance * ray.distance - along_axis * along_axis, 0.0).sqrt();
                    let in_cone = ((spread * along_axis - off_axis) / SPOT_FADE).clamp(0.0, 1.0);
                    unless_faint(
                        strength / larger(ray.distance, MIN_POINT_DISTANCE).powi(2) * ray.cosine * in_cone,
                    )
                })
            }
            LampKind::Area(ref area_light) => self.light_from_area(area_light, samples, amounts),
        }
    }

    /// From afar an area light is a point. Nearer samples are marked, and then done one by one.
    #[inline(always)]
    fn light_from_area(&self, area_light: &AreaLight, samples: &SampleArrays, amounts: &mut [f32]) {
        let at = Vec3::from(self.at);
        let strength = self.strength;
        let front = Vec3::from(area_light.normal);
        let reach = self.reach().unwrap_or(0.0);
        let lamp_height = area_light.normal.dot(self.at - area_light.corners[0]);
        let to_lamp = |point: Vec3| at - point;
        samples.fill(amounts, to_lamp, |ray| {
            let height = lamp_height - front.dot(ray.to_lamp);
            let is_coplanar = (height < COPLANAR_HEIGHT) & (ray.normal.dot(front) > COPLANAR_COSINE);
            let is_behind = (height < BEHIND_AREA_LIGHT) & !area_light.is_two_sided;
            let is_dark = is_coplanar | is_behind | (ray.distance >= reach);
            let as_point =
                strength * area_light.area / PI * ray.cosine * larger(height.abs(), AREA_LIGHT_CLEARANCE)
                    / ray.distance.powi(3);
            let is_near = ray.distance < NEAR_RADII * area_light.radius;
            let amount = if is_near { NEEDS_FORM_FACTOR } else { unless_faint(as_point) };
            if is_dark { 0.0 } else { amount }
        });
        for (index, amount) in amounts.iter_mut().enumerate().filter(|(_, amount)| **amount < 0.0) {
            let vector = |arrays: &[Vec<f32>; 3]| Vec3A::from(arrays.each_ref().map(|array| array[index]));
            let point = vector(&samples.at);
            let is_grid = samples.facing == SampleNormal::TowardLamp;
            let normal = if is_grid { self.seen_from(point).direction } else { vector(&samples.normal) };
            *amount = unless_faint(strength * area_light.form_factor(point, normal));
        }
    }
}

impl AreaLight {
    /// The fraction of a point's view that the polygon fills.
    fn form_factor(&self, point: Vec3A, normal: Vec3A) -> f32 {
        let height = self.normal.dot(point - self.corners[0]);
        let lift = if height.abs() < AREA_LIGHT_CLEARANCE { AREA_LIGHT_CLEARANCE - height } else { 0.0 };
        let point = point + self.normal * lift;
        let toward = |corner: &Vec3A| (corner - point).normalize_or_zero();
        let mut sum = 0.0;
        let mut from = toward(&self.corners[self.corners.len() - 1]);
        for to in self.corners.iter().map(toward) {
            sum += fast_acos(from.dot(to)) * normal.dot(from.cross(to).normalize_or_zero());
            from = to;
        }
        (sum / TAU).abs()
    }
}

/// The arc cosine to four places. A polynomial gives the same result on every platform.
fn fast_acos(cosine: f32) -> f32 {
    let x = cosine.abs().min(1.0);
    let angle = (1.0 - x).sqrt() * (1.570_728_8 + x * (-0.212_114_4 + x * (0.074_261 - x * 0.018_729_3)));
    if cosine < 0.0 { PI - angle } else { angle }
}
