//! The `.intended` file beside a map: one line for each problem that is no mistake.

use rustc_hash::FxHashMap;

use super::lexer::{require_text, text};
use crate::problem::{Fallible, lines_of, with_lines};

const HEADING: &str =
    "// Problems in this map that are intended. Delete a line to be told of its problem again.\n";
const BYTE_ORDER_MARK: char = '\u{feff}';

#[derive(Clone, Debug, Default)]
pub struct Intended {
    /// The file as it was read, so that a change leaves the other lines and their comments alone.
    bytes: Vec<u8>,
    /// Each as it is written, by its lower case. Names of assets and keys ignore case.
    marks: FxHashMap<String, String>,
}

/// A line without its comment, and with single spaces.
fn mark_on(line: &[u8]) -> String {
    let line = text(line);
    let words = line.trim_start_matches(BYTE_ORDER_MARK).split_whitespace();
    words.take_while(|word| !word.starts_with("//")).collect::<Vec<_>>().join(" ")
}

impl Intended {
    pub const EXTENSION: &str = "intended";

    pub fn parse(bytes: &[u8]) -> Fallible<Self> {
        require_text(bytes)?;
        let marks = lines_of(bytes).map(mark_on).map(|mark| (mark.to_ascii_lowercase(), mark));
        Ok(Self { bytes: bytes.to_vec(), marks: marks.collect() })
    }

    /// Any text as a mark, which is one line with no comment in it.
    pub fn mark(text: &str) -> String {
        text.replace("//", "/ /").split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// A mark as the file has it, if it does.
    pub fn find(&self, mark: &str) -> Option<&str> {
        self.marks.get(&mark.to_ascii_lowercase()).map(String::as_str)
    }

    /// The file's bytes with some marks added or taken out.
    pub fn with(&self, marks: &[String], intended: bool) -> Vec<u8> {
        if !intended {
            let is_removed = |found: String| marks.iter().any(|mark| mark.eq_ignore_ascii_case(&found));
            let kept: Vec<_> = lines_of(&self.bytes).filter(|line| !is_removed(mark_on(line))).collect();
            return kept.concat();
        }
        let old = if self.bytes.is_empty() { HEADING.as_bytes() } else { &self.bytes };
        with_lines(old, marks.iter().filter(|mark| self.find(mark).is_none()))
    }
}
