//! The compile step by step: of the open map, or of a lesson's.

mod board;
mod export;
mod lessons;
mod model_view;
mod picture;
mod slice_view;
mod slides;
mod tree_view;

use std::sync::Arc;

use egui::{Button, Key, Modifiers, Panel, RichText, Slider, Ui};

use self::board::Board;
use self::export::Export;
pub use self::lessons::LESSONS;
use self::lessons::Lesson;
pub use self::slides::Slides;
use super::canvas::Textures;
use super::job::Job;
use super::same::Same;
use super::{Action, theme};
use crate::analysis::replay::{Phase, Replay};
use crate::assets::Level;
use crate::problem::{counted, grouped};
use crate::progress::Progress;
use crate::ui::render::Gpu;
use crate::worker::Snapshot;

/// While playing, a step lasts this many seconds, or fewer so that no phase lasts longer than the second number.
const SECONDS_A_STEP: f64 = 0.9;
const LONGEST_PHASE: f64 = 20.0;

pub const KEYS: [(&str, &str); 3] = [
    ("Left, Right", "In a lesson: turn the page"),
    (", and .", "In a replay: step back, step"),
    ("F11", "In either: present"),
];

pub struct Classroom {
    textures: Textures,
    guide: Option<Guide>,
    /// For a lesson, with its switch off and on.
    recording: Job<Option<Same<Level>>, Vec<Arc<Replay>>>,
    board: Option<Board>,
    /// How many steps. The fraction is how far play has got toward the next.
    done: f64,
    is_playing: bool,
    /// There a lesson's page says what is happening, in place of the step's own sentence.
    page_step: Option<usize>,
    pub is_presenting: bool,
    export: Export,
}

/// How far one is with a lesson.
struct Guide {
    number: usize,
    /// The one after the last is the question.
    page: usize,
    guess: Option<usize>,
    is_flipped: bool,
}

/// Such as "Portals, step 31 of 80".
fn progress(replay: &Replay, done: usize) -> String {
    let phase = replay.step(done).map_or("Start", |step| step.phase().title());
    format!("{phase}, step {} of {}", grouped(done), grouped(replay.steps.len()))
}

impl Classroom {
    /// With no lesson, it replays the open map.
    pub fn new(textures: &Textures, lesson: Option<usize>) -> Self {
        Self {
            textures: textures.clone(),
            guide: lesson.map(|number| Guide { number, page: 0, guess: None, is_flipped: false }),
            recording: Job::default(),
            board: None,
            done: 0.0,
            is_playing: false,
            page_step: None,
            is_presenting: false,
            export: Export::default(),
        }
    }

