//! Places to judge a world from, and what made it the shape that it is.

use std::cmp::Reverse;

use glam::DVec3;
use rustc_hash::FxHashMap;

use super::{CutKind, World};
use crate::formats::map::Hint;
use crate::geometry::Bounds;
use crate::problem::BrushId;

/// How far a player's eye is above their origin.
pub const EYE_HEIGHT: f64 = 26.0;
/// A new hint reaches across the clusters that are this near.
const HINT_REACH: f64 = 32.0;

impl World {
    /// Half are spread evenly through open space, and half over the clusters, which are small where there is much to see.
    pub fn places(&self, count: usize) -> Vec<DVec3> {
        let step = DVec3::new(0.819_172_513, 0.671_043_607, 0.549_700_478);
        let within =
            |bounds: Bounds, turn: usize| bounds.min + bounds.size() * (step * turn as f64 + 0.5).fract();
        let is_open = |place: &DVec3| {
            Bounds::point(*place).grown(1.0).corners().iter().all(|&corner| self.cluster_at(corner).is_some())
        };
        let even = (0..count * 100).map(|turn| within(self.tree.bounds, turn));
        let by_cluster = (0..count * 10)
            .map(|turn| within(self.cluster((turn * 7919 % self.clusters.len()) as u32).bounds, turn));
        even.filter(is_open).take(count / 2).chain(by_cluster.filter(is_open).take(count / 2)).collect()
    }

    /// Where players see from when they appear. A map with no spawn point gets a few other places.
    pub fn spawn_eyes(&self) -> Vec<DVec3> {
        let spawns =
            self.entities.iter().filter(|own| own.keys.is_spawn() && !own.keys.is("misc_teleporter_dest"));
        let eyes = spawns.map(|own| own.keys.origin() + DVec3::Z * EYE_HEIGHT);
        let eyes: Vec<DVec3> = eyes.filter(|&eye| self.cluster_at(eye).is_some()).collect();
        if eyes.is_empty() && !self.clusters.is_empty() { self.places(16) } else { eyes }
    }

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
