//! What is said over the picture when the file cannot be read or is still being read, and warnings.

use egui::RichText;

use crate::ui::app::{Document, Status, theme};

pub fn show(ui: &mut egui::Ui, document: &Document) {
    if let Some(failure) = &document.failure {
        theme::floating().stroke((1.0, theme::ERROR)).inner_margin(10).show(ui, |ui| {
            ui.set_width(ui.available_width());
            ui.label(
                RichText::new(format!("{} cannot be read", document.map.title()))
                    .heading()
                    .color(theme::ERROR),
            );
            super::explain(ui, failure);
            ui.weak(match document.shown {
                Some(_) => "This is the last good picture. It updates at the next save.",
                None => "It opens as soon as it is saved whole.",
            });
        });
    } else if document.shown.is_none() {
        let state =
            if matches!(document.status, Status::Cancelled) { "Cancelled. F5 compiles" } else { "Compiling" };
        ui.centered_and_justified(|ui| ui.label(theme::heading(format!("{state} {}", document.map.title()))));
    }
}

pub fn warn(ui: &mut egui::Ui, text: &str) {
    ui.set_max_width(ui.available_width() - 50.0);
    theme::floating()
        .stroke((1.0, theme::WARNING))
        .show(ui, |ui| ui.label(RichText::new(format!("⚠ {text}")).color(theme::WARNING)));
}

/// A few words at the top of a picture.
pub fn caption(ui: &egui::Ui, picture: egui::Rect, text: &str) {
    theme::tag(ui.painter(), picture.center_top() + egui::vec2(0.0, 22.0), egui::Vec2::splat(5.0), text);
}
