//! Levels of detail as artists write them: a block of text on a dummy, or in a file beside the model.

mod block;
mod file;

pub use block::{Block, Element, Key, LodLevel};
pub use file::{LodFile, Section};

/// Text with its line ends made plain. 3ds Max spells them out in an FBX file.
pub fn plain_lines(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}').replace("&cr;", "\r").replace("&lf;", "\n");
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// A name as it is compared: letter case and the width of spaces make no difference.
pub fn loose_name(name: &str) -> String {
    name.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}
