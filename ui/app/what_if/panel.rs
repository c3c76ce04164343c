//! The What if tab.

use std::cmp::Ordering;
use std::f64::consts::FRAC_PI_4;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use egui::{Button, CollapsingHeader, RichText, Ui};
use glam::{DVec2, DVec3};

use super::{Comparison, WhatIf, toggled_detail};
use crate::analysis::advice::Advice;
use crate::analysis::figures::change;
use crate::assets::MapFile;
use crate::formats::map::{Changes, Hint};
use crate::host::save_changes;
use crate::problem::{Source, counted, grouped, sentence};
use crate::progress::Progress;
use crate::scene::Camera;
use crate::ui::app::document::{Document, Shown};
use crate::ui::app::selection::Selection;
use crate::ui::app::{Action, Status, theme};
use crate::world::Geometry;

const MAX_LISTED_BRUSHES: usize = 12;
/// A hint at the camera snaps to a grid of this many units, as it would in an editor.
const HINT_GRID: f64 = 8.0;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);

impl WhatIf {
    pub fn panel(
        &mut self,
        ui: &mut Ui,
        document: &Document,
        selection: Option<&Selection>,
        camera: Camera,
        actions: &mut Vec<Action>,
    ) {
        let Some(shown) = &document.shown else { return };
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            if self.is_stale(document) {
                self.stale_notice(ui, shown, document);
                return;
            }
            self.undo_and_save_buttons(ui, &document.map, actions);
            selection_buttons(ui, shown, selection, actions);
            camera_hint_buttons(ui, &shown.snapshot.geometry, camera, actions);
            if self.has_changes() {
                ui.separator();
                self.results(ui, shown, matches!(document.status, Status::Running(_)));
            }
            ui.separator();
            self.advice_section(ui, actions);
            CollapsingHeader::new("Brushes that cause most portals")
                .default_open(true)
                .show_unindented(ui, |ui| self.brush_list(ui, selection, actions));
        });
    }

    fn stale_notice(&mut self, ui: &mut Ui, shown: &Shown, document: &Document) {
        ui.colored_label(
            theme::WARNING,
            "The editor has saved since, so these changes cannot be saved as they are.",
        );
        if ui.button("Try them on the new save").clicked() {
            self.carry_over(shown, document);
        }
        if ui.button("Drop the changes").clicked() {
            self.history.clear();
            self.world_changed(shown);
        }
    }

    fn brush_list(&self, ui: &mut Ui, selection: Option<&Selection>, actions: &mut Vec<Action>) {
        let Some(comparison) = &self.comparison.answer else { return };
        let selected = selection.and_then(Selection::brush);
        for &(id, portals) in comparison.portals_by_brush.iter().take(MAX_LISTED_BRUSHES) {
            let text = sentence(format!("{id}: {}", counted(portals, "portal")));
            if ui.selectable_label(selected == Some(id), text).clicked() {
                actions.push(Action::ShowBrush(id));
            }
        }
    }

    fn results(&mut self, ui: &mut Ui, shown: &Shown, is_compiling: bool) {
        let changes = self.changes();
        ui.label(format!("Previewing {}", describe(&changes)));
        let is_current = shown.snapshot.level.changes == *changes;
        if is_current && shown.snapshot.is_unsealed() {
            ui.colored_label(theme::ERROR, "With these changes the map leaks.");
        }
        if is_current
            && !self.comparison.is_running()
            && let Some(comparison) = &self.comparison.answer
            && let Some(baseline) = &self.baseline
        {
            comparison_table(ui, comparison, baseline, shown);
            let mut shows_heat_map = !self.hides_heat_map;
            ui.checkbox(&mut shows_heat_map, "Heat map");
            self.hides_heat_map = !shows_heat_map;
        } else if is_compiling || self.comparison.is_running() {
            ui.weak("Compiling…");
        }
    }

    fn undo_and_save_buttons(&mut self, ui: &mut Ui, map: &MapFile, actions: &mut Vec<Action>) {
        ui.horizontal_wrapped(|ui| {
            for (action, stack) in [(Action::Undo, &self.history), (Action::Redo, &self.undone)] {
                if ui.add_enabled(!stack.is_empty(), Button::new(action.title())).clicked() {
                    actions.push(action);
                }
            }
            let can_save = self.has_changes() && matches!(map, MapFile::Disk(_));
            let save = ui
                .add_enabled(can_save, Button::new("Save to the map"))
                .on_hover_text("Changes only the lines concerned. Reload the map in your editor afterwards.");
            if save.clicked()
                && let MapFile::Disk(path) = map
            {
                self.save(path);
            }
        });
        if let Some(error) = &self.save_error {
            ui.colored_label(theme::ERROR, error);
        }
    }

    fn save(&mut self, path: &Path) {
        let Some(baseline) = &self.baseline else { return };
        match save_changes(&baseline.snapshot.level, &self.changes(), path) {
            Ok(()) => self.forget_changes(),
            Err(problem) => self.save_error = Some(problem.to_string()),
        }
    }

    fn advice_section(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) {
        if self.advice.is_running()
            && let Some(progress) = &self.advice_progress
        {
            advice_progress_bar(ui, progress);
        } else if let Some(Some(advice)) = &self.advice.answer {
            advice_list(ui, advice, &self.changes(), actions);
        } else {
            let is_sealed =
                self.baseline.as_ref().is_some_and(|baseline| baseline.snapshot.geometry.is_sealed());
            let button = ui
                .add_enabled(is_sealed, Button::new("Find advice"))
                .on_disabled_hover_text("Advice needs a sealed map.")
                .on_hover_text("Compiles the map many times, with other brushes as detail and with hints.");
            if button.clicked() {
                self.advice_progress = Some(Arc::default());
                ui.request_repaint();
            }
        }
    }
}

