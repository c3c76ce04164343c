//! Trying changes without touching the file: making them, undoing them, comparing, and advice on which to try.

mod panel;

use std::sync::Arc;

use super::document::{Document, Shown};
use super::job::Job;
use crate::analysis::advice::Advice;
use crate::analysis::figures::Figures;
use crate::assets::Level;
use crate::formats::map::{Changes, Map, Primitive};
use crate::game::Parms;
use crate::host;
use crate::pipeline::Trial;
use crate::problem::{BrushId, Source};
use crate::progress::Progress;
use crate::same::Same;
use crate::ui::render::{Drawing, sketch_difference};
use crate::world::Pvs;

#[derive(Default)]
pub struct WhatIf {
    pub is_open: bool,
    /// The map as it is in its file. The changes use its brush numbers.
    baseline: Option<Shown>,
    /// All the changes as of each step. The last entry is being previewed.
    history: Vec<Arc<Changes>>,
    undone: Vec<Arc<Changes>>,
    hides_heat_map: bool,
    /// As of the last frame.
    showed_heat_map: bool,
    comparison: Job<(Same<Level>, Same<Pvs>), Comparison>,
    /// The answer is `None` if the search was stopped.
    advice: Job<Same<Progress>, Option<Vec<Advice>>>,
    /// Set once advice has been asked for. Each request has a new one.
    advice_progress: Option<Arc<Progress>>,
    save_error: Option<String>,
}

struct Comparison {
    before: Figures,
    after: Figures,
    /// How many portals each brush causes after the changes, the most first.
    portals_by_brush: Vec<(BrushId, usize)>,
    heat_map: Drawing,
}

impl Comparison {
    fn new(before: &Shown, after: &Shown) -> Self {
        let figures = |shown: &Shown| Figures::of(&shown.snapshot.geometry, shown.snapshot.pvs.as_deref());
        let hints = &after.snapshot.level.changes.hints;
        Self {
            before: figures(before),
            after: figures(after),
            portals_by_brush: after.snapshot.geometry.portal_makers(),
            heat_map: sketch_difference(&before.scene, &after.scene, hints).finish(),
        }
    }
}

impl Drop for WhatIf {
    fn drop(&mut self) {
        self.forget_advice();
    }
}

fn is_same_save(a: &Shown, b: &Shown) -> bool {
    let file = &a.snapshot.level.file;
    let other_file = &b.snapshot.level.file;
    Arc::ptr_eq(file, other_file) || file.bytes == other_file.bytes
}

impl WhatIf {
    fn changes(&self) -> Arc<Changes> {
        self.history.last().cloned().unwrap_or_default()
    }

    pub fn has_changes(&self) -> bool {
        self.history.last().is_some_and(|changes| !changes.is_empty())
    }

    /// What to compile instead of the file. There is none until the baseline has figures to compare with.
    pub fn trial(&self) -> Option<Trial> {
        let baseline = self.baseline.as_ref()?;
        if !self.has_changes() || !baseline.is_measured() {
            return None;
        }
        Some(Trial { text: Same(baseline.snapshot.level.file.clone()), changes: Same(self.changes()) })
    }

    pub fn world_changed(&mut self, shown: &Shown) {
        let is_preview = !shown.snapshot.level.changes.is_empty();
        if is_preview {
            return;
        }
        let is_new_save = self.baseline.as_ref().is_none_or(|baseline| !is_same_save(baseline, shown));
        if is_new_save {
            // The panel asks whether to carry the changes over, which needs the old baseline.
            if self.has_changes() {
                return;
            }
            self.forget_changes();
            self.forget_advice();
        }
        if is_new_save || shown.is_measured() {
            // Freeing a large map takes longer than a frame.
            let old = self.baseline.replace(shown.clone());
            rayon::spawn(move || drop(old));
        }
    }

    fn forget_changes(&mut self) {
        self.history.clear();
        self.undone.clear();
    }

    fn forget_advice(&mut self) {
        if let Some(progress) = self.advice_progress.take() {
            progress.cancel();
        }
        self.advice = Job::default();
    }

