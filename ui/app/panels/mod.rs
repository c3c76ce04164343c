//! The parts of the window. They read state and ask for actions, and change nothing of the map's.

pub mod banner;
pub mod cost_table;
pub mod dialogs;
pub mod inspector;
pub mod legend;
pub mod lights;
pub mod problems;
pub mod status;
mod summary;
mod timeline;
pub mod tools;
pub mod top_bar;
pub mod top_view;
pub mod welcome;

use egui::text::LayoutJob;
use egui::{Color32, RichText, TextFormat, TextStyle};

use super::{Action, theme};
use crate::problem::Problem;

/// Adds a message to some text. What it has between backticks stands out instead.
pub fn prose(ui: &egui::Ui, mut text: LayoutJob, message: &str, color: Color32) -> LayoutJob {
    for (index, part) in message.split('`').enumerate() {
        let is_name = index % 2 == 1 && !part.is_empty();
        let font = if is_name { TextStyle::Monospace } else { TextStyle::Body }.resolve(ui.style());
        text.append(part, 0.0, TextFormat { valign: egui::Align::Center, ..TextFormat::simple(font, color) });
    }
    text
}

/// A line of a source file, in a box.
fn quote(ui: &mut egui::Ui, text: &str) {
    egui::Frame::NONE.fill(ui.visuals().extreme_bg_color).corner_radius(3).inner_margin(5).show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.add(egui::Label::new(RichText::new(text.trim()).monospace()).wrap());
    });
}

/// Such as "kaos.map, line 120".
fn place(problem: &Problem) -> Option<String> {
    let file = problem.file.as_deref()?;
    let name = file.rsplit(['/', '\\']).next().unwrap_or(file);
    let node = problem
        .node
        .as_ref()
        .filter(|_| !name.ends_with(".lod"))
        .map(|node| format!(" of {node}"))
        .unwrap_or_default();
    Some(problem.line.map_or_else(|| name.to_owned(), |line| format!("{name}, line {line}{node}")))
}

/// A problem in full: what is wrong, what to do, and where it is written.
fn explain(ui: &mut egui::Ui, problem: &Problem) {
    ui.label(prose(ui, LayoutJob::default(), &problem.message, theme::BRIGHT));
    if let Some(fix) = &problem.fix {
        ui.label(prose(ui, LayoutJob::default(), fix, theme::GOOD));
    }
    if let Some(place) = place(problem) {
        ui.weak(place).on_hover_text(problem.file.as_deref().unwrap_or_default());
    }
    if let Some(text) = problem.quote.as_deref() {
        quote(ui, text);
    }
}

/// Names on the left, and values that wrap on the right.
fn table<'a>(ui: &mut egui::Ui, id: &str, rows: impl IntoIterator<Item = (&'a str, String)>) {
    let width = ui.available_width();
    egui::Grid::new(id)
        .num_columns(2)
        .min_row_height(14.0)
        .min_col_width(62.0)
        .max_col_width(width - 74.0)
        .show(ui, |ui| {
            for (name, value) in rows {
                ui.with_layout(egui::Layout::top_down(egui::Align::Min), |ui| {
                    ui.add(egui::Label::new(RichText::new(name).weak()).extend())
                });
                ui.add(egui::Label::new(value).wrap());
                ui.end_row();
            }
        });
}

/// A checkbox for an action, with whether it is on and what it does.
fn switch(ui: &mut egui::Ui, (action, mut is_on, about): (Action, bool, &str), actions: &mut Vec<Action>) {
    let key = Some(action.shortcut(ui))
        .filter(|key| !key.is_empty())
        .map(|key| format!(" (key {key})"))
        .unwrap_or_default();
    if ui.checkbox(&mut is_on, action.title()).on_hover_text(format!("{about}{key}")).clicked() {
        actions.push(action);
    }
}
