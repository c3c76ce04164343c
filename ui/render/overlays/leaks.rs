//! Each hole, and the way out through it.

use crate::pipeline::Snapshot;
use crate::ui::render::color::{Color, Fill};
use crate::ui::render::legend::{LegendRow, Swatch};
use crate::ui::render::sketch::Sketch;

const PATH: Color = Color::rgb(255, 60, 50);
const HOLE: Fill = Fill::striped(Color::rgb(255, 150, 40));
const HOLE_ALPHA: f32 = 0.55;
/// In points.
const HOLE_RIM_WIDTH: f32 = 3.0;
const STRAY_BOX_WIDTH: f32 = 2.0;
/// In map units.
const STRAY_BOX_HALF_SIDE: f64 = 12.0;

pub const LEGEND: &[LegendRow] =
    &[LegendRow::new(Swatch::Arrow, PATH, "From an entity to the void"), LegendRow::filled(HOLE, "The hole")];

pub fn sketch(sketch: &mut Sketch, snapshot: &Snapshot) {
    for leak in snapshot.leaks() {
        sketch.path(&leak.path, PATH);
        for polygon in &leak.outline {
            sketch.translucent(polygon, HOLE.color.alpha(HOLE_ALPHA), HOLE.pattern);
        }
        sketch.rim(&leak.outline, HOLE.color, HOLE_RIM_WIDTH);
        // A leak with no hole is an entity that stands outside the map.
        if leak.outline.is_empty()
            && let Some(stray) = leak.at
        {
            sketch.wire_cube(stray, STRAY_BOX_HALF_SIDE, HOLE.color, STRAY_BOX_WIDTH);
        }
    }
}
