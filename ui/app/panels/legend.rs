//! What the colours and patterns of the overlays that are on mean.

use egui::{Color32, Rect, RichText, Sense, Shape, Stroke, StrokeKind, Ui, pos2, vec2};

use crate::ui::app::document::Shown;
use crate::ui::app::theme;
use crate::ui::render::{LegendRow, Overlay, Overlays, Pattern, ShadowView, Swatch};

const RAINBOW: [Color32; 3] =
    [Color32::from_rgb(220, 90, 90), Color32::from_rgb(90, 190, 110), Color32::from_rgb(100, 130, 230)];
/// Points from one band, stripe or dot of a swatch to the next.
const PATTERN_PERIOD: f32 = 7.0;

/// `ui` lays out from the bottom up.
pub fn show(ui: &mut Ui, shown: &Shown, overlays: Overlays, shadows: ShadowView, extra_rows: &[&LegendRow]) {
    let has_content = |overlay: &Overlay| match overlay {
        Overlay::Leaks | Overlay::Caulk => shown.problems.iter().any(|problem| overlay.draws(problem)),
        Overlay::Lod => !shown.snapshot.geometry.instances.is_empty(),
        Overlay::Clusters => !overlays.has(Overlay::Cost) || shown.scene.costs.is_none(),
        _ => true,
    };
    let rows: Vec<&LegendRow> = overlays
        .iter()
        .filter(has_content)
        .flat_map(|overlay| overlay.legend(shadows))
        .chain(extra_rows.iter().copied())
        .collect();
    list(ui, rows);
}

/// `ui` lays out from the bottom up.
pub fn list(ui: &mut Ui, rows: Vec<&LegendRow>) {
    if rows.is_empty() {
        return;
    }
    theme::floating().show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 1.0;
        ui.spacing_mut().interact_size.y = 15.0;
        for LegendRow { swatch, color, text } in rows.into_iter().rev() {
            ui.horizontal(|ui| {
                let (rect, _) = ui.allocate_exact_size(vec2(21.0, 11.0), Sense::hover());
                draw_swatch(&ui.painter_at(rect), rect, *swatch, theme::opaque(*color));
                ui.add(egui::Label::new(RichText::new(*text).small()).selectable(false));
            });
        }
    });
}

fn draw_swatch(painter: &egui::Painter, rect: Rect, swatch: Swatch, color: Color32) {
    let middle = rect.center();
    let polygon = |corners: Vec<_>| {
        painter.add(Shape::convex_polygon(corners, color, Stroke::NONE));
    };
    match swatch {
        Swatch::Fill(pattern) => {
            let background = if pattern == Pattern::Plain { color } else { color.gamma_multiply(0.35) };
            painter.rect_filled(rect, 0, background);
            draw_pattern(painter, rect, pattern, color);
        }
        Swatch::Rainbow(pattern) => {
            for (band, fill) in (0u8..).zip(RAINBOW) {
                painter.rect_filled(rect.translate(vec2(f32::from(band) * PATTERN_PERIOD, 0.0)), 0, fill);
            }
            draw_pattern(painter, rect, pattern, color);
        }
        Swatch::Outline => {
            painter.rect_stroke(rect, 0, (1.0, color), StrokeKind::Inside);
        }
        Swatch::Line => {
            painter.line_segment([rect.left_center(), rect.right_center()], (2.5, color));
        }
        Swatch::Arrow => {
            painter.line_segment([rect.left_center(), middle], (3.0, color));
            polygon(vec![pos2(middle.x, rect.top()), rect.right_center(), pos2(middle.x, rect.bottom())]);
        }
        Swatch::Diamond => {
            let radius = rect.height() / 2.0;
            let offsets = [vec2(0.0, -radius), vec2(radius, 0.0), vec2(0.0, radius), vec2(-radius, 0.0)];
            polygon(offsets.map(|offset| middle + offset).into());
        }
    }
}

fn draw_pattern(painter: &egui::Painter, rect: Rect, pattern: Pattern, color: Color32) {
    for x in (0u8..5).map(|step| rect.left() + f32::from(step) * PATTERN_PERIOD) {
        match pattern {
            Pattern::Plain => {}
            Pattern::Striped => {
                let ends = [pos2(x, rect.top()), pos2(x - rect.height(), rect.bottom())];
                painter.line_segment(ends, (2.5, color));
            }
            Pattern::Dotted => {
                for y in [3.0, 8.0] {
                    painter.circle_filled(pos2(x + PATTERN_PERIOD / 2.0, rect.top() + y), 1.4, color);
                }
            }
        }
    }
}
