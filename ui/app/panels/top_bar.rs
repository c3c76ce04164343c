//! Menus, the overlay buttons, and how far the compile has got.

use std::time::Duration;

use egui::{Align, Layout, Ui};

use super::{action_button, action_checkbox, overlay_checkbox};
use crate::assets::{MapFile, SAMPLES};
use crate::compile::light::Quality;
use crate::pipeline::Snapshot;
use crate::problem::coordinates;
use crate::progress::Stage;
use crate::scene::Camera;
use crate::ui::app::classroom::LESSONS;
use crate::ui::app::{Action, Document, SHORTCUTS, Settings, Status, theme};
use crate::ui::render::Overlay;

const MAX_RECENT_SHOWN: usize = 12;
/// The points of width that the stages need to show their times, once finished and while there is a button too.
const WIDTH_FOR_TIMES: f32 = 440.0;
const WIDTH_FOR_TIMES_AND_BUTTON: f32 = 520.0;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

pub fn show(
    ui: &mut Ui,
    document: &Document,
    settings: &Settings,
    is_in_classroom: bool,
    actions: &mut Vec<Action>,
) {
    ui.add_space(2.0);
    egui::MenuBar::new().ui(ui, |ui| {
        ui.spacing_mut().button_padding.x = 5.0;
        ui.spacing_mut().item_spacing.x = 3.0;
        ui.menu_button("File", |ui| file_menu(ui, document, settings, actions));
        ui.menu_button("View", |ui| view_menu(ui, document, settings, actions));
        ui.menu_button("Light", |ui| light_menu(ui, settings, actions));
        ui.menu_button("Learn", |ui| learn_menu(ui, document, actions));
        ui.menu_button("Help", |ui| {
            action_button(ui, Action::ShowKeys, actions);
            action_button(ui, Action::Welcome, actions);
        });
        if !is_in_classroom {
            ui.separator();
            overlay_buttons(ui, settings, actions);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| stages(ui, document, actions));
        }
    });
    ui.add_space(2.0);
}

fn has_source(document: &Document) -> bool {
    document.shown.as_ref().is_some_and(|shown| shown.snapshot.has_source())
}

/// In the order of their keys.
fn overlay_buttons(ui: &mut Ui, settings: &Settings, actions: &mut Vec<Action>) {
    let overlays = settings.overlays();
    for (_, action) in SHORTCUTS {
        let Action::Toggle(overlay) = action else { continue };
        let is_in_a_menu = matches!(overlay, Overlay::Hidden | Overlay::Lightmap | Overlay::Texels);
        if is_in_a_menu {
            continue;
        }
        let button = ui.selectable_label(overlays.has(*overlay), overlay.title());
        if button.on_hover_text(format!("{} (key {})", overlay.about(), action.shortcut(ui))).clicked() {
            actions.push(action.clone());
        }
    }
}

fn view_menu(ui: &mut Ui, document: &Document, settings: &Settings, actions: &mut Vec<Action>) {
    action_button(ui, Action::FrameSelection, actions);
    action_button(ui, Action::GoToStart, actions);
    action_button(ui, Action::GoToOverview, actions);
    ui.menu_button("Bookmarks", |ui| bookmark_menu(ui, settings.bookmarks(&document.map), actions));
    ui.separator();
    action_button(ui, Action::NextProblem, actions);
    action_button(ui, Action::PreviousProblem, actions);
    ui.separator();
    for action in [Action::TogglePvsLock, Action::ToggleVis, Action::Toggle(Overlay::Hidden)] {
        action_button(ui, action, actions);
    }
    ui.separator();
    for action in [Action::Toggle(Overlay::Ghost), Action::ToggleSmear, Action::ToggleMovers] {
        action_button(ui, action, actions);
    }
}

fn bookmark_menu(ui: &mut Ui, cameras: &[Camera], actions: &mut Vec<Action>) {
    action_button(ui, Action::AddBookmark, actions);
    ui.add_enabled_ui(!cameras.is_empty(), |ui| action_button(ui, Action::NextBookmark, actions));
    for (index, camera) in cameras.iter().enumerate() {
        ui.horizontal(|ui| {
            if ui.button(format!("{}: at {}", index + 1, coordinates(camera.eye))).clicked() {
                actions.push(Action::GoToBookmark(index));
            }
            action_button(ui, Action::RemoveBookmark(index), actions);
        });
    }
}

fn learn_menu(ui: &mut Ui, document: &Document, actions: &mut Vec<Action>) {
    for lesson in 0..LESSONS.len() {
        action_button(ui, Action::Teach(Some(lesson)), actions);
    }
    ui.separator();
    ui.add_enabled_ui(has_source(document), |ui| action_button(ui, Action::Teach(None), actions));
}

