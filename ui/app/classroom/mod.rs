//! The compile step by step: of the open map, or of a lesson's map.

mod board;
mod export;
mod guide;
mod lessons;
mod model_view;
mod painter;
mod picture;
mod playback;
mod slice_view;
mod slides;
mod tree_view;

use std::sync::Arc;

use egui::{Key, Modifiers, Panel, RichText, Slider, Ui};

use self::board::{Board, DroppedPoint};
use self::export::Export;
use self::guide::Guide;
pub use self::lessons::LESSONS;
use self::playback::{Playback, progress_text};
pub use self::slides::Slides;
use super::canvas::Textures;
use super::job::Job;
use super::{Action, theme};
use crate::analysis::replay::Replay;
use crate::assets::Level;
use crate::pipeline::Snapshot;
use crate::progress::Progress;
use crate::same::Same;
use crate::ui::render::Gpu;

/// In points.
const TEXT_SIZE: f32 = 15.5;
const PRESENTING_TEXT_SIZE: f32 = 23.0;

/// A panel's height is some times the size of its text, and some points for its other rows and margins.
const LESSON_PANEL_TEXT_SIZES: f32 = 4.4;
const LESSON_PANEL_MARGIN: f32 = 72.0;
const SENTENCE_PANEL_TEXT_SIZES: f32 = 2.7;
const SENTENCE_PANEL_MARGIN: f32 = 30.0;

pub const KEYS: [(&str, &str); 3] = [
    ("Left, Right", "In a lesson: turn the page"),
    (", and .", "In a replay: step back, step"),
    ("F11", "In either: present"),
];

pub struct Classroom {
    textures: Textures,
    guide: Option<Guide>,
    /// The open map has one replay. A lesson has two: with its switch off, and on.
    recording: Job<Subject, Vec<Arc<Replay>>>,
    board: Option<Board>,
    playback: Playback,
    /// The step at which a lesson's page says what is happening, in place of the step's sentence.
    page_step: Option<usize>,
    pub is_presenting: bool,
    export: Export,
}

/// What is recorded.
#[derive(PartialEq)]
enum Subject {
    Lesson,
    Map(Same<Level>),
}

fn record_map(snapshot: &Snapshot) -> Vec<Arc<Replay>> {
    let known_vis = snapshot.pvs.as_ref().map(|pvs| (&*snapshot.geometry, pvs));
    let replay = Replay::record(snapshot.level.clone(), known_vis, &Progress::default());
    vec![replay.expect("nothing cancels a recording").into()]
}

impl Classroom {
    /// With no lesson, the classroom replays the open map.
    pub fn new(textures: &Textures, lesson: Option<usize>) -> Self {
        Self {
            textures: textures.clone(),
            guide: lesson.map(Guide::new),
            recording: Job::default(),
            board: None,
            playback: Playback::default(),
            page_step: None,
            is_presenting: false,
            export: Export::default(),
        }
    }

    /// Records the replay, and again after each save.
    fn record(&mut self, ui: &Ui, snapshot: Option<&Snapshot>) {
        let has_arrived = if let Some(guide) = &self.guide {
            let lesson = guide.lesson();
            self.recording.ask(ui, Subject::Lesson, || move || lesson.replays().into())
        } else if let Some(snapshot) = snapshot {
            self.recording.ask(ui, Subject::Map(Same(snapshot.level.clone())), || {
                let snapshot = snapshot.clone();
                move || record_map(&snapshot)
            })
        } else {
            false
        };
        if has_arrived {
            self.set_up_board(ui);
        }
    }

    /// Puts the replay on the board. In a lesson, it also goes to the step that the page is about.
    fn set_up_board(&mut self, ui: &Ui) {
        let is_switched_on = self.guide.as_ref().is_some_and(|guide| guide.is_switched_on());
        let Some(replays) = &self.recording.answer else { return };
        let replay = &replays[usize::from(is_switched_on)];
        let board = self.board.get_or_insert_with(|| Board::new(&self.textures, replay.clone()));
        board.replace_replay(replay.clone());
        if let Some(guide) = &self.guide {
            let done = guide.place().steps_done(replay);
            self.playback.stop_at(done);
            self.page_step = Some(done);
            board.label = guide.page().label;
            board.dropped_point = guide.page().point.map(|position| DroppedPoint::now(ui, position));
        }
    }

