//! Each hole, and the way out through it.

use super::{Key, Swatch};
use crate::geometry::Bounds;
use crate::ui::render::sketch::{Color, Pattern, Sketch};
use crate::worker::Snapshot;

const PATH: Color = Color::rgb(255, 60, 50);
const HOLE: Color = Color::rgb(255, 150, 40);

pub const LEGEND: &[Key] = &[
    Key(Swatch::Arrow, PATH, "From an entity to the void"),
    Key(Swatch::Fill(Pattern::Striped), HOLE, "The hole"),
];

pub fn sketch(sketch: &mut Sketch, snapshot: &Snapshot) {
    for leak in snapshot.leaks() {
        sketch.path(&leak.path, PATH);
        leak.outline.iter().for_each(|pane| sketch.veil(pane, HOLE.alpha(0.55), Pattern::Striped));
        sketch.rim(&leak.outline, HOLE, 3.0);
        if let Some(stray) = leak.at.filter(|_| leak.outline.is_empty()) {
            Bounds::point(stray)
                .grown(12.0)
                .faces()
                .iter()
                .for_each(|face| sketch.line_around(face, HOLE, 2.0));
        }
    }
}
