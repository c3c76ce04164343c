//! Changes to files on disk.

mod atomic;
pub mod lod;
mod shadow_kit;

use std::path::Path;

pub use atomic::{remove_file, write_file, write_png, write_under};
pub use shadow_kit::ShadowKit;

use crate::assets::{Level, read_file, read_intended};
use crate::formats::intended::Intended;
use crate::formats::map::Changes;
use crate::problem::{Code, Fallible, Problem};

/// Marks problems as intended or not, in the file beside a map. The map itself is not touched.
pub fn set_intended(map: &Path, marks: &[String], intended: bool) -> Fallible<()> {
    let bytes = read_intended(map)?.with(marks, intended);
    write_file(&map.with_extension(Intended::EXTENSION), |out| out.write_all(&bytes))
}

/// Writes a level's own text, changed only in the lines concerned.
pub fn write_changed(level: &Level, changes: &Changes, path: &Path) -> Fallible<()> {
    let text = changes.apply_to_text(&level.file.bytes, &level.map, &level.lines);
    write_file(path, |out| out.write_all(&text))
}

/// The same over the map that it was read from, unless something else has written that since.
pub fn save_changes(level: &Level, changes: &Changes, map: &Path) -> Fallible<()> {
    if read_file(map)?.bytes != level.file.bytes {
        return Err(
            Problem::error(Code::File, "The editor has saved the map since, so nothing is written").into()
        );
    }
    write_changed(level, changes, map)
}
