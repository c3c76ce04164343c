//! Trying changes without touching the file: making them, undoing them, comparing, and advice on which to try.

use std::sync::Arc;

use egui::{Button, CollapsingHeader, RichText, Ui};
use glam::{DVec2, DVec3};
use rustc_hash::FxHashMap;

use super::document::{Document, Shown};
use super::job::Job;
use super::selection::Selection;
use super::{Action, Status, theme};
use crate::analysis::figures::{Figures, change};
use crate::assets::{Level, MapFile};
use crate::edit::advice::{Advice, advise};
use crate::edit::save_changes;
use crate::formats::bsp::LumpSize;
use crate::formats::map::{Changes, Hint, Primitive};
use crate::formats::shader::Parms;
use crate::problem::{BrushId, Source, counted, grouped, sentence};
use crate::progress::Progress;
use crate::scene::Camera;
use crate::ui::render::{Drawing, Gpu, sketch_difference};
use crate::worker::Trial;

const RANKED: usize = 12;
const LUMPS: [(&str, &str); 3] = [("nodes", "Nodes"), ("leaves", "Leaves"), ("leaf_surfaces", "Leaf faces")];

#[derive(Default)]
pub struct WhatIf {
    pub is_open: bool,
    /// The map as it is in its file, and whose brushes the changes number.
    before: Option<Shown>,
    /// The last is what is being tried.
    history: Vec<Changes>,
    undone: Vec<Changes>,
    hides_heat: bool,
    /// As of the last frame.
    showed_heat: bool,
    /// For the PVS at this address.
    comparison: Job<usize, Comparison>,
    advice: Job<u32, Option<Vec<Advice>>>,
    /// While advice is wanted, with a count of the times that it has been.
    adviser: Option<(Arc<Progress>, u32)>,
    complaint: Option<String>,
}

struct Comparison {
    figures: [Figures; 2],
    ranking: Vec<(BrushId, usize)>,
    heat: Drawing,
}

impl Drop for WhatIf {
    fn drop(&mut self) {
        self.adviser.iter().for_each(|(progress, _)| progress.cancel());
    }
}

fn is_same_save(a: &Level, b: &Level) -> bool {
    Arc::ptr_eq(&a.file, &b.file) || a.file.bytes == b.file.bytes
}

impl WhatIf {
    pub fn changes(&self) -> Changes {
        self.history.last().cloned().unwrap_or_default()
    }

    pub fn has_changes(&self) -> bool {
        self.history.last().is_some_and(|changes| !changes.is_empty())
    }

    pub fn trial(&self) -> Option<Trial> {
        let before = self.before.as_ref().filter(|_| self.has_changes())?;
        Some(Trial { of: before.snapshot.level.file.clone(), changes: self.changes() })
    }

    pub fn world_changed(&mut self, shown: &Shown) {
        let is_new_save =
            self.before.as_ref().is_none_or(|old| !is_same_save(&old.snapshot.level, &shown.snapshot.level));
        if shown.snapshot.level.changes.is_empty() && !self.has_changes() {
            if is_new_save {
                self.adviser.take().into_iter().for_each(|(progress, _)| progress.cancel());
                (self.history, self.undone, self.advice) = Default::default();
            }
            if is_new_save || shown.snapshot.pvs.is_some() {
                // Freeing a large map takes longer than a frame.
                let old = self.before.replace(shown.clone());
                rayon::spawn(move || drop(old));
            }
        }
    }

    fn set(&mut self, changes: Changes, document: &Document) {
        self.history.push(changes);
        (self.undone, self.complaint, self.is_open) = (Vec::new(), None, true);
        document.worker.try_out(self.trial());
    }

    pub fn add(&mut self, more: &Changes, document: &Document) {
        let Some(before) = self.before.as_ref().filter(|_| !self.is_stale(document)) else { return };
        let mut changes = self.changes().and(more);
        // A brush that is changed back is not changed.
        changes.detail.retain(|&id, &mut detail| {
            matches!(before.snapshot.level.map.primitive(id), Primitive::Brush(sides) if sides.iter().any(|side| side.detail) != detail)
        });
        self.set(changes, document);
    }

    pub fn step(&mut self, is_back: bool, document: &Document) {
        let (from, to) = if is_back {
            (&mut self.history, &mut self.undone)
        } else {
            (&mut self.undone, &mut self.history)
        };
        to.extend(from.pop());
        document.worker.try_out(self.trial());
    }

    fn is_stale(&self, document: &Document) -> bool {
        let both = self.before.as_ref().zip(document.shown.as_ref());
        both.is_some_and(|(before, now)| !is_same_save(&before.snapshot.level, &now.snapshot.level))
    }

