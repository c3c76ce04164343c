//! The What if tab.

use std::sync::Arc;

use egui::{Button, CollapsingHeader, RichText, Ui};
use glam::{DVec2, DVec3};

use super::{Comparison, WhatIf, flip};
use crate::analysis::advice::Advice;
use crate::analysis::figures::change;
use crate::assets::MapFile;
use crate::edit::save_changes;
use crate::formats::bsp::LumpSize;
use crate::formats::map::{Changes, Hint};
use crate::problem::{Source, counted, grouped, sentence};
use crate::scene::Camera;
use crate::ui::app::document::{Document, Shown};
use crate::ui::app::selection::Selection;
use crate::ui::app::{Action, Status, theme};

const RANKED: usize = 12;
const LUMPS: [(&str, &str); 3] = [("nodes", "Nodes"), ("leaves", "Leaves"), ("leaf_surfaces", "Leaf faces")];

impl WhatIf {
    pub fn panel(
        &mut self,
        ui: &mut Ui,
        document: &Document,
        selection: Option<&Selection>,
        camera: Camera,
        actions: &mut Vec<Action>,
    ) {
        let Some(now) = &document.shown else { return };
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            if self.is_stale(document) {
                ui.colored_label(
                    theme::WARNING,
                    "The editor has saved since, so these changes cannot be saved as they are.",
                );
                if ui.button("Try them on the new save").clicked() {
                    self.carry_over(now, document);
                }
                if ui.button("Drop them").clicked() {
                    self.history.clear();
                    self.world_changed(now);
                }
                return;
            }
            self.buttons(ui, document, actions);
            offers(ui, now, selection, camera, actions);
            if self.has_changes() {
                ui.separator();
                self.table(ui, now, matches!(document.status, Status::Running(_)));
            }
            ui.separator();
            self.advice(ui, actions);
            CollapsingHeader::new("Brushes that cause most portals").default_open(true).show_unindented(
                ui,
                |ui| {
                    for &(id, portals) in
                        self.comparison.answer.iter().flat_map(|own| &own.ranking).take(RANKED)
                    {
                        let is_chosen = selection.and_then(Selection::brush) == Some(id);
                        if ui
                            .selectable_label(
                                is_chosen,
                                sentence(format!("{id}: {}", counted(portals, "portal"))),
                            )
                            .clicked()
                        {
                            actions.push(Action::ShowBrush(id));
                        }
                    }
                },
            );
        });
    }

    fn table(&mut self, ui: &mut Ui, now: &Shown, is_compiling: bool) {
        let changes = self.changes();
        let detail = changes.detail.values().filter(|&&detail| detail).count();
        let parts = [(detail, "to detail"), (changes.detail.len() - detail, "to structural")];
        let parts = parts
            .into_iter()
            .filter(|own| own.0 > 0)
            .map(|(count, what)| format!("{} {what}", grouped(count)));
        let hints = (!changes.hints.is_empty()).then(|| counted(changes.hints.len(), "hint"));
        ui.label(format!("Trying {}", parts.chain(hints).collect::<Vec<_>>().join(", ")));
        let is_current = now.snapshot.level.changes == changes;
        if is_current && now.snapshot.is_unsealed() {
            ui.colored_label(theme::ERROR, "With these changes the map leaks.");
        }
        let compared =
            self.comparison.answer.as_ref().filter(|_| is_current && !self.comparison.is_running());
        let Some((before, Comparison { figures, .. })) = self.before.as_ref().zip(compared) else {
            if is_compiling || self.comparison.is_running() {
                ui.weak("Compiling…");
            }
            return;
        };
        let lumps =
            |value: &dyn Fn(&LumpSize) -> usize| [before, now].map(|own| own.lumps.iter().map(value).sum());
        let counts =
            LUMPS.map(|(name, title)| (title, lumps(&|lump| lump.count * usize::from(lump.name == name))));
        let rows = [
            ("Clusters", figures.map(|own| own.clusters)),
            ("Portals", figures.map(|own| own.portals)),
            ("Triangles", figures.map(|own| own.triangles.round() as usize)),
        ];
        // Light comes later, and has nothing to do with it.
        let bytes = ("Bytes", lumps(&|lump| lump.bytes * usize::from(!lump.name.starts_with("light"))));
        egui::Grid::new("what if").min_row_height(13.0).spacing([7.0, 3.0]).show(ui, |ui| {
            ["", "Before", "After"]
                .into_iter()
                .for_each(|title| _ = ui.label(RichText::new(title).small().weak()));
            ui.end_row();
            for (name, [old, new]) in rows.into_iter().chain(counts).chain([bytes]) {
                let color = [theme::GOOD, ui.visuals().weak_text_color(), theme::WARNING]
                    [(new.cmp(&old) as i8 + 1) as usize];
                ui.label(RichText::new(name).small().weak());
                [old, new].into_iter().for_each(|count| _ = ui.label(RichText::new(grouped(count)).small()));
                ui.label(RichText::new(change(old, new)).small().color(color));
                ui.end_row();
            }
        });
        ui.label(
            RichText::new("Triangles are the mean drawn from the spawn points. Bytes leave out light.")
                .small()
                .weak(),
        );
        self.hides_heat ^= ui.checkbox(&mut !self.hides_heat, "Heat map").clicked();
    }

    fn buttons(&mut self, ui: &mut Ui, document: &Document, actions: &mut Vec<Action>) {
        ui.horizontal_wrapped(|ui| {
            for (action, stack) in [(Action::Undo, &self.history), (Action::Redo, &self.undone)] {
                if ui.add_enabled(!stack.is_empty(), Button::new(action.title())).clicked() {
                    actions.push(action);
                }
            }
            let path = if let MapFile::Disk(path) = &document.map { Some(path) } else { None };
            let save = ui.add_enabled(self.has_changes() && path.is_some(), Button::new("Save to the map"));
            let save = save
                .on_hover_text("Changes only the lines concerned. Reload the map in your editor afterwards.");
            if let Some((before, path)) = self.before.as_ref().zip(path).filter(|_| save.clicked()) {
                match save_changes(&before.snapshot.level, &self.changes(), path) {
                    Ok(()) => (self.history, self.undone) = Default::default(),
                    Err(problem) => self.complaint = Some(problem.to_string()),
                }
            }
        });
        self.complaint.iter().for_each(|text| _ = ui.colored_label(theme::ERROR, text));
    }

    fn advice(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let can_advise = self.before.as_ref().is_some_and(|before| before.snapshot.world.is_sealed());
        match (&self.adviser, &self.advice.answer) {
            (Some((progress, _)), _) if self.advice.is_running() => {
                ui.request_repaint_after(std::time::Duration::from_millis(200));
                ui.horizontal(|ui| {
                    if ui.button("Stop").clicked() {
                        progress.cancel();
                    }
                    ui.add(egui::ProgressBar::new(progress.now().1).corner_radius(3).text("Trying changes"));
                });
            }
            (_, Some(Some(advice))) if advice.is_empty() => {
                _ = ui.label("Nothing that was tried makes it better.")
            }
            (_, Some(Some(advice))) => {
                let tried = self.changes();
                let mut offer = |ui: &mut Ui, text: &str, changes: &Changes| {
                    if ui.add_enabled(tried.and(changes) != tried, Button::new(text)).clicked() {
                        actions.push(Action::Try(changes.clone()));
                    }
                };
                if let [first, .., last] = &advice[..] {
                    ui.colored_label(theme::GOOD, format!("In all: {}", last.after.gain_over(&first.before)));
                    offer(ui, "Try it all", &Advice::together(advice));
                }
                for (place, own) in advice.iter().enumerate() {
                    ui.separator();
                    ui.colored_label(theme::BRIGHT, &own.action);
                    ui.label(RichText::new(sentence(own.after.gain_over(&own.before))).small());
                    let text = if place == 0 { "Try it" } else { "Try it, with those above" };
                    offer(ui, text, &Advice::together(&advice[..=place]));
                }
            }
            _ => {
                let button = ui
                    .add_enabled(can_advise, Button::new("Find advice"))
                    .on_disabled_hover_text("It needs a sealed map.");
                if button
                    .on_hover_text(
                        "Compiles the map many times, with other brushes as detail and with hints.",
                    )
                    .clicked()
                {
                    self.adviser = Some((Arc::default(), self.adviser.as_ref().map_or(0, |own| own.1 + 1)));
                    ui.request_repaint();
                }
            }
        }
    }
}

