//! Menus, the overlay buttons, and how far the compile has got.

use std::time::Duration;

use egui::{Align, Button, Layout, RichText, Ui};

use crate::assets::{MapFile, SAMPLES};
use crate::compile::light::Quality;
use crate::problem::coordinates;
use crate::progress::Stage;
use crate::scene::Camera;
use crate::ui::app::classroom::LESSONS;
use crate::ui::app::{Action, Document, SHORTCUTS, Settings, Status, theme};
use crate::ui::render::Overlay;
use crate::worker::Snapshot;

const RECENT_SHOWN: usize = 12;

pub fn show(
    ui: &mut Ui,
    document: &Document,
    settings: &Settings,
    is_in_class: bool,
    actions: &mut Vec<Action>,
) {
    ui.add_space(2.0);
    egui::MenuBar::new().ui(ui, |ui| {
        ui.spacing_mut().button_padding.x = 5.0;
        ui.spacing_mut().item_spacing.x = 3.0;
        ui.menu_button("File", |ui| file_menu(ui, document, settings, actions));
        ui.menu_button("View", |ui| {
            item(ui, Action::FrameSelection, actions);
            item(ui, Action::GoToStart, actions);
            item(ui, Action::GoToOverview, actions);
            ui.menu_button("Bookmarks", |ui| bookmarks(ui, settings.bookmarks(&document.map), actions));
            ui.separator();
            item(ui, Action::NextProblem, actions);
            item(ui, Action::PreviousProblem, actions);
            ui.separator();
            for action in [Action::LockPvs, Action::SwitchVisOff, Action::Toggle(Overlay::Hidden)] {
                item(ui, action, actions);
            }
            ui.separator();
            for action in [Action::Toggle(Overlay::Ghost), Action::Smear, Action::MoveMovers] {
                item(ui, action, actions);
            }
        });
        ui.menu_button("Light", |ui| light_menu(ui, settings, actions));
        ui.menu_button("Learn", |ui| {
            (0..LESSONS.len()).for_each(|lesson| _ = item(ui, Action::Teach(Some(lesson)), actions));
            ui.separator();
            let has_source = document.shown.as_ref().is_some_and(|shown| shown.snapshot.has_source());
            ui.add_enabled_ui(has_source, |ui| item(ui, Action::Teach(None), actions));
        });
        ui.menu_button("Help", |ui| {
            [Action::ShowKeys, Action::Welcome].map(|action| item(ui, action, actions))
        });
        if is_in_class {
            return;
        }
        ui.separator();
        for (_, action) in SHORTCUTS {
            let Action::Toggle(overlay) = action else { continue };
            if matches!(overlay, Overlay::Hidden | Overlay::Lightmap | Overlay::Texels) {
                continue;
            }
            let button = ui.selectable_label(settings.overlays().has(*overlay), overlay.title());
            if button.on_hover_text(format!("{} (key {})", overlay.about(), action.shortcut(ui))).clicked() {
                actions.push(action.clone());
            }
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| stages(ui, document, actions));
    });
    ui.add_space(2.0);
}

fn item(ui: &mut Ui, action: Action, actions: &mut Vec<Action>) -> egui::Response {
    let button = ui.add(Button::new(action.title()).shortcut_text(action.shortcut(ui)));
    if button.clicked() {
        actions.push(action);
    }
    button
}

fn bookmarks(ui: &mut Ui, cameras: &[Camera], actions: &mut Vec<Action>) {
    item(ui, Action::AddBookmark, actions);
    ui.add_enabled_ui(!cameras.is_empty(), |ui| item(ui, Action::NextBookmark, actions));
    for (place, camera) in cameras.iter().enumerate() {
        ui.horizontal(|ui| {
            let go = ui.button(format!("{}: at {}", place + 1, coordinates(camera.eye)));
            actions.extend(go.clicked().then_some(Action::GoToBookmark(place)));
            item(ui, Action::RemoveBookmark(place), actions);
        });
    }
}

