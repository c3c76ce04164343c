//! The right-hand panel, which belongs to whichever tool is in use.

use egui::Ui;

use crate::assets::home_folder;
use crate::host;
use crate::scene::Camera;
use crate::ui::app::tools::Tools;
use crate::ui::app::{Action, Document};
use crate::ui::render::{Overlay, Overlays};

pub fn show(
    ui: &mut Ui,
    document: &Document,
    tools: &mut Tools,
    camera: Camera,
    overlays: Overlays,
    actions: &mut Vec<Action>,
) {
    let Some(shown) = &document.shown else { return };
    ui.add_space(6.0);
    if shown.snapshot.has_source() {
        ui.horizontal(|ui| {
            ui.selectable_value(&mut tools.what_if.is_open, false, "Inspect");
            ui.selectable_value(&mut tools.what_if.is_open, true, "What if")
                .on_hover_text("Try detail and hints without touching the file, and get advice (key U)");
        });
        ui.separator();
    }
    let selection = tools.selection().cloned();
    let game_folder = || Some(home_folder(document.map.path()?, &host::disk()));
    if tools.what_if.is_open {
        tools.what_if.panel(ui, document, selection.as_ref(), camera, actions);
    } else if let Some(maker) = &mut tools.shadow_maker {
        maker.show(ui, game_folder().as_deref(), actions);
    } else if tools.shows_workbench(overlays) {
        tools.workbench.panel(ui, &shown.snapshot, game_folder().as_deref(), actions);
    } else if overlays.has(Overlay::Cost)
        && selection.is_none()
        && let Some(costs) = &shown.scene.costs
    {
        tools.costs.show(ui, costs, shown.snapshot.geometry.cluster_at(camera.eye), actions);
    } else {
        super::inspector::show(ui, &document.map, shown, selection.as_ref(), tools, actions);
    }
}
