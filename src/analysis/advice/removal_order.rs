//! Removes structural brushes from the inside outward, the brush that hides least first, and never so that
//! the map leaks.
//!
//! Few sight lines pass a small window, but vis finds it. So a brush whose removal would join two spaces is valued
//! like the wall around it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::DVec3;
use rustc_hash::{FxHashMap, FxHashSet};

use super::sight_lines::SightLines;
use super::structure::Structure;
use crate::game::Parms;
use crate::geometry::Groups;
use crate::progress::{Cancelled, Progress};
use crate::world::{Brush, LeafId, OUTSIDE};

/// Open spaces that meet within this many world units of a brush are one space to it.
const NEARBY: f64 = 8.0;
/// A plane that is along no axis makes about this many times as many portals.
const SLANTED_PLANE_COST: f64 = 3.0;
/// A brush's cost is counted in boxes, and a box has this many planes.
const PLANES_PER_BOX: f64 = 6.0;
/// A brush that parts two spaces is taken to stop at least this many lines, even if no sampled line meets it.
const MIN_WALL_LINES: usize = 4;
/// Each plane that a removal takes out of sight halves the brush's worth, and each that it exposes doubles it,
/// up to this many planes.
const MAX_COUNTED_PLANES: f64 = 2.0;
/// The worth of a world unit of a brush's size. It only breaks ties, so that of brushes that hide
/// nothing the smallest goes first.
const SIZE_TIE_BREAK: f64 = 1e-12;

// The queue's keys are the bits of worths, which are never negative, and so sort as their bits do.
/// The key of a brush whose worth must be worked out afresh. It comes up first.
const STALE: u64 = 0;
/// The key of a brush that cannot be removed yet. It is not in the queue.
const BLOCKED: u64 = u64::MAX;

pub struct Removal {
    /// An index into [`Structure::brushes`].
    pub brush: usize,
    /// About the share more that would be seen without the brush, for each box's worth of planes that it has.
    pub worth: f64,
}

/// The structure with some of its brushes removed.
struct Remainder<'a> {
    structure: &'a Structure<'a>,
    lines: SightLines,
    /// For each leaf, how many brushes are left in it.
    brushes_left: Vec<usize>,
    /// Open leaves that are joined. The last member stands for the entities.
    spaces: Groups,
    /// For each brush, the cost of its planes, in boxes.
    costs: Vec<f64>,
    /// For each brush, its [`SightLines::credits`].
    credits: Vec<usize>,
    /// For each space, its share of all the wall that does not face the void.
    wall_shares: Vec<f64>,
}

/// An open leaf that touches a leaf which only one brush fills.
struct OpenNeighbour {
    leaf: LeafId,
    space: usize,
}

/// The brushes that can be removed, in order.
///
/// `exposed_plane_cost` is added to a brush's worth for each plane that its removal would bring into sight.
pub fn removal_order(
    structure: &Structure,
    places: &[DVec3],
    exposed_plane_cost: f64,
    progress: &Progress,
) -> Result<Vec<Removal>, Cancelled> {
    let mut remainder = Remainder::new(structure, places);
    let count = structure.brushes.len();
    let mut order = Vec::new();
    let mut is_removed = vec![false; count];
    let mut keys = vec![STALE; count];
    let mut queue: BinaryHeap<_> = (0..count).map(|brush| Reverse((STALE, brush))).collect();
    while let Some(Reverse((key, brush))) = queue.pop() {
        progress.check()?;
        if is_removed[brush] || keys[brush] != key {
            continue;
        }
        // Other removals may have raised the worth since the brush was queued.
        let Some(worth) = remainder.worth(brush, exposed_plane_cost) else {
            keys[brush] = BLOCKED;
            continue;
        };
        keys[brush] = worth.to_bits();
        if keys[brush] > key {
            queue.push(Reverse((keys[brush], brush)));
            continue;
        }
        is_removed[brush] = true;
        order.push(Removal { brush, worth });
        let mut affected = structure.neighbours(brush);
        let opened_pocket = remainder.remove(brush);
        if opened_pocket {
            affected.extend((0..count).filter(|&other| keys[other] == BLOCKED));
        }
        for other in affected {
            if keys[other] != STALE {
                keys[other] = STALE;
                queue.push(Reverse((STALE, other)));
            }
        }
    }
    Ok(order)
}

