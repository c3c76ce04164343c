//! What a newcomer sees first.

use egui::{Button, Ui};

use crate::assets::{MapFile, SAMPLES};
use crate::ui::app::Action;

/// Returns what was chosen.
pub fn show(ui: &mut Ui) -> Option<Action> {
    ui.label(
        "Keep this window open beside your editor. Each time you save a map, it is compiled again, and you are \
         shown its leaks, the caulk that will smear, and what is drawn from where.",
    );
    ui.add_space(4.0);
    let mut chosen = None;
    if choice(ui, "Open your map…", "A .map, a .bsp, a .pk3 or a model") {
        chosen = Some(Action::Browse);
    }
    if choice(ui, "Take the lessons", "Five short ones, for those who know no BSP") {
        chosen = Some(Action::Teach(Some(0)));
    }
    for sample in SAMPLES {
        if choice(ui, &format!("Sample: {}", sample.name), sample.about) {
            chosen = Some(Action::Open(MapFile::Sample(sample)));
        }
    }
    ui.add_space(4.0);
    ui.label("Right-drag looks around, W A S D fly, a click inspects, and F1 lists every key.");
    chosen
}

/// A button with a description beside it. Returns whether it was clicked.
fn choice(ui: &mut Ui, title: &str, description: &str) -> bool {
    let row = ui.horizontal(|ui| {
        let button = ui.add_sized([130.0, 22.0], Button::new(title));
        ui.add(egui::Label::new(egui::RichText::new(description).weak()).wrap());
        button
    });
    row.inner.clicked()
}