/// Such as "1 brush as structural, 2 hints".
fn describe(changes: &Changes) -> String {
    let mut parts = Vec::new();
    for (is_detail, class) in [(true, "detail"), (false, "structural")] {
        match changes.detail.values().filter(|&&detail| detail == is_detail).count() {
            0 => {}
            1 => parts.push(format!("1 brush as {class}")),
            count => parts.push(format!("{} brushes as {class}", grouped(count))),
        }
    }
    if !changes.hints.is_empty() {
        parts.push(counted(changes.hints.len(), "hint"));
    }
    parts.join(", ")
}

fn comparison_table(ui: &mut Ui, comparison: &Comparison, baseline: &Shown, shown: &Shown) {
    let Comparison { before, after, .. } = comparison;
    egui::Grid::new("what if").min_row_height(13.0).spacing([7.0, 3.0]).show(ui, |ui| {
        for title in ["", "Before", "After"] {
            ui.label(RichText::new(title).small().weak());
        }
        ui.end_row();
        comparison_row(ui, "Clusters", before.clusters, after.clusters);
        comparison_row(ui, "Portals", before.portals, after.portals);
        comparison_row(ui, "Triangles", before.triangles.round() as usize, after.triangles.round() as usize);
        for (lump, title) in [("nodes", "Nodes"), ("leaves", "Leaves"), ("leaf_surfaces", "Leaf faces")] {
            comparison_row(ui, title, lump_count(baseline, lump), lump_count(shown, lump));
        }
        comparison_row(ui, "Bytes", bytes_without_light(baseline), bytes_without_light(shown));
    });
    let note = "Triangles are the mean drawn from the spawn points. Bytes leave out light.";
    ui.label(RichText::new(note).small().weak());
}

fn comparison_row(ui: &mut Ui, title: &str, before: usize, after: usize) {
    let color = match after.cmp(&before) {
        Ordering::Less => theme::GOOD,
        Ordering::Equal => ui.visuals().weak_text_color(),
        Ordering::Greater => theme::WARNING,
    };
    ui.label(RichText::new(title).small().weak());
    ui.label(RichText::new(grouped(before)).small());
    ui.label(RichText::new(grouped(after)).small());
    ui.label(RichText::new(change(before, after)).small().color(color));
    ui.end_row();
}

