//! Which brushes made a partition's portals, and where a hint would make others.

use std::cmp::Reverse;

use glam::DVec3;
use rustc_hash::FxHashMap;

use super::{CutKind, Partition};
use crate::formats::map::Hint;
use crate::geometry::Bounds;
use crate::problem::BrushId;

/// A new hint reaches across the clusters that are within this many world units.
const HINT_REACH: f64 = 32.0;
/// A new hint's box is rounded out to this grid, in world units.
const HINT_GRID: f64 = 8.0;
/// A bound that is past a grid line by less than this fraction of a step is on that line.
const GRID_TOLERANCE: f64 = 0.01;

impl Partition {
    /// Each structural brush whose planes portals lie on, with the number of portals. The highest comes first.
    pub fn portal_makers(&self) -> Vec<(BrushId, usize)> {
        let mut counts = FxHashMap::default();
        for cut in self.portals.iter().filter_map(|portal| portal.cut) {
            if cut.kind == CutKind::Structural
                && let Some(brush) = cut.source.brush()
            {
                *counts.entry(brush).or_default() += 1;
            }
        }
        let mut ranked: Vec<_> = counts.into_iter().collect();
        ranked.sort_unstable_by_key(|&(brush, count)| (Reverse(count), brush));
        ranked
    }

    /// A hint that spans the open space around a point.
    pub fn hint_through(&self, point: DVec3, normal: DVec3) -> Hint {
        let near = Bounds::point(point).grown(HINT_REACH);
        let leaves =
            self.tree.leaves_in(near).map(|leaf| self.tree.leaf(leaf)).filter(|leaf| leaf.cluster.is_some());
        let smallest = Bounds::point(point).grown(HINT_GRID);
        let Bounds { min, max } = leaves.map(|leaf| leaf.bounds).chain([smallest]).collect();
        Hint {
            normal,
            through: point,
            min: (min / HINT_GRID + GRID_TOLERANCE).floor() * HINT_GRID,
            max: (max / HINT_GRID - GRID_TOLERANCE).ceil() * HINT_GRID,
        }
    }
}
