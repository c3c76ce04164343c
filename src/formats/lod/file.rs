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
    /// With the lines that each takes up, counted from 0.
    pub sections: Vec<(Range<usize>, Section)>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Section {
    pub node: String,
    /// It starts on the line after the name.
    pub text: String,
    /// The model's own text when this was saved. Without one, the section always wins.
    pub overrides: Option<String>,
    /// Whether it stands for a dummy, at the model's origin, that the model does not have yet.
    pub is_new: bool,
}

fn node_named(line: &str) -> Option<&str> {
    Some(line.trim().strip_prefix('[')?.strip_suffix(']')?.trim())
}

impl Section {
    /// Whether the artist has changed the node's text since this overrode it.
    pub fn is_outdated_by(&self, own: &str) -> bool {
        self.overrides
            .as_ref()
            .is_some_and(|recorded| !recorded.split_whitespace().eq(own.split_whitespace()))
    }

    fn lines(&self) -> Vec<String> {
        // A property that looks like a node's name or a record must not be read back as one.
        let kept = |line: &str| {
            let is_special = node_named(line).is_some()
                || [OVERRIDES, NEW_DUMMY, "\\"].iter().any(|own| line.trim().starts_with(own));
            format!("{}{line}", if is_special { "\\" } else { "" })
        };
        let record = self.overrides.iter().flat_map(|own| own.trim().split('\n'));
        let name = format!("[{}]", self.node.replace(['\r', '\n'], " "));
        ([name].into_iter().chain(self.text.lines().map(kept)))
            .chain(self.is_new.then(|| NEW_DUMMY.into()))
            .chain(record.map(|line| format!("{OVERRIDES} {line}").trim_end().into()))
            .chain([String::new()])
            .collect()
    }
}

impl LodFile {
    pub const EXTENSION: &str = "lod";

    pub fn parse(bytes: &[u8]) -> Fallible<Self> {
        require_text(bytes).map_err(|problem| Problem { code: Code::LodSyntax, ..*problem })?;
        let lines: Vec<String> = lines_of(bytes).map(|line| plain_lines(&text(line))).collect();
        let mut sections: Vec<(Range<usize>, Section)> = Vec::new();
        for (place, line) in
            lines.iter().enumerate().flat_map(|(place, own)| own.lines().map(move |line| (place, line)))
        {
            match (node_named(line), sections.last_mut()) {
                (Some(node), _) => {
                    sections.push((place..place + 1, Section { node: node.into(), ..Section::default() }))
                }
                (None, Some((range, section))) => {
                    range.end = place + 1;
                    if let Some(recorded) = line.trim().strip_prefix(OVERRIDES) {
                        section.overrides.get_or_insert_default().extend([recorded.trim(), "\n"]);
                    } else if line.trim() == NEW_DUMMY {
                        section.is_new = true;
                    } else {
                        section.text.push_str(line.strip_prefix('\\').unwrap_or(line));
                    }
                    section.text.push('\n');
                }
                (None, None) if line.trim().is_empty() || line.trim().starts_with(['/', ';', '#']) => {}
                (None, None) => {
                    let problem = Problem::error(Code::LodSyntax, "This comes before any `[node name]` line");
                    return Err(problem
                        .fix("Start with the dummy's name in square brackets.")
                        .on_line(place as u32 + 1)
                        .into());
                }
            }
        }
        Ok(Self { bytes: bytes.to_vec(), sections })
    }

    /// The file's bytes with one section put in. The others stay as they were typed.
    pub fn with(&self, section: &Section) -> Vec<u8> {
        let text = if self.bytes.is_empty() { HEADING.as_bytes() } else { &self.bytes };
        let (lines, ending): (Vec<&[u8]>, _) = (lines_of(text).collect(), line_ending(text));
        let old = self.sections.iter().find(|(_, old)| loose_name(&old.node) == loose_name(&section.node));
        let Range { start, end } = old.map_or(lines.len()..lines.len(), |(range, _)| range.clone());
        let mut bytes =
            if start < lines.len() { lines[..start].concat() } else { with_lines(text, None::<&str>) };
        bytes.extend((section.lines().join(ending) + if end < lines.len() { ending } else { "" }).bytes());
        [bytes, lines[end..].concat()].concat()
    }
}
