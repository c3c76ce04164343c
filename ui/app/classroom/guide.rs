//! How far the reader is with a lesson, and the panel that shows its page.

use egui::{Button, RichText, Ui};

use super::lessons::{LESSONS, Lesson, Page, Place};
use crate::analysis::replay::Replay;
use crate::ui::app::{Action, theme};

pub struct Guide {
    /// An index into [`LESSONS`].
    lesson: usize,
    /// The question comes after the last page.
    page: usize,
    guess: Option<usize>,
    is_switched_on: bool,
}

impl Guide {
    pub fn new(lesson: usize) -> Self {
        Self { lesson, page: 0, guess: None, is_switched_on: false }
    }

    pub fn lesson(&self) -> &'static Lesson {
        &LESSONS[self.lesson]
    }

    pub fn page(&self) -> &'static Page {
        self.lesson().pages.get(self.page).unwrap_or(&self.lesson().question)
    }

    pub fn is_switched_on(&self) -> bool {
        self.is_switched_on
    }

    fn is_at_question(&self) -> bool {
        self.page == self.lesson().pages.len()
    }

    /// Where the replay should stand.
    pub fn place(&self) -> Place {
        if self.is_switched_on { self.lesson().answer_at } else { self.page().at }
    }

    /// Going on from the question turns the switch on.
    pub fn turn_by(&mut self, pages: isize) {
        let question = self.lesson().pages.len();
        let position = (self.page + usize::from(self.is_switched_on)).saturating_add_signed(pages);
        self.page = position.min(question);
        self.is_switched_on = position > question;
    }

    /// `replays` are with the switch off and on. Returns whether the page or the switch has changed.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        replays: [&Replay; 2],
        text_size: f32,
        actions: &mut Vec<Action>,
    ) -> bool {
        let was_switched_on = self.is_switched_on;
        ui.add_space(5.0);
        let turn = ui.horizontal(|ui| self.show_heading(ui, actions)).inner;
        ui.label(RichText::new(self.page().text).size(text_size).color(theme::BRIGHT));
        if self.is_at_question() {
            ui.horizontal(|ui| self.show_choices(ui, text_size));
        }
        if was_switched_on {
            self.show_answer(ui, replays, text_size);
        }
        if turn != 0 {
            self.turn_by(turn);
        }
        turn != 0 || was_switched_on != self.is_switched_on
    }

    /// Returns how many pages to turn.
    fn show_heading(&self, ui: &mut Ui, actions: &mut Vec<Action>) -> isize {
        let lesson = self.lesson();
        ui.label(theme::heading(format!("Lesson {}: {}", self.lesson + 1, lesson.title)));
        ui.weak(format!("page {} of {}", self.page + 1, lesson.pages.len() + 1));
        let mut turn = 0;
        if ui.add_enabled(self.page > 0, Button::new("Previous page")).clicked() {
            turn = -1;
        }
        let next_lesson = self.lesson + 1;
        if !self.is_at_question() {
            if ui.add(Button::new("Next page").selected(true)).clicked() {
                turn = 1;
            }
        } else if next_lesson < LESSONS.len()
            && ui.add(Button::new("Next lesson").selected(self.is_switched_on)).clicked()
        {
            actions.push(Action::Teach(Some(next_lesson)));
        }
        turn
    }

    fn show_choices(&mut self, ui: &mut Ui, text_size: f32) {
        let lesson = self.lesson();
        let text = |text: &str, color| RichText::new(text).size(text_size).color(color);
        ui.label(text("Your guess:", theme::NOTE));
        for (choice, name) in lesson.choices.into_iter().enumerate() {
            ui.add_enabled_ui(!self.is_switched_on, |ui| {
                ui.radio_value(&mut self.guess, Some(choice), text(name, theme::BRIGHT))
            });
        }
        ui.label(text("   Then try it:", theme::NOTE));
        ui.checkbox(&mut self.is_switched_on, text(lesson.switch, theme::BRIGHT));
    }

    fn show_answer(&self, ui: &mut Ui, replays: [&Replay; 2], text_size: f32) {
        let answer = (self.lesson().answer)(replays);
        let (verdict, color) = match self.guess {
            Some(guess) if guess == answer.choice => ("Right. ", theme::GOOD),
            Some(_) => ("Not quite. ", theme::WARNING),
            None => ("", theme::GOOD),
        };
        ui.label(RichText::new(format!("{verdict}{}", answer.reason)).size(text_size).color(color));
    }
}
