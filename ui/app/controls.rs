//! Moving the camera, as Radiant and TrenchBroom do.

use egui::{Key, PointerButton, Response};
use glam::DVec3;

use crate::scene::Camera;
use crate::world::{along_path, length_of};

/// How far the camera turns for each point that the pointer is dragged.
const RADIANS_PER_POINT: f64 = 0.005;
/// Units a second. A player runs at 320.
const SPEED: f64 = 480.0;
const SHIFT_BOOST: f64 = 4.0;
/// A slow frame moves the camera no further than this many seconds would, so that it does not jump.
const MAX_FRAME_SECONDS: f64 = 0.1;
/// How long the camera takes to fly to a view, or to the start of a path.
const FLIGHT_SECONDS: f64 = 0.45;
/// Units a second along a path.
const MIN_PATH_SPEED: f64 = SPEED * 0.7;
/// A long path is flown faster, to take no more than this.
const MAX_PATH_SECONDS: f64 = 12.0;
/// On a path, the camera looks this many units ahead, and so stops this far short of the end.
const LOOK_AHEAD: f64 = 96.0;
/// The camera rides this many units above a path, so that the line stays in view.
const HEIGHT_ABOVE_PATH: f64 = 6.0;
/// Each point of scrolling moves the camera by this share of the distance to what is under the pointer, which is
/// quick across a hall and fine close to a wall.
const DOLLY_SHARE: f64 = 0.004;
/// Units for each point of scrolling. The least step keeps the camera from stalling in front of a wall.
const MIN_DOLLY_STEP: f64 = 0.4;
const MAX_DOLLY_STEP: f64 = 20.0;
/// Panning treats what was grabbed as at least this many units away, so that it never stalls.
const MIN_PAN_DEPTH: f64 = 32.0;

pub const HELP: [(&str, &str); 7] = [
    ("Right-drag", "Look around"),
    ("WASD, arrows", "Fly; Shift is faster"),
    ("Q / E", "Down / up"),
    ("Wheel", "Dolly to the pointer"),
    ("Middle-drag", "Pan"),
    ("Alt-drag", "Orbit"),
    ("Click", "Inspect"),
];

#[derive(Default)]
pub struct Controls {
    /// `None` until there is a map to stand in.
    pub camera: Option<Camera>,
    flight: Option<Flight>,
    /// What was under the pointer when the drag began.
    pivot: DVec3,
}

struct Flight {
    from: Camera,
    to: Goal,
    seconds: f64,
}

enum Goal {
    View(Camera),
    Along(Vec<DVec3>),
}

impl Flight {
    /// The camera now, and whether it has arrived.
    fn camera(&self) -> (Camera, bool) {
        let (goal, is_goal_final) = match &self.to {
            Goal::View(camera) => (*camera, true),
            Goal::Along(path) => camera_on_path(path, (self.seconds - FLIGHT_SECONDS).max(0.0)),
        };
        let share = (self.seconds / FLIGHT_SECONDS).min(1.0);
        let smoothstep = share * share * (3.0 - 2.0 * share);
        (self.from.toward(goal, smoothstep), is_goal_final && share == 1.0)
    }
}

/// The camera after some seconds along a path, and whether it has reached the end.
fn camera_on_path(path: &[DVec3], seconds: f64) -> (Camera, bool) {
    let length = (length_of(path) - LOOK_AHEAD).max(0.0);
    let speed = (length / MAX_PATH_SECONDS).max(MIN_PATH_SPEED);
    let travelled = (seconds * speed).min(length);
    let (position, _) = along_path(path, travelled);
    let (target, _) = along_path(path, travelled + LOOK_AHEAD);
    (Camera::looking(position + DVec3::Z * HEIGHT_ABOVE_PATH, target), travelled == length)
}

impl Controls {
    pub fn at(camera: Option<Camera>) -> Self {
        Self { camera, ..Self::default() }
    }

    pub fn fly_to(&mut self, to: Camera) {
        self.flight = Some(Flight { from: self.camera.unwrap_or(to), to: Goal::View(to), seconds: 0.0 });
    }

    pub fn fly_along(&mut self, path: &[DVec3]) {
        self.flight = self.camera.map(|from| Flight { from, to: Goal::Along(path.to_vec()), seconds: 0.0 });
    }

    /// `pointed_at` gives the point under the pointer, or one a fair way off in that direction.
    pub fn update(&mut self, response: &Response, takes_keys: bool, pointed_at: impl Fn(&Camera) -> DVec3) {
        let Some(before) = self.camera else { return };
        let seconds = f64::from(response.ctx.input(|input| input.stable_dt)).min(MAX_FRAME_SECONDS);
        if response.drag_started() {
            self.pivot = pointed_at(&before);
        }
        let mut camera = self.dragged(before, response);
        let scroll =
            f64::from(response.ctx.input(|input| input.smooth_scroll_delta.x + input.smooth_scroll_delta.y));
        if response.hovered() && scroll != 0.0 {
            let (direction, distance) = (pointed_at(&camera) - camera.eye).normalize_and_length();
            let step = (distance * DOLLY_SHARE).clamp(MIN_DOLLY_STEP * camera.scale, MAX_DOLLY_STEP);
            camera.eye += direction * scroll * step;
        }
        if takes_keys && !response.ctx.egui_wants_keyboard_input() {
            camera.eye += response.ctx.input(|input| velocity(input, &camera)) * seconds;
        }

        if camera != before {
            self.flight = None;
        } else if let Some(flight) = &mut self.flight {
            flight.seconds += seconds;
            let (flown_camera, has_arrived) = flight.camera();
            camera = flown_camera;
            if has_arrived {
                self.flight = None;
            }
        }
        if camera != before || self.flight.is_some() {
            response.ctx.request_repaint();
        }
        self.camera = Some(camera);
    }

    fn dragged(&self, camera: Camera, response: &Response) -> Camera {
        let x = f64::from(response.drag_delta().x);
        let y = f64::from(response.drag_delta().y);
        if x == 0.0 && y == 0.0 {
            camera
        } else if response.dragged_by(PointerButton::Middle) {
            let depth = camera.forward().dot(self.pivot - camera.eye).max(MIN_PAN_DEPTH * camera.scale);
            // The view is 90 degrees wide, so it spans twice the depth.
            let units_per_point = 2.0 * depth / f64::from(response.rect.width());
            Camera { eye: camera.eye + (camera.up() * y - camera.right() * x) * units_per_point, ..camera }
        } else if response.ctx.input(|input| input.modifiers.alt) {
            camera.orbited(self.pivot, -x * RADIANS_PER_POINT, -y * RADIANS_PER_POINT)
        } else {
            camera.turned(-x * RADIANS_PER_POINT, -y * RADIANS_PER_POINT)
        }
    }
}

fn velocity(input: &egui::InputState, camera: &Camera) -> DVec3 {
    if input.modifiers.command {
        return DVec3::ZERO;
    }
    // A tap can begin and end within one slow frame.
    let held =
        |keys: &[Key]| f64::from(keys.iter().any(|&key| input.key_down(key) || input.key_pressed(key)));
    let forward = held(&[Key::W, Key::ArrowUp]) - held(&[Key::S, Key::ArrowDown]);
    let right = held(&[Key::D, Key::ArrowRight]) - held(&[Key::A, Key::ArrowLeft]);
    let up = held(&[Key::E]) - held(&[Key::Q]);
    let direction = camera.forward() * forward + camera.right() * right + DVec3::Z * up;
    let boost = if input.modifiers.shift { SHIFT_BOOST } else { 1.0 };
    direction.normalize_or_zero() * SPEED * camera.scale * boost
}
