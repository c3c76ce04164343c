//! One source of light, and what it gives a place that nothing shades. Units are lightmap bytes.

use std::f32::consts::{PI, TAU};

use glam::{IVec3, Vec3, Vec3A};
use smallvec::SmallVec;

use crate::formats::map::ShaderId;
use crate::problem::Source;
use crate::world::ClusterId;

/// Less light than this from one lamp is dropped, as by `q3map2 -fast`. Maps are tuned to that.
pub const FAINTEST: f32 = 1.0;
/// Nothing is taken to be nearer to a bulb than this.
const NEAREST: f32 = 16.0;
/// Beyond this many of its radii, a panel is as good as a point.
const NEAR: f32 = 3.0;
/// A group of lamps is at most this many radians across.
const GROUPED: f32 = 0.4;
const SPOT_FADE: f32 = 32.0;
/// A sample nearer than this to a panel's plane is moved out, or the panel's edge would draw a black line.
const PANEL_CLEARANCE: f32 = 8.0;

#[derive(Clone, Debug)]
pub struct Lamp {
    /// What shadow rays aim at. For a sun, the direction to it.
    pub at: Vec3A,
    pub cluster: Option<ClusterId>,
    pub color: Vec3,
    pub strength: f32,
    pub kind: Kind,
    pub source: Source,
    /// Unless it is an entity.
    pub shader: Option<ShaderId>,
    pub lights_surfaces: bool,
    pub lights_grid: bool,
}

#[derive(Clone, Debug)]
pub enum Kind {
    /// `cone` is its axis, and its radius one unit along that.
    Bulb {
        by_angle: bool,
        cone: Option<(Vec3A, f32)>,
    },
    Linear {
        fade: f32,
    },
    Panel(Panel),
    /// That of a sky shader shines only through that sky.
    Sun(Option<ShaderId>),
}

/// A polygon that glows.
#[derive(Clone, Debug)]
pub struct Panel {
    /// Clockwise from the front.
    pub corners: SmallVec<[Vec3A; 4]>,
    pub normal: Vec3A,
    pub area: f32,
    /// Of a sphere about its middle.
    pub radius: f32,
    pub is_two_sided: bool,
}

/// Which way a place looks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Facing {
    Front(Vec3A),
    Both(Vec3A),
    /// A point of the grid faces each lamp in turn.
    Lamp,
}

/// A tile's samples, a coordinate to a list, so that a lamp is worked out for several at once.
pub struct Places {
    at: [Vec<f32>; 3],
    normal: [Vec<f32>; 3],
    /// 1 for a place in the open, and 0 for one that is buried.
    open: Vec<f32>,
    facing: Facing,
}

impl Places {
    /// All face in the same manner as `facing`.
    pub fn new(places: impl Iterator<Item = Option<(Vec3A, Facing)>> + Clone, facing: Facing) -> Self {
        let normal = |facing| match facing {
            Facing::Front(normal) | Facing::Both(normal) => normal,
            Facing::Lamp => Vec3A::ZERO,
        };
        let list = |value: &dyn Fn(Vec3A, Facing) -> f32| {
            places.clone().map(|place| place.map_or(0.0, |(at, facing)| value(at, facing))).collect()
        };
        Self {
            at: [0, 1, 2].map(|axis| list(&|at, _| at[axis])),
            normal: [0, 1, 2].map(|axis| list(&|_, facing| normal(facing)[axis])),
            open: list(&|_, _| 1.0),
            facing,
        }
    }

    /// `amount` gets the way to the lamp and its length, the place's normal, and the cosine between the two.
    #[inline(always)]
    fn each(
        &self,
        amounts: &mut [f32],
        to_lamp: impl Fn(Vec3) -> Vec3,
        amount: impl Fn(Vec3, f32, Vec3, f32) -> f32,
    ) {
        let count = amounts.len();
        let (at, normal) = (
            self.at.each_ref().map(|list| &list[..count]),
            self.normal.each_ref().map(|list| &list[..count]),
        );
        let (open, back) =
            (&self.open[..count], if matches!(self.facing, Facing::Both(_)) { -1.0 } else { 0.0 });
        let least = f32::from(self.facing == Facing::Lamp);
        for index in 0..count {
            let way = to_lamp(Vec3::new(at[0][index], at[1][index], at[2][index]));
            let (normal, distance) =
                (Vec3::new(normal[0][index], normal[1][index], normal[2][index]), larger(way.length(), 1e-3));
            let cosine = normal.dot(way) / distance;
            let cosine = larger(cosine, back * cosine) + least;
            let amount = amount(way, distance, normal, cosine) * open[index];
            amounts[index] = if cosine > 0.0 { amount } else { 0.0 };
        }
    }
}

/// Unlike `max`, it is one instruction.
#[inline(always)]
fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

#[inline(always)]
fn unless_faint(amount: f32) -> f32 {
    if amount.abs() > FAINTEST { amount } else { 0.0 }
}