    fn lesson(&self) -> Option<&'static Lesson> {
        self.guide.as_ref().map(|guide| &LESSONS[guide.number])
    }

    /// Records the replay, and again after each save.
    fn record(&mut self, ui: &Ui, snapshot: Option<&Snapshot>) {
        let has_arrived = match (self.lesson(), snapshot) {
            (Some(lesson), _) => self.recording.ask(ui, None, || || lesson.replays().into()),
            (None, Some(snapshot)) => self.recording.ask(ui, Some(Same(snapshot.level.clone())), || {
                let Snapshot { level, world, pvs, .. } = snapshot.clone();
                move || {
                    Replay::record(level, pvs.as_ref().map(|pvs| (&*world, pvs)), &Progress::default())
                        .map(Arc::new)
                        .into_iter()
                        .collect()
                }
            }),
            (None, None) => false,
        };
        if has_arrived {
            self.turn_to_page(ui);
        }
    }

    /// Shows the replay and the step that the lesson has got to.
    fn turn_to_page(&mut self, ui: &Ui) {
        let side = usize::from(self.guide.as_ref().is_some_and(|guide| guide.is_flipped));
        let Some(replay) = self.recording.answer.as_ref().and_then(|replays| replays.get(side)).cloned()
        else {
            return;
        };
        let lesson = self.lesson();
        let board = self.board.get_or_insert_with(|| Board::new(&self.textures, replay.clone()));
        board.replace(replay);
        if let Some((lesson, guide)) = lesson.zip(self.guide.as_ref()) {
            let page = lesson.pages.get(guide.page).unwrap_or(&lesson.question);
            let done = if guide.is_flipped { lesson.answer_at } else { page.at }.steps_done(&board.replay);
            (self.done, self.is_playing, self.page_step, board.label) =
                (done as f64, false, Some(done), page.label);
            board.point = page.point.map(|at| (at, ui.input(|input| input.time)));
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
        if self.is_playing {
            let steps = replay.step(self.done as usize + 1).map_or(1, |step| replay.span(step.phase()).len());
            self.done += f64::from(ui.input(|input| input.stable_dt).min(0.2))
                / SECONDS_A_STEP.min(LONGEST_PHASE / steps as f64);
            self.is_playing = self.done < replay.steps.len() as f64;
            ui.request_repaint();
        }
        self.done = self.done.clamp(0.0, replay.steps.len() as f64);
        let size = if self.is_presenting { 23.0 } else { 15.5 };
        if let Some(lesson) = self.lesson() {
            Panel::top("lesson")
                .exact_size(size * 4.4 + 72.0)
                .resizable(false)
                .show(ui, |ui| self.page(ui, lesson, size, actions));
        }
        if !self.is_presenting {
            Panel::bottom("transport").show(ui, |ui| self.transport(ui, gpu, &replay, actions));
        }
        let (done, size) = (self.done as usize, if self.guide.is_some() { size * 0.8 + 1.0 } else { size });
        Panel::bottom("sentence").exact_size(size * 2.7 + 30.0).resizable(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            let state = if replay.world.is_sealed() || self.guide.is_some() {
                ""
            } else {
                ". This map leaks, or has no inside"
            };
            ui.weak(progress(&replay, done) + state);
            let color = if self.guide.is_some() { ui.visuals().text_color() } else { theme::BRIGHT };
            let hint = || {
                "To see how the compiler got here, step back and on with the comma and the full stop.".into()
            };
            let text = if self.page_step == Some(done) { hint() } else { replay.sentence(done) };
            ui.label(RichText::new(text).size(size).color(color));
        });
        egui::CentralPanel::default()
            .frame(egui::Frame::NONE)
            .show(ui, |ui| self.board.as_mut().map(|board| board.show(ui, gpu, done)));
    }

    pub fn take_keys(&mut self, ui: &Ui, actions: &mut Vec<Action>) {
        if ui.egui_wants_keyboard_input() {
            return;
        }
        let presses = |key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key)) as isize;
        let is_pressed = |key| presses(key) > 0;
        let way = |back, on| presses(on) - presses(back);
        let (arrows, mut steps) = (
            way(Key::ArrowLeft, Key::ArrowRight) + way(Key::PageUp, Key::PageDown),
            way(Key::Comma, Key::Period),
        );
        if self.guide.is_some() {
            self.turn_by(ui, arrows)
        } else {
            steps += arrows
        }
        if steps != 0 {
            (self.done, self.is_playing) = (self.done.floor() + steps as f64, false);
        }
        self.is_playing ^= is_pressed(Key::Space);
        self.is_presenting ^= is_pressed(Key::F11);
        if is_pressed(Key::Escape) && !std::mem::take(&mut self.is_presenting) {
            actions.push(Action::LeaveClass);
        }
    }

    /// Past the question, going on flips the switch.
    fn turn_by(&mut self, ui: &Ui, pages: isize) {
        let Some((lesson, guide)) = self.lesson().zip(self.guide.as_mut()).filter(|_| pages != 0) else {
            return;
        };
        let place = (guide.page + usize::from(guide.is_flipped)).saturating_add_signed(pages);
        (guide.page, guide.is_flipped) = (place.min(lesson.pages.len()), place > lesson.pages.len());
        self.turn_to_page(ui);
    }

    fn page(&mut self, ui: &mut Ui, lesson: &Lesson, size: f32, actions: &mut Vec<Action>) {
        let Some((guide, [off, on])) =
            self.guide.as_mut().zip(self.recording.answer.as_deref().and_then(|own| own.first_chunk()))
        else {
            return;
        };
        let (mut turn, was_flipped, is_question) = (0, guide.is_flipped, guide.page == lesson.pages.len());
        ui.add_space(5.0);
        ui.horizontal(|ui| {
            ui.label(theme::heading(format!("Lesson {}: {}", guide.number + 1, lesson.title)));
            ui.weak(format!("page {} of {}", guide.page + 1, lesson.pages.len() + 1));
            turn -= isize::from(ui.add_enabled(guide.page > 0, Button::new("Previous page")).clicked());
            if !is_question {
                turn += isize::from(ui.add(Button::new("Next page").selected(true)).clicked());
            } else if guide.number + 1 < LESSONS.len()
                && ui.add(Button::new("Next lesson").selected(was_flipped)).clicked()
            {
                actions.push(Action::Teach(Some(guide.number + 1)));
            }
        });
        let text = |text: &str, color| RichText::new(text).size(size).color(color);
        ui.label(text(lesson.pages.get(guide.page).unwrap_or(&lesson.question).text, theme::BRIGHT));
        if is_question {
            ui.horizontal(|ui| {
                ui.label(text("Your guess:", theme::NOTE));
                for (choice, name) in lesson.choices.into_iter().enumerate() {
                    ui.add_enabled_ui(!was_flipped, |ui| {
                        ui.radio_value(&mut guide.guess, Some(choice), text(name, theme::BRIGHT))
                    });
                }
                ui.label(text("   Then try it:", theme::NOTE));
                ui.checkbox(&mut guide.is_flipped, text(lesson.switch, theme::BRIGHT));
            });
        }
        if was_flipped {
            let (right, why) = (lesson.outcome)([off, on]);
            let (verdict, color) = match guide.guess {
                Some(guess) if guess != right => ("Not quite. ", theme::WARNING),
                guess => (if guess.is_some() { "Right. " } else { "" }, theme::GOOD),
            };
            ui.label(text(&format!("{verdict}{why}"), color));
        }
        if was_flipped != guide.is_flipped {
            self.turn_to_page(ui);
        }
        self.turn_by(ui, turn);
    }

    fn transport(&mut self, ui: &mut Ui, gpu: &Gpu, replay: &Arc<Replay>, actions: &mut Vec<Action>) {
        let (before, all) = (self.done as usize, replay.steps.len());
        let mut done = before;
        ui.add_space(3.0);
        ui.horizontal(|ui| {
            done -= usize::from(
                ui.add_enabled(done > 0, Button::new("Step back")).on_hover_text("Key ,").clicked(),
            );
            if ui
                .add_sized([56.0, 20.0], Button::new(if self.is_playing { "Pause" } else { "Play" }))
                .clicked()
            {
                (self.is_playing, self.done) =
                    (!self.is_playing, if before == all { 0.0 } else { self.done });
            }
            done +=
                usize::from(ui.add_enabled(done < all, Button::new("Step")).on_hover_text("Key .").clicked());
            ui.spacing_mut().slider_width = ui.available_width() - 8.0;
            let slider = ui.add(Slider::new(&mut done, 0..=all).show_value(false).smart_aim(false));
            slider.widget_info(|| egui::WidgetInfo::slider(true, done as f64, "Steps done"));
        });
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            for (phase, span) in Phase::ALL
                .map(|phase| (phase, replay.span(phase)))
                .into_iter()
                .filter(|own| !own.1.is_empty())
            {
                if ui
                    .selectable_label(span.contains(&before), phase.title())
                    .on_hover_text(counted(span.len(), "step"))
                    .clicked()
                {
                    done = if before == span.start { span.end - 1 } else { span.start };
                }
            }
            ui.separator();
            if let Some(board) = &mut self.board {
                let bounds = replay.passes[0].space.tree.bounds;
                ui.weak("Height");
                ui.spacing_mut().slider_width = 90.0;
                ui.add(
                    Slider::new(&mut board.height, bounds.min.z..=bounds.max.z)
                        .show_value(false)
                        .smart_aim(false),
                );
                ui.checkbox(&mut board.shows_order, "Front to back").on_hover_text(
                    "Numbers the cells from the camera outward. Fly, or right-drag in the slice, to move it.",
                );
                ui.separator();
                self.export.menu(ui, gpu, board, before);
            }
            self.is_presenting |=
                ui.button("Present").on_hover_text("Large text, and the arrow keys to go on (F11)").clicked();
            if ui.button("Back to the map").clicked() {
                actions.push(Action::LeaveClass);
            }
        });
        if done != before {
            (self.done, self.is_playing) = (done as f64, false);
        }
    }
}
