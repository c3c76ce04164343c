//! Making a shadow volume: its settings, its live preview, and its export.

use std::path::{Path, PathBuf};

use egui::{Button, RichText, Slider, Ui};
use glam::DVec2;

use super::document::Shown;
use super::job::Job;
use super::selection::Selection;
use super::{Action, theme};
use crate::analysis::shadows::{Caster, Design, VolumeSettings};
use crate::edit::ShadowKit;
use crate::host::{Overwrite, write_shadow_kit};
use crate::problem::{Error, sentence};
use crate::ui::render::Preview;

/// The elevation, in degrees, of a light that is straight overhead and so has no bearing.
const OVERHEAD: f64 = 90.0;
/// Points kept beside each slider for its value and its label.
const SLIDER_LABEL_WIDTH: f32 = 155.0;
const MIN_SLIDER_WIDTH: f32 = 40.0;

pub struct ShadowMaker {
    /// A surface of the caster.
    picked: Selection,
    settings: VolumeSettings,
    /// Where the light comes from, in degrees round from +X.
    light_bearing: f64,
    /// In degrees up from the horizon.
    light_elevation: f64,
    /// Each compile has a new world, so the shadow is made again when this changes.
    compile_count: u32,
    /// The answer is `None` if there is nothing to cast a shadow.
    job: Job<(VolumeSettings, u32), Option<PreviewedShadow>>,
    /// The files of the last export, from the game folder on.
    exported: Option<Result<Vec<PathBuf>, Error>>,
}

struct PreviewedShadow {
    shown: Shown,
    caster: Caster,
    design: Design,
    preview: Preview,
}

impl PreviewedShadow {
    fn new(shown: Shown, picked: Selection, settings: &VolumeSettings) -> Option<Self> {
        let Selection::Surface { source, .. } = picked else { return None };
        let level = &*shown.snapshot.level;
        let geometry = &*shown.snapshot.geometry;
        let caster = Caster::of(geometry, source)?;
        let design = caster.design(geometry, &shown.scenery, settings);
        let (volume, files) =
            ShadowKit { level, geometry, caster: &caster, design: &design }.compiled().ok()?;
        Some(Self { preview: Preview::new(volume, &files), shown, caster, design })
    }

    fn kit(&self) -> ShadowKit<'_> {
        let Self { shown, caster, design, .. } = self;
        ShadowKit { level: &shown.snapshot.level, geometry: &shown.snapshot.geometry, caster, design }
    }

    /// Returns the paths that were written, from the game folder on.
    fn export(&self, game_folder: &Path) -> Result<Vec<PathBuf>, Error> {
        let written = write_shadow_kit(&self.kit(), game_folder, Overwrite::OwnKind)?;
        Ok(written.iter().map(|path| path.strip_prefix(game_folder).unwrap_or(path).to_owned()).collect())
    }
}

impl ShadowMaker {
    pub fn new(picked: Selection) -> Self {
        Self {
            picked,
            settings: VolumeSettings::default(),
            light_bearing: 45.0,
            light_elevation: OVERHEAD,
            compile_count: 0,
            job: Job::default(),
            exported: None,
        }
    }

    /// `None` if the caster is no longer there.
    pub fn for_new_compile(self, find_again: impl FnOnce(Selection) -> Option<Selection>) -> Option<Self> {
        Some(Self { picked: find_again(self.picked)?, compile_count: self.compile_count + 1, ..self })
    }

    /// Returns whether the preview has changed.
    pub fn update(&mut self, ctx: &egui::Context, shown: &Shown) -> bool {
        let settings = self.settings;
        self.job.ask(ctx, (settings, self.compile_count), || {
            let shown = shown.clone();
            let picked = self.picked.clone();
            move || PreviewedShadow::new(shown, picked, &settings)
        })
    }

    pub fn preview(&self) -> Option<&Preview> {
        self.job.answer.as_ref()?.as_ref().map(|shadow| &shadow.preview)
    }

