//! Play, pause and scrub.

use egui::{Button, Slider, Ui};

use crate::ui::app::Action;
use crate::ui::app::clock::Clock;
use crate::world::{Geometry, Moment};

/// The slider covers one period of the slowest mover, within these limits.
const MIN_SPAN_SECONDS: f64 = 8.0;
const MAX_SPAN_SECONDS: f64 = 120.0;
/// A later span's very start is also the end of the span before, so scrubbing stops this many seconds after it.
const JUST_AFTER_START: f64 = 0.001;

pub fn show(ui: &mut Ui, geometry: &Geometry, clock: &Clock, actions: &mut Vec<Action>) {
    if ui.button("⏮").on_hover_text("Back to the start.").clicked() {
        actions.push(Action::StopAt(Moment::default()));
    }
    let text = if clock.is_playing { "⏸ Pause" } else { "▶ Play" };
    let about = format!("Runs movers and animated shaders ({}).", Action::Play.shortcut(ui));
    if ui.add(Button::new(text).min_size(egui::vec2(72.0, 0.0))).on_hover_text(about).clicked() {
        actions.push(Action::Play);
    }
    let longest_period = geometry.models.iter().filter_map(|model| model.motion.period()).fold(0.0, f64::max);
    let span = longest_period.ceil().clamp(MIN_SPAN_SECONDS, MAX_SPAN_SECONDS);
    // Time runs on past the slider's end, where waves of other lengths are at other places.
    let start = ((clock.moment.time / span).ceil() - 1.0).max(0.0) * span;
    let mut time = clock.moment.time;
    ui.spacing_mut().slider_width = 170.0;
    let slider = ui.add(Slider::new(&mut time, start..=start + span).show_value(false).smart_aim(false));
    ui.accesskit_node_builder(slider.id, |node| node.set_label("Time"));
    if slider.changed() {
        let earliest = if start > 0.0 { start + JUST_AFTER_START } else { 0.0 };
        actions.push(Action::StopAt(Moment::at(time.max(earliest))));
    }
    ui.monospace(format!("{:5.2} s", clock.moment.time));
}
