//! Wears the structure away from the inside, the brush that hides least first, and never so that it leaks.
//!
//! Few lines pass a small window, but vis finds it. So a brush whose going would join two spaces is valued
//! as the wall around it is.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::DVec3;
use rustc_hash::{FxHashMap, FxHashSet};

use super::lines::Lines;
use super::masonry::Masonry;
use crate::formats::shader::Parms;
use crate::geometry::Groups;
use crate::progress::{Cancelled, Progress};
use crate::world::{Brush, LeafId, OUTSIDE};

/// Open spaces that meet within this distance of a brush are one space to it.
const NEARBY: f64 = 8.0;
/// A plane that is along no axis makes about this many times as many portals.
const SLANT: f64 = 3.0;

struct Erosion<'a> {
    masonry: &'a Masonry<'a>,
    lines: Lines,
    /// By leaf, how many brushes are left in it.
    left: Vec<usize>,
    /// Open leaves that are joined. The last member stands for the entities.
    spaces: Groups,
    /// By brush: its planes, in boxes' worth, and its [`Lines::credits`].
    costs: Vec<f64>,
    credits: Vec<usize>,
    /// By space, its share of all the wall that does not face the void.
    sizes: Vec<f64>,
}

/// The brushes that can go, in order. Each has its worth then: about the share more that would be seen, for a box's planes.
///
/// `digging` is added for each plane that its going would bring into sight.
pub fn order(
    masonry: &Masonry,
    places: &[DVec3],
    digging: f64,
    progress: &Progress,
) -> Result<Vec<(usize, f64)>, Cancelled> {
    const NOT_NOW: u64 = u64::MAX;
    let (mut erosion, count) = (Erosion::new(masonry, places), masonry.brushes.len());
    let (mut order, mut is_gone, mut queued) = (Vec::new(), vec![false; count], vec![0; count]);
    // Worths are never negative, so their bits sort as they do. One is worked out afresh when it comes up.
    let mut queue: BinaryHeap<_> = (0..count).map(|brush| Reverse((0, brush))).collect();
    while let Some(Reverse((bits, brush))) = queue.pop() {
        progress.check()?;
        if is_gone[brush] || queued[brush] != bits {
            continue;
        }
        let worth = erosion.worth(brush, digging);
        queued[brush] = worth.map_or(NOT_NOW, f64::to_bits);
        let Some(worth) = worth else { continue };
        if worth.to_bits() > bits {
            queue.push(Reverse((worth.to_bits(), brush)));
            continue;
        }
        is_gone[brush] = true;
        order.push((brush, worth));
        let mut touched = masonry.neighbours(brush);
        if erosion.take(brush) {
            touched.extend((0..count).filter(|&other| queued[other] == NOT_NOW));
        }
        queue.extend(
            touched
                .into_iter()
                .filter(|&other| std::mem::take(&mut queued[other]) != 0)
                .map(|other| Reverse((0, other))),
        );
    }
    Ok(order)
}

impl<'a> Erosion<'a> {
    fn new(masonry: &'a Masonry, places: &[DVec3]) -> Self {
        let Masonry { brushes, fillers, portals, .. } = masonry;
        let cost = |brush: &&Brush| {
            brush.planes().map(|own| if own.axis().is_some() { 1.0 } else { SLANT }).sum::<f64>() / 6.0
        };
        let mut erosion = Self {
            masonry,
            lines: Lines::new(brushes, places),
            left: fillers.iter().map(Vec::len).collect(),
            spaces: Groups::new(fillers.len() + 1),
            costs: brushes.iter().map(cost).collect(),
            credits: Vec::new(),
            sizes: vec![0.0; fillers.len() + 1],
        };
        let open: Vec<LeafId> = (0..fillers.len() as LeafId).filter(|&leaf| erosion.is_open(leaf)).collect();
        erosion.joins(&open).into_iter().for_each(|[a, b]| erosion.spaces.join(a, b));
        let [_, void] = erosion.inside_and_void();
        let stay: Vec<bool> =
            (0..brushes.len()).map(|brush| erosion.shores(brush).iter().any(|own| own.1 == void)).collect();
        erosion.credits = erosion.lines.credits(&erosion.costs, &stay);
        for portal in portals {
            let [front, back] = portal.leaves.map(|leaf| erosion.is_open(leaf));
            let space = erosion.spaces.of(portal.leaves[usize::from(back)] as usize);
            erosion.sizes[space] += if front != back && space != void { portal.winding.area() } else { 0.0 };
        }
        let all: f64 = erosion.sizes.iter().sum();
        erosion.sizes.iter_mut().for_each(|size| *size /= all);
        erosion
    }

    fn is_open(&self, leaf: LeafId) -> bool {
        self.left[leaf as usize] == 0
    }

    fn inside_and_void(&mut self) -> [usize; 2] {
        [self.left.len(), OUTSIDE as usize].map(|member| self.spaces.of(member))
    }

    /// The leaves that would open if it went, sorted.
    fn freed_by(&self, brush: usize) -> Vec<LeafId> {
        let mut freed = self.masonry.fills[brush].clone();
        freed.retain(|&leaf| self.left[leaf as usize] == 1);
        freed.sort_unstable();
        freed
    }

