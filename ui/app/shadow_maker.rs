//! Making a shadow volume: its settings, its live preview, and its export.

use std::path::PathBuf;

use egui::{RichText, Slider, Ui};
use glam::DVec2;

use super::document::Shown;
use super::job::Job;
use super::selection::Selection;
use super::{Action, theme};
use crate::analysis::shadows::{Caster, Design, VolumeSettings};
use crate::edit::ShadowKit;
use crate::problem::sentence;
use crate::ui::render::Preview;

pub struct ShadowMaker {
    picked: Selection,
    recipe: VolumeSettings,
    /// Where the light comes from, in degrees: round from +X, and up from the horizon.
    sun: DVec2,
    /// Counts the compiles, since each has a new world.
    compiles: u32,
    job: Job<(VolumeSettings, u32), Option<Made>>,
    outcome: Option<Result<String, String>>,
}

struct Made {
    shown: Shown,
    caster: Caster,
    design: Design,
    preview: Preview,
}

impl Made {
    fn new(shown: Shown, picked: Selection, recipe: &VolumeSettings) -> Option<Self> {
        let Selection::Surface { source, .. } = picked else { return None };
        let (level, world) = (&*shown.snapshot.level, &*shown.snapshot.world);
        let caster = Caster::of(world, source)?;
        let design = caster.design(world, &shown.scenery, recipe);
        let (volume, files) = ShadowKit { level, world, caster: &caster, design: &design }.compiled().ok()?;
        Some(Self { preview: Preview::new(volume, &files), shown, caster, design })
    }

    fn kit(&self) -> ShadowKit<'_> {
        let Self { shown, caster, design, .. } = self;
        ShadowKit { level: &shown.snapshot.level, world: &shown.snapshot.world, caster, design }
    }
}

impl ShadowMaker {
    pub fn new(picked: Selection) -> Self {
        let (recipe, sun) = (VolumeSettings::default(), DVec2::new(45.0, 90.0));
        Self { picked, recipe, sun, compiles: 0, job: Job::default(), outcome: None }
    }

    /// For a newer compile, if its caster is still there.
    pub fn carried(self, carry: impl FnOnce(Selection) -> Option<Selection>) -> Option<Self> {
        Some(Self { picked: carry(self.picked)?, compiles: self.compiles + 1, ..self })
    }

    /// Returns whether the preview has changed.
    pub fn update(&mut self, ctx: &egui::Context, shown: &Shown) -> bool {
        let (picked, recipe) = (self.picked.clone(), self.recipe);
        self.job.ask(ctx, (recipe, self.compiles), || {
            let shown = shown.clone();
            move || Made::new(shown, picked, &recipe)
        })
    }

    pub fn preview(&self) -> Option<&Preview> {
        self.job.answer.as_ref()?.as_ref().map(|made| &made.preview)
    }

    /// `game` is the folder that it exports to.
    pub fn show(&mut self, ui: &mut Ui, game: Option<PathBuf>, actions: &mut Vec<Action>) {
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            self.contents(ui, game);
            ui.separator();
            if ui.add(egui::Button::new("Close").shortcut_text(Action::Deselect.shortcut(ui))).clicked() {
                actions.push(Action::Deselect);
            }
        });
    }

    fn contents(&mut self, ui: &mut Ui, game: Option<PathBuf>) {
        ui.label(theme::heading("Make a shadow"));
        self.settings(ui);
        ui.separator();
        if self.job.fault().is_some() {
            return;
        }
        let Some(Some(made)) = &self.job.answer else {
            let is_known = self.job.answer.is_some();
            ui.label(if is_known {
                "There is nothing opaque here to cast a shadow."
            } else {
                "Working it out"
            });
            return;
        };
        ui.label(RichText::new(sentence(format!("{} casts it.", made.caster.source))).color(theme::BRIGHT));
        ui.label(made.design.summary());
        for note in &made.design.notes {
            ui.label(RichText::new(format!("⚠ {note}")).color(theme::WARNING));
        }
        ui.add_enabled_ui(!self.job.is_running(), |ui| {
            let export = ui.add_enabled(game.is_some(), egui::Button::new("Export, and copy the brushes"));
            let export =
                export.on_disabled_hover_text("A sample is built in. Copy the samples to a folder first.");
            let Some(game) = game else { return };
            if export
                .on_hover_text(format!("Writes the brushes, shaders and images under {}.", game.display()))
                .clicked()
            {
                let name = |path: &PathBuf| path.strip_prefix(&game).unwrap_or(path).display().to_string();
                let written = made.kit().export(&game).map_err(|problem| problem.to_string());
                self.outcome =
                    Some(written.map(|paths| paths.iter().map(name).collect::<Vec<_>>().join("\n")));
                ui.copy_text(made.kit().prefab());
            }
        });
        match &self.outcome {
            Some(Ok(files)) => {
                let place = if made.caster.model == 0 { "the world" } else { "the caster's entity" };
                ui.label(
                    RichText::new(format!("Paste the brushes in your editor, and move them into {place}."))
                        .color(theme::GOOD),
                );
                ui.label(RichText::new(files).small().weak());
            }
            Some(Err(error)) => _ = ui.label(RichText::new(error).color(theme::ERROR)),
            None => {}
        }
    }

    fn settings(&mut self, ui: &mut Ui) {
        let (before, mut percent) = (self.recipe, self.recipe.darkness * 100.0);
        ui.spacing_mut().slider_width = (ui.available_width() - 145.0).max(40.0);
        ui.add(Slider::new(&mut self.sun.y, 10.0..=90.0).integer().suffix("°").text("Light's height"));
        ui.add_enabled(
            self.sun.y < 90.0,
            Slider::new(&mut self.sun.x, 0.0..=360.0).integer().suffix("°").text("Its bearing"),
        );
        ui.add(Slider::new(&mut percent, 5.0..=80.0).integer().suffix("%").text("Darkness"));
        ui.add(Slider::new(&mut self.recipe.shells, 1..=VolumeSettings::MAX_SHELLS).text("Shells"))
            .on_hover_text(
                "More than one gives a soft edge. Each shell cancels by itself, which a gradient cannot.",
            );
        ui.add_enabled(
            self.recipe.shells > 1,
            Slider::new(&mut self.recipe.softness, 2.0..=128.0).integer().text("Edge width"),
        );
        let [round, up] = self.sun.to_array().map(|degrees| DVec2::from_angle(degrees.to_radians()));
        (self.recipe.light, self.recipe.darkness) = (-(round * up.x).extend(up.y), percent / 100.0);
        self.outcome.take_if(|_| self.recipe != before);
    }
}
