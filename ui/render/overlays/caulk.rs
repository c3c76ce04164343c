//! Caulk that can be seen, and a ghost of all the rest.

use super::{Key, Overlay, Swatch, as_built};
use crate::analysis::is_caulk;
use crate::problem::Severity;
use crate::ui::render::sketch::{Color, Pattern, Sketch};
use crate::worker::Snapshot;

const SMEARS: (Color, Pattern) = (Color::rgb(255, 40, 200), Pattern::Striped);
const SEEN_THROUGH: (Color, Pattern) = (Color::rgb(255, 190, 40), Pattern::Striped);
const OUT_OF_REACH: (Color, Pattern) = (Color::rgb(110, 170, 255), Pattern::Dotted);
const GHOST: Color = Color::rgb(255, 170, 215);

pub const LEGEND: &[Key] = &[
    Key(Swatch::Fill(SMEARS.1), SMEARS.0, "Hall of mirrors (thick rim)"),
    Key(Swatch::Fill(SEEN_THROUGH.1), SEEN_THROUGH.0, "Players see through"),
    Key(Swatch::Fill(OUT_OF_REACH.1), OUT_OF_REACH.0, "Only spectators see it"),
    Key(Swatch::Outline, SMEARS.0, "Shows once a door has moved"),
];
pub const GHOST_LEGEND: &[Key] = &[Key(Swatch::Outline, GHOST, "All caulk, through walls")];

pub fn sketch(sketch: &mut Sketch, snapshot: &Snapshot) {
    let world = &snapshot.world;
    for problem in snapshot.problems.iter().filter(|problem| Overlay::Caulk.draws(problem)) {
        let (color, pattern) = match problem.severity {
            Severity::Error => SMEARS,
            Severity::Warning => SEEN_THROUGH,
            Severity::Note => OUT_OF_REACH,
        };
        let model = problem.culprit.map_or(&world.models[0], |side| world.model_of(side));

        let outline: Vec<_> = problem.outline.iter().map(|piece| as_built(piece, model, problem)).collect();
        if problem.moved {
            // A shut door hides it, so the place where it will show is marked through that.
            sketch.ride(world, &world.models[0]);
            problem.outline.iter().for_each(|piece| sketch.nearby_ghost(piece, color.alpha(0.8)));
        }
        sketch.ride(world, model);
        outline.iter().for_each(|piece| sketch.tint(piece, color.alpha(0.9), pattern));
        // A sliver has no room for stripes.
        for (from, to) in crate::geometry::rim(&outline) {
            match problem.severity {
                Severity::Error => sketch.visible_line(from, to, color, 2.5),
                Severity::Warning | Severity::Note => sketch.hairline(from, to, color),
            }
        }
    }
}

pub fn sketch_ghost(sketch: &mut Sketch, snapshot: &Snapshot) {
    let world = &snapshot.world;
    for (brush, model) in world.standing_brushes() {
        sketch.ride(world, model);
        for side in brush.sides.iter().filter(|side| is_caulk(brush, world.material(side.shader))) {
            sketch.ghost(&side.winding.moved(model.origin), GHOST.alpha(0.14));
        }
    }
}
