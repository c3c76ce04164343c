//! Lights a small tile of samples, with few rays.
//!
//! A lamp's unshadowed light is worked out for every sample. Shadow rays are cast only from the corners
//! of a rectangle of samples: if they agree, the rectangle is filled in, and if not, it is halved. The brighter
//! the lamp, the smaller the largest rectangle that can be filled in, so a shadow that is missed is a faint one.
//! Faint lamps that lie in almost the same direction from a tile share one shadow.

use fearless_simd::{Level, dispatch};
use glam::{Vec3, Vec3A};
use rustc_hash::FxHashMap;

use super::lamp::{BEHIND_AREA_LIGHT, Lamp, LampKind, SampleArrays, SampleNormal};
use crate::geometry::{Bounds, BoxTree};
use crate::problem::EntityId;
use crate::trace::{Blockers, RayBundle};
use crate::world::{ClusterId, Pvs, Tree};

/// A tile has at most this many samples a side.
pub const TILE: usize = 17;
/// A lamp whose brightest sample in a tile is under this many lightmap bytes is faint.
const FAINT_PEAK: f32 = 4.0;
/// From the faintest lamps to the brightest.
const FILL_LIMITS: [FillLimit; 3] = [
    FillLimit { peak_below: FAINT_PEAK, max_size: 256.0 },
    FillLimit { peak_below: 12.0, max_size: 64.0 },
    FillLimit { peak_below: f32::INFINITY, max_size: 32.0 },
];
/// A curve shades itself, so its corners say little of its middle. Fills there span at most this many steps.
const MAX_CURVED_FILL_STEPS: usize = 2;
/// A lamp's reach is capped at this many world units, which is past any map, to keep its box finite.
const MAX_REACH: f64 = 1e6;
/// A ray to a sun stops this many world units short of the sky, so that the sky does not block it.
const SKY_GAP: f32 = 0.25;

/// How large a rectangle can be filled in from its corners.
struct FillLimit {
    /// In lightmap bytes.
    peak_below: f32,
    /// In world units.
    max_size: f32,
}

#[derive(Clone, Copy, Debug)]
pub struct LightSample {
    pub at: Vec3A,
    pub facing: SampleNormal,
    pub cluster: ClusterId,
}

pub struct Tile<'a> {
    /// Row by row. A buried sample is `None`.
    pub samples: &'a [Option<LightSample>],
    pub width: usize,
    /// The distance between neighbours, in world units. It is infinite if the samples are in no order.
    pub spacing: f32,
    /// A model whose shadow does not fall on these samples.
    pub ignored_model: Option<EntityId>,
    /// Within this distance of a sample, only structure casts a shadow.
    pub clearance: f32,
}

impl<'a> Tile<'a> {
    pub fn scattered(samples: &'a [Option<LightSample>], ignored_model: Option<EntityId>) -> Self {
        Self { samples, width: samples.len(), spacing: f32::INFINITY, ignored_model, clearance: 0.0 }
    }
}

/// What a tile's samples have in common, for culling lamps.
struct TileSummary {
    first: LightSample,
    min: Vec3A,
    max: Vec3A,
    /// Whether all samples are on one plane.
    is_flat: bool,
    clusters: Vec<ClusterId>,
}

impl TileSummary {
    /// `None` if every sample is buried.
    fn new(tile: &Tile) -> Option<Self> {
        let samples = || tile.samples.iter().flatten();
        let first = *samples().next()?;
        let min = samples().map(|sample| sample.at).fold(first.at, Vec3A::min);
        let max = samples().map(|sample| sample.at).fold(first.at, Vec3A::max);
        // Vertices can face one way and still lie at any height.
        let is_flat = tile.spacing.is_finite() && samples().all(|sample| sample.facing == first.facing);
        let mut clusters: Vec<ClusterId> = samples().map(|sample| sample.cluster).collect();
        clusters.sort_unstable();
        clusters.dedup();
        Some(Self { first, min, max, is_flat, clusters })
    }

    fn center(&self) -> Vec3A {
        self.min.midpoint(self.max)
    }

    fn is_grid(&self) -> bool {
        self.first.facing == SampleNormal::TowardLamp
    }

    fn may_be_lit_by(&self, lamp: &Lamp, pvs: Option<&Pvs>) -> bool {
        let is_enabled = if self.is_grid() { lamp.lights_grid } else { lamp.lights_surfaces };
        let nearest = lamp.at.clamp(self.min, self.max);
        is_enabled
            && !self.is_behind(lamp)
            && lamp.reach().is_none_or(|reach| nearest.distance(lamp.at) < reach)
            && !self.faces_away_from(lamp)
            && self.is_in_pvs_of(lamp, pvs)
    }

