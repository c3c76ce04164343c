//! The menu that writes slides.

use std::path::PathBuf;

use egui::{Button, DragValue, Ui};

use super::Slides;
use super::board::Board;
use crate::analysis::replay::Phase;
use crate::problem::counted;
use crate::ui::app::job::Job;
use crate::ui::app::theme;
use crate::ui::render::Gpu;

#[derive(Default)]
pub struct Export {
    steps: [usize; 2],
    path: String,
    job: Job<(), Result<String, String>>,
}

impl Export {
    pub fn menu(&mut self, ui: &mut Ui, gpu: &Gpu, board: &Board, done: usize) {
        let (button, replay) = (ui.button("Export…"), &board.replay);
        self.job.receive();
        if button.clicked() {
            let span = replay.span(replay.step(done).map_or(Phase::Split, |step| step.phase()));
            self.steps = [span.start.max(done.saturating_sub(50)), (span.end - 1).min(done + 50)];
            if self.path.is_empty() {
                self.path = dirs::home_dir().unwrap_or_default().join("steps.gif").display().to_string();
            }
        }
        let slides = |[first, last]: [usize; 2]| Slides {
            replay: replay.clone(),
            steps: first..=last,
            camera: board.camera(),
            height: Some(board.height),
        };
        egui::Popup::menu(&button).close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside).show(|ui| {
            ui.set_width(300.0);
            ui.horizontal(|ui| {
                for (text, step) in ["From step", "to"].into_iter().zip(&mut self.steps) {
                    ui.label(text);
                    ui.add(DragValue::new(step).range(0..=replay.steps.len()));
                }
            });
            let label = ui.weak("To a .gif, or to one .png for each step");
            ui.text_edit_singleline(&mut self.path).labelled_by(label.id);
            let files = slides(self.steps).files(self.path.trim().as_ref());
            let verb = if files.iter().any(|file| file.exists()) { "Replace it" } else { "Write" };
            if ui.add_enabled(!self.job.is_running(), Button::new(verb).frame(true).selected(true)).clicked()
            {
                let slides = slides(self.steps);
                let path = PathBuf::from(self.path.trim());
                let exit_guard = gpu.exit_guard();
                self.job.start(ui, move || {
                    let _exit_guard = exit_guard;
                    slides
                        .write(&path)
                        .map(|files| format!("Wrote {}", counted(files.len(), "file")))
                        .map_err(|problem| problem.to_string())
                });
            }
            match self.job.answer.as_ref() {
                _ if self.job.is_running() => _ = ui.weak("Writing…"),
                Some(Ok(text)) => _ = ui.colored_label(theme::GOOD, text),
                Some(Err(text)) => _ = ui.colored_label(theme::ERROR, text),
                None => {}
            }
        });
    }
}
