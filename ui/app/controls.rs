//! Moving the camera, as Radiant and TrenchBroom do.

use egui::{Key, PointerButton, Response};
use glam::DVec3;

use crate::scene::Camera;
use crate::world::{along_path, length_of};

const RADIANS_PER_POINT: f64 = 0.005;
/// Units a second. A player runs at 320.
const SPEED: f64 = 480.0;
const SHIFT_BOOST: f64 = 4.0;
const FLIGHT_SECONDS: f64 = 0.45;
const LONGEST_TOUR_SECONDS: f64 = 12.0;
const LOOK_AHEAD: f64 = 96.0;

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
        let (goal, arrived) = match &self.to {
            Goal::View(camera) => (*camera, true),
            Goal::Along(path) => {
                // It stops short of the end, and rides above the line, so that both stay in view.
                let length = (length_of(path) - LOOK_AHEAD).max(0.0);
                let gone = ((self.seconds - FLIGHT_SECONDS).max(0.0)
                    * (length / LONGEST_TOUR_SECONDS).max(SPEED * 0.7))
                .min(length);
                (
                    Camera::looking(
                        along_path(path, gone).0 + DVec3::Z * 6.0,
                        along_path(path, gone + LOOK_AHEAD).0,
                    ),
                    gone == length,
                )
            }
        };
        let share = (self.seconds / FLIGHT_SECONDS).min(1.0);
        (self.from.toward(goal, share * share * (3.0 - 2.0 * share)), arrived && share == 1.0)
    }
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
        let seconds = f64::from(response.ctx.input(|input| input.stable_dt)).min(0.1);
        if response.drag_started() {
            self.pivot = pointed_at(&before);
        }
        let mut camera = self.dragged(before, response);
        let scroll =
            f64::from(response.ctx.input(|input| input.smooth_scroll_delta.x + input.smooth_scroll_delta.y));
        if response.hovered() && scroll != 0.0 {
            // Quick across a hall, and fine close to a wall, without ever stalling in front of it.
            let (direction, distance) = (pointed_at(&camera) - camera.eye).normalize_and_length();
            camera.eye += direction * scroll * (distance * 0.004).clamp(0.4 * camera.scale, 20.0);
        }
        if takes_keys && !response.ctx.egui_wants_keyboard_input() {
            camera.eye += response.ctx.input(|input| velocity(input, &camera)) * seconds;
        }

        if camera != before {
            self.flight = None;
        } else if let Some(flight) = &mut self.flight {
            flight.seconds += seconds;
            let arrived;
            (camera, arrived) = flight.camera();
            self.flight.take_if(|_| arrived);
        }
        if camera != before || self.flight.is_some() {
            response.ctx.request_repaint();
        }
        self.camera = Some(camera);
    }

    fn dragged(&self, camera: Camera, response: &Response) -> Camera {
        let (x, y) = (f64::from(response.drag_delta().x), f64::from(response.drag_delta().y));
        if x == 0.0 && y == 0.0 {
            camera
        } else if response.dragged_by(PointerButton::Middle) {
            let units_per_point = 2.0
                * camera.forward().dot(self.pivot - camera.eye).max(32.0 * camera.scale)
                / f64::from(response.rect.width());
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
    let direction = camera.forward() * (held(&[Key::W, Key::ArrowUp]) - held(&[Key::S, Key::ArrowDown]))
        + camera.right() * (held(&[Key::D, Key::ArrowRight]) - held(&[Key::A, Key::ArrowLeft]))
        + DVec3::Z * (held(&[Key::E]) - held(&[Key::Q]));
    direction.normalize_or_zero()
        * SPEED
        * camera.scale
        * if input.modifiers.shift { SHIFT_BOOST } else { 1.0 }
}