    fn is_behind(&self, lamp: &Lamp) -> bool {
        let LampKind::Area(area_light) = &lamp.kind else { return false };
        let half_size = (self.max - self.min) / 2.0;
        let max_height = area_light.normal.dot(self.center() - area_light.corners[0])
            + area_light.normal.abs().dot(half_size);
        !area_light.is_two_sided && max_height < BEHIND_AREA_LIGHT
    }

    fn faces_away_from(&self, lamp: &Lamp) -> bool {
        let SampleNormal::OneSided(normal) = self.first.facing else { return false };
        self.is_flat && normal.dot(lamp.seen_from(self.first.at - normal).direction) <= 0.0
    }

    fn is_in_pvs_of(&self, lamp: &Lamp, pvs: Option<&Pvs>) -> bool {
        let (Some(pvs), Some(lamp_cluster)) = (pvs, lamp.cluster) else { return true };
        self.clusters.iter().any(|&cluster| pvs.sees(lamp_cluster, cluster))
    }

    /// The most steps across a rectangle that can be filled in, for a lamp whose brightest sample is `peak`.
    fn max_fill_steps(&self, peak: f32, spacing: f32) -> usize {
        let limit = FILL_LIMITS.iter().find(|limit| peak < limit.peak_below);
        let steps = limit.map_or(0, |limit| (limit.max_size / spacing) as usize);
        if self.is_flat { steps } else { steps.min(MAX_CURVED_FILL_STEPS) }
    }
}

pub struct DirectLight<'a> {
    lamps: Vec<Lamp>,
    reaches: BoxTree,
    blockers: Blockers<'a>,
    tree: &'a Tree,
    pvs: Option<&'a Pvs>,
    simd: Level,
}

impl<'a> DirectLight<'a> {
    pub fn new(lamps: Vec<Lamp>, blockers: Blockers<'a>, tree: &'a Tree, pvs: Option<&'a Pvs>) -> Self {
        let reach = |lamp: &Lamp| {
            lamp.reach().map_or(Bounds::WORLD, |reach| {
                Bounds::point(lamp.at.as_dvec3()).grown(f64::from(reach).min(MAX_REACH))
            })
        };
        Self {
            reaches: BoxTree::new(lamps.iter().map(reach)),
            lamps,
            blockers,
            tree,
            pvs,
            simd: Level::new(),
        }
    }

    /// Calls `receive` with a sample's index, a lamp and a colour, for each lamp that reaches each sample.
    pub fn shine(&self, tile: &Tile, mut receive: impl FnMut(usize, &Lamp, Vec3)) {
        let Some(summary) = TileSummary::new(tile) else { return };
        let arrays = SampleArrays::new(tile.samples, summary.first.facing);
        let count = tile.samples.len();
        let mut amounts = vec![0.0; count];
        let mut unshared_shadow = vec![None; count];
        let mut group_shadows = FxHashMap::default();
        let bounds = Bounds { min: summary.min.as_dvec3(), max: summary.max.as_dvec3() };
        self.reaches.overlapping(bounds, |index| {
            let lamp = &self.lamps[index];
            if !summary.may_be_lit_by(lamp, self.pvs) {
                return;
            }
            let peak = dispatch!(self.simd, _ => {
                lamp.unshadowed_light(&arrays, &mut amounts);
                // Floats that are not negative sort as their bits do, and integer maxima vectorise.
                f32::from_bits(amounts.iter().map(|amount| amount.abs().to_bits()).fold(0, u32::max))
            });
            let lit = if peak > 0.0 { SampleRect::around(&amounts, tile.width) } else { None };
            let Some(lit) = lit else { return };
            let transmitted = match lamp.group(summary.center()) {
                Some(group) if peak < FAINT_PEAK => {
                    group_shadows.entry(group).or_insert_with(|| vec![None; count])
                }
                _ => {
                    unshared_shadow.fill(None);
                    &mut unshared_shadow
                }
            };
            let max_fill_steps = summary.max_fill_steps(peak, tile.spacing);
            // Nothing tells that a point of the grid is inside a round pillar, and it would darken whoever stands by.
            let bundle = RayBundle::new(tile.ignored_model, tile.clearance, summary.is_grid());
            let mut tracer = ShadowTracer {
                direct: self,
                tile,
                lamp,
                amounts: &amounts,
                transmitted,
                bundle,
                max_fill_steps,
            };
            tracer.resolve(lit);
            for (index, (&amount, &fraction)) in amounts.iter().zip(&*transmitted).enumerate() {
                if let Some(fraction) = fraction
                    && amount != 0.0
                    && fraction != Vec3::ZERO
                {
                    receive(index, lamp, lamp.color * fraction * amount);
                }
            }
        });
    }

