//! Lights a small tile of samples, with few rays.
//!
//! How much a lamp gives is worked out for every sample. Whether it arrives is asked only at the
//! corners of a block: if they agree, the block is settled, and if not, it is halved. The brighter
//! the lamp, the smaller the largest block that can be settled, so a shadow that is missed is a faint one.
//! Faint lamps that lie almost the same way from a tile share one shadow.

use fearless_simd::{Level, dispatch};
use glam::{Vec3, Vec3A};
use rustc_hash::FxHashMap;

use super::lamp::{Facing, Kind, Lamp, Places};
use crate::geometry::{Bounds, BoxTree};
use crate::problem::EntityId;
use crate::trace::{Blockers, RayBundle};
use crate::world::{ClusterId, Pvs, Tree};

/// A tile has at most this many samples a side.
pub const TILE: usize = 17;
/// For a lamp that gives less than the first number, blocks up to the second, in world units, can be settled.
const SETTLED: [(f32, f32); 3] = [(4.0, 256.0), (12.0, 64.0), (f32::INFINITY, 32.0)];

#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub at: Vec3A,
    pub facing: Facing,
    pub cluster: ClusterId,
}

pub struct Tile<'a> {
    /// Row by row. One that is buried is `None`.
    pub samples: &'a [Option<Sample>],
    pub width: usize,
    /// Between neighbours, in world units. It is infinite if they are in no order.
    pub spacing: f32,
    /// A model whose shadow does not fall on these.
    pub ignored_model: Option<EntityId>,
    /// Within this distance of a sample, only structure casts a shadow.
    pub clearance: f32,
}

impl<'a> Tile<'a> {
    pub fn scattered(samples: &'a [Option<Sample>], ignored_model: Option<EntityId>) -> Self {
        Self { samples, width: samples.len(), spacing: f32::INFINITY, ignored_model, clearance: 0.0 }
    }
}

pub struct DirectLight<'a> {
    lamps: Vec<Lamp>,
    reaches: BoxTree,
    blockers: Blockers<'a>,
    tree: &'a Tree,
    pvs: Option<&'a Pvs>,
    level: Level,
}

impl<'a> DirectLight<'a> {
    pub fn new(lamps: Vec<Lamp>, blockers: Blockers<'a>, tree: &'a Tree, pvs: Option<&'a Pvs>) -> Self {
        let reach = |lamp: &Lamp| {
            lamp.reach().map_or(Bounds::WORLD, |reach| {
                Bounds::point(lamp.at.as_dvec3()).grown(f64::from(reach).min(1e6))
            })
        };
        Self {
            reaches: BoxTree::new(lamps.iter().map(reach)),
            lamps,
            blockers,
            tree,
            pvs,
            level: Level::new(),
        }
    }

    /// Tells `receive` of each sample that a lamp gets to, and with what colour.
    pub fn shine(&self, tile: &Tile, mut receive: impl FnMut(usize, &Lamp, Vec3)) {
        let samples = || tile.samples.iter().flatten();
        let Some(first) = samples().next() else { return };
        let (min, max) = samples()
            .fold((first.at, first.at), |(min, max), sample| (min.min(sample.at), max.max(sample.at)));
        // Vertices can face one way and still lie at any height.
        let is_flat = tile.spacing.is_finite() && samples().all(|sample| sample.facing == first.facing);
        let mut clusters: Vec<ClusterId> = samples().map(|sample| sample.cluster).collect();
        clusters.sort_unstable();
        clusters.dedup();
        let (middle, half) = (min.midpoint(max), (max - min) / 2.0);
        let may_reach = |lamp: &Lamp| {
            let is_behind = match first.facing {
                Facing::Front(normal) if is_flat => normal.dot(lamp.seen_from(first.at - normal).0) <= 0.0,
                _ => false,
            };
            let faces_away = matches!(&lamp.kind, Kind::Panel(panel)
                if !panel.is_two_sided && panel.normal.dot(middle - panel.corners[0]) + panel.normal.abs().dot(half) < -1.0);
            let is_wanted =
                if first.facing == Facing::Lamp { lamp.lights_grid } else { lamp.lights_surfaces };
            is_wanted
                && !faces_away
                && lamp.reach().is_none_or(|reach| lamp.at.clamp(min, max).distance(lamp.at) < reach)
                && !is_behind
                && self
                    .pvs
                    .zip(lamp.cluster)
                    .is_none_or(|(pvs, own)| clusters.iter().any(|&cluster| pvs.sees(own, cluster)))
        };
        let places = Places::new(
            tile.samples.iter().map(|sample| sample.map(|own| (own.at, own.facing))),
            first.facing,
        );
        let count = tile.samples.len();
        let (mut amounts, mut own_shadow, mut shared) =
            (vec![0.0; count], vec![None; count], FxHashMap::default());
        self.reaches.overlapping(Bounds { min: min.as_dvec3(), max: max.as_dvec3() }, |index| {
            let lamp = &self.lamps[index];
            if !may_reach(lamp) {
                return;
            }
            let peak = dispatch!(self.level, _ => {
                lamp.give(&places, &mut amounts);
                f32::from_bits(amounts.iter().map(|amount| amount.abs().to_bits()).fold(0, u32::max))
            });
            let Some(block) = (peak > 0.0).then(|| Block::around(&amounts, tile.width)).flatten() else {
                return;
            };
            let passed = match lamp.group(middle).filter(|_| peak < SETTLED[0].0) {
                Some(group) => shared.entry(group).or_insert_with(|| vec![None; count]),
                None => {
                    own_shadow.fill(None);
                    &mut own_shadow
                }
            };
            let span =
                SETTLED.iter().find(|(most, _)| peak < *most).map_or(0.0, |(_, span)| span / tile.spacing)
                    as usize;
            // A curve shades itself, so its corners say little of its middle.
            let span = if is_flat { span } else { span.min(2) };
            // Nothing tells that a point of the grid is inside a round pillar, and it would darken whoever stands by.
            let bundle = RayBundle::new(tile.ignored_model, tile.clearance, first.facing == Facing::Lamp);
            Shadow { direct: self, tile, lamp, amounts: &amounts, passed, bundle, span }.settle(block);
            for (index, (&amount, passed)) in amounts.iter().zip(&*passed).enumerate() {
                if let Some(passed) = passed.filter(|&passed| amount != 0.0 && passed != Vec3::ZERO) {
                    receive(index, lamp, lamp.color * passed * amount);
                }
            }
        });
    }

