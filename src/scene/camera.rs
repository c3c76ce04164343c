//! Where one stands and looks.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use glam::dcamera::rh::{proj::directx, view};
use glam::{DMat4, DVec2, DVec3};
use serde::{Deserialize, Serialize};

use crate::geometry::Bounds;
use crate::world::{EYE_HEIGHT, Targets, World};

const NEAR: f64 = 4.0;

/// Its view is 90 degrees wide, as in the game.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Camera {
    pub eye: DVec3,
    /// Radians from +X toward +Y.
    pub yaw: f64,
    /// Radians above the horizon.
    pub pitch: f64,
    /// Under 1 for a model that is smaller than a player. It sees nearer, and moves slower.
    pub scale: f64,
}

impl Default for Camera {
    fn default() -> Self {
        Self { eye: DVec3::ZERO, yaw: 0.0, pitch: 0.0, scale: 1.0 }
    }
}

impl Camera {
    pub fn looking(eye: DVec3, at: DVec3) -> Self {
        let direction = at - eye;
        Self {
            eye,
            yaw: direction.y.atan2(direction.x),
            pitch: direction.z.atan2(direction.truncate().length()),
            scale: 1.0,
        }
    }

    /// Where the map would first show itself: its intermission view, or else a spawn point.
    pub fn start(world: &World) -> Self {
        if world.brushes.is_empty() && !world.instances.is_empty() {
            return Self::before(world.bounds());
        }
        let classes =
            ["info_player_intermission", "info_player_start", "info_player_deathmatch", "team_ctf_"];
        let candidates = classes
            .iter()
            .flat_map(|class| world.entities.iter().filter(|entity| entity.keys.class_starts_with(class)));
        let mut cameras = candidates.map(|entity| {
            let (keys, is_player) = (&entity.keys, !entity.keys.is(classes[0]));
            let eye = keys.origin() + DVec3::Z * if is_player { EYE_HEIGHT } else { 0.0 };
            match Targets::new(&world.entities).of(keys).next().filter(|_| !is_player) {
                Some(target) => Self::looking(eye, target.keys.origin()),
                None => Self {
                    eye,
                    yaw: keys.angles().y.to_radians(),
                    pitch: -keys.angles().x.to_radians(),
                    scale: 1.0,
                },
            }
        });
        cameras
            .find(|camera| world.cluster_at(camera.eye).is_some())
            .unwrap_or_else(|| Self::overview(world.bounds()))
    }

    /// Looks down on a box from outside.
    pub fn overview(bounds: Bounds) -> Self {
        Self { eye: DVec3::ZERO, yaw: 1.0, pitch: -0.85, scale: 1.0 }.framing(bounds)
    }

    /// Looks at the front of a model that stands by itself.
    fn before(bounds: Bounds) -> Self {
        let size = bounds.size().length();
        Self { eye: DVec3::ZERO, yaw: 1.25, pitch: -0.2, scale: (size / 128.0).clamp(1e-3, 1.0) }
            .framing(bounds.grown(size / 8.0))
    }

    /// Looks the same way, from where a box fills the view.
    pub fn framing(self, bounds: Bounds) -> Self {
        self.fitting(bounds, 1.5)
    }

    /// The same, for a view that is `aspect` times as wide as it is high.
    pub fn fitting(self, bounds: Bounds, aspect: f64) -> Self {
        let needed = |offset: DVec3| {
            offset.dot(self.right()).abs().max(aspect * offset.dot(self.up()).abs())
                - offset.dot(self.forward())
        };
        let distance = bounds
            .corners()
            .map(|corner| needed(corner - bounds.center()))
            .into_iter()
            .fold(64.0 * self.scale, f64::max);
        Self { eye: bounds.center() - self.forward() * distance, ..self }
    }

    pub fn forward(&self) -> DVec3 {
        (DVec2::from_angle(self.yaw) * self.pitch.cos()).extend(self.pitch.sin())
    }

    pub fn right(&self) -> DVec3 {
        -DVec2::from_angle(self.yaw).perp().extend(0.0)
    }

    pub fn up(&self) -> DVec3 {
        self.right().cross(self.forward())
    }

    pub fn turned(self, yaw: f64, pitch: f64) -> Self {
        Self { yaw: (self.yaw + yaw) % TAU, pitch: (self.pitch + pitch).clamp(-FRAC_PI_2, FRAC_PI_2), ..self }
    }

    /// Turns while `pivot` stays where it is in the picture.
    pub fn orbited(self, pivot: DVec3, yaw: f64, pitch: f64) -> Self {
        let (turned, offset) = (self.turned(yaw, pitch), self.eye - pivot);
        let axes = |camera: Self| glam::DMat3::from_cols(camera.right(), camera.up(), camera.forward());
        Self { eye: pivot + axes(turned) * (axes(self).transpose() * offset), ..turned }
    }

    /// Part of the way to another camera, turning the short way round.
    pub fn toward(self, other: Self, share: f64) -> Self {
        let turn = (other.yaw - self.yaw + PI).rem_euclid(TAU) - PI;
        Self {
            eye: self.eye.lerp(other.eye, share),
            yaw: self.yaw + turn * share,
            pitch: self.pitch + (other.pitch - self.pitch) * share,
            ..self
        }
    }

    /// The direction through a place in the picture, which is 2 wide with its origin in the middle.
    pub fn ray(&self, place: DVec2) -> DVec3 {
        (self.forward() + self.right() * place.x + self.up() * place.y).normalize()
    }

    /// Depth is reversed, and there is no far plane.
    pub fn clip_from_world(&self, aspect: f64) -> DMat4 {
        let view_from_world = view::look_to_mat4(self.eye, self.forward(), self.up());
        directx::perspective_infinite_reverse(2.0 * aspect.recip().atan(), aspect, NEAR)
            * DMat4::from_scale(DVec3::splat(self.scale.recip()))
            * view_from_world
    }
}
