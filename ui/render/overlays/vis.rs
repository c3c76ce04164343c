//! What vis costs: the heat map's steps, what is drawn for nothing, and why something is drawn.

use crate::analysis::why::Why;
use crate::ui::render::color::{Color, Fill};
use crate::ui::render::legend::{LegendRow, Swatch, heat_legend};
use crate::ui::render::sketch::Sketch;
use crate::world::Geometry;

const HIDDEN: Fill = Fill::striped(Color::rgb(255, 90, 70));
const PORTAL: Color = Color::rgb(90, 210, 255);
const BEAM: Fill = Fill::dotted(Color::rgb(255, 225, 60));
const SIGHT_LINE: Color = Color::rgb(110, 255, 140);

const HIDDEN_ALPHA: f32 = 0.3;
const BEAM_ALPHA: f32 = 0.16;
const MISSED_PORTAL_ALPHA: f32 = 0.5;
/// In points.
const PORTAL_WIDTH: f32 = 1.2;
const BEAM_WIDTH: f32 = 1.5;
const MISSED_PORTAL_WIDTH: f32 = 3.0;
const EYE_BOX_WIDTH: f32 = 1.5;
/// In map units.
const EYE_BOX_HALF_SIDE: f64 = 3.0;

pub const COST_LEGEND: &[LegendRow] =
    &heat_legend(["Under 40% of the worst cluster's triangles", "40 to 60%", "60 to 80%", "Over 80%"]);

pub const HIDDEN_LEGEND: &[LegendRow] = &[LegendRow::filled(HIDDEN, "Drawn, and hidden from this spot")];

pub const WHY_LEGEND: &[LegendRow] = &[
    LegendRow::new(Swatch::Outline, PORTAL, "Portals on the way"),
    LegendRow::filled(BEAM, "What is left of the view"),
    LegendRow::new(Swatch::Arrow, SIGHT_LINE, "A sight line"),
    LegendRow::filled(HIDDEN, "Where the beam dies"),
];

/// The row of [`COST_LEGEND`] that a cluster belongs to.
pub fn heat_step(triangles: usize, worst: usize) -> u8 {
    let fifths = triangles * 5 / worst.max(1);
    fifths.clamp(1, 4) as u8 - 1
}

/// `hidden` is a sorted list of surfaces.
pub fn sketch_hidden(geometry: &Geometry, hidden: &[usize]) -> Sketch {
    let mut sketch = Sketch::default();
    for (index, surface, model) in geometry.drawn_surfaces() {
        if hidden.binary_search(&index).is_err() {
            continue;
        }
        sketch.attach_to(geometry, model);
        for corners in surface.mesh.all_corners() {
            let triangle = corners.map(|corner| corner + model.origin);
            sketch.tint_through_walls(&triangle, HIDDEN.color.alpha(HIDDEN_ALPHA), HIDDEN.pattern);
        }
    }
    sketch
}

pub fn sketch_why(why: &Why) -> Sketch {
    let mut sketch = Sketch::default();
    for portal in &why.portals {
        sketch.line_around(portal, PORTAL, PORTAL_WIDTH);
    }
    for beam in &why.beams {
        sketch.translucent(beam, BEAM.color.alpha(BEAM_ALPHA), BEAM.pattern);
        sketch.line_around(beam, BEAM.color, BEAM_WIDTH);
    }
    if let Some(portal) = &why.missed {
        sketch.translucent(portal, HIDDEN.color.alpha(MISSED_PORTAL_ALPHA), HIDDEN.pattern);
        sketch.line_around(portal, HIDDEN.color, MISSED_PORTAL_WIDTH);
    }
    if let Some(line) = why.sight_line {
        sketch.path(&line, SIGHT_LINE);
        sketch.wire_cube(line[0], EYE_BOX_HALF_SIDE, SIGHT_LINE, EYE_BOX_WIDTH);
    }
    sketch
}
