//! The parts of the window. They read state and ask for actions, and change nothing of the map's.

pub mod banner;
pub mod cost_table;
pub mod dialogs;
mod inspector;
pub mod legend;
pub mod lights;
pub mod problems;
pub mod side;
pub mod status;
mod summary;
mod timeline;
pub mod tool_strip;
pub mod top_bar;
pub mod top_view;
mod welcome;

use egui::text::LayoutJob;
use egui::{Color32, RichText, TextFormat, TextStyle};

use super::{Action, theme};
use crate::problem::Problem;
use crate::ui::render::{Overlay, Overlays};

/// The points of a table's width that are kept for its names, and for those with the gap after them.
const NAME_COLUMN_WIDTH: f32 = 62.0;
const NAME_COLUMN_AND_GAP: f32 = NAME_COLUMN_WIDTH + 12.0;

/// Adds a message to some text. What the message has between backticks is set in a monospace font.
pub fn append_message(ui: &egui::Ui, mut text: LayoutJob, message: &str, color: Color32) -> LayoutJob {
    for (index, part) in message.split('`').enumerate() {
        let is_name = index % 2 == 1 && !part.is_empty();
        let style = if is_name { TextStyle::Monospace } else { TextStyle::Body };
        let format = TextFormat::simple(style.resolve(ui.style()), color);
        text.append(part, 0.0, TextFormat { valign: egui::Align::Center, ..format });
    }
    text
}

/// Text from a source file, in a box.
fn quote(ui: &mut egui::Ui, text: &str) {
    egui::Frame::NONE.fill(ui.visuals().extreme_bg_color).corner_radius(3).inner_margin(5).show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.add(egui::Label::new(RichText::new(text.trim()).monospace()).wrap());
    });
}

/// The last part of a path that may come from any system, or from an archive.
fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// Such as "kaos.map, line 120".
fn file_and_line(problem: &Problem) -> Option<String> {
    let name = file_name(problem.file.as_deref()?);
    let Some(line) = problem.line else { return Some(name.to_owned()) };
    Some(match &problem.node {
        // Outside a `.lod` file, lines count within the node's text.
        Some(node) if !name.ends_with(".lod") => format!("{name}, line {line} of {node}"),
        _ => format!("{name}, line {line}"),
    })
}

/// A problem in full: what is wrong, what to do, and where it is written.
fn problem_details(ui: &mut egui::Ui, problem: &Problem) {
    ui.label(append_message(ui, LayoutJob::default(), &problem.message, theme::BRIGHT));
    if let Some(fix) = &problem.fix {
        ui.label(append_message(ui, LayoutJob::default(), fix, theme::GOOD));
    }
    if let Some(location) = file_and_line(problem) {
        ui.weak(location).on_hover_text(problem.file.as_deref().unwrap_or_default());
    }
    if let Some(text) = problem.quote.as_deref() {
        quote(ui, text);
    }
}

/// Names on the left, and values that wrap on the right.
fn table<'a>(ui: &mut egui::Ui, id: &str, rows: impl IntoIterator<Item = (&'a str, String)>) {
    let grid = egui::Grid::new(id)
        .num_columns(2)
        .min_row_height(14.0)
        .min_col_width(NAME_COLUMN_WIDTH)
        .max_col_width(ui.available_width() - NAME_COLUMN_AND_GAP);
    grid.show(ui, |ui| {
        for (name, value) in rows {
            ui.with_layout(egui::Layout::top_down(egui::Align::Min), |ui| {
                ui.add(egui::Label::new(RichText::new(name).weak()).extend())
            });
            ui.add(egui::Label::new(value).wrap());
            ui.end_row();
        }
    });
}

/// A button that asks for an action, and shows its key.
fn action_button(ui: &mut egui::Ui, action: Action, actions: &mut Vec<Action>) -> egui::Response {
    let button = ui.add(egui::Button::new(action.title()).shortcut_text(action.shortcut(ui)));
    if button.clicked() {
        actions.push(action);
    }
    button
}

fn action_checkbox(
    ui: &mut egui::Ui,
    action: Action,
    mut is_on: bool,
    about: &str,
    actions: &mut Vec<Action>,
) {
    let key = action.shortcut(ui);
    let tooltip = if key.is_empty() { about.to_owned() } else { format!("{about} (key {key})") };
    if ui.checkbox(&mut is_on, action.title()).on_hover_text(tooltip).clicked() {
        actions.push(action);
    }
}

fn overlay_checkbox(ui: &mut egui::Ui, overlay: Overlay, overlays: Overlays, actions: &mut Vec<Action>) {
    action_checkbox(ui, Action::Toggle(overlay), overlays.has(overlay), overlay.about(), actions);
}
