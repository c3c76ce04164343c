//! Play, pause and scrub.

use egui::{Button, Slider, Ui};

use crate::ui::app::Action;
use crate::ui::app::clock::Clock;
use crate::world::{Moment, World};

/// The slider covers the slowest mover's round, within these many seconds.
const SPANS: [f64; 2] = [8.0, 120.0];

pub fn show(ui: &mut Ui, world: &World, clock: &Clock, actions: &mut Vec<Action>) {
    if ui.button("⏮").on_hover_text("Back to the start.").clicked() {
        actions.push(Action::StopAt(Moment::default()));
    }
    let text = if clock.is_playing { "⏸ Pause" } else { "▶ Play" };
    let about = format!("Runs movers and animated shaders ({}).", Action::Play.shortcut(ui));
    if ui.add(Button::new(text).min_size(egui::vec2(72.0, 0.0))).on_hover_text(about).clicked() {
        actions.push(Action::Play);
    }
    let longest = world.models.iter().filter_map(|model| model.motion.period()).fold(0.0, f64::max);
    let span = longest.ceil().clamp(SPANS[0], SPANS[1]);
    // Time runs on past the slider's end, where waves of other lengths are at other places.
    let start = ((clock.moment.time / span).ceil() - 1.0).max(0.0) * span;
    let mut time = clock.moment.time;
    ui.spacing_mut().slider_width = 170.0;
    let slider = ui.add(Slider::new(&mut time, start..=start + span).show_value(false).smart_aim(false));
    ui.accesskit_node_builder(slider.id, |node| node.set_label("Time"));
    if slider.changed() {
        actions.push(Action::StopAt(Moment::at(time.max(start + if start > 0.0 { 0.001 } else { 0.0 }))));
    }
    ui.monospace(format!("{:5.2} s", clock.moment.time));
}
