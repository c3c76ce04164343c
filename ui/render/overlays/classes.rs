//! Brushes tinted by what solid, trans and nodraw make of them.

use crate::problem::Source;
use crate::ui::render::color::{Color, Fill};
use crate::ui::render::legend::{LegendRow, Swatch};
use crate::ui::render::sketch::Sketch;
use crate::world::{BrushClass, Geometry};

const TINT_ALPHA: f32 = 0.5;

/// In the order of `BrushClass`. The three that are probably mistakes are striped.
pub const LEGEND: &[LegendRow] = &[
    LegendRow::filled(Fill::plain(Color::rgb(150, 155, 170)), "Wall"),
    LegendRow::filled(Fill::plain(Color::rgb(70, 200, 255)), "Window"),
    LegendRow::filled(Fill::striped(Color::rgb(255, 220, 60)), "Invisible wall"),
    LegendRow::filled(Fill::dotted(Color::rgb(255, 130, 200)), "Caulk"),
    LegendRow::filled(Fill::dotted(Color::rgb(80, 220, 100)), "Vines, water"),
    LegendRow::new(Swatch::Outline, Color::rgb(170, 130, 255), "Clip, hint, trigger, ladder"),
    LegendRow::filled(Fill::striped(Color::rgb(255, 130, 40)), "Illusionary wall"),
    LegendRow::filled(Fill::striped(Color::rgb(255, 60, 60)), "Trigger that blocks vis"),
];

pub fn sketch(sketch: &mut Sketch, geometry: &Geometry) {
    for (brush, model) in geometry.placed_brushes() {
        if !matches!(brush.source, Source::Brush(_)) {
            continue;
        }
        let class = if model.is_trigger { BrushClass::Tool } else { brush.class(&geometry.materials) };
        let LegendRow { swatch, color, .. } = LEGEND[class as usize];
        sketch.attach_to(geometry, model);
        for side in &brush.sides {
            // The backs of the outer walls would hide the map from outside.
            if model.entity == 0 && !geometry.borders_cluster(side) {
                continue;
            }
            let face = side.winding.moved(model.origin);
            if let Swatch::Fill(pattern) = swatch {
                sketch.tint(&face, color.shaded(side.plane.normal).alpha(TINT_ALPHA), pattern);
            }
            if class != BrushClass::Wall {
                sketch.hairline_around(&face, color);
            }
        }
    }
}
