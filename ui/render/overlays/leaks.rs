//! The way out of a map that leaks.

use super::{Key, Swatch};
use crate::ui::render::sketch::{Color, Sketch};
use crate::worker::Snapshot;

const PATH: Color = Color::rgb(255, 60, 50);

pub const LEGEND: &[Key] = &[Key(Swatch::Arrow, PATH, "From an entity to the void")];

pub fn sketch(sketch: &mut Sketch, snapshot: &Snapshot) {
    snapshot.leak_paths().for_each(|path| sketch.path(path, PATH));
}
