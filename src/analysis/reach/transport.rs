//! What takes a player where walking does not (water, lifts, jump pads and teleporters), and what kills a player.

use glam::DVec3;

use crate::formats::map::Keys;
use crate::formats::shader::Parms;
use crate::geometry::Bounds;
use crate::world::{Entity, GRAVITY, Motion, Targets, World};

/// From a player's feet to their origin, in units.
const ORIGIN_HEIGHT: f64 = -Bounds::PLAYER.min.z;
/// A `trigger_hurt` does its damage ten times a second, and this much is soon fatal.
const LETHAL_DAMAGE: f64 = 25.0;
/// The speed of a `target_push` that has no `speed` key, in units per second.
const DEFAULT_PUSH_SPEED: f64 = 1000.0;

const TELEPORT_CLASSES: [&str; 2] = ["trigger_teleport", "target_teleporter"];
const PUSH_TRIGGER_CLASS: &str = "trigger_push";
const PUSH_TARGET_CLASS: &str = "target_push";
const HURT_CLASS: &str = "trigger_hurt";
/// A button moves, but nobody rides on it.
const BUTTON_CLASS: &str = "func_button";

/// A jump pad's arc is sampled at this interval, in seconds, for up to ten seconds.
const ARC_INTERVAL: f64 = 0.05;
const MAX_ARC_STEPS: u32 = 200;

pub struct Transport {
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

fn is_teleporter(keys: &Keys) -> bool {
    TELEPORT_CLASSES.iter().any(|class| keys.is(class))
}

pub fn teleport_destinations(world: &World) -> Vec<&Entity> {
    let targets = Targets::new(&world.entities);
    let teleporters = world.entities.iter().filter(|entity| is_teleporter(&entity.keys));
    teleporters.flat_map(|teleporter| targets.of(&teleporter.keys)).collect()
}

/// Points along the arc that peaks at `peak`, as far as it goes before it meets a wall.
fn arc(world: &World, start: DVec3, peak: DVec3) -> Vec<DVec3> {
    let time_to_peak = (2.0 * (peak.z - start.z).max(1.0) / GRAVITY).sqrt();
    let position_at = |time: f64| {
        let height = peak.z - GRAVITY / 2.0 * (time - time_to_peak).powi(2);
        (start + (peak - start) * time / time_to_peak).with_z(height)
    };
    (1..MAX_ARC_STEPS)
        .map(|step| position_at(f64::from(step) * ARC_INTERVAL))
        .skip_while(|&point| world.cluster_at(point).is_none())
        .take_while(|&point| world.cluster_at(point).is_some())
        .collect()
}

/// The origins that one entity teleports or pushes a player through, when fired by a trigger with these bounds.
fn origins_after(world: &World, targets: &Targets, keys: &Keys, trigger: Bounds) -> Vec<DVec3> {
    let target_origins = targets.of(keys).map(|target| target.keys.origin());
    if is_teleporter(keys) {
        return target_origins.collect();
    }
    let start = if keys.is(PUSH_TARGET_CLASS) {
        keys.origin()
    } else if keys.is(PUSH_TRIGGER_CLASS) {
        trigger.center()
    } else {
        return Vec::new();
    };
    if keys.is(PUSH_TARGET_CLASS) && keys.get("target").is_none() {
        let speed = keys.number("speed").unwrap_or(DEFAULT_PUSH_SPEED);
        let height = speed.powi(2) / (2.0 * GRAVITY);
        return arc(world, start, start + DVec3::Z * height);
    }
    target_origins.flat_map(|peak| arc(world, start, peak)).collect()
}

/// The highest top among the volumes that a player touches in falling from `origin` to `bottom`.
fn highest_touched(volumes: &[Bounds], origin: DVec3, bottom: f64) -> Option<f64> {
    let fall = Bounds { min: origin.with_z(bottom - ORIGIN_HEIGHT), max: origin + DVec3::Z * ORIGIN_HEIGHT };
    volumes.iter().filter(|volume| volume.overlaps(&fall)).map(|volume| volume.max.z).reduce(f64::max)
}

impl Transport {
    pub fn new(world: &World) -> Self {
        let world_brushes = &world.brushes[world.models[0].brushes.clone()];
        let liquids = world_brushes.iter().filter(|brush| brush.parms.contains(Parms::LIQUID));
        let mut lifting: Vec<Bounds> = liquids.map(|brush| brush.bounds).collect();
        let mut lethal = Vec::new();
        let mut untouched_triggers = Vec::new();

        let targets = Targets::new(&world.entities);
        for entity in &world.entities[1..] {
            let Some(model) = entity.model else { continue };
            let model = &world.models[model];
            let keys = &entity.keys;
            let bounds = model.bounds.moved(model.origin);
            if keys.is(HURT_CLASS) && keys.number("dmg").is_some_and(|damage| damage >= LETHAL_DAMAGE) {
                lethal.push(bounds);
            } else if world.is_trigger(model) {
                let mut origins = origins_after(world, &targets, keys, bounds);
                // A plain trigger can fire a target that pushes or teleports.
                for target in targets.of(keys) {
                    origins.extend(origins_after(world, &targets, &target.keys, bounds));
                }
                untouched_triggers.push(Trigger { bounds, origins });
            } else if model.motion != Motion::Still && !keys.is(BUTTON_CLASS) {
                let swept = model.sweep(model.bounds);
                lifting.push(Bounds { max: swept.max + DVec3::Z * ORIGIN_HEIGHT, ..swept });
            }
        }
        Self { lifting, lethal, untouched_triggers }
    }

    /// The height at which a player falling from `origin` dies, if they do before `bottom`.
    pub fn death_height(&self, origin: DVec3, bottom: f64) -> Option<f64> {
        highest_touched(&self.lethal, origin, bottom).map(|top| (top + ORIGIN_HEIGHT).min(origin.z))
    }

    /// How high water or a lift can bring a player who falls from `origin`.
    pub fn lifted_height(&self, origin: DVec3, bottom: f64) -> Option<f64> {
        highest_touched(&self.lifting, origin, bottom).map(|top| top.max(bottom))
    }

    /// Fires each trigger that `is_touched` for the first time, and gives the origins that it takes players to.
    pub fn fire_triggers(&mut self, is_touched: impl Fn(Bounds) -> bool) -> Vec<DVec3> {
        let fired = self.untouched_triggers.extract_if(.., |trigger| is_touched(trigger.bounds));
        fired.flat_map(|trigger| trigger.origins).collect()
    }
}