    pub fn add(&mut self, more: &Changes, document: &Document) {
        let Some(baseline) = &self.baseline else { return };
        if self.is_stale(document) {
            return;
        }
        let mut changes = self.changes().and(more);
        // A brush that is changed back is not changed.
        changes
            .detail
            .retain(|&id, &mut detail| has_detail_flag(&baseline.snapshot.level.map, id) == Some(!detail));
        self.history.push(changes.into());
        self.undone.clear();
        self.save_error = None;
        self.is_open = true;
    }

    pub fn undo(&mut self) {
        if let Some(changes) = self.history.pop() {
            self.undone.push(changes);
        }
    }

    pub fn redo(&mut self) {
        if let Some(changes) = self.undone.pop() {
            self.history.push(changes);
        }
    }

    /// Whether the editor has saved the map since the changes were made.
    fn is_stale(&self, document: &Document) -> bool {
        match (&self.baseline, &document.shown) {
            (Some(baseline), Some(shown)) => !is_same_save(baseline, shown),
            _ => false,
        }
    }

    /// Starts again from the editor's newer save, with the changes whose brushes are still there.
    fn carry_over(&mut self, shown: &Shown, document: &Document) {
        let Some(old) = self.baseline.replace(shown.clone()) else { return };
        let renumbered = shown.snapshot.level.map.renumbering(&old.snapshot.level.map);
        let mut changes = Changes::clone(&self.changes());
        changes.detail =
            changes.detail.iter().filter_map(|(&id, &detail)| Some((renumbered(id)?, detail))).collect();
        self.forget_changes();
        self.forget_advice();
        self.add(&changes, document);
    }

    /// To be called every frame. Returns whether the heat map has changed.
    pub fn update(&mut self, ctx: &egui::Context, shown: &Shown) -> bool {
        let mut has_changed = false;
        if self.is_open {
            self.update_advice(ctx);
            has_changed = self.update_comparison(ctx, shown);
        }
        let shows_heat_map = self.heat_map().is_some();
        has_changed |= shows_heat_map != self.showed_heat_map;
        self.showed_heat_map = shows_heat_map;
        has_changed
    }

    fn update_advice(&mut self, ctx: &egui::Context) {
        let Some(baseline) = &self.baseline else { return };
        let Some(progress) = &self.advice_progress else { return };
        self.advice.ask(ctx, Same(progress.clone()), || {
            let level = baseline.snapshot.level.clone();
            let progress = progress.clone();
            move || host::driver().advise(&level, &progress).ok().map(|(_, advice)| advice)
        });
    }

    /// Returns whether the comparison has changed.
    fn update_comparison(&mut self, ctx: &egui::Context, shown: &Shown) -> bool {
        let Some(baseline) = &self.baseline else { return false };
        let Some(pvs) = &shown.snapshot.pvs else {
            let had_comparison = self.comparison.answer.is_some();
            self.comparison = Job::default();
            return had_comparison;
        };
        self.comparison.ask(ctx, (Same(shown.snapshot.level.clone()), Same(pvs.clone())), || {
            let before = baseline.clone();
            let after = shown.clone();
            move || Comparison::new(&before, &after)
        })
    }

    pub fn heat_map(&self) -> Option<&Drawing> {
        if !self.is_open || !self.has_changes() || self.hides_heat_map {
            return None;
        }
        self.comparison.answer.as_ref().map(|comparison| &comparison.heat_map)
    }
}

/// `None` for a patch.
fn has_detail_flag(map: &Map, id: BrushId) -> Option<bool> {
    let Primitive::Brush(sides) = &map.entity(id.entity).primitives[id.brush as usize] else { return None };
    Some(sides.iter().any(|side| side.detail))
}

/// The change of a world brush between detail and structural, if its shaders leave that to the mapper.
pub fn toggled_detail(shown: &Shown, id: BrushId) -> Option<Changes> {
    let geometry = &shown.snapshot.geometry;
    let world_brushes = &geometry.brushes[geometry.models[0].brushes.clone()];
    let brush = world_brushes.iter().find(|brush| brush.source == Source::Brush(id))?;
    let is_set_by_shader = brush.parms.intersects(Parms::STRUCTURAL | Parms::DETAIL | Parms::TRANS);
    if is_set_by_shader || !shown.snapshot.has_source() {
        return None;
    }
    Some(Changes { detail: [(id, !brush.flagged_detail)].into(), hints: Vec::new() })
}