    /// A sample has no `game_folder` to export to.
    pub fn show(&mut self, ui: &mut Ui, game_folder: Option<&Path>, actions: &mut Vec<Action>) {
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.label(theme::heading("Make a shadow"));
            self.sliders(ui);
            ui.separator();
            self.result(ui, game_folder);
            ui.separator();
            if ui.add(Button::new("Close").shortcut_text(Action::Deselect.shortcut(ui))).clicked() {
                actions.push(Action::Deselect);
            }
        });
    }

    fn result(&mut self, ui: &mut Ui, game_folder: Option<&Path>) {
        let Some(answer) = &self.job.answer else {
            if self.job.fault().is_none() {
                ui.label("Making the shadow volume…");
            }
            return;
        };
        let Some(shadow) = answer else {
            ui.label("There is nothing opaque here to cast a shadow.");
            return;
        };
        ui.colored_label(theme::BRIGHT, sentence(format!("{} casts the shadow.", shadow.caster.source)));
        ui.label(shadow.design.summary());
        for note in &shadow.design.notes {
            ui.colored_label(theme::WARNING, format!("⚠ {note}"));
        }
        let can_export = game_folder.is_some() && !self.job.is_running();
        let button = ui.add_enabled(can_export, Button::new("Export, and copy the brushes"));
        if let Some(folder) = game_folder {
            let tooltip = format!("Writes the brushes, shaders and images under {}.", folder.display());
            if button.on_hover_text(tooltip).clicked() {
                self.exported = Some(shadow.export(folder));
                ui.copy_text(shadow.kit().prefab());
            }
        } else {
            button.on_disabled_hover_text("A sample is built in. Copy the samples to a folder first.");
        }
        match &self.exported {
            Some(Ok(files)) => {
                let owner = if shadow.caster.model == 0 { "the world" } else { "the caster's entity" };
                ui.colored_label(
                    theme::GOOD,
                    format!("Paste the brushes in your editor, and move them into {owner}."),
                );
                let names: Vec<String> = files.iter().map(|file| file.display().to_string()).collect();
                ui.label(RichText::new(names.join("\n")).small().weak());
            }
            Some(Err(problem)) => {
                ui.colored_label(theme::ERROR, problem.to_string());
            }
            None => {}
        }
    }

    fn sliders(&mut self, ui: &mut Ui) {
        let old_settings = self.settings;
        ui.spacing_mut().slider_width = (ui.available_width() - SLIDER_LABEL_WIDTH).max(MIN_SLIDER_WIDTH);

        ui.add(
            Slider::new(&mut self.light_elevation, 10.0..=OVERHEAD)
                .integer()
                .suffix("°")
                .text("Light elevation"),
        );
        let bearing_slider = Slider::new(&mut self.light_bearing, 0.0..=360.0).integer().suffix("°");
        ui.add_enabled(self.light_elevation < OVERHEAD, bearing_slider.text("Light bearing"));
        let bearing = DVec2::from_angle(self.light_bearing.to_radians());
        let elevation = DVec2::from_angle(self.light_elevation.to_radians());
        self.settings.light = -(bearing * elevation.x).extend(elevation.y);

        let mut percent = self.settings.darkness * 100.0;
        ui.add(Slider::new(&mut percent, 5.0..=80.0).integer().suffix("%").text("Darkness"));
        self.settings.darkness = percent / 100.0;

        ui.add(Slider::new(&mut self.settings.shells, 1..=VolumeSettings::MAX_SHELLS).text("Shells"))
            .on_hover_text(
                "More than one gives a soft edge. Each shell cancels by itself, which a gradient cannot.",
            );
        ui.add_enabled(
            self.settings.shells > 1,
            Slider::new(&mut self.settings.softness, 2.0..=128.0).integer().text("Edge width"),
        );
        if self.settings != old_settings {
            self.exported = None;
        }
    }
}
