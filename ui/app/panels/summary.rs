//! The whole map in numbers, shown while nothing is selected.

use egui::{CollapsingHeader, RichText, Ui};

use super::table;
use crate::analysis::limits::Gauge;
use crate::problem::{grouped, sentence};
use crate::ui::app::document::Shown;
use crate::ui::app::{controls, theme};

pub fn show(ui: &mut Ui, shown: &Shown) {
    ui.label(theme::heading("The map"));
    CollapsingHeader::new("Limits").default_open(true).show_unindented(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 3.0;
        shown.gauges.iter().for_each(|one| gauge(ui, one));
    });
    CollapsingHeader::new("Lumps").show_unindented(ui, |ui| {
        egui::Grid::new("lumps").min_row_height(12.0).show(ui, |ui| {
            let rows = shown
                .lumps
                .iter()
                .map(|lump| [lump.name.replace('_', " "), grouped(lump.count), grouped(lump.bytes)]);
            for [name, count, bytes] in [["", "count", "bytes"].map(String::from)].into_iter().chain(rows) {
                ui.label(RichText::new(name).small().weak());
                [count, bytes].into_iter().for_each(|number| {
                    _ = ui.label(RichText::new(format!("{number:>9}")).monospace().size(10.5))
                });
                ui.end_row();
            }
        });
    });
    CollapsingHeader::new("Moving about").default_open(true).show_unindented(ui, |ui| {
        table(ui, "controls", controls::HELP.map(|(keys, what)| (keys, what.to_owned())));
    });
}

fn gauge(ui: &mut Ui, gauge: &Gauge) {
    let share = gauge.count as f32 / gauge.most as f32;
    let color = match share {
        ..=0.8 => ui.visuals().selection.bg_fill,
        ..=1.0 => theme::WARNING.gamma_multiply(0.5),
        _ => theme::ERROR.gamma_multiply(0.6),
    };
    let text = RichText::new(sentence(format!(
        "{}: {} of {}",
        gauge.name,
        grouped(gauge.count),
        grouped(gauge.most)
    )))
    .small();
    let bar = egui::ProgressBar::new(share).desired_height(16.0).corner_radius(2).fill(color).text(text);
    ui.add(bar).on_hover_text(format!("The most that {} takes.", gauge.set_by));
}
