//! Places to judge a world from.

use glam::DVec3;

use super::World;
use crate::geometry::Bounds;

/// How far a player's eye is above their origin.
pub const EYE_HEIGHT: f64 = 26.0;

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

    /// Where the game starts players.
    pub fn spawn_origins(&self) -> impl Iterator<Item = DVec3> {
        let spawns =
            self.entities.iter().filter(|own| own.keys.is_spawn() && !own.keys.is("misc_teleporter_dest"));
        spawns.map(|own| own.keys.origin())
    }

    pub fn spawn_eyes(&self) -> impl Iterator<Item = DVec3> {
        self.spawn_origins()
            .map(|origin| origin + DVec3::Z * EYE_HEIGHT)
            .filter(|&eye| self.cluster_at(eye).is_some())
    }

    /// The spawn points' eyes. A map with none gets a few other places.
    pub fn viewpoints(&self) -> Vec<DVec3> {
        let eyes: Vec<DVec3> = self.spawn_eyes().collect();
        if eyes.is_empty() && !self.clusters.is_empty() { self.places(16) } else { eyes }
    }
}
