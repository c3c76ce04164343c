//! What takes a player where walking does not: water, lifts, pads and teleporters. And what kills.

use glam::DVec3;

use crate::formats::map::Keys;
use crate::formats::shader::Parms;
use crate::geometry::Bounds;
use crate::world::{Entity, GRAVITY, Motion, Targets, World};

/// From a player's feet to their origin.
const LEGS: f64 = -Bounds::PLAYER.min.z;
/// A `trigger_hurt` does its damage ten times a second, and this much is soon fatal.
const LETHAL: f64 = 25.0;

pub struct Rides {
    /// Liquids, and the space that each lift sweeps. A player in one can get to its top.
    buoyant: Vec<Bounds>,
    lethal: Vec<Bounds>,
    /// Each trigger that no player has touched yet, and the origins that it takes them through.
    triggers: Vec<(Bounds, Vec<DVec3>)>,
}

/// The entities that teleporters lead to.
pub fn destinations(world: &World) -> Vec<&Entity> {
    let targets = Targets::new(&world.entities);
    let teleporters = world
        .entities
        .iter()
        .filter(|own| own.keys.is("trigger_teleport") || own.keys.is("target_teleporter"));
    teleporters.flat_map(|own| targets.of(&own.keys)).collect()
}

/// Points along the arc that peaks at `peak`, as far as it goes before it meets a wall.
fn arc(world: &World, start: DVec3, peak: DVec3) -> Vec<DVec3> {
    let rise = (2.0 * (peak.z - start.z).max(1.0) / GRAVITY).sqrt();
    let at = |time: f64| {
        (start + (peak - start) * time / rise).with_z(peak.z - GRAVITY / 2.0 * (time - rise).powi(2))
    };
    let points = (1..200).map(|step| at(f64::from(step) * 0.05));
    points
        .skip_while(|&point| world.cluster_at(point).is_none())
        .take_while(|&point| world.cluster_at(point).is_some())
        .collect()
}

impl Rides {
    pub fn new(world: &World) -> Self {
        let liquids = world.brushes[world.models[0].brushes.clone()]
            .iter()
            .filter(|brush| brush.parms.contains(Parms::LIQUID));
        let targets = Targets::new(&world.entities);
        let mut rides = Self {
            buoyant: liquids.map(|brush| brush.bounds).collect(),
            lethal: Vec::new(),
            triggers: Vec::new(),
        };
        for (keys, model) in
            world.entities[1..].iter().filter_map(|entity| Some((&entity.keys, &world.models[entity.model?])))
        {
            let bounds = model.bounds.moved(model.origin);
            if keys.is("trigger_hurt") && keys.number("dmg").is_some_and(|damage| damage >= LETHAL) {
                rides.lethal.push(bounds);
            } else if world.is_trigger(model) {
                // A plain trigger can fire a target that pushes or teleports.
                let movers = [keys].into_iter().chain(targets.of(keys).map(|target| &target.keys));
                let origins = movers.flat_map(|mover| {
                    Self::origins(
                        world,
                        &targets,
                        mover,
                        if mover.is("target_push") { mover.origin() } else { bounds.center() },
                    )
                });
                rides.triggers.push((bounds, origins.collect()));
            } else if model.motion != Motion::Still && !keys.is("func_button") {
                let swept = model.sweep(model.bounds);
                rides.buoyant.push(Bounds { max: swept.max + DVec3::Z * LEGS, ..swept });
            }
        }
        rides
    }

    fn origins(world: &World, targets: &Targets, keys: &Keys, start: DVec3) -> Vec<DVec3> {
        let ends = targets.of(keys).map(|target| target.keys.origin());
        match keys.classname().to_ascii_lowercase().as_str() {
            "trigger_teleport" | "target_teleporter" => ends.collect(),
            "target_push" if keys.get("target").is_none() => {
                let height = keys.number("speed").unwrap_or(1000.0).powi(2) / (2.0 * GRAVITY);
                arc(world, start, start + DVec3::Z * height)
            }
            "trigger_push" | "target_push" => ends.flat_map(|peak| arc(world, start, peak)).collect(),
            _ => Vec::new(),
        }
    }

    /// The tops of the volumes that a player falling from `origin` to `bottom` touches.
    fn met(volumes: &[Bounds], origin: DVec3, bottom: f64) -> impl Iterator<Item = f64> {
        let fall = Bounds { min: origin.with_z(bottom - LEGS), max: origin + DVec3::Z * LEGS };
        volumes.iter().filter(move |volume| volume.overlaps(&fall)).map(|volume| volume.max.z)
    }

    /// The height at which a player falling from `origin` dies, if they do before `bottom`.
    pub fn death_below(&self, origin: DVec3, bottom: f64) -> Option<f64> {
        Self::met(&self.lethal, origin, bottom).reduce(f64::max).map(|top| (top + LEGS).min(origin.z))
    }

    /// How high water or a lift can bring a player who falls from `origin`.
    pub fn afloat(&self, origin: DVec3, bottom: f64) -> Option<f64> {
        Self::met(&self.buoyant, origin, bottom).reduce(f64::max).map(|top| top.max(bottom))
    }

    /// Where the triggers that players have newly `touched` take them.
    pub fn take_reached(&mut self, touched: impl Fn(Bounds) -> bool) -> Vec<DVec3> {
        self.triggers
            .extract_if(.., |(bounds, _)| touched(*bounds))
            .flat_map(|(_, origins)| origins)
            .collect()
    }
}
