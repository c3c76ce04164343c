//! Changes to files on disk.

mod atomic;
pub mod lod;
mod shadow_kit;

use std::path::Path;

pub use atomic::{write_file, write_under};
pub use shadow_kit::ShadowKit;

use crate::assets::read_intended;
use crate::formats::intended::Intended;
use crate::problem::Fallible;

/// Marks problems as intended or not, in the file beside a map. The map itself is not touched.
pub fn set_intended(map: &Path, marks: &[String], intended: bool) -> Fallible<()> {
    let bytes = read_intended(map)?.with(marks, intended);
    write_file(&map.with_extension(Intended::EXTENSION), |out| out.write_all(&bytes))
}