fn cost_of_planes(brush: &Brush) -> f64 {
    let costs = brush.planes().map(|plane| if plane.axis().is_some() { 1.0 } else { SLANTED_PLANE_COST });
    costs.sum::<f64>() / PLANES_PER_BOX
}

impl<'a> Remainder<'a> {
    fn new(structure: &'a Structure, places: &[DVec3]) -> Self {
        let Structure { brushes, brushes_in_leaf, portals, .. } = structure;
        let mut remainder = Self {
            structure,
            lines: SightLines::new(brushes, places),
            brushes_left: brushes_in_leaf.iter().map(Vec::len).collect(),
            spaces: Groups::new(brushes_in_leaf.len() + 1),
            costs: brushes.iter().copied().map(cost_of_planes).collect(),
            credits: Vec::new(),
            wall_shares: vec![0.0; brushes_in_leaf.len() + 1],
        };
        let open: Vec<LeafId> =
            (0..brushes_in_leaf.len() as LeafId).filter(|&leaf| remainder.is_open(leaf)).collect();
        for [a, b] in remainder.joins(&open) {
            remainder.spaces.join(a, b);
        }
        let [_, void] = remainder.inside_and_void();
        let must_stay: Vec<bool> = (0..brushes.len())
            .map(|brush| remainder.open_neighbours(brush).iter().any(|neighbour| neighbour.space == void))
            .collect();
        remainder.credits = remainder.lines.credits(&remainder.costs, &must_stay);
        for portal in portals {
            let [front, back] = portal.leaves.map(|leaf| remainder.is_open(leaf));
            let space = remainder.spaces.of(portal.leaves[usize::from(back)] as usize);
            if front != back && space != void {
                remainder.wall_shares[space] += portal.winding.area();
            }
        }
        let all: f64 = remainder.wall_shares.iter().sum();
        for size in &mut remainder.wall_shares {
            *size /= all;
        }
        remainder
    }

    fn is_open(&self, leaf: LeafId) -> bool {
        self.brushes_left[leaf as usize] == 0
    }

    fn inside_and_void(&mut self) -> [usize; 2] {
        [self.brushes_left.len(), OUTSIDE as usize].map(|member| self.spaces.of(member))
    }

    /// The leaves that would open if a brush were removed, sorted.
    fn freed_by(&self, brush: usize) -> Vec<LeafId> {
        let mut freed = self.structure.leaves_of_brush[brush].clone();
        freed.retain(|&leaf| self.brushes_left[leaf as usize] == 1);
        freed.sort_unstable();
        freed
    }

    /// The open leaves beside those that a brush's removal would open.
    fn open_neighbours(&mut self, brush: usize) -> Vec<OpenNeighbour> {
        let leaves_beside =
            self.freed_by(brush).into_iter().flat_map(|leaf| self.structure.leaves_beside(leaf));
        leaves_beside
            .filter(|&leaf| self.brushes_left[leaf as usize] == 0)
            .map(|leaf| OpenNeighbour { leaf, space: self.spaces.of(leaf as usize) })
            .collect()
    }

    /// The members of `spaces` that are joined when some sorted leaves open.
    fn joins(&self, leaves: &[LeafId]) -> Vec<[usize; 2]> {
        let entities = self.brushes_left.len();
        let mut joins = Vec::new();
        for &leaf in leaves {
            for other in self.structure.leaves_beside(leaf) {
                if self.is_open(other) || leaves.binary_search(&other).is_ok() {
                    joins.push([leaf as usize, other as usize]);
                }
            }
            if self.structure.occupied.contains(&leaf) {
                joins.push([leaf as usize, entities]);
            }
        }
        joins
    }

