//! How brush entities move, as the game moves them.

use std::f64::consts::TAU;

use glam::{DAffine3, DVec3};

use super::{Entity, Model, World};
use crate::formats::map::Keys;
use crate::geometry::{Bounds, rotation, tolerance};
use crate::problem::Problem;

/// In the game, doors and lifts wait for a player. On the timeline they wait this many seconds.
const IDLE: f64 = 1.0;
/// Units a second, each second.
pub const GRAVITY: f64 = 800.0;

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

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stop {
    offset: DVec3,
    /// The times of leaving it, and of reaching the next.
    leaves: f64,
    arrives: f64,
}

/// A timetable from each stop's offset, wait and speed of leaving. The last stop leads to the first.
fn timetable(stops: &[(DVec3, f64, f64)]) -> Vec<Stop> {
    let mut clock = 0.0;
    let timed = stops.iter().zip(stops.iter().cycle().skip(1)).map(|(&(offset, wait, speed), next)| {
        let leaves = clock + wait.max(0.0);
        clock = leaves + (offset.distance(next.0) / speed.max(1.0)).max(0.001);
        Stop { offset, leaves, arrives: clock }
    });
    timed.collect()
}

fn along(stops: &[Stop], time: f64) -> DVec3 {
    let time = time.rem_euclid(stops[stops.len() - 1].arrives);
    let leg = stops.partition_point(|stop| stop.arrives <= time).min(stops.len() - 1);
    let Stop { offset, leaves, arrives } = stops[leg];
    offset.lerp(stops[(leg + 1) % stops.len()].offset, ((time - leaves) / (arrives - leaves)).max(0.0))
}

/// The game takes a zero for a key that is not there.
fn nonzero(keys: &Keys, key: &str) -> Option<f64> {
    keys.number(key).filter(|&value| value != 0.0)
}

impl Motion {
    /// `bounds` are the model's own, about its origin.
    pub fn of(keys: &Keys, bounds: Bounds, entities: &[Entity]) -> Self {
        // The game pads a model by a unit on each side.
        let bounds = bounds.grown(1.0);
        let number = |key, default| keys.number(key).unwrap_or(default);
        let flagged = |axes: [(u32, DVec3); 2], default| {
            axes.into_iter().find(|(flag, _)| keys.has_spawnflag(*flag)).map_or(default, |(_, axis)| axis)
        };
        let shuttle = |[rest, moved]: [DVec3; 2], speed, wait| {
            let speed = nonzero(keys, "speed").unwrap_or(speed);
            let stops = timetable(&[(rest, IDLE, speed), (moved, wait, speed)]);
            Self::Shuttle([stops[0], stops[1]])
        };
        let wait = |default| keys.number("wait").filter(|&wait| wait > 0.0).unwrap_or(default);
        let slide = |lip| {
            let direction = move_direction(keys);
            direction * (direction.abs().dot(bounds.size()) - number("lip", lip))
        };
        let (zero, phase) = (DVec3::ZERO, number("phase", 0.0));
        match keys.classname().to_ascii_lowercase().as_str() {
            "func_bobbing" => {
                let offset = flagged([(1, DVec3::X), (2, DVec3::Y)], DVec3::Z) * number("height", 32.0);
                let period = nonzero(keys, "speed").unwrap_or(4.0);
                Self::Wave { offset, start: zero, turn: zero, period, phase }
            }
            "func_pendulum" => {
                let period = TAU / (GRAVITY / (3.0 * bounds.min.z.abs().max(8.0))).sqrt();
                let turn = DVec3::Z * number("speed", 30.0);
                Self::Wave { offset: zero, start: keys.angles(), turn, period, phase }
            }
            "func_rotating" => Self::Spin(
                flagged([(4, DVec3::Z), (8, DVec3::X)], DVec3::Y) * nonzero(keys, "speed").unwrap_or(100.0),
            ),
            "func_train" => Self::train(keys, entities),
            "func_door" if keys.has_spawnflag(1) => shuttle([slide(8.0), zero], 400.0, wait(2.0)),
            "func_door" => shuttle([zero, slide(8.0)], 400.0, wait(2.0)),
            "func_button" => shuttle([zero, slide(4.0)], 40.0, wait(1.0)),
            "func_plat" => {
                let drop = number("height", bounds.size().z - number("lip", 8.0));
                shuttle([DVec3::NEG_Z * drop, zero], 200.0, 1.0)
            }
            _ => Self::Still,
        }
    }

