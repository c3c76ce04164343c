//! What made a world's portals, and where a hint would make others.

use std::cmp::Reverse;

use glam::DVec3;
use rustc_hash::FxHashMap;

use super::{CutKind, Partition};
use crate::formats::map::Hint;
use crate::geometry::Bounds;
use crate::problem::BrushId;

/// A new hint reaches across the clusters that are this near.
const HINT_REACH: f64 = 32.0;

impl Partition {
    /// The structural brushes whose planes portals lie on, each with how many, the most first.
    pub fn portal_makers(&self) -> Vec<(BrushId, usize)> {
        let mut counts = FxHashMap::default();
        let cuts =
            self.portals.iter().filter_map(|portal| portal.cut).filter(|cut| cut.kind == CutKind::Structural);
        cuts.filter_map(|cut| cut.source.brush()).for_each(|brush| *counts.entry(brush).or_default() += 1);
        let mut ranked: Vec<_> = counts.into_iter().collect();
        ranked.sort_unstable_by_key(|&(brush, count)| (Reverse(count), brush));
        ranked
    }

    /// One that spans the open space about a point.
    pub fn hint_through(&self, point: DVec3, normal: DVec3) -> Hint {
        let near = Bounds::point(point).grown(HINT_REACH);
        let leaves =
            self.tree.leaves_in(near).map(|leaf| self.tree.leaf(leaf)).filter(|leaf| leaf.cluster.is_some());
        let Bounds { min, max } =
            leaves.map(|leaf| leaf.bounds).chain([Bounds::point(point).grown(8.0)]).collect();
        Hint {
            normal,
            through: point,
            min: (min / 8.0 + 0.01).floor() * 8.0,
            max: (max / 8.0 - 0.01).ceil() * 8.0,
        }
    }
}
