//! How brush entities move, as the game moves them.

use std::f64::consts::TAU;

use glam::DVec3;

use super::entities::{Entity, Targets};
use crate::assets::GameKeys;
use crate::game::Class;
use crate::geometry::{Bounds, rotation};
use crate::problem::Problem;

/// In the game, doors and lifts wait for a player. On the timeline they wait this many seconds.
const IDLE_SECONDS: f64 = 1.0;
/// Two stops at one place still take this long, so that a round has a length.
const MIN_LEG_SECONDS: f64 = 0.001;

const DOOR_START_OPEN: u32 = 1;
const BOB_ALONG_X: u32 = 1;
const BOB_ALONG_Y: u32 = 2;
const SPIN_ABOUT_X: u32 = 4;
const SPIN_ABOUT_Y: u32 = 8;

/// The game's defaults. Speeds are in units or degrees a second, and waits in seconds.
const DOOR: ShuttleDefaults = ShuttleDefaults { speed: 400.0, wait: 2.0, lip: 8.0 };
const BUTTON: ShuttleDefaults = ShuttleDefaults { speed: 40.0, wait: 1.0, lip: 4.0 };
const PLAT: ShuttleDefaults = ShuttleDefaults { speed: 200.0, wait: 1.0, lip: 8.0 };
const TRAIN_SPEED: f64 = 100.0;
const SPIN_SPEED: f64 = 100.0;
const BOB_HEIGHT: f64 = 32.0;
const BOB_PERIOD: f64 = 4.0;
const PENDULUM_DEGREES: f64 = 30.0;
const MIN_PENDULUM_LENGTH: f64 = 8.0;

struct ShuttleDefaults {
    speed: f64,
    wait: f64,
    lip: f64,
}

/// Which end of its travel every door, lift and button is at.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pose {
    /// Where the game starts it.
    #[default]
    Rest,
    Moved,
}

/// All that decides where the movers are.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Moment {
    /// In seconds.
    pub time: f64,
    /// [`Pose::Moved`] holds doors, lifts and buttons at their far ends, whatever the time.
    pub pose: Pose,
}

impl Moment {
    pub fn at(time: f64) -> Self {
        Self { time, pose: Pose::Rest }
    }

    /// When a problem shows.
    pub fn of(problem: &Problem) -> Self {
        Self { time: problem.time.unwrap_or(0.0), pose: if problem.moved { Pose::Moved } else { Pose::Rest } }
    }
}

/// Offsets are from the model's origin. Angles are pitch, yaw and roll in degrees.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Motion {
    #[default]
    Still,
    /// Bobbing, and a pendulum's swing.
    Wave { offset: DVec3, start: DVec3, turn: DVec3, period: f64, phase: f64 },
    /// Degrees a second.
    Spin(DVec3),
    /// A train's round.
    Round(Vec<Stop>),
    /// A door, a lift or a button: from the first stop to the second, and back.
    Shuttle([Stop; 2]),
}

/// A place on a timetable.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stop {
    offset: DVec3,
    departure: f64,
    /// At the next stop.
    arrival: f64,
}

struct Waypoint {
    offset: DVec3,
    wait: f64,
    /// Toward the next.
    speed: f64,
}

#[derive(Default)]
pub(super) struct Position {
    pub offset: DVec3,
    pub angles: DVec3,
}

/// The last waypoint leads to the first.
fn timetable(waypoints: &[Waypoint]) -> Vec<Stop> {
    let mut stops = Vec::new();
    let mut clock = 0.0;
    for (here, next) in waypoints.iter().zip(waypoints.iter().cycle().skip(1)) {
        let departure = clock + here.wait.max(0.0);
        clock = departure + (here.offset.distance(next.offset) / here.speed.max(1.0)).max(MIN_LEG_SECONDS);
        stops.push(Stop { offset: here.offset, departure, arrival: clock });
    }
    stops
}

fn offset_along(stops: &[Stop], time: f64) -> DVec3 {
    let time = time.rem_euclid(stops[stops.len() - 1].arrival);
    let leg = stops.partition_point(|stop| stop.arrival <= time).min(stops.len() - 1);
    let Stop { offset, departure, arrival } = stops[leg];
    let share = ((time - departure) / (arrival - departure)).max(0.0);
    offset.lerp(stops[(leg + 1) % stops.len()].offset, share)
}

/// The game takes a speed of zero for one that is not set.
fn speed_of(keys: &GameKeys) -> Option<f64> {
    keys.speed.filter(|&speed| speed != 0.0)
}

impl Motion {
    /// `bounds` are the model's, about its origin.
    pub(super) fn of(keys: &GameKeys, bounds: Bounds, entities: &[Entity], gravity: f64) -> Self {
        // The game pads a model by a unit on each side.
        let bounds = bounds.grown(1.0);
        match keys.class {
            Class::Bobbing => Self::bobbing(keys),
            Class::Pendulum => Self::pendulum(keys, bounds, gravity),
            Class::Rotating => Self::rotating(keys),
            Class::Train => Self::train(keys, entities),
            Class::Door => Self::sliding(keys, bounds, &DOOR, keys.has_spawnflag(DOOR_START_OPEN)),
            Class::Button => Self::sliding(keys, bounds, &BUTTON, false),
            Class::Plat => {
                let drop = keys.height.unwrap_or(bounds.size().z - keys.lip.unwrap_or(PLAT.lip));
                Self::shuttle(
                    [DVec3::NEG_Z * drop, DVec3::ZERO],
                    speed_of(keys).unwrap_or(PLAT.speed),
                    PLAT.wait,
                )
            }
            _ => Self::Still,
        }
    }

