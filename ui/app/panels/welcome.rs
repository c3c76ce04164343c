//! What a newcomer sees first.

use egui::{Button, Ui};

use crate::assets::{MapFile, SAMPLES};
use crate::ui::app::Action;

/// Returns whether something was chosen.
pub fn show(ui: &mut Ui, actions: &mut Vec<Action>) -> bool {
    ui.label("Keep it open beside your editor. Each time you save a map, it is compiled again, and you are shown its leaks, the caulk that will smear, and what is drawn from where.");
    ui.add_space(4.0);
    let samples = SAMPLES.iter().map(|sample| {
        (Action::Open(MapFile::Sample(sample)), format!("Sample: {}", sample.name), sample.about)
    });
    let rows = [
        (Action::Browse, "Open your map…".into(), "A .map, a .bsp, a .pk3 or a model"),
        (Action::Teach(Some(0)), "Take the lessons".into(), "Five short ones, for those who know no BSP"),
    ];
    let before = actions.len();
    for (action, title, about) in rows.into_iter().chain(samples) {
        ui.horizontal(|ui| {
            if ui.add_sized([130.0, 22.0], Button::new(title)).clicked() {
                actions.push(action);
            }
            ui.add(egui::Label::new(egui::RichText::new(about).weak()).wrap());
        });
    }
    ui.add_space(4.0);
    ui.label("Right-drag looks around, W A S D fly, a click inspects, and F1 lists every key.");
    actions.len() > before
}
