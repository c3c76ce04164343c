//! The strip under the picture, with the controls of whatever is being looked into.

use egui::{RichText, Ui};

use super::switch;
use crate::problem::{Code, grouped};
use crate::scene::Areaportals;
use crate::ui::app::document::Shown;
use crate::ui::app::selection::Selection;
use crate::ui::app::viewport::Viewport;
use crate::ui::app::vis_probe::VisProbe;
use crate::ui::app::{Action, Settings, theme};
use crate::ui::render::{Overlay, ShadowView};
use crate::world::Pose;

pub fn show(ui: &mut Ui, shown: &Shown, viewport: &Viewport, settings: &Settings, actions: &mut Vec<Action>) {
    let overlays = settings.overlays();
    ui.add_space(3.0);
    ui.horizontal_wrapped(|ui| {
        super::timeline::show(ui, &shown.snapshot.world, &viewport.clock, actions);
        ui.separator();
        leaks(ui, shown, viewport, actions);
        if overlays.has(Overlay::Shadows) || viewport.maker.is_some() {
            shadows(ui, overlays.has(Overlay::Shadows).then_some(viewport.shadows), actions);
        }
        let switches = [
            (Action::Toggle(Overlay::Ghost), overlays.has(Overlay::Ghost), Overlay::Ghost.about()),
            (Action::Smear, viewport.smear, "Leaves the last frame where nothing is drawn, as the engine does. Move to see the hall of mirrors."),
            (Action::MoveMovers, viewport.clock.moment.pose == Pose::Moved, "Shows doors, lifts and buttons at the other end of their travel."),
        ];
        let shows_caulk = overlays.has(Overlay::Caulk) && shown.problems.iter().any(|problem| Overlay::Caulk.draws(problem));
if shows_caulk || switches.iter().any(|(_, on, _)| *on) {
            switches.into_iter().for_each(|own| switch(ui, own, actions));
        }
        let is_about_vis = [Overlay::Clusters, Overlay::Cost, Overlay::Hidden].into_iter().any(|overlay| overlays.has(overlay));
        if is_about_vis || viewport.probe.is_in_use() || settings.best_tree {
            vis(ui, shown, &viewport.probe, settings, actions);
        }
        trace(ui, viewport, actions);
    });
}

fn vis(ui: &mut Ui, shown: &Shown, probe: &VisProbe, settings: &Settings, actions: &mut Vec<Action>) {
    let switches = [
        (
            Action::LockPvs,
            probe.locked.is_some(),
            "Keeps drawing what this spot draws, so that you can fly out and look at it.",
        ),
        (Action::SwitchVisOff, probe.is_off, "Draws everything, to compare."),
        (Action::Toggle(Overlay::Hidden), settings.overlays().has(Overlay::Hidden), Overlay::Hidden.about()),
    ];
    switches.into_iter().for_each(|own| switch(ui, own, actions));
    if shown.snapshot.has_source() {
        let about = "Tries other splitting planes after each save, as `compile --tree best` does. The figures then no longer hold for q3map2.";
        switch(ui, (Action::BestTree, settings.best_tree, about), actions);
    }
    if !shown.scene.culler.area_pairs.is_empty() {
        ui.weak("Areaportals");
        for (text, all) in [("By their doors", None), ("Open", Some(true)), ("Shut", Some(false))] {
            let chosen = Areaportals { all, flipped: 0 };
            if ui.selectable_label(probe.areaportals == chosen, text).clicked() {
                actions.push(Action::SetAreaportals(chosen));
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

fn leaks(ui: &mut Ui, shown: &Shown, viewport: &Viewport, actions: &mut Vec<Action>) {
    let leaks: Vec<usize> =
        (0..shown.problems.len()).filter(|&index| shown.problems[index].code == Code::Leak).collect();
    if leaks.is_empty() {
        return;
    }
    let current = leaks.iter().position(|&index| viewport.selected_problem() == Some(&shown.problems[index]));
    let title = current.map_or_else(
        || crate::problem::counted(leaks.len(), "leak"),
        |place| format!("Leak {} of {}", place + 1, leaks.len()),
    );
    ui.label(RichText::new(title).color(theme::ERROR));
    let steps = [
        ("Previous hole", current.unwrap_or(0) + leaks.len() - 1),
        ("Next hole", current.map_or(0, |place| place + 1)),
    ];
    for (text, place) in steps {
        if ui.button(text).clicked() {
            actions.push(Action::ShowProblem(leaks[place % leaks.len()]));
        }
    }
    if ui.button("Fly along the leak").clicked() {
        actions.extend([Action::ShowProblem(leaks[current.unwrap_or(0)]), Action::FlyAlong]);
    }
    ui.separator();
}

fn trace(ui: &mut Ui, viewport: &Viewport, actions: &mut Vec<Action>) {
    match viewport.selection() {
        _ if viewport.tracing_from.is_some() => {
            _ = ui.label(
                RichText::new("Click where the path should end, or press Escape.").color(theme::WARNING),
            )
        }
        Some(Selection::Trace(trace)) => {
            ui.label(match trace.length() {
                Some(length) => format!("Path of {} units", grouped(length as usize)),
                None => "There is no way between them".into(),
            });
            if ui.checkbox(&mut { trace.areaportals_shut }, Action::ShutAreaportals.title()).clicked() {
                actions.push(Action::ShutAreaportals);
            }
        }
        _ => {}
    }
}
