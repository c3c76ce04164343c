//! The lights that reach the place that was clicked.

use egui::{Color32, ProgressBar, Ui};
use glam::DVec3;

use crate::assets::Level;
use crate::compile::light::{LightShare, shares};
use crate::pipeline::Snapshot;
use crate::same::Same;
use crate::ui::app::job::Job;
use crate::ui::app::{Action, theme};

const MAX_LISTED_LIGHTS: usize = 8;
/// The brightest channel of a light's bar, out of 255. It is dim, so that the text on the bar can be read.
const BAR_BRIGHTNESS: f32 = 130.0;
/// Keeps the colour of a light that adds next to nothing from being divided by zero.
const MIN_BRIGHTNESS: f32 = 1e-3;

#[derive(Default)]
pub struct LightList {
    job: Job<(Same<Level>, DVec3), Vec<LightShare>>,
}

impl LightList {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        snapshot: &Snapshot,
        surface: usize,
        at: DVec3,
        normal: DVec3,
        actions: &mut Vec<Action>,
    ) {
        self.job.ask(ui, (Same(snapshot.level.clone()), at), || {
            let Snapshot { level, geometry, pvs, .. } = snapshot.clone();
            move || shares(&level, &geometry, pvs.as_deref(), surface, [at, normal])
        });
        ui.separator();
        if self.job.is_running() {
            ui.weak("Finding the lights that reach this point…");
            return;
        }
        let Some(lights) = &self.job.answer else { return };
        ui.label(theme::heading(if lights.is_empty() { "No light reaches this point" } else { "Lit by" }));
        let (listed, rest) = lights.split_at(lights.len().min(MAX_LISTED_LIGHTS));
        for light in listed {
            ui.horizontal(|ui| light_row(ui, light, actions));
        }
        if !rest.is_empty() {
            let share: f32 = rest.iter().map(|light| light.share).sum();
            ui.weak(format!("{:.0}% from {} more", share * 100.0, rest.len()));
        }
    }
}

fn light_row(ui: &mut Ui, light: &LightShare, actions: &mut Vec<Action>) {
    let color = light.color.abs();
    let fill = color / color.max_element().max(MIN_BRIGHTNESS) * BAR_BRIGHTNESS;
    let bar = ProgressBar::new(light.share.abs())
        .desired_width(52.0)
        .desired_height(14.0)
        .corner_radius(2)
        .fill(Color32::from_rgb(fill.x as u8, fill.y as u8, fill.z as u8))
        .text(format!("{:.0}%", light.share * 100.0));
    ui.add(bar);
    let line = light.line.map(|line| format!("Line {line}. ")).unwrap_or_default();
    let tooltip = format!("{line}This light adds {:.0} of 255.", light.color.element_sum() / 3.0);
    let name = ui.add(egui::Button::new(&light.name).frame(false).truncate()).on_hover_text(tooltip);
    if name.clicked()
        && let Some(at) = light.at
    {
        actions.push(Action::LookAt(at));
    }
}