    /// The fraction of each colour that gets from a lamp to a point.
    fn transmission(&self, from: Vec3A, lamp: &Lamp, clearance: f32, bundle: &mut RayBundle) -> Vec3 {
        let to_lamp = lamp.seen_from(from);
        let toward = to_lamp.direction;
        let length = match to_lamp.distance {
            Some(distance) => distance,
            None => {
                let Some((distance, sky)) = self.blockers.sky(from, toward, bundle) else {
                    return Vec3::ZERO;
                };
                if matches!(lamp.kind, LampKind::Sun(Some(shader)) if shader != sky) {
                    return Vec3::ZERO;
                }
                distance - SKY_GAP
            }
        };
        let fraction = self.blockers.passing(from, toward, length, bundle);
        if clearance == 0.0 || fraction == Vec3::ZERO {
            return fraction;
        }
        let end_of_clearance = from + toward * clearance.min(length);
        if self.tree.is_clear(from.as_dvec3(), end_of_clearance.as_dvec3()) { fraction } else { Vec3::ZERO }
    }
}

/// A rectangle of a tile's samples, with both ends included.
#[derive(Clone, Copy)]
struct SampleRect {
    low: [usize; 2],
    high: [usize; 2],
}

impl SampleRect {
    /// The smallest rectangle that holds every amount but zeros.
    fn around(amounts: &[f32], width: usize) -> Option<Self> {
        let is_lit = |amount: &f32| *amount != 0.0;
        let rows = amounts.chunks(width).enumerate().filter_map(|(y, row)| {
            Some(Self { low: [row.iter().position(is_lit)?, y], high: [row.iter().rposition(is_lit)?, y] })
        });
        rows.reduce(|all, row| Self {
            low: [all.low[0].min(row.low[0]), all.low[1]],
            high: [all.high[0].max(row.high[0]), row.high[1]],
        })
    }
}

/// One lamp's shadows on one tile.
struct ShadowTracer<'a> {
    direct: &'a DirectLight<'a>,
    bundle: RayBundle,
    tile: &'a Tile<'a>,
    lamp: &'a Lamp,
    amounts: &'a [f32],
    /// By sample, the fraction of each colour that arrives, once that is known.
    transmitted: &'a mut [Option<Vec3>],
    /// The most steps across a rectangle that can be filled in from its corners.
    max_fill_steps: usize,
}

impl ShadowTracer<'_> {
    /// `None` for a buried sample.
    fn trace(&mut self, index: usize) -> Option<Vec3> {
        if self.transmitted[index].is_none()
            && let Some(sample) = &self.tile.samples[index]
        {
            let fraction =
                self.direct.transmission(sample.at, self.lamp, self.tile.clearance, &mut self.bundle);
            self.transmitted[index] = Some(fraction);
        }
        self.transmitted[index]
    }

    /// Finds what is transmitted to each lit sample of a rectangle.
    fn resolve(&mut self, SampleRect { low, high }: SampleRect) {
        let width = self.tile.width;
        let amounts = self.amounts;
        let size = [0, 1].map(|axis| high[axis] - low[axis]);
        let all = (low[1]..=high[1]).flat_map(|y| y * width + low[0]..=y * width + high[0]);
        let lit = all.filter(|&index| amounts[index] != 0.0);
        let longest = size[0].max(size[1]);
        // With fewer lit samples than corners, tracing them all is cheaper.
        if longest <= 1 || self.max_fill_steps <= 1 || lit.clone().nth(3).is_none() {
            for index in lit {
                self.trace(index);
            }
            return;
        }
        if longest <= self.max_fill_steps {
            let mut corners =
                [low[1], high[1]].into_iter().flat_map(|y| [low[0], high[0]].map(|x| y * width + x));
            let first = self.trace(low[1] * width + low[0]);
            let is_all_or_nothing = first == Some(Vec3::ONE) || first == Some(Vec3::ZERO);
            // A neighbouring rectangle may have found an edge that the corners miss.
            let is_uniform = is_all_or_nothing
                && corners.all(|corner| self.trace(corner) == first)
                && lit.clone().all(|index| self.transmitted[index].is_none_or(|known| Some(known) == first));
            if is_uniform {
                for index in lit {
                    self.transmitted[index] = first;
                }
                return;
            }
        }
        let axis = usize::from(size[1] > size[0]);
        let mut first = SampleRect { low, high };
        let mut second = SampleRect { low, high };
        first.high[axis] = low[axis] + size[axis] / 2;
        second.low[axis] = first.high[axis];
        self.resolve(first);
        self.resolve(second);
    }
}
