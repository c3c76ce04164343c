//! The parts of a map that move as one, and the `misc_model`s in them.

use std::ops::Range;
use std::sync::Arc;

use glam::{DAffine3, DVec3};

use super::movers::{Moment, Motion, Pose};
use crate::assets::ModelAsset;
use crate::geometry::{Bounds, rotation, tolerance};
use crate::problem::EntityId;

/// A mover's path is sampled at this many even times to find the space that it sweeps.
const SWEEP_STEPS: u32 = 32;

/// The world, or a brush entity. Its coordinates are relative to `origin`.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub entity: EntityId,
    /// The centre of its origin brush, which the compiler adds to the entity's `origin`.
    pub pivot: DVec3,
    pub bounds: Bounds,
    pub brushes: Range<usize>,
    pub surfaces: Range<usize>,
    /// The surfaces of levels of detail that a `.bsp` does not get.
    pub unbaked_surfaces: Range<usize>,

    // `Geometry::new` takes these from the entity's keys.
    pub origin: DVec3,
    pub motion: Motion,
    /// The game neither draws a trigger's brushes nor lets them block anything.
    pub is_trigger: bool,
}

/// A `misc_model`, in the model that it moves with.
#[derive(Clone, Debug)]
pub struct Instance {
    pub entity: EntityId,
    pub model: usize,
    pub asset: Arc<ModelAsset>,
    /// From its file's coordinates to that model's.
    pub placement: DAffine3,
}

impl Model {
    /// At rest at the world's origin.
    pub fn new(entity: EntityId, bounds: Bounds, brushes: Range<usize>, surfaces: Range<usize>) -> Self {
        Self {
            entity,
            pivot: DVec3::ZERO,
            bounds,
            brushes,
            surfaces,
            unbaked_surfaces: 0..0,
            origin: DVec3::ZERO,
            motion: Motion::Still,
            is_trigger: false,
        }
    }

    /// From its own coordinates to the world's.
    pub fn placement(&self, moment: Moment) -> DAffine3 {
        let position = self.motion.at(moment);
        DAffine3::from_rotation_translation(rotation(position.angles), self.origin + position.offset)
    }

    /// Where its origin is as the game starts, or once doors and lifts have moved.
    pub fn offset(&self, pose: Pose) -> DVec3 {
        self.origin + self.motion.at(Moment { time: 0.0, pose }).offset
    }

    /// Whether it is a door, a lift or a button that goes anywhere.
    pub fn shuttles(&self) -> bool {
        self.offset(Pose::Rest) != self.offset(Pose::Moved)
    }

    /// Whether it is a door that is not shut.
    pub fn is_ajar(&self, moment: Moment) -> bool {
        self.shuttles() && self.motion.at(moment).offset.length() > tolerance::ROUNDING
    }

    /// The space that a box in its coordinates passes through.
    pub fn sweep(&self, bounds: Bounds) -> Bounds {
        self.motion
            .moments(SWEEP_STEPS)
            .into_iter()
            .map(|moment| bounds.placed(self.placement(moment)))
            .collect()
    }
}

impl Instance {
    /// What its LOD ranges are multiplied by: its largest scale factor.
    pub fn scale(&self) -> f64 {
        /// A rotation leaves noise in the last bits, which rounding to nine places removes.
        const PRECISION: f64 = 1e9;
        let lengths = [0, 1, 2].map(|axis| self.placement.matrix3.col(axis).length());
        (DVec3::from(lengths).max_element() * PRECISION).round() / PRECISION
    }
}
