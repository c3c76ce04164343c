//! What is said over the picture when the file cannot be read or is still being read, and warnings.

use egui::{Rect, RichText, Ui, UiBuilder, vec2};

use crate::problem::Problem;
use crate::ui::app::{Document, Status, theme};

pub fn show(ui: &mut Ui, view: Rect, document: &Document) {
    // The side margins keep it clear of the cut slider.
    let mut ui = ui.new_child(UiBuilder::new().max_rect(view.shrink2(vec2(64.0, 10.0))));
    if let Some(failure) = &document.failure {
        unreadable_file(&mut ui, document, failure);
    } else if document.shown.is_none() {
        let state =
            if matches!(document.status, Status::Cancelled) { "Cancelled. F5 compiles" } else { "Compiling" };
        ui.centered_and_justified(|ui| ui.label(theme::heading(format!("{state} {}", document.map.title()))));
    }
}

fn unreadable_file(ui: &mut Ui, document: &Document, failure: &Problem) {
    theme::floating().stroke((1.0, theme::ERROR)).inner_margin(10).show(ui, |ui| {
        ui.set_width(ui.available_width());
        let title = format!("{} cannot be read", document.map.title());
        ui.label(RichText::new(title).heading().color(theme::ERROR));
        super::problem_details(ui, failure);
        ui.weak(match document.shown {
            Some(_) => "This is the last good picture. It updates at the next save.",
            None => "The map opens as soon as it is saved whole.",
        });
    });
}

pub fn warn(ui: &mut Ui, text: &str) {
    ui.set_max_width(ui.available_width() - 50.0);
    theme::floating()
        .stroke((1.0, theme::WARNING))
        .show(ui, |ui| ui.label(RichText::new(format!("⚠ {text}")).color(theme::WARNING)));
}

/// A few words at the top of a picture.
pub fn caption(ui: &Ui, picture: Rect, text: &str) {
    theme::tag(ui.painter(), picture.center_top() + vec2(0.0, 22.0), egui::Vec2::splat(5.0), text);
}
