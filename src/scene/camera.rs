//! The camera: its position, its direction and its projection.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use glam::dcamera::rh::{proj::directx, view};
use glam::{DMat4, DVec2, DVec3};
use serde::{Deserialize, Serialize};

use crate::game::Class;
use crate::geometry::Bounds;
use crate::world::{Entity, Geometry, Targets};

/// The distance of the near plane, in world units, as in the game.
const NEAR: f64 = 4.0;
/// A box is framed from no nearer than this, in world units, so that a small one shows its surroundings.
const MIN_FRAMING_DISTANCE: f64 = 64.0;
/// The width over the height that is assumed of a view whose size is not known.
const USUAL_ASPECT: f64 = 1.5;
/// A model whose diagonal is shorter than this, in world units, scales the camera down with it.
const FULL_SCALE_DIAGONAL: f64 = 128.0;
/// Keeps the projection finite for a model of no size.
const MIN_SCALE: f64 = 1e-3;
/// The space left around a model, as a share of its diagonal.
const MODEL_MARGIN: f64 = 1.0 / 8.0;
/// Looks down at a slant, so that three sides of a map show.
const OVERVIEW: Camera = Camera { eye: DVec3::ZERO, yaw: 1.0, pitch: -0.85, scale: 1.0 };
/// Looks at a model's front, which faces -Y, from a little above and to one side.
const MODEL_VIEW: Camera = Camera { eye: DVec3::ZERO, yaw: 1.25, pitch: -0.2, scale: 1.0 };

/// The view is 90 degrees wide, as in the game.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Camera {
    pub eye: DVec3,
    /// Radians from +X toward +Y.
    pub yaw: f64,
    /// Radians above the horizon.
    pub pitch: f64,
    /// Under 1 for a model that is smaller than a player. The camera then sees nearer, and moves slower.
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
    pub fn start(geometry: &Geometry) -> Self {
        if geometry.brushes.is_empty() && !geometry.instances.is_empty() {
            return Self::facing_model(geometry.bounds());
        }
        let classes = &geometry.game.classes.start_views;
        let candidates = classes.iter().flat_map(|class| {
            geometry.entities.iter().filter(|entity| class.matches(&entity.keys.classname))
        });
        let mut cameras = candidates.map(|entity| Self::at_entity(entity, geometry));
        cameras
            .find(|camera| geometry.cluster_at(camera.eye).is_some())
            .unwrap_or_else(|| Self::overview(geometry.bounds()))
    }

    /// The view of a player at a spawn point, or that of an intermission point.
    fn at_entity(Entity { keys, .. }: &Entity, geometry: &Geometry) -> Self {
        let is_intermission = keys.class == Class::Intermission;
        let eye =
            keys.origin + DVec3::Z * if is_intermission { 0.0 } else { geometry.game.player.eye_height };
        if is_intermission && let Some(target) = Targets::new(&geometry.entities).of(keys).next() {
            return Self::looking(eye, target.keys.origin);
        }
        let angles = keys.angles;
        Self { eye, yaw: angles.y.to_radians(), pitch: -angles.x.to_radians(), scale: 1.0 }
    }

    /// Looks down on a box from outside.
    pub fn overview(bounds: Bounds) -> Self {
        OVERVIEW.framing(bounds)
    }

    /// Looks at the front of a model that stands by itself.
    fn facing_model(bounds: Bounds) -> Self {
        let size = bounds.size().length();
        let scale = (size / FULL_SCALE_DIAGONAL).clamp(MIN_SCALE, 1.0);
        Self { scale, ..MODEL_VIEW }.framing(bounds.grown(size * MODEL_MARGIN))
    }

    /// Looks the same way, from where a box fills the view.
    pub fn framing(self, bounds: Bounds) -> Self {
        self.fitting(bounds, USUAL_ASPECT)
    }

    /// As [`Camera::framing`], for a view that is `aspect` times as wide as it is high.
    pub fn fitting(self, bounds: Bounds, aspect: f64) -> Self {
        let distance_to_fit = |offset: DVec3| {
            offset.dot(self.right()).abs().max(aspect * offset.dot(self.up()).abs())
                - offset.dot(self.forward())
        };
        let distance = bounds
            .corners()
            .map(|corner| distance_to_fit(corner - bounds.center()))
            .into_iter()
            .fold(MIN_FRAMING_DISTANCE * self.scale, f64::max);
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
        let turned = self.turned(yaw, pitch);
        let offset = self.eye - pivot;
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