    pub fn show(&mut self, ui: &mut Ui, gpu: &Gpu, snapshot: Option<&Snapshot>, actions: &mut Vec<Action>) {
        self.record(ui, snapshot);
        let Some(replay) = self.board.as_ref().map(|board| board.replay.clone()) else {
            egui::CentralPanel::default().show(ui, |ui| {
                ui.centered_and_justified(|ui| ui.label(theme::heading("Recording the compile")))
            });
            return;
        };
        self.playback.advance(ui, &replay);
        let mut text_size = if self.is_presenting { PRESENTING_TEXT_SIZE } else { TEXT_SIZE };
        if self.guide.is_some() {
            Panel::top("lesson")
                .exact_size(text_size * LESSON_PANEL_TEXT_SIZES + LESSON_PANEL_MARGIN)
                .resizable(false)
                .show(ui, |ui| self.show_lesson_page(ui, text_size, actions));
            // The step's sentence matters less than the page, so it is smaller.
            text_size = text_size * 0.8 + 1.0;
        }
        if !self.is_presenting {
            Panel::bottom("transport").show(ui, |ui| self.show_controls(ui, gpu, &replay, actions));
        }
        Panel::bottom("sentence")
            .exact_size(text_size * SENTENCE_PANEL_TEXT_SIZES + SENTENCE_PANEL_MARGIN)
            .resizable(false)
            .show(ui, |ui| self.show_sentence(ui, &replay, text_size));
        egui::CentralPanel::default().frame(egui::Frame::NONE).show(ui, |ui| {
            if let Some(board) = &mut self.board {
                board.show(ui, gpu, self.playback.done());
            }
        });
    }

    fn show_lesson_page(&mut self, ui: &mut Ui, text_size: f32, actions: &mut Vec<Action>) {
        if let Some(guide) = &mut self.guide
            && let Some([off, on]) = self.recording.answer.as_deref()
            && guide.show(ui, [off, on], text_size, actions)
        {
            self.set_up_board(ui);
        }
    }

    fn show_sentence(&self, ui: &mut Ui, replay: &Replay, text_size: f32) {
        let done = self.playback.done();
        let is_lesson = self.guide.is_some();
        ui.spacing_mut().item_spacing.y = 2.0;
        let mut progress = progress_text(replay, done);
        if !is_lesson && !replay.geometry.is_sealed() {
            progress += ". This map leaks, or has no inside";
        }
        ui.weak(progress);
        let sentence = if self.page_step == Some(done) {
            "To see how the compiler got here, step back and on with the comma and the full stop.".into()
        } else {
            replay.sentence(done)
        };
        let color = if is_lesson { ui.visuals().text_color() } else { theme::BRIGHT };
        ui.label(RichText::new(sentence).size(text_size).color(color));
    }

    fn show_controls(&mut self, ui: &mut Ui, gpu: &Gpu, replay: &Replay, actions: &mut Vec<Action>) {
        ui.add_space(3.0);
        ui.horizontal(|ui| self.playback.show_step_controls(ui, replay));
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            self.playback.show_phase_buttons(ui, replay);
            ui.separator();
            if let Some(board) = &mut self.board {
                let bounds = replay.passes[0].space.tree.bounds;
                ui.weak("Height");
                ui.spacing_mut().slider_width = 90.0;
                let height = Slider::new(&mut board.slice_height, bounds.min.z..=bounds.max.z);
                ui.add(height.show_value(false).smart_aim(false));
                ui.checkbox(&mut board.shows_order, "Front to back").on_hover_text(
                    "Numbers the cells from the camera outward. Fly, or right-drag in the slice, to move the camera.",
                );
                ui.separator();
                self.export.menu(ui, gpu, board, self.playback.done());
            }
            if ui.button("Present").on_hover_text("Large text, and the arrow keys to go on (F11)").clicked() {
                self.is_presenting = true;
            }
            if ui.button("Back to the map").clicked() {
                actions.push(Action::LeaveClass);
            }
        });
    }

    pub fn take_keys(&mut self, ui: &Ui, actions: &mut Vec<Action>) {
        if ui.egui_wants_keyboard_input() {
            return;
        }
        let presses = |key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key)) as isize;
        let arrows = presses(Key::ArrowRight) - presses(Key::ArrowLeft) + presses(Key::PageDown)
            - presses(Key::PageUp);
        self.playback.step_by(presses(Key::Period) - presses(Key::Comma));
        match &mut self.guide {
            Some(guide) if arrows != 0 => {
                guide.turn_by(arrows);
                self.set_up_board(ui);
            }
            Some(_) => {}
            None => self.playback.step_by(arrows),
        }
        if presses(Key::Space) > 0 {
            self.playback.toggle();
        }
        if presses(Key::F11) > 0 {
            self.is_presenting = !self.is_presenting;
        }
        if presses(Key::Escape) > 0 {
            if self.is_presenting {
                self.is_presenting = false;
            } else {
                actions.push(Action::LeaveClass);
            }
        }
    }
}