fn offers(
    ui: &mut Ui,
    shown: &Shown,
    selection: Option<&Selection>,
    camera: Camera,
    actions: &mut Vec<Action>,
) {
    let (world, brush) = (&shown.snapshot.world, selection.and_then(Selection::brush));
    let mut offer = |ui: &mut Ui, text: &str, about: &str, changes: Changes| {
        if ui.button(text).on_hover_text(about).clicked() {
            actions.push(Action::Try(changes));
        }
    };
    let hint = |hint: Hint| Changes { hints: vec![hint], ..Changes::default() };
    match brush.and_then(|id| Some((id, flip(shown, id)?))) {
        Some((id, changes)) => {
            let class = if changes.detail[&id] { "detail" } else { "structural" };
            offer(ui, &format!("Make {id} {class}"), "Key I", changes)
        }
        None if brush.is_some() => _ = ui.weak("This is not a wall of the world, so it cannot block vis."),
        None => _ = ui.weak("Click a brush to make it detail or structural."),
    }
    if let Some(&Selection::Surface { source: Source::Side(..), at, front, .. }) = selection {
        offer(
            ui,
            "Hint along this face",
            "Carries the face's plane across the open space about it.",
            hint(world.hint_through(at, front)),
        );
    }
    if world.cluster_at(camera.eye).is_some() {
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            ui.label("Hint at the camera:");
            let eighth = std::f64::consts::FRAC_PI_4;
            let ahead =
                DVec2::from_angle((camera.yaw / eighth).round() * eighth).round().normalize().extend(0.0);
            let place = (camera.eye / 8.0).round() * 8.0;
            offer(
                ui,
                "Across",
                "Upright, and square to the view to the nearest 45 degrees.",
                hint(world.hint_through(place, ahead)),
            );
            offer(ui, "Level", "At the camera's height.", hint(world.hint_through(place, DVec3::Z)));
        });
    }
}
