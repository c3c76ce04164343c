//! What the colours and patterns of the overlays that are on mean.

use egui::{Color32, Rect, RichText, Sense, Shape, Stroke, StrokeKind, Ui, pos2, vec2};

use crate::ui::app::document::Shown;
use crate::ui::app::theme;
use crate::ui::render::{LegendRow, Overlay, Overlays, Pattern, ShadowView, Swatch};

const RAINBOW: [Color32; 3] =
    [Color32::from_rgb(220, 90, 90), Color32::from_rgb(90, 190, 110), Color32::from_rgb(100, 130, 230)];

/// `ui` lays out from the bottom up.
pub fn show(ui: &mut Ui, shown: &Shown, overlays: Overlays, shadows: ShadowView, more: &[&[LegendRow]]) {
    let has_content = |overlay: &Overlay| match overlay {
        Overlay::Leaks | Overlay::Caulk => shown.problems.iter().any(|problem| overlay.draws(problem)),
        Overlay::Lod => !shown.snapshot.world.instances.is_empty(),
        Overlay::Clusters => !overlays.has(Overlay::Cost) || shown.scene.costs.is_none(),
        _ => true,
    };
    let keys: Vec<&LegendRow> = overlays
        .iter()
        .filter(has_content)
        .flat_map(|overlay| overlay.legend(shadows))
        .chain(more.iter().copied().flatten())
        .collect();
    list(ui, keys);
}

/// Likewise from the bottom up.
pub fn list(ui: &mut Ui, keys: Vec<&LegendRow>) {
    if keys.is_empty() {
        return;
    }
    theme::floating().show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 1.0;
        ui.spacing_mut().interact_size.y = 15.0;
        for LegendRow { swatch: shape, color, text } in keys.into_iter().rev() {
            ui.horizontal(|ui| {
                let (rect, _) = ui.allocate_exact_size(vec2(21.0, 11.0), Sense::hover());
                swatch(&ui.painter_at(rect), rect, *shape, theme::opaque(*color));
                ui.add(egui::Label::new(RichText::new(*text).small()).selectable(false));
            });
        }
    });
}

fn swatch(painter: &egui::Painter, rect: Rect, shape: Swatch, color: Color32) {
    let middle = rect.center();
    let polygon = |corners: Vec<_>| {
        painter.add(Shape::convex_polygon(corners, color, Stroke::NONE));
    };
    match shape {
        Swatch::Fill(pattern) => {
            painter.rect_filled(
                rect,
                0,
                if pattern == Pattern::Plain { color } else { color.gamma_multiply(0.35) },
            );
            marks(painter, rect, pattern, color);
        }
        Swatch::Rainbow(pattern) => {
            for (band, fill) in (0u8..).zip(RAINBOW) {
                painter.rect_filled(rect.translate(vec2(f32::from(band) * 7.0, 0.0)), 0, fill);
            }
            marks(painter, rect, pattern, color);
        }
        Swatch::Outline => _ = painter.rect_stroke(rect, 0, (1.0, color), StrokeKind::Inside),
        Swatch::Line => _ = painter.line_segment([rect.left_center(), rect.right_center()], (2.5, color)),
        Swatch::Arrow => {
            painter.line_segment([rect.left_center(), middle], (3.0, color));
            polygon(vec![pos2(middle.x, rect.top()), rect.right_center(), pos2(middle.x, rect.bottom())]);
        }
        Swatch::Diamond => polygon(
            [vec2(0.0, -5.5), vec2(5.5, 0.0), vec2(0.0, 5.5), vec2(-5.5, 0.0)]
                .map(|offset| middle + offset)
                .into(),
        ),
    }
}

fn marks(painter: &egui::Painter, rect: Rect, pattern: Pattern, color: Color32) {
    for x in (0u8..5).map(|step| rect.left() + f32::from(step) * 7.0) {
        match pattern {
            Pattern::Plain => {}
            Pattern::Striped => {
                _ = painter
                    .line_segment([pos2(x, rect.top()), pos2(x - rect.height(), rect.bottom())], (2.5, color))
            }
            Pattern::Dotted => {
                _ = [3.0, 8.0].map(|y| painter.circle_filled(pos2(x + 3.5, rect.top() + y), 1.4, color))
            }
        }
    }
}
