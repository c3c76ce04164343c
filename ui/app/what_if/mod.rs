//! Trying changes without touching the file: making them, undoing them, comparing, and advice on which to try.

mod panel;

use std::sync::Arc;

use super::document::{Document, Shown};
use super::job::Job;
use super::same::Same;
use crate::analysis::advice::{Advice, advise};
use crate::analysis::figures::Figures;
use crate::assets::Level;
use crate::formats::map::{Changes, Primitive};
use crate::formats::shader::Parms;
use crate::problem::{BrushId, Source};
use crate::progress::Progress;
use crate::ui::render::{Drawing, sketch_difference};
use crate::worker::Trial;
use crate::world::Pvs;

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
    comparison: Job<(Same<Level>, Same<Pvs>), Comparison>,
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
        self.start_again();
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

    /// It waits until there is something to compare it with.
    pub fn trial(&self) -> Option<Trial> {
        let before = self.before.as_ref().filter(|before| self.has_changes() && before.is_measured())?;
        Some(Trial { of: before.snapshot.level.file.clone(), changes: self.changes() })
    }

    pub fn world_changed(&mut self, shown: &Shown) {
        let is_new_save =
            self.before.as_ref().is_none_or(|old| !is_same_save(&old.snapshot.level, &shown.snapshot.level));
        if !shown.snapshot.level.changes.is_empty() || is_new_save && self.has_changes() {
            return;
        }
        if is_new_save {
            self.start_again();
        }
        if is_new_save || shown.is_measured() {
            // Freeing a large map takes longer than a frame.
            let old = self.before.replace(shown.clone());
            rayon::spawn(move || drop(old));
        }
    }

    fn start_again(&mut self) {
        self.adviser.take().into_iter().for_each(|(progress, _)| progress.cancel());
        (self.history, self.undone, self.advice) = Default::default();
    }

    pub fn add(&mut self, more: &Changes, document: &Document) {
        let Some(before) = self.before.as_ref().filter(|_| !self.is_stale(document)) else { return };
        let mut changes = self.changes().and(more);
        // A brush that is changed back is not changed.
        changes.detail.retain(|&id, &mut detail| {
            matches!(before.snapshot.level.map.primitive(id), Primitive::Brush(sides) if sides.iter().any(|side| side.detail) != detail)
        });
        self.history.push(changes);
        (self.undone, self.complaint, self.is_open) = (Vec::new(), None, true);
    }

    pub fn step(&mut self, is_back: bool) {
        let (from, to) = if is_back {
            (&mut self.history, &mut self.undone)
        } else {
            (&mut self.undone, &mut self.history)
        };
        to.extend(from.pop());
    }

    fn is_stale(&self, document: &Document) -> bool {
        let both = self.before.as_ref().zip(document.shown.as_ref());
        both.is_some_and(|(before, now)| !is_same_save(&before.snapshot.level, &now.snapshot.level))
    }

    /// Starts again from the editor's newer save, with the changes whose brushes are still there.
    fn carry_over(&mut self, now: &Shown, document: &Document) {
        let (mut changes, Some(old)) = (self.changes(), self.before.replace(now.clone())) else { return };
        let renumbered = now.snapshot.level.map.renumbering(&old.snapshot.level.map);
        changes.detail =
            changes.detail.iter().filter_map(|(&id, &own)| Some((renumbered(id)?, own))).collect();
        self.start_again();
        self.add(&changes, document);
    }

    /// To be called every frame. Returns whether the heat map has changed.
    pub fn update(&mut self, ctx: &egui::Context, now: &Shown) -> bool {
        let (is_new, shows_heat) = (self.ask(ctx, now), self.heat().is_some());
        is_new | (std::mem::replace(&mut self.showed_heat, shows_heat) != shows_heat)
    }

    fn ask(&mut self, ctx: &egui::Context, now: &Shown) -> bool {
        let Some(before) = self.before.as_ref().filter(|_| self.is_open) else { return false };
        if let Some((progress, count)) = &self.adviser {
            self.advice.ask(ctx, *count, || {
                let (level, progress) = (before.snapshot.level.clone(), progress.clone());
                move || advise(&level, &progress).ok().map(|(_, advice)| advice)
            });
        }
        let Some(pvs) = &now.snapshot.pvs else {
            return std::mem::take(&mut self.comparison).answer.is_some();
        };
        self.comparison.ask(ctx, (Same(now.snapshot.level.clone()), Same(pvs.clone())), || {
            let both = [before.clone(), now.clone()];
            move || Comparison {
                figures: both
                    .each_ref()
                    .map(|own| Figures::of(&own.snapshot.world, own.snapshot.pvs.as_deref())),
                ranking: both[1].snapshot.world.portal_makers(),
                heat: sketch_difference(
                    &both[0].scene,
                    &both[1].scene,
                    &both[1].snapshot.level.changes.hints,
                )
                .finish(),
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
}

/// The change of a world brush between detail and structural, if its shaders leave that to the mapper.
pub fn flip(shown: &Shown, id: BrushId) -> Option<Changes> {
    let world = &shown.snapshot.world;
    let brush = world.brushes[world.models[0].brushes.clone()]
        .iter()
        .find(|brush| brush.source == Source::Brush(id))?;
    let is_free = shown.snapshot.has_source()
        && !brush.parms.intersects(Parms::STRUCTURAL | Parms::DETAIL | Parms::TRANS);
    is_free.then(|| Changes { detail: [(id, !brush.flagged_detail)].into(), hints: Vec::new() })
}
