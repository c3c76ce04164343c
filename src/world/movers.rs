//! Where doors, lifts and buttons go.

use glam::{DVec2, DVec3};

use super::{Model, World};

/// Which end of its travel every door, lift and button is at.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pose {
    /// Where the editor shows it.
    #[default]
    Built,
    Moved,
}

impl World {
    /// How far a model is from where it was built, at the other end of its travel.
    pub fn travel(&self, model: &Model) -> DVec3 {
        let Some(keys) = self.entity(model.entity).map(|entity| &entity.keys) else { return DVec3::ZERO };
        // The game pads a model's bounds by a unit on each side.
        let size = model.bounds.size() + 2.0;
        let lip = keys.number("lip").unwrap_or(if keys.is("func_button") { 4.0 } else { 8.0 });
        if keys.is("func_plat") {
            return DVec3::NEG_Z * keys.number("height").unwrap_or(size.z - lip);
        }
        if !keys.is("func_door") && !keys.is("func_button") {
            return DVec3::ZERO;
        }
        let direction = match keys.angles().to_array() {
            [0.0, -1.0, 0.0] => DVec3::Z,
            [0.0, -2.0, 0.0] => DVec3::NEG_Z,
            [pitch, yaw, _] => (DVec2::from_angle(yaw.to_radians()) * pitch.to_radians().cos())
                .extend(-pitch.to_radians().sin()),
        };
        direction * (direction.abs().dot(size) - lip)
    }

    /// What to add to a model's coordinates to place it in the world.
    pub fn offset(&self, model: &Model, pose: Pose) -> DVec3 {
        match pose {
            Pose::Built => model.origin,
            Pose::Moved => model.origin + self.travel(model),
        }
    }

    pub fn is_trigger(&self, model: &Model) -> bool {
        self.entity(model.entity).is_some_and(|entity| entity.keys.is_trigger())
    }
}