    /// The open leaves beside those, each with its space.
    fn shores(&mut self, brush: usize) -> Vec<(LeafId, usize)> {
        let beside = self.freed_by(brush).into_iter().flat_map(|leaf| self.masonry.beside(leaf));
        beside
            .filter(|&leaf| self.left[leaf as usize] == 0)
            .map(|leaf| (leaf, self.spaces.of(leaf as usize)))
            .collect()
    }

    /// The members of `spaces` that are joined when some sorted leaves open.
    fn joins(&self, leaves: &[LeafId]) -> Vec<[usize; 2]> {
        let of = |&leaf: &LeafId| {
            let open = self
                .masonry
                .beside(leaf)
                .filter(|other| self.is_open(*other) || leaves.binary_search(other).is_ok());
            let entities = self.masonry.occupied.contains(&leaf).then_some(self.left.len());
            open.map(|other| other as usize).chain(entities).map(move |other| [leaf as usize, other])
        };
        leaves.iter().flat_map(of).collect()
    }

    /// `None` if it is out of sight, or must stay.
    fn worth(&mut self, brush: usize, digging: f64) -> Option<f64> {
        let (masonry, [inside, void]) = (self.masonry, self.inside_and_void());
        let own = masonry.brushes[brush];
        // A face that is flush with another brush's still splits, though taking it frees nothing.
        let mut around = masonry.fills[brush].iter().flat_map(|&leaf| masonry.beside(leaf));
        let shows = around.any(|leaf| self.is_open(leaf) && self.spaces.of(leaf as usize) == inside);
        let mut shores =
            if shows && !own.parms.contains(Parms::STRUCTURAL) { self.shores(brush) } else { return None };
        if shores.iter().any(|shore| shore.1 == void) && self.would_leak(brush) {
            return None;
        }
        // A pocket that no entity is in costs its own walls.
        let pockets = shores.extract_if(.., |shore| shore.1 != inside).filter(|shore| shore.1 != void);
        let pocket = pockets.map(|shore| self.sizes[shore.1]).fold(0.0, f64::max);
        let wall = match self.are_joined_near(own, &shores) {
            true => 0,
            false => {
                4 + masonry.neighbours(brush).iter().map(|&other| self.lines.alone[other]).sum::<usize>() / 2
            }
        };
        let hidden =
            (self.lines.alone[brush].max(self.credits[brush]) + wall) as f64 / self.lines.clear as f64;
        let freed = self.freed_by(brush);
        let after =
            masonry.planes_about(brush, |leaf| self.is_open(leaf) || freed.binary_search(&leaf).is_ok());
        let gain = masonry.planes_about(brush, |leaf| self.is_open(leaf)) as f64 - after as f64;
        let hidden = (hidden + digging * (-gain).max(0.0)) * (-gain.clamp(-2.0, 2.0)).exp2();
        // Of those that hide nothing, the smallest goes first.
        Some((hidden + pocket) / self.costs[brush] + own.bounds.size().length() * 1e-12)
    }

    /// A brush can stick out through the hull and still not be part of it.
    fn would_leak(&mut self, brush: usize) -> bool {
        let joins = self.joins(&self.freed_by(brush));
        let (mut numbers, mut merged) = (FxHashMap::default(), Groups::new(2 * joins.len() + 2));
        let mut number = |member| {
            let next = numbers.len();
            *numbers.entry(self.spaces.of(member)).or_insert(next)
        };
        let ends = [self.left.len(), OUTSIDE as usize].map(&mut number);
        joins.into_iter().for_each(|[a, b]| merged.join(number(a), number(b)));
        merged.of(ends[0]) == merged.of(ends[1])
    }

    fn are_joined_near(&self, brush: &Brush, shores: &[(LeafId, usize)]) -> bool {
        let (Masonry { exits, portals, boxes, .. }, near) = (self.masonry, brush.bounds.grown(NEARBY));
        let (mut waiting, mut reached) =
            (Vec::from_iter(shores.first().map(|shore| shore.0)), FxHashSet::default());
        while let Some(leaf) = waiting.pop() {
            if self.is_open(leaf) && reached.insert(leaf) {
                waiting.extend(
                    exits
                        .of(leaf)
                        .filter(|&way| boxes[way].overlaps(&near))
                        .map(|way| portals[way].beyond(leaf)),
                );
            }
        }
        shores.iter().all(|shore| reached.contains(&shore.0))
    }

    /// Returns whether that opens a pocket, which may bring brushes far from this one into sight.
    fn take(&mut self, brush: usize) -> bool {
        let known = self.inside_and_void();
        let opens_pocket = self.shores(brush).iter().any(|shore| !known.contains(&shore.1));
        self.joins(&self.freed_by(brush)).into_iter().for_each(|[a, b]| self.spaces.join(a, b));
        self.masonry.fills[brush].iter().for_each(|&leaf| self.left[leaf as usize] -= 1);
        self.lines.take(brush);
        opens_pocket
    }
}
