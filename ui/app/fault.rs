//! Telling the user that a background job has panicked.
//!
//! The message is kept in egui's context, which every job already has, so no job can fail unseen.

use egui::{Context, Id, Panel, RichText, Ui};

use super::theme;

#[derive(Clone)]
struct LatestFault(String);

/// Any thread may call this.
pub fn report(ctx: &Context, message: &str) {
    ctx.data_mut(|data| data.insert_temp(Id::NULL, LatestFault(message.to_owned())));
}

/// Shows the latest fault along the bottom of the window, until it is dismissed.
pub fn show(ui: &mut Ui) {
    let Some(LatestFault(message)) = ui.data(|data| data.get_temp(Id::NULL)) else { return };
    Panel::bottom("fault").show(ui, |ui| {
        ui.horizontal_wrapped(|ui| {
            if ui.button("Dismiss").clicked() {
                ui.data_mut(|data| data.remove::<LatestFault>(Id::NULL));
            }
            if ui.button("Copy the message").clicked() {
                ui.copy_text(message.clone());
            }
            let text = format!("A fault in Portalscope stopped a background job: {message}");
            ui.label(RichText::new(text).color(theme::ERROR));
        });
    });
}