fn lump_count(shown: &Shown, name: &str) -> usize {
    shown.lumps.iter().find(|lump| lump.name == name).map_or(0, |lump| lump.count)
}

/// Light arrives after the comparison is made, and the changes are not about light.
fn bytes_without_light(shown: &Shown) -> usize {
    shown.lumps.iter().filter(|lump| !lump.name.starts_with("light")).map(|lump| lump.bytes).sum()
}

fn advice_progress_bar(ui: &mut Ui, progress: &Progress) {
    ui.request_repaint_after(PROGRESS_INTERVAL);
    ui.horizontal(|ui| {
        if ui.button("Stop").clicked() {
            progress.cancel();
        }
        let (_, share_done) = progress.now();
        ui.add(egui::ProgressBar::new(share_done).corner_radius(3).text("Looking for advice"));
    });
}

fn advice_list(ui: &mut Ui, advice: &[Advice], previewed: &Changes, actions: &mut Vec<Action>) {
    if advice.is_empty() {
        ui.label("No change that was tried makes the map better.");
    }
    let mut try_button = |ui: &mut Ui, text: &str, changes: Changes| {
        let adds_something = previewed.and(&changes) != *previewed;
        if ui.add_enabled(adds_something, Button::new(text)).clicked() {
            actions.push(Action::Try(changes));
        }
    };
    if let [first, .., last] = advice {
        ui.colored_label(theme::GOOD, format!("In all: {}", last.after.gain_over(&first.before)));
        try_button(ui, "Try it all", Advice::together(advice));
    }
    for (index, step) in advice.iter().enumerate() {
        ui.separator();
        ui.colored_label(theme::BRIGHT, &step.action);
        ui.label(RichText::new(sentence(step.after.gain_over(&step.before))).small());
        let text = if index == 0 { "Try it" } else { "Try it, with those above" };
        try_button(ui, text, Advice::together(&advice[..=index]));
    }
}

fn selection_buttons(ui: &mut Ui, shown: &Shown, selection: Option<&Selection>, actions: &mut Vec<Action>) {
    let Some(id) = selection.and_then(Selection::brush) else {
        ui.weak("Click a brush to make it detail or structural.");
        return;
    };
    if let Some(changes) = toggled_detail(shown, id) {
        let class = if changes.detail[&id] { "detail" } else { "structural" };
        if ui.button(format!("Make {id} {class}")).on_hover_text("Key I").clicked() {
            actions.push(Action::Try(changes));
        }
    } else {
        ui.weak("This is not a wall of the world, so it cannot block vis.");
    }
    if let Some(&Selection::Surface { source: Source::Side(..), at, normal, .. }) = selection {
        let tooltip = "Carries the face's plane across the open space about it.";
        if ui.button("Hint along this face").on_hover_text(tooltip).clicked() {
            actions.push(try_hint(shown.snapshot.geometry.hint_through(at, normal)));
        }
    }
}

fn camera_hint_buttons(ui: &mut Ui, geometry: &Geometry, camera: Camera, actions: &mut Vec<Action>) {
    if geometry.cluster_at(camera.eye).is_none() {
        return;
    }
    let snapped_yaw = (camera.yaw / FRAC_PI_4).round() * FRAC_PI_4;
    // Rounding makes the normal exactly axial or exactly diagonal.
    let ahead = DVec2::from_angle(snapped_yaw).round().normalize().extend(0.0);
    let point = (camera.eye / HINT_GRID).round() * HINT_GRID;
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        ui.label("Hint at the camera:");
        let tooltip = "Upright, and square to the view to the nearest 45 degrees.";
        if ui.button("Across").on_hover_text(tooltip).clicked() {
            actions.push(try_hint(geometry.hint_through(point, ahead)));
        }
        if ui.button("Level").on_hover_text("Horizontal, at the camera's height.").clicked() {
            actions.push(try_hint(geometry.hint_through(point, DVec3::Z)));
        }
    });
}

fn try_hint(hint: Hint) -> Action {
    Action::Try(Changes { hints: vec![hint], ..Changes::default() })
}