fn light_menu(ui: &mut Ui, settings: &Settings, actions: &mut Vec<Action>) {
    action_checkbox(
        ui,
        Action::ToggleFullbright,
        settings.fullbright,
        "Leaves a map's source unlit.",
        actions,
    );
    overlay_checkbox(ui, Overlay::Lightmap, settings.overlays(), actions);
    overlay_checkbox(ui, Overlay::Texels, settings.overlays(), actions);
    let about = "Lifts what is dark, as players do with their gamma setting.";
    action_checkbox(ui, Action::ToggleBrighten, settings.brighten, about, actions);
    ui.separator();
    let current = settings.light;
    let mut choice = |ui: &mut Ui, text: &str, quality: Quality| {
        if ui.selectable_label(quality == current, text).clicked() {
            actions.push(Action::SetLight(quality));
        }
    };
    ui.weak("Samples per texel");
    ui.horizontal(|ui| {
        for (text, samples) in [("1", 1), ("2×2", 2), ("3×3", 3)] {
            choice(ui, text, Quality { samples, ..current });
        }
    });
    ui.weak("Bounces");
    ui.horizontal(|ui| {
        for (text, bounces) in [("None", 0), ("1", 1), ("2", 2), ("4", 4)] {
            choice(ui, text, Quality { bounces, ..current });
        }
    });
}

fn file_menu(ui: &mut Ui, document: &Document, settings: &Settings, actions: &mut Vec<Action>) {
    action_button(ui, Action::Browse, actions);
    action_button(ui, Action::TypePath, actions);
    ui.add_enabled_ui(!settings.recent.is_empty(), |ui| {
        ui.menu_button("Recent", |ui| {
            for recent in settings.recent.iter().take(MAX_RECENT_SHOWN) {
                action_button(ui, Action::Open(crate::host::map_at(&recent.path)), actions)
                    .on_hover_text(recent.path.display().to_string());
            }
        });
    });
    ui.menu_button("Samples", |ui| {
        for sample in SAMPLES {
            action_button(ui, Action::Open(MapFile::Sample(sample)), actions).on_hover_text(sample.about);
        }
        ui.separator();
        action_button(ui, Action::CopySamples, actions);
    });
    ui.separator();
    action_button(ui, Action::EditGames, actions);
    action_button(ui, Action::Recompile, actions);
    ui.separator();
    ui.add_enabled_ui(has_source(document), |ui| {
        action_button(ui, Action::WriteCompiled, actions)
            .on_hover_text(
                "Beside the map, as `compile` does: the .bsp and the .prt, or the .lin if it leaks.",
            )
            .on_disabled_hover_text("Only a .map can be compiled.")
    });
    action_button(ui, Action::Screenshot, actions)
        .on_hover_text("The 3D view, as a numbered .png beside the map.");
    ui.separator();
    action_button(ui, Action::Quit, actions);
}

/// Laid out from right to left.
fn stages(ui: &mut Ui, document: &Document, actions: &mut Vec<Action>) {
    let is_finished = matches!(document.status, Status::Finished);
    let shows_times =
        ui.available_width() > if is_finished { WIDTH_FOR_TIMES } else { WIDTH_FOR_TIMES_AND_BUTTON };
    ui.spacing_mut().item_spacing.x = 10.0;
    match document.status {
        Status::Running(_) => {
            ui.request_repaint_after(PROGRESS_INTERVAL);
            if ui.button("Cancel").clicked() {
                actions.push(Action::Cancel);
            }
        }
        Status::Cancelled => {
            if ui.button("Cancelled: compile again").clicked() {
                actions.push(Action::Recompile);
            }
        }
        Status::Finished | Status::Failed => {}
    }
    let running = match &document.status {
        Status::Running(progress) => Some(progress.now()),
        Status::Finished | Status::Cancelled | Status::Failed => None,
    };
    // The times of the last good compile say nothing about a save that cannot be read.
    let snapshot = match &document.shown {
        Some(shown) if document.failure.is_none() => Some(&shown.snapshot),
        _ => None,
    };
    for stage in Stage::ALL.into_iter().rev() {
        // A compiled map has been through its other stages elsewhere.
        if !snapshot.is_none_or(Snapshot::has_source) && !matches!(stage, Stage::Load | Stage::Check) {
            continue;
        }
        let name = stage.name();
        if let Some((running_stage, share)) = running
            && running_stage == stage
        {
            let text = format!("{name} {:.0}%", share * 100.0);
            ui.add(egui::ProgressBar::new(share).desired_width(96.0).corner_radius(3).text(text));
        } else if let Some(seconds) = snapshot.and_then(|snapshot| snapshot.seconds_of(stage))
            && running.is_none_or(|(running_stage, _)| stage < running_stage)
        {
            let time = duration(seconds);
            let text = if shows_times { format!("✔ {name} {time}") } else { format!("✔ {name}") };
            ui.colored_label(theme::GOOD, text).on_hover_text(time);
        } else if running.is_none() && stage == Stage::Load && document.failure.is_some() {
            ui.colored_label(theme::ERROR, "✖ load");
        } else {
            ui.weak(name);
        }
    }
}

fn duration(seconds: f64) -> String {
    if seconds < 1.0 { format!("{:.0} ms", (seconds * 1000.0).ceil()) } else { format!("{seconds:.1} s") }
}
