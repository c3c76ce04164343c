//! What takes a player where walking does not (water, lifts, jump pads and teleporters), and what kills a player.

use glam::DVec3;

use crate::assets::GameKeys;
use crate::game::Class;
use crate::game::Parms;
use crate::geometry::Bounds;
use crate::world::{Entity, Geometry, Motion, Targets};

/// The speed of a `target_push` that has no `speed` key, in units per second.
const DEFAULT_PUSH_SPEED: f64 = 1000.0;

/// A jump pad's arc is sampled at this interval, in seconds, for up to ten seconds.
const ARC_INTERVAL: f64 = 0.05;
const MAX_ARC_STEPS: u32 = 200;

pub struct Transport {
    /// From a player's feet to their origin.
    origin_height: f64,
    /// Liquids, and the space that each lift sweeps. A player in such a volume can get to its top.
    lifting: Vec<Bounds>,
    lethal: Vec<Bounds>,
    untouched_triggers: Vec<Trigger>,
}

struct Trigger {
    bounds: Bounds,
    /// The origins that the trigger takes a player through.
    origins: Vec<DVec3>,
}

fn is_teleporter(keys: &GameKeys) -> bool {
    matches!(keys.class, Class::TeleportTrigger | Class::TeleportTarget)
}

pub fn teleport_destinations(geometry: &Geometry) -> Vec<&Entity> {
    let targets = Targets::new(&geometry.entities);
    let teleporters = geometry.entities.iter().filter(|entity| is_teleporter(&entity.keys));
    teleporters.flat_map(|teleporter| targets.of(&teleporter.keys)).collect()
}

/// Points along the arc that peaks at `peak`, as far as it goes before it meets a wall.
fn arc(geometry: &Geometry, start: DVec3, peak: DVec3) -> Vec<DVec3> {
    let gravity = geometry.game.player.gravity;
    let time_to_peak = (2.0 * (peak.z - start.z).max(1.0) / gravity).sqrt();
    let position_at = |time: f64| {
        let height = peak.z - gravity / 2.0 * (time - time_to_peak).powi(2);
        (start + (peak - start) * time / time_to_peak).with_z(height)
    };
    (1..MAX_ARC_STEPS)
        .map(|step| position_at(f64::from(step) * ARC_INTERVAL))
        .skip_while(|&point| geometry.cluster_at(point).is_none())
        .take_while(|&point| geometry.cluster_at(point).is_some())
        .collect()
}

/// The origins that one entity teleports or pushes a player through, when fired by a trigger with these bounds.
fn origins_after(geometry: &Geometry, targets: &Targets, keys: &GameKeys, trigger: Bounds) -> Vec<DVec3> {
    let target_origins = targets.of(keys).map(|target| target.keys.origin);
    if is_teleporter(keys) {
        return target_origins.collect();
    }
    let start = match keys.class {
        Class::PushTarget => keys.origin,
        Class::PushTrigger => trigger.center(),
        _ => return Vec::new(),
    };
    if keys.class == Class::PushTarget && keys.target.is_none() {
        let speed = keys.speed.unwrap_or(DEFAULT_PUSH_SPEED);
        let height = speed.powi(2) / (2.0 * geometry.game.player.gravity);
        return arc(geometry, start, start + DVec3::Z * height);
    }
    target_origins.flat_map(|peak| arc(geometry, start, peak)).collect()
}

impl Transport {
    pub fn new(geometry: &Geometry) -> Self {
        let world_brushes = &geometry.brushes[geometry.models[0].brushes.clone()];
        let liquids = world_brushes.iter().filter(|brush| brush.parms.contains(Parms::LIQUID));
        let mut lifting: Vec<Bounds> = liquids.map(|brush| brush.bounds).collect();
        let mut lethal = Vec::new();
        let player = &geometry.game.player;
        let origin_height = -player.min.z;
        let mut untouched_triggers = Vec::new();

        let targets = Targets::new(&geometry.entities);
        for entity in &geometry.entities[1..] {
            let Some(model) = entity.model else { continue };
            let model = &geometry.models[model];
            let keys = &entity.keys;
            let bounds = model.bounds.moved(model.origin);
            if keys.class == Class::HurtTrigger
                && keys.damage.is_some_and(|damage| damage >= player.lethal_damage)
            {
                lethal.push(bounds);
            } else if model.is_trigger {
                let mut origins = origins_after(geometry, &targets, keys, bounds);
                // A plain trigger can fire a target that pushes or teleports.
                for target in targets.of(keys) {
                    origins.extend(origins_after(geometry, &targets, &target.keys, bounds));
                }
                untouched_triggers.push(Trigger { bounds, origins });
            } else if model.motion != Motion::Still && keys.class != Class::Button {
                // A button moves too, but nobody rides on one.
                let swept = model.sweep(model.bounds);
                lifting.push(Bounds { max: swept.max + DVec3::Z * origin_height, ..swept });
            }
        }
        Self { origin_height, lifting, lethal, untouched_triggers }
    }

    /// The highest top among the volumes that a player touches in falling from `origin` to `bottom`.
    fn highest_touched(&self, volumes: &[Bounds], origin: DVec3, bottom: f64) -> Option<f64> {
        let fall = Bounds {
            min: origin.with_z(bottom - self.origin_height),
            max: origin + DVec3::Z * self.origin_height,
        };
        volumes.iter().filter(|volume| volume.overlaps(&fall)).map(|volume| volume.max.z).reduce(f64::max)
    }

    /// The height at which a player falling from `origin` dies, if they do before `bottom`.
    pub fn death_height(&self, origin: DVec3, bottom: f64) -> Option<f64> {
        self.highest_touched(&self.lethal, origin, bottom).map(|top| (top + self.origin_height).min(origin.z))
    }

    /// How high water or a lift can bring a player who falls from `origin`.
    pub fn lifted_height(&self, origin: DVec3, bottom: f64) -> Option<f64> {
        self.highest_touched(&self.lifting, origin, bottom).map(|top| top.max(bottom))
    }

    /// Fires each trigger that `is_touched` for the first time, and gives the origins that it takes players to.
    pub fn fire_triggers(&mut self, is_touched: impl Fn(Bounds) -> bool) -> Vec<DVec3> {
        let fired = self.untouched_triggers.extract_if(.., |trigger| is_touched(trigger.bounds));
        fired.flat_map(|trigger| trigger.origins).collect()
    }
}
