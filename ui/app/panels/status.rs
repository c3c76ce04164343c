//! The line at the bottom: where the camera is, and what is drawn from there.

use egui::{Align, Layout, Ui};
use glam::DVec3;

use crate::pipeline::Snapshot;
use crate::problem::{coordinates, counted, grouped};
use crate::ui::app::exports::Exports;
use crate::ui::app::tools::Tools;
use crate::ui::app::viewport::Viewport;
use crate::ui::app::vis_probe::VisProbe;
use crate::ui::app::{Document, Settings, theme};
use crate::ui::render::DrawCounts;
use crate::world::Seal;

pub fn show(
    ui: &mut Ui,
    document: &Document,
    viewport: &Viewport,
    tools: &Tools,
    settings: &Settings,
    exports: &mut Exports,
    frame_seconds: Option<f32>,
) {
    ui.horizontal(|ui| {
        if let Some(shown) = &document.shown
            && let Some(camera) = viewport.controls.camera
        {
            cluster(ui, &shown.snapshot, tools.vis_probe.pvs_origin(camera.eye));
            ui.separator();
            drawn(ui, viewport.draw_counts(), &tools.vis_probe);
            ui.separator();
            ui.label(coordinates(camera.eye)).on_hover_text("The camera's x, y and z");
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if let Some(seconds) = frame_seconds {
                ui.weak(format!("frame {:.0} ms", seconds * 1000.0));
            }
            warnings(ui, tools, settings);
            exports.show(ui);
        });
    });
}

fn cluster(ui: &mut Ui, snapshot: &Snapshot, point: DVec3) {
    let geometry = &snapshot.geometry;
    ui.label(match (geometry.cluster_at(point), &snapshot.pvs) {
        (Some(cluster), Some(pvs)) => {
            let seen = pvs.seen_from(cluster).count();
            format!("Cluster {cluster} sees {} of {}", grouped(seen), grouped(pvs.clusters()))
        }
        (Some(cluster), None) => format!("Cluster {cluster} of {}", grouped(geometry.clusters.len())),
        (None, _) => format!("Outside all {}", counted(geometry.clusters.len(), "cluster")),
    });
    if geometry.seal == Seal::Plugged {
        ui.colored_label(theme::WARNING, "provisional");
    }
}

fn drawn(ui: &mut Ui, counts: DrawCounts, probe: &VisProbe) {
    ui.label(format!(
        "{} and {} drawn",
        counted(counts.surfaces, "surface"),
        counted(counts.triangles, "triangle")
    ));
    if let Some(hidden) = probe.hidden_triangles() {
        ui.weak(format!("{} hidden all round", grouped(hidden)));
    }
    if probe.locked_at.is_some() {
        ui.colored_label(theme::WARNING, "PVS locked");
    }
    if probe.is_vis_off {
        ui.colored_label(theme::WARNING, "vis off");
    }
}

fn warnings(ui: &mut Ui, tools: &Tools, settings: &Settings) {
    if tools.workbench.has_unsaved_changes() {
        ui.colored_label(theme::WARNING, "LOD changes are not saved");
    }
    if tools.what_if.has_changes() {
        ui.colored_label(theme::WARNING, "What if: not as in the file");
    }

    if let Some(reason) = &settings.file_error {
        ui.colored_label(theme::WARNING, "⚠ Settings are not being stored").on_hover_text(reason);
    }
}
