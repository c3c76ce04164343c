//! The menu that writes slides.

use std::path::PathBuf;

use egui::{Button, DragValue, Ui};

use super::board::Board;
use super::slides::Slides;
use crate::analysis::replay::{Phase, Replay};
use crate::problem::counted;
use crate::ui::app::job::Job;
use crate::ui::app::theme;
use crate::ui::render::Gpu;

/// The menu first offers the current phase, up to this many steps on each side of the current step.
const MAX_OFFERED_STEPS: usize = 50;

#[derive(Default)]
pub struct Export {
    first_step: usize,
    last_step: usize,
    path: String,
    /// Its answer is a message of success or failure.
    job: Job<(), Result<String, String>>,
}

impl Export {
    pub fn menu(&mut self, ui: &mut Ui, gpu: &Gpu, board: &Board, done: usize) {
        self.job.receive();
        let button = ui.button("Export…");
        if button.clicked() {
            self.offer_defaults(&board.replay, done);
        }
        egui::Popup::menu(&button)
            .close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside)
            .show(|ui| self.show_form(ui, gpu, board));
    }

    fn offer_defaults(&mut self, replay: &Replay, done: usize) {
        let phase = replay.span(replay.step(done).map_or(Phase::Split, |step| step.phase()));
        self.first_step = phase.start.max(done.saturating_sub(MAX_OFFERED_STEPS));
        self.last_step = (phase.end - 1).min(done + MAX_OFFERED_STEPS);
        if self.path.is_empty() {
            self.path = dirs::home_dir().unwrap_or_default().join("steps.gif").display().to_string();
        }
    }

    fn show_form(&mut self, ui: &mut Ui, gpu: &Gpu, board: &Board) {
        ui.set_width(300.0);
        ui.horizontal(|ui| {
            let all_steps = 0..=board.replay.steps.len();
            ui.label("From step");
            ui.add(DragValue::new(&mut self.first_step).range(all_steps.clone()));
            ui.label("to");
            ui.add(DragValue::new(&mut self.last_step).range(all_steps));
        });
        let label = ui.weak("To a .gif, or to one .png for each step");
        ui.text_edit_singleline(&mut self.path).labelled_by(label.id);

        let path = PathBuf::from(self.path.trim());
        let slides = Slides {
            replay: board.replay.clone(),
            steps: self.first_step..=self.last_step,
            camera: board.camera(),
            height: Some(board.slice_height),
        };
        let would_replace = slides.files(&path).iter().any(|file| file.exists());
        let write =
            Button::new(if would_replace { "Replace it" } else { "Write" }).frame(true).selected(true);
        if ui.add_enabled(!self.job.is_running(), write).clicked() {
            let exit_guard = gpu.exit_guard();
            self.job.start(ui, move || {
                let written = slides.write(&path, crate::host::Overwrite::OwnKind);
                drop(exit_guard);
                match written {
                    Ok(files) => Ok(format!("Wrote {}", counted(files.len(), "file"))),
                    Err(problem) => Err(problem.to_string()),
                }
            });
        }

        if self.job.is_running() {
            ui.weak("Writing…");
        } else if let Some(outcome) = &self.job.answer {
            match outcome {
                Ok(message) => ui.colored_label(theme::GOOD, message),
                Err(message) => ui.colored_label(theme::ERROR, message),
            };
        }
    }
}