impl Lamp {
    /// Beyond this distance it gives nothing. A sun has no such limit.
    pub fn reach(&self) -> Option<f32> {
        match self.kind {
            Kind::Bulb { .. } => Some((self.strength.abs() / FAINTEST).sqrt()),
            Kind::Linear { fade } => Some(self.strength.abs() / fade),
            Kind::Panel(Panel { area, .. }) => Some((self.strength * area / PI / FAINTEST).sqrt().max(100.0)),
            Kind::Sun(_) => None,
        }
    }

    /// The same for panels of one cluster, or suns of one sky, that are close together as seen from a place.
    pub fn group(&self, place: Vec3A) -> Option<(Option<ClusterId>, Option<ShaderId>, u32, IVec3)> {
        let cell = match self.kind {
            Kind::Sun(_) => GROUPED,
            // The power of two below.
            Kind::Panel(_) => f32::from_bits((self.at.distance(place) * GROUPED).to_bits() & 0x7f80_0000),
            Kind::Bulb { .. } | Kind::Linear { .. } => return None,
        };
        Some((self.cluster, self.shader, cell.to_bits(), (self.at / cell).round().as_ivec3()))
    }

    /// The unit direction to it, and the distance unless it is a sun.
    #[inline(always)]
    pub fn seen_from(&self, place: Vec3A) -> (Vec3A, Option<f32>) {
        if matches!(self.kind, Kind::Sun(_)) {
            return (self.at, None);
        }
        let distance = self.at.distance(place).max(1e-3);
        ((self.at - place) / distance, Some(distance))
    }

    #[inline(always)]
    pub fn give(&self, places: &Places, amounts: &mut [f32]) {
        let (at, strength) = (Vec3::from(self.at), self.strength);
        let to_lamp = |place: Vec3| at - place;
        match self.kind {
            Kind::Sun(_) => places.each(amounts, |_| at, |_, _, _, cosine| strength * cosine),
            Kind::Linear { fade } => places.each(amounts, to_lamp, |_, distance, _, _| {
                larger(strength.abs() - larger(distance, NEAREST) * fade, 0.0).copysign(strength)
            }),
            Kind::Bulb { by_angle, cone: None } => places.each(amounts, to_lamp, |_, distance, _, cosine| {
                unless_faint(
                    strength / larger(distance, NEAREST).powi(2) * if by_angle { cosine } else { 1.0 },
                )
            }),
            Kind::Bulb { cone: Some((axis, spread)), .. } => {
                places.each(amounts, to_lamp, |way, distance, _, cosine| {
                    let along = -way.dot(axis.into());
                    let aside = larger(distance * distance - along * along, 0.0).sqrt();
                    let within = ((spread * along - aside) / SPOT_FADE).clamp(0.0, 1.0);
                    unless_faint(strength / larger(distance, NEAREST).powi(2) * cosine * within)
                })
            }
            Kind::Panel(ref panel) => {
                let (front, reach) = (Vec3::from(panel.normal), self.reach().unwrap_or(0.0));
                let own_height = panel.normal.dot(self.at - panel.corners[0]);
                // From afar it is a point. Nearer places are marked, and done one by one.
                places.each(amounts, to_lamp, |way, distance, normal, cosine| {
                    let height = own_height - front.dot(way);
                    let is_alongside = (height < 3.0) & (normal.dot(front) > 0.9);
                    let is_dark = is_alongside | (height < -1.0) & !panel.is_two_sided | (distance >= reach);
                    let afar = strength * panel.area / PI * cosine * larger(height.abs(), PANEL_CLEARANCE)
                        / distance.powi(3);
                    let amount = if distance < NEAR * panel.radius { -1.0 } else { unless_faint(afar) };
                    if is_dark { 0.0 } else { amount }
                });
                for (index, amount) in amounts.iter_mut().enumerate().filter(|(_, amount)| **amount < 0.0) {
                    let [place, normal] = [&places.at, &places.normal]
                        .map(|lists| Vec3A::from(lists.each_ref().map(|list| list[index])));
                    let normal = if places.facing == Facing::Lamp { self.seen_from(place).0 } else { normal };
                    *amount = unless_faint(strength * panel.form_factor(place, normal));
                }
            }
        }
    }
}

impl Panel {
    /// The share of a place's view that it fills.
    fn form_factor(&self, place: Vec3A, normal: Vec3A) -> f32 {
        let height = self.normal.dot(place - self.corners[0]);
        let place =
            place + self.normal * if height.abs() < PANEL_CLEARANCE { PANEL_CLEARANCE - height } else { 0.0 };
        let toward = |corner: &Vec3A| (corner - place).normalize_or_zero();
        let first = (0.0, toward(&self.corners[self.corners.len() - 1]));
        let (sum, _) = self.corners.iter().map(toward).fold(first, |(sum, from), to| {
            (sum + arc(from.dot(to)) * normal.dot(from.cross(to).normalize_or_zero()), to)
        });
        (sum / TAU).abs()
    }
}

/// The arc cosine to four places, and the same on every platform.
fn arc(cosine: f32) -> f32 {
    let x = cosine.abs().min(1.0);
    let angle = (1.0 - x).sqrt() * (1.570_728_8 + x * (-0.212_114_4 + x * (0.074_261 - x * 0.018_729_3)));
    if cosine < 0.0 { PI - angle } else { angle }
}
