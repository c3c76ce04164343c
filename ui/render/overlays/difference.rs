//! Where a change makes more or less be drawn, and the hints that it adds.

use super::clusters::carve_by_cluster;
use super::{Key, Swatch};
use crate::formats::map::Hint;
use crate::ui::render::scene::Scene;
use crate::ui::render::sketch::{Color, Pattern, Sketch};

const BETTER: (Color, Pattern) = (Color::rgb(60, 220, 120), Pattern::Dotted);
const WORSE: (Color, Pattern) = (Color::rgb(255, 80, 60), Pattern::Striped);
const HINT: Color = Color::rgb(240, 110, 255);

pub const DIFFERENCE_LEGEND: &[Key] = &[
    Key(Swatch::Fill(BETTER.1), BETTER.0, "Less is drawn from here; strongest at 30%"),
    Key(Swatch::Fill(WORSE.1), WORSE.0, "More is drawn from here"),
    Key(Swatch::Outline, HINT, "New hint"),
];

/// Of a scene before, and after.
pub fn sketch_difference([before, after]: [&Scene; 2], hints: &[Hint]) -> Sketch {
    let (mut sketch, world) = (Sketch::default(), &after.world);
    for face in hints.iter().filter_map(Hint::face) {
        sketch.veil(&face, HINT.alpha(0.2), Pattern::Plain);
        sketch.line_around(&face, HINT, 2.0);
    }
    let Some((old, new)) = before.costs.as_ref().zip(after.costs.as_ref()) else { return sketch };
    for (_, surface, model) in world.drawn_surfaces().filter(|(_, _, model)| model.entity == 0) {
        carve_by_cluster(world, surface, model, |cluster, piece, normal| {
            let Some(was) = before.world.cluster_at(piece.center() + normal) else { return };
            let change =
                new[cluster as usize].triangles as f32 / old[was as usize].triangles.max(1) as f32 - 1.0;
            let (color, pattern) = if change < 0.0 { BETTER } else { WORSE };
            if change.abs() >= 0.02 {
                sketch.tint(&piece, color.alpha(0.15 + change.abs().min(0.3) * 1.3), pattern);
            }
        });
    }
    sketch
}
