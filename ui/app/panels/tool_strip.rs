//! The strip under the picture, with the controls of whatever is being looked into.

use egui::Ui;

use super::{action_checkbox, overlay_checkbox};
use crate::problem::{Code, Problem, counted, grouped};
use crate::scene::Areaportals;
use crate::ui::app::document::Shown;
use crate::ui::app::selection::Selection;
use crate::ui::app::tools::Tools;
use crate::ui::app::vis_probe::VisProbe;
use crate::ui::app::{Action, Settings, theme};
use crate::ui::render::{Overlay, Overlays, ShadowView};
use crate::world::Pose;

pub fn show(
    ui: &mut Ui,
    shown: &Shown,
    tools: &Tools,
    smears: bool,
    settings: &Settings,
    actions: &mut Vec<Action>,
) {
    let overlays = settings.overlays();
    ui.add_space(3.0);
    ui.horizontal_wrapped(|ui| {
        super::timeline::show(ui, &shown.snapshot.geometry, &tools.clock, actions);
        ui.separator();
        leaks(ui, &shown.problems, tools.selected_problem(), actions);
        if overlays.has(Overlay::Shadows) || tools.shadow_maker.is_some() {
            shadows(ui, overlays.has(Overlay::Shadows).then_some(tools.shadow_view), actions);
        }
        caulk(ui, shown, tools, smears, overlays, actions);
        let has_vis_overlay =
            overlays.has(Overlay::Clusters) || overlays.has(Overlay::Cost) || overlays.has(Overlay::Hidden);
        if has_vis_overlay || tools.vis_probe.is_in_use() || settings.best_tree() {
            vis(ui, shown, &tools.vis_probe, settings, actions);
        }
        trace(ui, tools, actions);
    });
}

/// These switches show while caulk does, or while one of them is on.
fn caulk(
    ui: &mut Ui,
    shown: &Shown,
    tools: &Tools,
    smears: bool,
    overlays: Overlays,
    actions: &mut Vec<Action>,
) {
    let are_movers_moved = tools.clock.moment.pose == Pose::Moved;
    let shows_caulk =
        overlays.has(Overlay::Caulk) && shown.problems.iter().any(|problem| Overlay::Caulk.draws(problem));
    if !(shows_caulk || overlays.has(Overlay::Ghost) || smears || are_movers_moved) {
        return;
    }
    overlay_checkbox(ui, Overlay::Ghost, overlays, actions);
    let about =
        "Leaves the last frame where nothing is drawn, as the engine does. Move to see the hall of mirrors.";
    action_checkbox(ui, Action::ToggleSmear, smears, about, actions);
    let about = "Shows doors, lifts and buttons at the other end of their travel.";
    action_checkbox(ui, Action::ToggleMovers, are_movers_moved, about, actions);
}

fn vis(ui: &mut Ui, shown: &Shown, probe: &VisProbe, settings: &Settings, actions: &mut Vec<Action>) {
    let about = "Keeps drawing what this spot draws, so that you can fly out and look at it.";
    action_checkbox(ui, Action::TogglePvsLock, probe.locked_at.is_some(), about, actions);
    action_checkbox(ui, Action::ToggleVis, probe.is_vis_off, "Draws everything, to compare.", actions);
    overlay_checkbox(ui, Overlay::Hidden, settings.overlays(), actions);
    if shown.snapshot.has_source() {
        let about = "Tries other splitting planes after each save, as `compile --tree best` does. The figures then \
                     no longer hold for q3map2.";
        action_checkbox(ui, Action::ToggleBestTree, settings.best_tree(), about, actions);
    }
    if !shown.scene.culler.area_pairs.is_empty() {
        ui.weak("Areaportals");
        for (text, all) in [("By their doors", None), ("Open", Some(true)), ("Shut", Some(false))] {
            let areaportals = Areaportals { all, flipped: 0 };
            if ui.selectable_label(probe.areaportals == areaportals, text).clicked() {
                actions.push(Action::SetAreaportals(areaportals));
            }
        }
    }
}

fn shadows(ui: &mut Ui, chosen: Option<ShadowView>, actions: &mut Vec<Action>) {
    ui.weak("Shadows");
    for view in ShadowView::ALL {
        if ui.selectable_label(chosen == Some(view), view.title()).on_hover_text(view.about()).clicked() {
            actions.push(Action::ViewShadows(view));
        }
    }
    ui.separator();
}

fn leaks(ui: &mut Ui, problems: &[Problem], selected: Option<&Problem>, actions: &mut Vec<Action>) {
    let leaks: Vec<usize> = (0..problems.len()).filter(|&index| problems[index].code == Code::Leak).collect();
    if leaks.is_empty() {
        return;
    }
    let current = leaks.iter().position(|&index| selected == Some(&problems[index]));
    let title = match current {
        Some(current) => format!("Leak {} of {}", current + 1, leaks.len()),
        None => counted(leaks.len(), "leak"),
    };
    ui.colored_label(theme::ERROR, title);
    if ui.button("Previous hole").clicked() {
        let previous = (current.unwrap_or(0) + leaks.len() - 1) % leaks.len();
        actions.push(Action::ShowProblem(leaks[previous]));
    }
    if ui.button("Next hole").clicked() {
        let next = current.map_or(0, |current| current + 1) % leaks.len();
        actions.push(Action::ShowProblem(leaks[next]));
    }
    if ui.button("Fly along the leak").clicked() {
        actions.push(Action::ShowProblem(leaks[current.unwrap_or(0)]));
        actions.push(Action::FlyAlong);
    }
    ui.separator();
}

fn trace(ui: &mut Ui, tools: &Tools, actions: &mut Vec<Action>) {
    if tools.trace_start.is_some() {
        ui.colored_label(theme::WARNING, "Click where the path should end, or press Escape.");
    } else if let Some(Selection::Trace(trace)) = tools.selection() {
        ui.label(match trace.length() {
            Some(length) => format!("Path of {} units", grouped(length as usize)),
            None => "There is no way between the two points".into(),
        });
        let mut are_shut = trace.areaportals_shut;
        if ui.checkbox(&mut are_shut, Action::ToggleTraceAreaportals.title()).clicked() {
            actions.push(Action::ToggleTraceAreaportals);
        }
    }
}