    /// See [`Removal::worth`]. `None` if the brush is out of sight, or must stay.
    fn worth(&mut self, brush: usize, exposed_plane_cost: f64) -> Option<f64> {
        let structure = self.structure;
        let [inside, void] = self.inside_and_void();
        // A face that is flush with another brush's still splits, though removing it frees nothing.
        let mut around =
            structure.leaves_of_brush[brush].iter().flat_map(|&leaf| structure.leaves_beside(leaf));
        let shows = around.any(|leaf| self.is_open(leaf) && self.spaces.of(leaf as usize) == inside);
        if !shows || structure.brushes[brush].parms.contains(Parms::STRUCTURAL) {
            return None;
        }
        let neighbours = self.open_neighbours(brush);
        if neighbours.iter().any(|neighbour| neighbour.space == void) && self.would_leak(brush) {
            return None;
        }

        let mut inside_leaves = Vec::new();
        let mut pocket_cost: f64 = 0.0;
        for OpenNeighbour { leaf, space } in neighbours {
            if space == inside {
                inside_leaves.push(leaf);
            } else if space != void {
                // Opening a pocket that no entity is in brings the pocket's walls into sight.
                pocket_cost = pocket_cost.max(self.wall_shares[space]);
            }
        }
        let hidden = self.hidden_share(brush, &inside_leaves);
        let planes_saved = self.planes_saved(brush);
        let exposure_cost = exposed_plane_cost * (-planes_saved).max(0.0);
        let plane_factor = (-planes_saved.clamp(-MAX_COUNTED_PLANES, MAX_COUNTED_PLANES)).exp2();
        let tie_break = structure.brushes[brush].bounds.size().length() * SIZE_TIE_BREAK;
        Some(((hidden + exposure_cost) * plane_factor + pocket_cost) / self.costs[brush] + tie_break)
    }

    /// The lines that a brush stops, as a share of the clear ones. `inside_leaves` are its open neighbours in the map.
    fn hidden_share(&self, brush: usize, inside_leaves: &[LeafId]) -> f64 {
        let mut lines = self.lines.stopped_alone[brush].max(self.credits[brush]);
        if !self.are_joined_near(self.structure.brushes[brush], inside_leaves) {
            // The brush is part of a wall, so it also gets half of what the brushes around it stop.
            let around: usize =
                self.structure.neighbours(brush).iter().map(|&other| self.lines.stopped_alone[other]).sum();
            lines += MIN_WALL_LINES + around / 2;
        }
        lines as f64 / self.lines.clear as f64
    }

    /// How many fewer planes the walls at a brush would have without it. Negative if they would have more.
    fn planes_saved(&self, brush: usize) -> f64 {
        let freed = self.freed_by(brush);
        let before = self.structure.wall_planes_at(brush, |leaf| self.is_open(leaf));
        let after = self
            .structure
            .wall_planes_at(brush, |leaf| self.is_open(leaf) || freed.binary_search(&leaf).is_ok());
        before as f64 - after as f64
    }

    /// A brush can stick out through the hull and still not be part of it.
    fn would_leak(&mut self, brush: usize) -> bool {
        let joins = self.joins(&self.freed_by(brush));
        // The few spaces concerned are numbered afresh, and joined in a copy.
        let mut numbers = FxHashMap::default();
        let mut merged = Groups::new(2 * joins.len() + 2);
        let mut number = |member| {
            let next = numbers.len();
            *numbers.entry(self.spaces.of(member)).or_insert(next)
        };
        let [inside, void] = [self.brushes_left.len(), OUTSIDE as usize].map(&mut number);
        for [a, b] in joins {
            merged.join(number(a), number(b));
        }
        merged.of(inside) == merged.of(void)
    }

    /// Whether open space near a brush joins all of some leaves.
    fn are_joined_near(&self, brush: &Brush, leaves: &[LeafId]) -> bool {
        let Structure { exits, portals, portal_bounds, .. } = self.structure;
        let near = brush.bounds.grown(NEARBY);
        let mut waiting = Vec::from_iter(leaves.first().copied());
        let mut reached = FxHashSet::default();
        while let Some(leaf) = waiting.pop() {
            if self.is_open(leaf) && reached.insert(leaf) {
                waiting.extend(
                    exits
                        .of(leaf)
                        .filter(|&portal| portal_bounds[portal].overlaps(&near))
                        .map(|portal| portals[portal].beyond(leaf)),
                );
            }
        }
        leaves.iter().all(|leaf| reached.contains(leaf))
    }

    /// Returns whether the removal opens a pocket, which may bring brushes far from this one into sight.
    fn remove(&mut self, brush: usize) -> bool {
        let known = self.inside_and_void();
        let opens_pocket =
            self.open_neighbours(brush).iter().any(|neighbour| !known.contains(&neighbour.space));
        for [a, b] in self.joins(&self.freed_by(brush)) {
            self.spaces.join(a, b);
        }
        for &leaf in &self.structure.leaves_of_brush[brush] {
            self.brushes_left[leaf as usize] -= 1;
        }
        self.lines.remove_brush(brush);
        opens_pocket
    }
}