    fn bobbing(keys: &GameKeys) -> Self {
        let axis = match keys {
            _ if keys.has_spawnflag(BOB_ALONG_X) => DVec3::X,
            _ if keys.has_spawnflag(BOB_ALONG_Y) => DVec3::Y,
            _ => DVec3::Z,
        };
        Self::Wave {
            offset: axis * keys.height.unwrap_or(BOB_HEIGHT),
            start: DVec3::ZERO,
            turn: DVec3::ZERO,
            period: speed_of(keys).unwrap_or(BOB_PERIOD),
            phase: keys.phase.unwrap_or(0.0),
        }
    }

    fn pendulum(keys: &GameKeys, bounds: Bounds, gravity: f64) -> Self {
        let length = bounds.min.z.abs().max(MIN_PENDULUM_LENGTH);
        Self::Wave {
            offset: DVec3::ZERO,
            start: keys.angles,
            turn: DVec3::Z * keys.speed.unwrap_or(PENDULUM_DEGREES),
            period: TAU / (gravity / (3.0 * length)).sqrt(),
            phase: keys.phase.unwrap_or(0.0),
        }
    }

    fn rotating(keys: &GameKeys) -> Self {
        let [pitch, yaw, roll] = DVec3::AXES;
        let angle = match keys {
            _ if keys.has_spawnflag(SPIN_ABOUT_X) => roll,
            _ if keys.has_spawnflag(SPIN_ABOUT_Y) => pitch,
            _ => yaw,
        };
        Self::Spin(angle * speed_of(keys).unwrap_or(SPIN_SPEED))
    }

    /// A door or a button moves by its own length, less its lip.
    fn sliding(keys: &GameKeys, bounds: Bounds, defaults: &ShuttleDefaults, starts_open: bool) -> Self {
        let direction = move_direction(keys);
        let open = direction * (direction.abs().dot(bounds.size()) - keys.lip.unwrap_or(defaults.lip));
        let ends = if starts_open { [open, DVec3::ZERO] } else { [DVec3::ZERO, open] };
        let wait = keys.wait.filter(|&wait| wait > 0.0).unwrap_or(defaults.wait);
        Self::shuttle(ends, speed_of(keys).unwrap_or(defaults.speed), wait)
    }

    fn shuttle([rest, moved]: [DVec3; 2], speed: f64, wait: f64) -> Self {
        let stops = timetable(&[
            Waypoint { offset: rest, wait: IDLE_SECONDS, speed },
            Waypoint { offset: moved, wait, speed },
        ]);
        Self::Shuttle([stops[0], stops[1]])
    }

    fn train(keys: &GameKeys, entities: &[Entity]) -> Self {
        let targets = Targets::new(entities);
        let mut corners: Vec<&Entity> = Vec::new();
        let mut last = keys;
        while let Some(next) = targets.of(last).find(|target| target.keys.class == Class::PathCorner) {
            if corners.iter().any(|corner| corner.id == next.id) {
                break;
            }
            corners.push(next);
            last = &next.keys;
        }
        let waypoint = |corner: &&Entity| Waypoint {
            offset: corner.keys.origin - keys.origin,
            wait: corner.keys.wait.unwrap_or(0.0),
            speed: speed_of(&corner.keys).or(speed_of(keys)).unwrap_or(TRAIN_SPEED),
        };
        let waypoints: Vec<Waypoint> = corners.iter().map(waypoint).collect();
        if waypoints.is_empty() { Self::Still } else { Self::Round(timetable(&waypoints)) }
    }

    /// The seconds after which it repeats, unless it is still.
    pub fn period(&self) -> Option<f64> {
        match self {
            Self::Still => None,
            Self::Wave { period, .. } => Some(period.abs()),
            Self::Spin(speed) => Some(360.0 / speed.abs().max_element()),
            Self::Round(stops) => stops.last().map(|last| last.arrival),
            Self::Shuttle([_, last]) => Some(last.arrival),
        }
    }

    /// Moments that cover one round: `steps` at even times, and one at each stop.
    pub fn moments(&self, steps: u32) -> Vec<Moment> {
        let Some(period) = self.period() else { return vec![Moment::default()] };
        let stops = match self {
            Self::Round(stops) => &stops[..],
            Self::Shuttle(stops) => stops,
            Self::Still | Self::Wave { .. } | Self::Spin(_) => &[],
        };
        let even = (0..steps).map(|step| period * f64::from(step) / f64::from(steps));
        even.chain(stops.iter().map(|stop| stop.arrival)).map(Moment::at).collect()
    }

    pub(super) fn at(&self, Moment { time, pose }: Moment) -> Position {
        let unturned = |offset| Position { offset, angles: DVec3::ZERO };
        match self {
            Self::Still => Position::default(),
            Self::Wave { offset, start, turn, period, phase } => {
                let swing = (TAU * (time / period - phase)).sin();
                Position { offset: offset * swing, angles: start + turn * swing }
            }
            Self::Spin(speed) => Position { offset: DVec3::ZERO, angles: speed * time },
            Self::Shuttle([_, far]) if pose == Pose::Moved => unturned(far.offset),
            Self::Shuttle(stops) => unturned(offset_along(stops, time)),
            Self::Round(stops) => unturned(offset_along(stops, time)),
        }
    }
}

/// An `angle` of -1 is up, and -2 is down.
fn move_direction(keys: &GameKeys) -> DVec3 {
    match keys.angles.to_array() {
        [0.0, -1.0, 0.0] => DVec3::Z,
        [0.0, -2.0, 0.0] => DVec3::NEG_Z,
        [pitch, yaw, _] => rotation(DVec3::new(pitch, yaw, 0.0)) * DVec3::X,
    }
}