fn light_menu(ui: &mut Ui, settings: &Settings, actions: &mut Vec<Action>) {
    let view =
        |overlay: Overlay| (Action::Toggle(overlay), settings.overlays().has(overlay), overlay.about());
    let switches = [
        (Action::Fullbright, settings.fullbright, "Leaves a map's source unlit."),
        view(Overlay::Lightmap),
        view(Overlay::Texels),
        (Action::Brighten, settings.brighten, "Lifts what is dark, as players do with their gamma setting."),
    ];
    switches.into_iter().for_each(|own| super::switch(ui, own, actions));
    ui.separator();
    let now = settings.light;
    let choices: [(_, &[_]); 2] = [
        (
            "Samples a texel",
            &[("1", 1), ("2×2", 2), ("3×3", 3)].map(|(text, samples)| (text, Quality { samples, ..now })),
        ),
        (
            "Bounces",
            &[("None", 0), ("1", 1), ("2", 2), ("4", 4)]
                .map(|(text, bounces)| (text, Quality { bounces, ..now })),
        ),
    ];
    for (title, choices) in choices {
        ui.weak(title);
        ui.horizontal(|ui| {
            for &(text, quality) in choices {
                if ui.selectable_label(quality == now, text).clicked() {
                    actions.push(Action::SetLight(quality));
                }
            }
        });
    }
}

fn file_menu(ui: &mut Ui, document: &Document, settings: &Settings, actions: &mut Vec<Action>) {
    item(ui, Action::Browse, actions);
    item(ui, Action::TypePath, actions);
    ui.add_enabled_ui(!settings.recent.is_empty(), |ui| {
        ui.menu_button("Recent", |ui| {
            for recent in settings.recent.iter().take(RECENT_SHOWN) {
                item(ui, Action::Open(MapFile::at(&recent.path)), actions)
                    .on_hover_text(recent.path.display().to_string());
            }
        });
    });
    ui.menu_button("Samples", |ui| {
        for sample in SAMPLES {
            item(ui, Action::Open(MapFile::Sample(sample)), actions).on_hover_text(sample.about);
        }
        ui.separator();
        item(ui, Action::CopySamples, actions);
    });
    ui.separator();
    item(ui, Action::EditGames, actions);
    item(ui, Action::Recompile, actions);
    ui.separator();
    ui.add_enabled_ui(document.shown.as_ref().is_some_and(|own| own.snapshot.has_source()), |ui| {
        item(ui, Action::WriteCompiled, actions)
            .on_hover_text(
                "Beside the map, as `compile` does: the .bsp and the .prt, or the .lin if it leaks.",
            )
            .on_disabled_hover_text("It needs a .map whose compile has finished.")
    });
    item(ui, Action::Screenshot, actions).on_hover_text("The 3D view, as a numbered .png beside the map.");
    ui.separator();
    item(ui, Action::Quit, actions);
}

/// Laid out from right to left.
fn stages(ui: &mut Ui, document: &Document, actions: &mut Vec<Action>) {
    let is_roomy =
        ui.available_width() > if matches!(document.status, Status::Finished) { 440.0 } else { 520.0 };
    ui.spacing_mut().item_spacing.x = 10.0;
    let running = match &document.status {
        Status::Running(progress) => Some(progress.now()),
        Status::Finished | Status::Cancelled | Status::Failed => None,
    };
    if running.is_some() {
        ui.request_repaint_after(Duration::from_millis(100));
        if ui.button("Cancel").clicked() {
            actions.push(Action::Cancel);
        }
    } else if matches!(document.status, Status::Cancelled) && ui.button("Cancelled: compile again").clicked()
    {
        actions.push(Action::Recompile);
    }
    let snapshot =
        document.shown.as_ref().map(|shown| &shown.snapshot).filter(|_| document.failure.is_none());
    // A compiled map has been through its stages elsewhere.
    let applies = |stage: &Stage| {
        snapshot.is_none_or(Snapshot::has_source) || matches!(stage, Stage::Load | Stage::Check)
    };
    for stage in Stage::ALL.into_iter().rev().filter(applies) {
        let name = stage.name();
        let seconds = snapshot.and_then(|snapshot| snapshot.seconds_of(stage));
        match (running, seconds) {
            (Some((now, share)), _) if now == stage => ui.add(
                egui::ProgressBar::new(share)
                    .desired_width(96.0)
                    .corner_radius(3)
                    .text(format!("{name} {:.0}%", share * 100.0)),
            ),
            (_, Some(seconds)) if running.is_none_or(|(now, _)| stage < now) => {
                let time = if is_roomy { format!(" {}", duration(seconds)) } else { String::new() };
                ui.label(RichText::new(format!("✔ {name}{time}")).color(theme::GOOD))
                    .on_hover_text(duration(seconds))
            }
            (None, _) if stage == Stage::Load && document.failure.is_some() => {
                ui.label(RichText::new("✖ load").color(theme::ERROR))
            }
            _ => ui.weak(name),
        };
    }
}

fn duration(seconds: f64) -> String {
    if seconds < 1.0 { format!("{:.0} ms", (seconds * 1000.0).ceil()) } else { format!("{seconds:.1} s") }
}
