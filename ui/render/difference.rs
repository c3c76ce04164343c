//! The overlay that shows where a change makes more or less be drawn, and the hints that it adds.

use super::color::{Color, Fill, Pattern};
use super::legend::{LegendRow, Swatch};
use super::overlays::clusters::carve_by_cluster;
use super::scene::Scene;
use super::sketch::Sketch;
use crate::formats::map::Hint;

const BETTER: Fill = Fill::dotted(Color::rgb(60, 220, 120));
const WORSE: Fill = Fill::striped(Color::rgb(255, 80, 60));
const HINT: Color = Color::rgb(240, 110, 255);
const HINT_FILL: Color = HINT.alpha(0.2);
/// In points.
const HINT_LINE_WIDTH: f32 = 2.0;

/// Changes are shares of a cluster's triangles. One under the minimum is not tinted, and the tint is
/// strongest from the maximum up.
const MIN_CHANGE: f32 = 0.02;
const MAX_CHANGE: f32 = 0.3;
const BASE_ALPHA: f32 = 0.15;
const ALPHA_PER_CHANGE: f32 = 1.3;

pub const DIFFERENCE_LEGEND: &[LegendRow] = &[
    LegendRow::filled(BETTER, "Less is drawn from here; strongest at 30%"),
    LegendRow::filled(WORSE, "More is drawn from here"),
    LegendRow::new(Swatch::Outline, HINT, "New hint"),
];

pub fn sketch_difference(before: &Scene, after: &Scene, hints: &[Hint]) -> Sketch {
    let mut sketch = Sketch::default();
    for face in hints.iter().filter_map(Hint::face) {
        sketch.translucent(&face, HINT_FILL, Pattern::Plain);
        sketch.line_around(&face, HINT, HINT_LINE_WIDTH);
    }
    let (Some(old_costs), Some(new_costs)) = (&before.costs, &after.costs) else { return sketch };
    let geometry = &after.geometry;
    for (_, surface, model) in geometry.drawn_surfaces() {
        if model.entity != 0 {
            continue;
        }
        carve_by_cluster(geometry, surface, model, |cluster, piece, normal| {
            let Some(old_cluster) = before.geometry.cluster_at(piece.center() + normal) else { return };
            let old_triangles = old_costs[old_cluster as usize].triangles.max(1);
            let change = new_costs[cluster as usize].triangles as f32 / old_triangles as f32 - 1.0;
            if change.abs() >= MIN_CHANGE {
                let fill = if change < 0.0 { BETTER } else { WORSE };
                let alpha = BASE_ALPHA + change.abs().min(MAX_CHANGE) * ALPHA_PER_CHANGE;
                sketch.tint(&piece, fill.color.alpha(alpha), fill.pattern);
            }
        });
    }
    sketch
}
