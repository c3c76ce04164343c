//! Caulk that can be seen, and the outlines of all caulk.

use super::kind::Overlay;
use super::outline::{culprit_model, outline_as_built};
use crate::analysis::is_caulk;
use crate::geometry::rim;
use crate::pipeline::Snapshot;
use crate::problem::Severity;
use crate::ui::render::color::{Color, Fill};
use crate::ui::render::legend::{LegendRow, Swatch};
use crate::ui::render::sketch::Sketch;

const HALL_OF_MIRRORS: Fill = Fill::striped(Color::rgb(255, 40, 200));
const SEEN_THROUGH: Fill = Fill::striped(Color::rgb(255, 190, 40));
const OUT_OF_REACH: Fill = Fill::dotted(Color::rgb(110, 170, 255));
const ALL_CAULK: Color = Color::rgb(255, 170, 215);

const FILL_ALPHA: f32 = 0.9;
const BEHIND_DOOR_ALPHA: f32 = 0.8;
/// Faint, since thousands of faces show at once.
const ALL_CAULK_ALPHA: f32 = 0.14;
/// In points.
const ERROR_RIM_WIDTH: f32 = 2.5;

pub const LEGEND: &[LegendRow] = &[
    LegendRow::filled(HALL_OF_MIRRORS, "Hall of mirrors (thick rim)"),
    LegendRow::filled(SEEN_THROUGH, "Players see through"),
    LegendRow::filled(OUT_OF_REACH, "Only spectators see it"),
    LegendRow::new(Swatch::Outline, HALL_OF_MIRRORS.color, "Shows once a door has moved"),
];
pub const ALL_CAULK_LEGEND: &[LegendRow] =
    &[LegendRow::new(Swatch::Outline, ALL_CAULK, "All caulk, through walls")];

pub fn sketch(sketch: &mut Sketch, snapshot: &Snapshot) {
    let geometry = &snapshot.geometry;
    for problem in snapshot.problems.iter().filter(|problem| Overlay::Caulk.draws(problem)) {
        let Fill { color, pattern } = match problem.severity {
            Severity::Error => HALL_OF_MIRRORS,
            Severity::Warning => SEEN_THROUGH,
            Severity::Note => OUT_OF_REACH,
        };
        if problem.moved {
            // A shut door hides the caulk, so the place where it will show is marked through the door.
            sketch.attach_to(geometry, &geometry.models[0]);
            for piece in &problem.outline {
                sketch.nearby_outline(piece, color.alpha(BEHIND_DOOR_ALPHA));
            }
        }
        let model = culprit_model(geometry, problem);
        let outline = outline_as_built(problem, model);
        sketch.attach_to(geometry, model);
        for piece in &outline {
            sketch.tint(piece, color.alpha(FILL_ALPHA), pattern);
        }
        // A sliver has no room for stripes, so it needs a rim to be seen.
        for (from, to) in rim(&outline) {
            match problem.severity {
                Severity::Error => sketch.line_hidden_by_walls(from, to, color, ERROR_RIM_WIDTH),
                Severity::Warning | Severity::Note => sketch.hairline(from, to, color),
            }
        }
    }
}

pub fn sketch_all(sketch: &mut Sketch, snapshot: &Snapshot) {
    let geometry = &snapshot.geometry;
    for (brush, model) in geometry.standing_brushes() {
        sketch.attach_to(geometry, model);
        for side in brush.sides.iter().filter(|side| is_caulk(brush, geometry.material(side.shader))) {
            sketch.outline_through_walls(&side.winding.moved(model.origin), ALL_CAULK.alpha(ALL_CAULK_ALPHA));
        }
    }
}