    /// Starts again from the editor's newer save, with the changes whose brushes are still there.
    fn carry_over(&mut self, now: &Shown, document: &Document) {
        let (mut changes, Some(old)) = (self.changes(), self.before.replace(now.clone())) else { return };
        let shape = |primitive: &Primitive| match primitive {
            Primitive::Brush(sides) => sides
                .iter()
                .flat_map(|side| side.points)
                .flat_map(|point| point.to_array().map(f64::to_bits))
                .collect(),
            _ => Vec::new(),
        };
        let brushes = now.snapshot.level.map.numbered().flat_map(|(entity, own)| {
            (0..)
                .zip(&own.primitives)
                .map(move |(brush, primitive)| (shape(primitive), BrushId { entity, brush }))
        });
        let by_shape: FxHashMap<Vec<u64>, BrushId> = brushes.collect();
        let moved =
            |(&id, &detail)| Some((*by_shape.get(&shape(old.snapshot.level.map.primitive(id)))?, detail));
        changes.detail = changes.detail.iter().filter_map(moved).collect();
        (self.history, self.advice, self.adviser) = Default::default();
        self.add(&changes, document);
    }

    /// To be called every frame. Returns whether the heat map has changed.
    pub fn update(&mut self, ctx: &egui::Context, gpu: &Arc<Gpu>, now: &Shown) -> bool {
        let (is_new, shows_heat) = (self.ask(ctx, gpu, now), self.heat().is_some());
        is_new | (std::mem::replace(&mut self.showed_heat, shows_heat) != shows_heat)
    }

    fn ask(&mut self, ctx: &egui::Context, gpu: &Arc<Gpu>, now: &Shown) -> bool {
        let Some(before) = self.before.as_ref().filter(|_| self.is_open) else { return false };
        if let Some((progress, count)) = &self.adviser {
            self.advice.ask(ctx, *count, || {
                let (snapshot, progress) = (before.snapshot.clone(), progress.clone());
                move || {
                    advise(&snapshot.level, &snapshot.world, snapshot.pvs.as_deref(), &progress)
                        .ok()
                        .map(|(_, advice)| advice)
                }
            });
        }
        let Some(pvs) = &now.snapshot.pvs else {
            return std::mem::take(&mut self.comparison).answer.is_some();
        };
        self.comparison.ask(ctx, Arc::as_ptr(pvs).addr() ^ Arc::as_ptr(&now.snapshot.level).addr(), || {
            let (gpu, both) = (gpu.clone(), [before.clone(), now.clone()]);
            move || Comparison {
                figures: both
                    .each_ref()
                    .map(|own| Figures::of(&own.snapshot.world, own.snapshot.pvs.as_deref())),
                ranking: both[1].snapshot.world.portal_makers(),
                heat: sketch_difference(
                    both.each_ref().map(|own| &own.scene),
                    &both[1].snapshot.level.changes.hints,
                )
                .finish(&gpu),
            }
        })
    }

    pub fn heat(&self) -> Option<&Drawing> {
        self.comparison
            .answer
            .as_ref()
            .filter(|_| self.is_open && self.has_changes() && !self.hides_heat)
            .map(|own| &own.heat)
    }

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
                    document.worker.try_out(None);
                }
                return;
            }
            self.buttons(ui, document, actions);
            offers(ui, now, selection, camera, actions);
            ui.separator();
            if self.has_changes() {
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
                    Ok(()) => {
                        (self.history, self.undone) = Default::default();
                        document.worker.try_out(None);
                    }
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
                let (mut taken, tried) = (Changes::default(), self.changes());
                for own in advice {
                    taken = taken.and(&own.changes);
                    ui.label(&own.message);
                    let text = if taken == own.changes { "Try it" } else { "Try it, with those above" };
                    if ui.add_enabled(tried.and(&taken) != tried, Button::new(text)).clicked() {
                        actions.push(Action::Try(taken.clone()));
                    }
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

/// The change of a world brush between detail and structural, if its shaders leave that to the mapper.
pub fn flip(shown: &Shown, id: BrushId) -> Option<Changes> {
    let world = &shown.snapshot.world;
    let brush = world.brushes[world.models[0].brushes.clone()]
        .iter()
        .find(|brush| brush.source == Source::Brush(id))?;
    let is_free = !brush.parms.intersects(Parms::STRUCTURAL | Parms::DETAIL | Parms::TRANS);
    is_free.then(|| Changes { detail: [(id, !brush.flagged_detail)].into(), hints: Vec::new() })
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
