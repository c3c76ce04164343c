//! Names for problems that stay the same when the map is edited elsewhere.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use crate::assets::Level;
use crate::formats::intended::Intended;
use crate::problem::{BrushId, Code, Problem, Source, coordinates};
use crate::world::{Brush, Model, World};

/// A problem is known by its code and by where its culprit is. Numbers and lines change with every
/// edit, and places do not.
pub struct Marks<'a> {
    level: &'a Level,
    world: &'a World,
    brushes: OnceCell<FxHashMap<BrushId, (&'a Brush, &'a Model)>>,
}

impl<'a> Marks<'a> {
    pub fn new(level: &'a Level, world: &'a World) -> Self {
        Self { level, world, brushes: OnceCell::new() }
    }

    /// Gives a problem its mark, and notes whether the mapper has set that.
    pub fn apply(&self, problem: Problem) -> Problem {
        let mark =
            self.subject(&problem).map(|subject| Intended::mark(&format!("{} {subject}", problem.code)));
        Problem { intended: mark.as_ref().is_some_and(|mark| self.level.intended.has(mark)), mark, ..problem }
    }

    fn subject(&self, problem: &Problem) -> Option<String> {
        match (problem.code, problem.culprit) {
            // These are never meant.
            (
                Code::File
                | Code::Graphics
                | Code::Syntax
                | Code::Leak
                | Code::NoEntity
                | Code::NoStructure
                | Code::Limit,
                _,
            ) => None,
            _ if let Some(node) = &problem.node => {
                Some(format!("{node} of {}", problem.file.as_ref()?.rsplit(['/', '\\']).next()?))
            }
            (Code::MissingAsset | Code::Unsupported, _) | (_, None) => {
                Some(problem.message.split('`').nth(1).unwrap_or(&problem.message).to_owned())
            }
            (_, Some(Source::Entity(id))) => {
                let keys = &self.level.map.entity(id).keys;
                Some(format!("{} at {}", keys.classname(), coordinates(keys.origin())))
            }
            (_, Some(culprit)) => {
                self.brush_or_face(culprit).or_else(|| Some(format!("near {}", coordinates(problem.at?))))
            }
        }
    }

    fn brush_or_face(&self, culprit: Source) -> Option<String> {
        let all = || {
            self.world
                .placed_brushes()
                .filter_map(|(brush, model)| Some((brush.source.brush()?, (brush, model))))
                .collect()
        };
        let (brush, model) = self.brushes.get_or_init(all).get(&culprit.brush()?)?;
        Some(match brush.sides.iter().find(|side| side.source == culprit) {
            Some(side) => format!(
                "face at {} facing {}",
                coordinates(side.winding.bounds().center() + model.origin),
                coordinates(side.plane.normal * 100.0)
            ),
            None => format!(
                "brush from {} to {}",
                coordinates(brush.bounds.min + model.origin),
                coordinates(brush.bounds.max + model.origin)
            ),
        })
    }
}
