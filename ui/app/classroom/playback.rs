//! How far a replay has got, and the controls that move it.

use egui::{Button, Slider, Ui};

use crate::analysis::replay::{Phase, Replay};
use crate::problem::{counted, grouped};

/// While playing, a step lasts this long, or less where its phase would otherwise pass the maximum.
const SECONDS_PER_STEP: f64 = 0.9;
const MAX_SECONDS_PER_PHASE: f64 = 20.0;
/// A longer frame counts as this long, so that a stall does not skip steps.
const MAX_FRAME_SECONDS: f32 = 0.2;

#[derive(Default)]
pub struct Playback {
    /// How many steps are done. The fraction is how far play has got toward the next.
    position: f64,
    is_playing: bool,
}

/// Such as "Portals, step 31 of 80".
pub fn progress_text(replay: &Replay, done: usize) -> String {
    let phase = replay.step(done).map_or("Start", |step| step.phase().title());
    format!("{phase}, step {} of {}", grouped(done), grouped(replay.steps.len()))
}

impl Playback {
    /// How many steps are done.
    pub fn done(&self) -> usize {
        self.position as usize
    }

    pub fn stop_at(&mut self, done: usize) {
        self.position = done as f64;
        self.is_playing = false;
    }

    pub fn step_by(&mut self, steps: isize) {
        if steps != 0 {
            self.stop_at(self.done().saturating_add_signed(steps));
        }
    }

    pub fn toggle(&mut self) {
        self.is_playing = !self.is_playing;
    }

    /// To be called every frame. It also keeps the position within the replay.
    pub fn advance(&mut self, ui: &Ui, replay: &Replay) {
        let end = replay.steps.len() as f64;
        if self.is_playing {
            let phase_steps = replay.step(self.done() + 1).map_or(1, |step| replay.span(step.phase()).len());
            let step_seconds = SECONDS_PER_STEP.min(MAX_SECONDS_PER_PHASE / phase_steps as f64);
            let frame_seconds = ui.input(|input| input.stable_dt).min(MAX_FRAME_SECONDS);
            self.position += f64::from(frame_seconds) / step_seconds;
            self.is_playing = self.position < end;
            ui.request_repaint();
        }
        self.position = self.position.min(end);
    }

    pub fn show_step_controls(&mut self, ui: &mut Ui, replay: &Replay) {
        let end = replay.steps.len();
        if ui.add_enabled(self.done() > 0, Button::new("Step back")).on_hover_text("Key ,").clicked() {
            self.step_by(-1);
        }
        let play = Button::new(if self.is_playing { "Pause" } else { "Play" });
        if ui.add_sized([56.0, 20.0], play).clicked() {
            self.toggle();
            if self.done() == end {
                self.position = 0.0;
            }
        }
        if ui.add_enabled(self.done() < end, Button::new("Step")).on_hover_text("Key .").clicked() {
            self.step_by(1);
        }
        let mut done = self.done();
        ui.spacing_mut().slider_width = ui.available_width() - 8.0;
        let slider = ui.add(Slider::new(&mut done, 0..=end).show_value(false).smart_aim(false));
        slider.widget_info(|| egui::WidgetInfo::slider(true, done as f64, "Steps done"));
        if done != self.done() {
            self.stop_at(done);
        }
    }

    /// A click goes to a phase's first step, and a second click to its last.
    pub fn show_phase_buttons(&mut self, ui: &mut Ui, replay: &Replay) {
        let done = self.done();
        for phase in Phase::ALL {
            let span = replay.span(phase);
            if span.is_empty() {
                continue;
            }
            let button = ui.selectable_label(span.contains(&done), phase.title());
            if button.on_hover_text(counted(span.len(), "step")).clicked() {
                self.stop_at(if done == span.start { span.end - 1 } else { span.start });
            }
        }
    }
}
