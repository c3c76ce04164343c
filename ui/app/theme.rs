//! Colours and spacing.

use egui::{Color32, FontId, RichText, TextStyle};

use crate::problem::Severity;
use crate::ui::render::Color;

pub const GOOD: Color32 = Color32::from_rgb(110, 205, 130);
pub const ERROR: Color32 = Color32::from_rgb(255, 110, 100);
pub const WARNING: Color32 = Color32::from_rgb(240, 190, 80);
pub const NOTE: Color32 = Color32::from_rgb(130, 175, 235);
pub const BRIGHT: Color32 = Color32::from_gray(235);
/// Behind text fields and plots.
pub const INSET: Color32 = Color32::from_rgb(19, 21, 25);
/// Behind what floats over the picture.
pub const SHADE: Color32 = Color32::from_rgba_premultiplied(14, 16, 20, 215);

pub fn apply(ctx: &egui::Context) {
    ctx.set_theme(egui::Theme::Dark);
    ctx.global_style_mut(|style| {
        style.visuals.panel_fill = Color32::from_rgb(29, 32, 38);
        style.visuals.window_fill = Color32::from_rgb(35, 38, 45);
        style.visuals.extreme_bg_color = INSET;
        style.visuals.selection.bg_fill = Color32::from_rgb(42, 84, 132);
        style.visuals.selection.stroke.color = BRIGHT;
        style.visuals.widgets.noninteractive.fg_stroke.color = Color32::from_gray(200);
        style.visuals.widgets.inactive.fg_stroke.color = Color32::from_gray(205);
        style.visuals.weak_text_color = Some(Color32::from_gray(145));
        style.spacing.item_spacing = egui::vec2(8.0, 5.0);
        style.spacing.button_padding = egui::vec2(7.0, 3.0);
        style.text_styles.insert(TextStyle::Heading, FontId::proportional(15.0));
        style.text_styles.insert(TextStyle::Small, FontId::proportional(11.0));
        style.text_styles.insert(TextStyle::Monospace, FontId::monospace(11.5));
    });
}

pub fn severity_color(severity: Severity) -> Color32 {
    match severity {
        Severity::Error => ERROR,
        Severity::Warning => WARNING,
        Severity::Note => NOTE,
    }
}

/// A sign whose shape tells the severity too.
pub fn severity_sign(severity: Severity) -> RichText {
    let sign = match severity {
        Severity::Error => "✖",
        Severity::Warning => "⚠",
        Severity::Note => "ℹ",
    };
    RichText::new(sign).color(severity_color(severity))
}

pub fn heading(text: impl Into<String>) -> RichText {
    RichText::new(text).heading().color(BRIGHT)
}

pub fn opaque(Color([red, green, blue, _]): Color) -> Color32 {
    Color32::from_rgb(red, green, blue)
}

pub fn translucent(Color([red, green, blue, alpha]): Color) -> Color32 {
    Color32::from_rgba_unmultiplied(red, green, blue, alpha)
}

/// The frame of what floats over the picture.
pub fn floating() -> egui::Frame {
    egui::Frame::NONE.fill(SHADE).corner_radius(5).inner_margin(8)
}

/// A few words on a plate, over a picture.
pub fn tag(painter: &egui::Painter, middle: egui::Pos2, margin: egui::Vec2, text: &str) {
    let galley = painter.layout_no_wrap(text.into(), egui::FontId::proportional(13.0), BRIGHT);
    let rect = egui::Rect::from_center_size(middle, galley.size());
    painter.rect_filled(rect.expand2(margin), 4, SHADE);
    painter.galley(rect.min, galley, BRIGHT);
}
