//! The lights that reach the place that was clicked.

use egui::{Color32, ProgressBar, Ui};
use glam::DVec3;

use crate::assets::Level;
use crate::compile::light::{Share, shares};
use crate::ui::app::job::Job;
use crate::ui::app::same::Same;
use crate::ui::app::{Action, theme};
use crate::worker::Snapshot;

const LISTED: usize = 8;

#[derive(Default)]
pub struct LightList(Job<(Same<Level>, DVec3), Vec<Share>>);

impl LightList {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        snapshot: &Snapshot,
        surface: usize,
        place: [DVec3; 2],
        actions: &mut Vec<Action>,
    ) {
        self.0.ask(ui, (Same(snapshot.level.clone()), place[0]), || {
            let Snapshot { level, world, pvs, .. } = snapshot.clone();
            move || shares(&level, &world, pvs.as_deref(), surface, place)
        });
        ui.separator();
        if self.0.fault().is_some() {
            return;
        }
        let Some(shares) = self.0.answer.as_ref().filter(|_| !self.0.is_running()) else {
            ui.weak("Finding its lights…");
            return;
        };
        ui.label(theme::heading(if shares.is_empty() { "No light reaches it" } else { "Lit by" }));
        for own in shares.iter().take(LISTED) {
            ui.horizontal(|ui| {
                let hue = own.color.abs() / own.color.abs().max_element().max(1e-3) * 130.0;
                let bar = ProgressBar::new(own.share.abs())
                    .desired_width(52.0)
                    .desired_height(14.0)
                    .corner_radius(2);
                ui.add(
                    bar.fill(Color32::from_rgb(hue.x as u8, hue.y as u8, hue.z as u8))
                        .text(format!("{:.0}%", own.share * 100.0)),
                );
                let line = own.line.map(|line| format!("Line {line}. ")).unwrap_or_default();
                let about = format!("{line}It adds {:.0} of 255.", own.color.element_sum() / 3.0);
                let name = ui.add(egui::Button::new(&own.name).frame(false).truncate()).on_hover_text(about);
                actions.extend(own.at.filter(|_| name.clicked()).map(Action::LookAt));
            });
        }
        if let Some(rest @ [_, ..]) = shares.get(LISTED..) {
            let share: f32 = rest.iter().map(|own| own.share).sum();
            ui.weak(format!("{:.0}% from {} more", share * 100.0, rest.len()));
        }
    }
}
