//! Places to judge a map from.

use glam::DVec3;

use super::geometry::Geometry;
use super::partition::Partition;
use crate::game::Class;
use crate::geometry::Bounds;

/// Multiples of this, taken modulo 1, cover a cube evenly. It is the R3 low-discrepancy sequence.
const SEQUENCE_STEP: DVec3 = DVec3::new(0.819_172_513, 0.671_043_607, 0.549_700_478);
/// A prime, so that clusters are visited all over the map before any comes up twice.
const CLUSTER_STRIDE: usize = 7919;
/// How many points are tried for each that is wanted: anywhere in the map's box, and in a cluster's box.
const TRIES_IN_MAP: usize = 100;
const TRIES_IN_CLUSTERS: usize = 10;
/// A map with no spawn point is judged from this many places.
const FALLBACK_VIEWPOINTS: usize = 16;

impl Partition {
    /// Half are spread evenly through open space, and half over the clusters, which are small where there is much to see.
    pub fn places(&self, count: usize) -> Vec<DVec3> {
        let within = |bounds: Bounds, turn: usize| {
            bounds.min + bounds.size() * (SEQUENCE_STEP * turn as f64 + 0.5).fract()
        };
        let is_open = |place: &DVec3| {
            Bounds::point(*place).grown(1.0).corners().iter().all(|&corner| self.cluster_at(corner).is_some())
        };
        let even = (0..count * TRIES_IN_MAP).map(|turn| within(self.tree.bounds, turn));
        let by_cluster = (0..count * TRIES_IN_CLUSTERS).map(|turn| {
            let cluster = turn * CLUSTER_STRIDE % self.clusters.len();
            within(self.cluster(cluster as u32).bounds, turn)
        });
        even.filter(is_open).take(count / 2).chain(by_cluster.filter(is_open).take(count / 2)).collect()
    }
}

impl Geometry {
    /// Where the game starts players.
    pub fn spawn_origins(&self) -> impl Iterator<Item = DVec3> {
        let spawns = self.entities.iter().filter(|entity| entity.keys.class == Class::Spawn);
        spawns.map(|entity| entity.keys.origin)
    }

    pub fn spawn_eyes(&self) -> impl Iterator<Item = DVec3> {
        let eyes = self.spawn_origins().map(|origin| origin + DVec3::Z * self.game.player.eye_height);
        eyes.filter(|&eye| self.cluster_at(eye).is_some())
    }

    /// The spawn points' eyes. A map with none gets a few other places.
    pub fn viewpoints(&self) -> Vec<DVec3> {
        let eyes: Vec<DVec3> = self.spawn_eyes().collect();
        if eyes.is_empty() && !self.clusters.is_empty() { self.places(FALLBACK_VIEWPOINTS) } else { eyes }
    }
}
