//! The line at the bottom: where the camera is, and what is drawn from there.

use egui::{Align, Layout, RichText};

use crate::problem::{coordinates, counted, grouped};
use crate::ui::app::exports::Exports;
use crate::ui::app::viewport::Viewport;
use crate::ui::app::{Document, Settings, theme};
use crate::ui::render::DrawCounts;
use crate::world::Seal;

pub fn show(
    ui: &mut egui::Ui,
    document: &Document,
    viewport: &Viewport,
    settings: &Settings,
    exports: &mut Exports,
    frame_seconds: Option<f32>,
) {
    ui.horizontal(|ui| {
        if let (Some(shown), Some(camera)) = (&document.shown, viewport.controls.camera) {
            let world = &shown.snapshot.world;
            ui.label(match (world.cluster_at(viewport.probe.spot(camera.eye)), &shown.snapshot.pvs) {
                (Some(cluster), Some(pvs)) => {
                    format!(
                        "Cluster {cluster} sees {} of {}",
                        grouped(pvs.seen_from(cluster).count()),
                        grouped(pvs.clusters())
                    )
                }
                (Some(cluster), None) => format!("Cluster {cluster} of {}", grouped(world.clusters.len())),
                (None, _) => format!("Outside all {}", counted(world.clusters.len(), "cluster")),
            });
            if world.seal == Seal::Plugged {
                ui.label(RichText::new("provisional").color(theme::WARNING));
            }
            ui.separator();
            let DrawCounts { surfaces, triangles, .. } = viewport.tally();
            ui.label(format!(
                "{} and {} drawn",
                counted(surfaces, "surface"),
                counted(triangles, "triangle")
            ));
            if let Some(hidden) = viewport.probe.hidden_triangles() {
                ui.weak(format!("{} hidden all round", grouped(hidden)));
            }
            for (text, _) in
                [("PVS locked", viewport.probe.locked.is_some()), ("vis off", viewport.probe.is_off)]
                    .into_iter()
                    .filter(|own| own.1)
            {
                ui.label(RichText::new(text).color(theme::WARNING));
            }
            ui.separator();
            ui.label(coordinates(camera.eye)).on_hover_text("The camera's x, y and z");
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if let Some(seconds) = frame_seconds {
                ui.weak(format!("frame {:.0} ms", seconds * 1000.0));
            }
            if viewport.workbench.has_unsaved_changes() {
                ui.label(RichText::new("LOD changes are not saved").color(theme::WARNING));
            }
            if viewport.what_if.has_changes() {
                ui.label(RichText::new("What if: not as in the file").color(theme::WARNING));
            }
            let troubles = [
                ("Saves go unnoticed: press F5", &document.not_watching),
                ("Settings are not being stored", &settings.trouble),
            ];
            for (what, why) in troubles.into_iter().filter_map(|(what, why)| Some((what, why.as_ref()?))) {
                ui.label(RichText::new(format!("⚠ {what}")).color(theme::WARNING)).on_hover_text(why);
            }
            exports.show(ui);
        });
    });
}
