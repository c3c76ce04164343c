//! Changes to how a map is divided. They can be made to the map in memory, or to its text.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use glam::{DVec2, DVec3};
use serde::Serialize;

use super::parse::{DETAIL_BIT, contents_of};
use super::write::points_on;
use super::{Map, Primitive, Projection, ShaderId, Side, brush_text};
use crate::geometry::{Bounds, Plane, Winding, tolerance};
use crate::problem::{BrushId, SourceLines, coordinates, line_ending};

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Changes {
    /// Whether each brush is to be detail, or else structural.
    #[serde(skip)]
    pub detail: BTreeMap<BrushId, bool>,
    pub hints: Vec<Hint>,
}

/// A thin brush with one hint face: the part of a plane that is in a box.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Hint {
    pub normal: DVec3,
    pub through: DVec3,
    pub min: DVec3,
    pub max: DVec3,
}

impl Hint {
    /// The shader of the hint face, and the shader of the other faces.
    pub const SHADERS: [&str; 2] = ["common/hint", "common/skip"];
    /// In units. Only the hint face matters, so any size that an editor can show will do.
    const THICKNESS: f64 = 8.0;

    fn plane(&self) -> Plane {
        Plane { normal: self.normal, dist: self.normal.dot(self.through) }
    }

    pub fn face(&self) -> Option<Winding> {
        let walls = Bounds { min: self.min, max: self.max }.planes();
        Winding::bounded(&self.plane(), walls, tolerance::ROUNDING)
    }

    /// The planes of the brush, the hint face's first. `None` if the plane misses the box.
    fn planes(&self) -> Option<Vec<Plane>> {
        let face = self.face()?;
        let front = self.plane();
        let mut planes = vec![front, front.flipped().pushed(Self::THICKNESS)];
        planes.extend(face.edge_planes(front.normal));
        Some(planes)
    }
}

/// Replaces a range of a file's bytes. An empty range inserts.
struct TextEdit {
    range: Range<usize>,
    replacement: String,
}

impl std::fmt::Display for Hint {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let plane = self.plane();
        match plane.axis() {
            Some(_) => write!(f, "a hint at {plane}"),
            None => write!(f, "a slanting hint through {}", coordinates(self.through)),
        }
    }
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.detail.is_empty() && self.hints.is_empty()
    }

    /// These changes and `more`. Where both name a brush, `more` wins.
    pub fn and(&self, more: &Self) -> Self {
        let mut both = self.clone();
        both.detail.extend(&more.detail);
        both.hints.extend(more.hints.iter().filter(|hint| !self.hints.contains(hint)));
        both
    }

    /// `shaders` are those of [`Hint::SHADERS`].
    pub fn apply(&self, map: &mut Map, shaders: [ShaderId; 2]) {
        for (id, &detail) in &self.detail {
            let primitives = Arc::make_mut(&mut map.entities[id.entity as usize].primitives);
            if let Primitive::Brush(sides) = &mut primitives[id.brush as usize] {
                for side in sides {
                    side.detail = detail;
                }
            }
        }
        for planes in self.hints.iter().filter_map(Hint::planes) {
            let side = |(index, plane): (usize, &Plane)| Side {
                points: points_on(plane, planes.iter().copied()),
                shader: shaders[index.min(1)],
                projection: Projection::Classic { shift: DVec2::ZERO, rotation: 0.0, scale: DVec2::ONE },
                detail: false,
            };
            let brush = Primitive::Brush(planes.iter().enumerate().map(side).collect());
            Arc::make_mut(&mut map.entities[0].primitives).push(brush);
        }
    }

    /// Edits the text that `map` and `lines` were read from. Only the contents number of each changed side
    /// is rewritten, and the hints go after the world's last brush.
    pub fn apply_to_text(&self, text: &[u8], map: &Map, lines: &SourceLines) -> Vec<u8> {
        let mut edits = Vec::new();
        for (id, &detail) in &self.detail {
            let brush = &lines.entities[id.entity as usize].brushes[id.brush as usize];
            edits.extend(brush.flags.iter().filter_map(|&offset| detail_edit(text, offset as usize, detail)));
        }
        let world_end = lines.entities[0].end as usize;
        let first_number = map.entities[0].primitives.len();
        for (number, planes) in (first_number..).zip(self.hints.iter().filter_map(Hint::planes)) {
            let sides: Vec<_> =
                (0..).zip(planes).map(|(index, plane)| (plane, Hint::SHADERS[index.min(1)])).collect();
            // A brace needs a space before it, and a file can be all one line.
            let separator = if text[world_end - 1].is_ascii_whitespace() { "" } else { "\n" };
            let brush = format!("{separator}// brush {number}\n{}", brush_text(&sides, map.dialect()));
            let replacement = brush.replace('\n', line_ending(text));
            edits.push(TextEdit { range: world_end..world_end, replacement });
        }
        apply_edits(text, edits)
    }
}

/// The edit that makes one side detail or structural, unless it is so already.
fn detail_edit(text: &[u8], flags_offset: usize, detail: bool) -> Option<TextEdit> {
    match contents_of(text, flags_offset) {
        Some((range, bits)) => {
            let is_detail = bits & DETAIL_BIT != 0;
            (is_detail != detail).then(|| TextEdit { range, replacement: (bits ^ DETAIL_BIT).to_string() })
        }
        None => detail.then(|| TextEdit {
            range: flags_offset..flags_offset,
            replacement: format!(" {DETAIL_BIT} 0 0"),
        }),
    }
}

fn apply_edits(text: &[u8], mut edits: Vec<TextEdit>) -> Vec<u8> {
    edits.sort_by_key(|edit| edit.range.start);
    let mut changed = Vec::with_capacity(text.len());
    let mut copied_to = 0;
    for TextEdit { range, replacement } in edits {
        changed.extend_from_slice(&text[copied_to..range.start]);
        changed.extend_from_slice(replacement.as_bytes());
        copied_to = range.end;
    }
    changed.extend_from_slice(&text[copied_to..]);
    changed
}
