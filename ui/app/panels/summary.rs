//! The whole map in numbers, shown while nothing is selected.

use egui::{CollapsingHeader, RichText, Ui};

use super::table;
use crate::analysis::limits::Gauge;
use crate::problem::{grouped, sentence};
use crate::ui::app::document::Shown;
use crate::ui::app::{controls, theme};

/// A gauge turns to the colour of a warning above this share of its limit.
const NEAR_LIMIT: f32 = 0.8;

pub fn show(ui: &mut Ui, shown: &Shown) {
    ui.label(theme::heading("The map"));
    CollapsingHeader::new("Limits").default_open(true).show_unindented(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 3.0;
        for gauge in &shown.gauges {
            gauge_bar(ui, gauge);
        }
    });
    CollapsingHeader::new("Lumps").show_unindented(ui, |ui| {
        egui::Grid::new("lumps").min_row_height(12.0).show(ui, |ui| {
            lump_row(ui, "", "count", "bytes");
            for lump in &shown.lumps {
                lump_row(ui, &lump.name.replace('_', " "), &grouped(lump.count), &grouped(lump.bytes));
            }
        });
    });
    CollapsingHeader::new("Moving about").default_open(true).show_unindented(ui, |ui| {
        table(ui, "controls", controls::HELP.map(|(keys, meaning)| (keys, meaning.to_owned())));
    });
}

fn lump_row(ui: &mut Ui, name: &str, count: &str, bytes: &str) {
    ui.label(RichText::new(name).small().weak());
    for number in [count, bytes] {
        ui.label(RichText::new(format!("{number:>9}")).monospace().size(10.5));
    }
    ui.end_row();
}

fn gauge_bar(ui: &mut Ui, gauge: &Gauge) {
    let share = gauge.count as f32 / gauge.most as f32;
    let color = match share {
        ..=NEAR_LIMIT => ui.visuals().selection.bg_fill,
        ..=1.0 => theme::WARNING.gamma_multiply(0.5),
        _ => theme::ERROR.gamma_multiply(0.6),
    };
    let text = sentence(format!("{}: {} of {}", gauge.name, grouped(gauge.count), grouped(gauge.most)));
    let bar = egui::ProgressBar::new(share).desired_height(16.0).corner_radius(2).fill(color);
    ui.add(bar.text(RichText::new(text).small()))
        .on_hover_text(format!("The most that {} takes.", gauge.set_by));
}
