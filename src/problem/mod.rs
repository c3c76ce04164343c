//! The one problem type that the window, the terminal and JSON all show.

mod code;
mod error;
mod panic;
mod source;
mod text_file;
mod wording;

use std::fmt;

use glam::DVec3;
use serde::Serialize;

pub use code::Code;
pub use error::Error;
pub use panic::catch_panic;
pub use source::{BrushId, BrushLines, EntityId, EntityLines, Source, SourceLines};
pub use text_file::{TextFile, ends_line, line_ending, lines_of, with_lines};
pub use wording::{coordinates, counted, grouped, sentence, size_of_opening};

use crate::geometry::Winding;

/// Sorts worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

impl Severity {
    pub const ALL: [Self; 3] = [Self::Error, Self::Warning, Self::Note];

    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        }
    }
}

/// Why a map leaks at one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    Gap,
    Detail,
    Translucent,
    Patch,
    BrushEntity,
    EntityOutside,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct NamedBrush {
    #[serde(flatten)]
    pub id: BrushId,
    pub line: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Problem {
    pub code: Code,
    pub severity: Severity,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// The model node whose text has the problem. `line` counts within that text, unless it is in a `.lod` file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node: Option<String>,
    /// The text of that line.
    #[serde(skip)]
    pub quote: Option<String>,
    /// The part of the map at fault. [`Problem::locate`] turns it into a file and a line.
    #[serde(skip)]
    pub culprit: Option<Source>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<DVec3>,
    /// A place from which `at` is seen.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub eye: Option<DVec3>,
    /// The brushes that may be at fault, the likeliest first.
    pub brushes: Vec<NamedBrush>,
    /// The way from an entity to the void, or round an areaportal.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub path: Vec<DVec3>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// Convex polygons that make up the hole, or the part of a face that shows.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub outline: Vec<Winding>,
    /// The area of the outline, in square units.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub area: Option<f64>,
    /// Faces that touch have the same number, and are listed as one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<usize>,
    /// Whether the problem shows only with doors and lifts at the other end of their travel.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub moved: bool,
    /// The second of the timeline at which the problem shows, if it is on something that moves.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<f64>,
    /// The line of an `.intended` file that would mark the problem, if its kind can be marked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mark: Option<String>,
    #[serde(skip)]
    pub intended: bool,
    /// The asset, key or keyword that the problem is about. If there is one, the mark names it and not a place.
    #[serde(skip)]
    pub subject: Option<String>,
    /// What `.intended` files may name in place of `subject`.
    #[serde(skip)]
    pub alias: Option<String>,
    /// Whether the engine would refuse to load the map because of it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stops_engine: bool,
    /// How many places the problem stands for, if it is reported once for all of a kind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<usize>,
}

impl Problem {
    pub fn new(severity: Severity, code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            severity,
            message: message.into(),
            fix: None,
            file: None,
            line: None,
            node: None,
            quote: None,
            culprit: None,
            at: None,
            eye: None,
            brushes: Vec::new(),
            path: Vec::new(),
            cause: None,
            outline: Vec::new(),
            area: None,
            group: None,
            moved: false,
            time: None,
            mark: None,
            intended: false,
            subject: None,
            alias: None,
            stops_engine: false,
            count: None,
        }
    }

    pub fn error(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, message)
    }

    pub fn warning(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, message)
    }

    pub fn note(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Note, code, message)
    }

    /// A limit past which the engine is sure to refuse the map.
    pub fn stopping_engine(message: impl Into<String>) -> Self {
        Self { stops_engine: true, ..Self::error(Code::Limit, message) }
    }

    pub fn fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }

    pub fn at(self, at: DVec3) -> Self {
        Self { at: Some(at), ..self }
    }

    pub fn about(self, subject: impl Into<String>) -> Self {
        Self { subject: Some(subject.into()), ..self }
    }

    /// Whether the problem makes a command fail.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error && !self.intended
    }

    pub fn on_line(self, line: u32) -> Self {
        Self { line: Some(line), ..self }
    }

    pub fn blame(self, culprit: Source) -> Self {
        Self { culprit: Some(culprit), ..self }.naming(culprit.brush())
    }

    pub fn naming(mut self, brushes: impl IntoIterator<Item = BrushId>) -> Self {
        for id in brushes {
            if self.brushes.iter().all(|named| named.id != id) {
                self.brushes.push(NamedBrush { id, line: None });
            }
        }
        self
    }

    /// Says which file the problem is in, and quotes its line from the file's text.
    pub fn in_file(self, file: &TextFile) -> Self {
        Self { file: Some(file.name.clone()), quote: self.line.and_then(|line| file.quote(line)), ..self }
    }

    /// Finds the lines of a problem in a map. A problem that already has a file keeps it.
    pub fn locate(mut self, map: &TextFile, lines: &SourceLines) -> Self {
        for brush in &mut self.brushes {
            brush.line = lines.line(Source::Brush(brush.id));
        }
        if self.file.is_some() {
            return self;
        }
        self.line = self.line.or_else(|| lines.line(self.culprit?));
        self.in_file(map)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{file}:{line}: {}", self.message),
            (Some(file), None) => write!(f, "{file}: {}", self.message),
            (None, _) => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Problem {}

/// Problems as a list shows them: faces that touch share a row, in the place of the first of them.
pub fn rows<'a>(problems: impl IntoIterator<Item = &'a Problem>) -> Vec<Vec<&'a Problem>> {
    let mut rows: Vec<Vec<&Problem>> = Vec::new();
    let mut row_of_group = rustc_hash::FxHashMap::default();
    for problem in problems {
        let row = match problem.group {
            Some(group) => *row_of_group.entry(group).or_insert(rows.len()),
            None => rows.len(),
        };
        if row == rows.len() {
            rows.push(Vec::new());
        }
        rows[row].push(problem);
    }
    rows
}

/// The result of parsing: a value, or the problem in the text that stopped the parser.
pub type Fallible<T> = Result<T, Box<Problem>>;
