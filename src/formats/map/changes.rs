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
    /// Whether each is to be detail, or else structural.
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
    /// Of its one face, and of the rest.
    pub const SHADERS: [&str; 2] = ["common/hint", "common/skip"];
    const THICKNESS: f64 = 8.0;

    fn plane(&self) -> Plane {
        Plane { normal: self.normal, dist: self.normal.dot(self.through) }
    }

    pub fn face(&self) -> Option<Winding> {
        let walls = Bounds { min: self.min, max: self.max }.planes();
        Winding::bounded(&self.plane(), walls, tolerance::ROUNDING)
    }

    /// The hint face first. There are none if the plane misses the box.
    fn planes(&self) -> Vec<Plane> {
        let (front, Some(face)) = (self.plane(), self.face()) else { return Vec::new() };
        [front, front.flipped().pushed(Self::THICKNESS)]
            .into_iter()
            .chain(face.edge_planes(front.normal))
            .collect()
    }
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

    /// Later ones win.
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
                sides.iter_mut().for_each(|side| side.detail = detail);
            }
        }
        for planes in self.hints.iter().map(Hint::planes).filter(|planes| !planes.is_empty()) {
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

    /// The text that `map` and `lines` were read from, with one number a side changed and the hints after the world's last brush.
    pub fn apply_to_text(&self, text: &[u8], map: &Map, lines: &SourceLines) -> Vec<u8> {
        let mut edits: Vec<(Range<usize>, String)> = Vec::new();
        for (id, &detail) in &self.detail {
            for &end in &lines.entities[id.entity as usize].brushes[id.brush as usize].flags {
                let bit = if detail { DETAIL_BIT } else { 0 };
                edits.extend(match contents_of(text, end as usize) {
                    Some((span, bits)) => {
                        (bits & DETAIL_BIT != bit).then(|| (span, (bits ^ DETAIL_BIT).to_string()))
                    }
                    None => detail.then(|| (end as usize..end as usize, format!(" {bit} 0 0"))),
                });
            }
        }
        let line_end = line_ending(text);
        let end = lines.entities[0].end as usize;
        let hints = self.hints.iter().map(Hint::planes).filter(|planes| !planes.is_empty());
        for (number, planes) in (map.entities[0].primitives.len()..).zip(hints) {
            let sides: Vec<_> =
                (0..).zip(planes).map(|(index, plane)| (plane, Hint::SHADERS[index.min(1)])).collect();
            // A brace needs a space before it, and a file can be all one line.
            let lead = if text[end - 1].is_ascii_whitespace() { "" } else { "\n" };
            let brush = format!("{lead}// brush {number}\n{}", brush_text(&sides, map.dialect()));
            edits.push((end..end, brush.replace('\n', line_end)));
        }
        edits.sort_by_key(|(span, _)| span.start);
        let (mut changed, mut done) = (Vec::with_capacity(text.len()), 0);
        for (span, new) in edits {
            changed.extend([&text[done..span.start], new.as_bytes()].concat());
            done = span.end;
        }
        [&changed, &text[done..]].concat()
    }
}
