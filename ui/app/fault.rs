//! Telling the user that a background job has panicked.
//!
//! The message is kept in egui's context, which every job already has, so no job can fail unseen.

use std::any::Any;

use egui::{Context, Id, Panel, RichText, Ui};

use super::theme;

#[derive(Clone)]
struct LatestFault(String);

/// The text that a panic was raised with.
pub fn message_of(panic: &(dyn Any + Send)) -> String {
    if let Some(text) = panic.downcast_ref::<&str>() {
        (*text).to_owned()
    } else if let Some(text) = panic.downcast_ref::<String>() {
        text.clone()
    } else {
        "no message was given".to_owned()
    }
}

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
