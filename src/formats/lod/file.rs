//! The `.lod` file beside a model: `[node name]` lines, each followed by that node's text.

use std::ops::Range;

use super::{loose_name, plain_lines};
use crate::formats::lexer::{require_text, text};
use crate::problem::{Code, Fallible, Problem, line_ending, lines_of, with_lines};

const HEADING: &str = "// Levels of detail for the model of this name. Each section overrides its node's own text\n\
    // for as long as that is still what the `overrides` lines say.\n";
const OVERRIDES: &str = "// overrides:";
const NEW_DUMMY: &str = "// new dummy";

#[derive(Clone, Debug, Default)]
pub struct LodFile {
    bytes: Vec<u8>,
    /// Each section with the lines that it takes up, counted from 0.
    pub sections: Vec<(Range<usize>, Section)>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Section {
    pub node: String,
    /// The node's text, which starts on the line after the name.
    pub text: String,
    /// The node's text in the model when the section was saved. Without this, the section always wins.
    pub overrides: Option<String>,
    /// Whether the section stands for a dummy, at the model's origin, that the model does not have yet.
    pub is_new: bool,
}

fn node_named(line: &str) -> Option<&str> {
    Some(line.trim().strip_prefix('[')?.strip_suffix(']')?.trim())
}

/// Puts a backslash before a line of text that would be read back as a node's name or a record.
fn escaped(line: &str) -> String {
    let is_special = node_named(line).is_some()
        || [OVERRIDES, NEW_DUMMY, "\\"].iter().any(|prefix| line.trim().starts_with(prefix));
    if is_special { format!("\\{line}") } else { line.to_owned() }
}

impl Section {
    /// Whether the artist has changed the node's text since this section overrode it.
    pub fn is_outdated_by(&self, model_text: &str) -> bool {
        self.overrides
            .as_ref()
            .is_some_and(|recorded| !recorded.split_whitespace().eq(model_text.split_whitespace()))
    }

    fn lines(&self) -> Vec<String> {
        let mut lines = vec![format!("[{}]", self.node.replace(['\r', '\n'], " "))];
        lines.extend(self.text.lines().map(escaped));
        if self.is_new {
            lines.push(NEW_DUMMY.into());
        }
        if let Some(overrides) = &self.overrides {
            for line in overrides.trim().split('\n') {
                lines.push(format!("{OVERRIDES} {line}").trim_end().into());
            }
        }
        lines.push(String::new());
        lines
    }

    /// Reads one of the lines that follow the node's name.
    fn read_line(&mut self, line: &str) {
        if let Some(recorded) = line.trim().strip_prefix(OVERRIDES) {
            self.overrides.get_or_insert_default().extend([recorded.trim(), "\n"]);
        } else if line.trim() == NEW_DUMMY {
            self.is_new = true;
        } else {
            self.text.push_str(line.strip_prefix('\\').unwrap_or(line));
        }
        // Every line leaves one in the text, so that a problem's line number is right.
        self.text.push('\n');
    }
}

impl LodFile {
    pub const EXTENSION: &str = "lod";

    pub fn parse(bytes: &[u8]) -> Fallible<Self> {
        require_text(bytes).map_err(|problem| Problem { code: Code::LodSyntax, ..*problem })?;
        let lines: Vec<String> = lines_of(bytes).map(|line| plain_lines(&text(line))).collect();
        let mut sections: Vec<(Range<usize>, Section)> = Vec::new();
        // Line ends that were spelt out make several lines of one.
        let numbered =
            lines.iter().enumerate().flat_map(|(index, text)| text.lines().map(move |line| (index, line)));
        for (index, line) in numbered {
            match (node_named(line), sections.last_mut()) {
                (Some(node), _) => {
                    sections.push((index..index + 1, Section { node: node.into(), ..Section::default() }))
                }
                (None, Some((range, section))) => {
                    range.end = index + 1;
                    section.read_line(line);
                }
                (None, None) if line.trim().is_empty() || line.trim().starts_with(['/', ';', '#']) => {}
                (None, None) => {
                    let problem = Problem::error(Code::LodSyntax, "This comes before any `[node name]` line");
                    return Err(problem
                        .fix("Start with the dummy's name in square brackets.")
                        .on_line(index as u32 + 1)
                        .into());
                }
            }
        }
        Ok(Self { bytes: bytes.to_vec(), sections })
    }

    /// The file's bytes with one section put in. The others stay as they were typed.
    pub fn with(&self, section: &Section) -> Vec<u8> {
        let text = if self.bytes.is_empty() { HEADING.as_bytes() } else { &self.bytes };
        let lines: Vec<&[u8]> = lines_of(text).collect();
        let ending = line_ending(text);
        let old = self.sections.iter().find(|(_, old)| loose_name(&old.node) == loose_name(&section.node));
        let Range { start, end } = old.map_or(lines.len()..lines.len(), |(range, _)| range.clone());
        let mut bytes =
            if start < lines.len() { lines[..start].concat() } else { with_lines(text, None::<&str>) };
        bytes.extend(section.lines().join(ending).bytes());
        if end < lines.len() {
            bytes.extend(ending.bytes());
        }
        bytes.extend(lines[end..].concat());
        bytes
    }
}