    fn passing(&self, from: Vec3A, lamp: &Lamp, clearance: f32, bundle: &mut RayBundle) -> Option<Vec3> {
        let (toward, distance) = lamp.seen_from(from);
        let reach = distance.or_else(|| {
            let (distance, sky) = self.blockers.sky(from, toward, bundle)?;
            (!matches!(lamp.kind, Kind::Sun(Some(own)) if own != sky)).then_some(distance - 0.25)
        })?;
        let passed = self.blockers.passing(from, toward, reach, bundle);
        let is_clear =
            || self.tree.is_clear(from.as_dvec3(), (from + toward * clearance.min(reach)).as_dvec3());
        (clearance == 0.0 || passed == Vec3::ZERO || is_clear()).then_some(passed)
    }
}

/// Of a tile, with both ends included.
#[derive(Clone, Copy)]
struct Block {
    low: [usize; 2],
    high: [usize; 2],
}

impl Block {
    /// The smallest that holds every amount but zeros.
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
struct Shadow<'a> {
    direct: &'a DirectLight<'a>,
    bundle: RayBundle,
    tile: &'a Tile<'a>,
    lamp: &'a Lamp,
    amounts: &'a [f32],
    passed: &'a mut [Option<Vec3>],
    /// The most steps across a block that can be settled.
    span: usize,
}

impl Shadow<'_> {
    fn trace(&mut self, index: usize) -> Option<Vec3> {
        if let (None, Some(sample)) = (self.passed[index], &self.tile.samples[index]) {
            let passed = self.direct.passing(sample.at, self.lamp, self.tile.clearance, &mut self.bundle);
            self.passed[index] = Some(passed.unwrap_or_default());
        }
        self.passed[index]
    }

    fn settle(&mut self, Block { low, high }: Block) {
        let (width, amounts, size) =
            (self.tile.width, self.amounts, [0, 1].map(|axis| high[axis] - low[axis]));
        let all = (low[1]..=high[1]).flat_map(|y| y * width + low[0]..=y * width + high[0]);
        let lit = all.filter(|&index| amounts[index] != 0.0);
        let longest = size[0].max(size[1]);
        if longest <= 1 || self.span <= 1 || lit.clone().nth(3).is_none() {
            return lit.for_each(|index| _ = self.trace(index));
        }
        if longest <= self.span {
            let corners =
                [low[1], high[1]].into_iter().flat_map(|y| [low[0], high[0]].map(|x| y * width + x));
            let first = self.trace(low[1] * width + low[0]);
            let is_plain = first == Some(Vec3::ONE) || first == Some(Vec3::ZERO);
            // A neighbour may have found an edge that the corners miss.
            if is_plain
                && corners.into_iter().all(|corner| self.trace(corner) == first)
                && lit.clone().all(|index| self.passed[index].is_none_or(|passed| Some(passed) == first))
            {
                return lit.for_each(|index| self.passed[index] = first);
            }
        }
        let axis = usize::from(size[1] > size[0]);
        let (mut first, mut second) = (Block { low, high }, Block { low, high });
        first.high[axis] = low[axis] + size[axis] / 2;
        second.low[axis] = first.high[axis];
        self.settle(first);
        self.settle(second);
    }
}