    fn train(keys: &Keys, entities: &[Entity]) -> Self {
        let mut corners: Vec<&Entity> = Vec::new();
        let targets = super::Targets::new(entities);
        while let Some(next) = targets
            .of(corners.last().map_or(keys, |last| &last.keys))
            .find(|target| target.keys.is("path_corner"))
            .filter(|next| corners.iter().all(|corner| corner.id != next.id))
        {
            corners.push(next);
        }
        let stop = |Entity { keys: corner, .. }: &Entity| {
            let speed = nonzero(corner, "speed").or(nonzero(keys, "speed")).unwrap_or(100.0);
            (corner.origin() - keys.origin(), corner.number("wait").unwrap_or(0.0), speed)
        };
        let stops: Vec<_> = corners.into_iter().map(stop).collect();
        if stops.is_empty() { Self::Still } else { Self::Round(timetable(&stops)) }
    }

    /// The seconds after which it repeats, unless it is still.
    pub fn period(&self) -> Option<f64> {
        match self {
            Self::Still => None,
            Self::Wave { period, .. } => Some(period.abs()),
            Self::Spin(speed) => Some(360.0 / speed.abs().max_element()),
            Self::Round(stops) => stops.last().map(|last| last.arrives),
            Self::Shuttle([_, last]) => Some(last.arrives),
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
        even.chain(stops.iter().map(|stop| stop.arrives)).map(Moment::at).collect()
    }

    /// Its offset and its angles.
    fn at(&self, Moment { time, pose }: Moment) -> (DVec3, DVec3) {
        match self {
            Self::Still => Default::default(),
            Self::Wave { offset, start, turn, period, phase } => {
                let swing = (TAU * (time / period - phase)).sin();
                (offset * swing, start + turn * swing)
            }
            Self::Spin(speed) => (DVec3::ZERO, speed * time),
            Self::Shuttle([_, far]) if pose == Pose::Moved => (far.offset, DVec3::ZERO),
            Self::Shuttle(stops) => (along(stops, time), DVec3::ZERO),
            Self::Round(stops) => (along(stops, time), DVec3::ZERO),
        }
    }
}

fn move_direction(keys: &Keys) -> DVec3 {
    match keys.angles().to_array() {
        [0.0, -1.0, 0.0] => DVec3::Z,
        [0.0, -2.0, 0.0] => DVec3::NEG_Z,
        [pitch, yaw, _] => rotation(DVec3::new(pitch, yaw, 0.0)) * DVec3::X,
    }
}

impl Model {
    /// From its own coordinates to the world's.
    pub fn placement(&self, moment: Moment) -> DAffine3 {
        let (offset, angles) = self.motion.at(moment);
        DAffine3::from_rotation_translation(rotation(angles), self.origin + offset)
    }

    /// Where its origin is as the game starts, or once doors and lifts have moved.
    pub fn offset(&self, pose: Pose) -> DVec3 {
        self.origin + self.motion.at(Moment { time: 0.0, pose }).0
    }

    /// Whether it is a door, a lift or a button that goes anywhere.
    pub fn shuttles(&self) -> bool {
        self.offset(Pose::Rest) != self.offset(Pose::Moved)
    }

    /// Whether it is a door that is not shut.
    pub fn is_ajar(&self, moment: Moment) -> bool {
        self.shuttles() && self.motion.at(moment).0.length() > tolerance::ROUNDING
    }

    /// The space that a box of its own passes through.
    pub fn sweep(&self, bounds: Bounds) -> Bounds {
        self.motion.moments(32).into_iter().map(|moment| bounds.placed(self.placement(moment))).collect()
    }
}

impl World {
    pub fn is_trigger(&self, model: &Model) -> bool {
        self.entity(model.entity).is_some_and(|entity| entity.keys.is_trigger())
    }
}
