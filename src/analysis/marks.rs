//! Names for problems that stay the same when the map is edited elsewhere.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use crate::assets::Level;
use crate::formats::intended::Intended;
use crate::problem::{BrushId, Code, Problem, Source, coordinates};
use crate::world::{Brush, Geometry, Model};

/// These are never meant, so they cannot be marked.
const UNMARKABLE: [Code; 7] =
    [Code::File, Code::Graphics, Code::Syntax, Code::Leak, Code::NoEntity, Code::NoStructure, Code::Limit];

/// A problem is known by its code and a key: the name that it is about, or else where its culprit is. Numbers,
/// lines and messages change, and those do not.
pub struct Marks<'a> {
    level: &'a Level,
    geometry: &'a Geometry,
    brushes: OnceCell<FxHashMap<BrushId, (&'a Brush, &'a Model)>>,
}

impl<'a> Marks<'a> {
    pub fn new(level: &'a Level, geometry: &'a Geometry) -> Self {
        Self { level, geometry, brushes: OnceCell::new() }
    }

    /// Gives a problem its mark, and notes whether the mapper has set that.
    pub fn apply(&self, problem: Problem) -> Problem {
        let Some(key) = self.key(&problem) else { return problem };
        let mark_for = |key: &String| Intended::mark(&format!("{} {key}", problem.code));
        let mark = mark_for(&key);
        let intended = &self.level.intended;
        let stored = intended.find(&mark).or_else(|| intended.find(&mark_for(problem.alias.as_ref()?)));
        Problem { intended: stored.is_some(), mark: Some(stored.map_or(mark, str::to_owned)), ..problem }
    }

    fn key(&self, problem: &Problem) -> Option<String> {
        if UNMARKABLE.contains(&problem.code) {
            return None;
        }
        if let Some(node) = &problem.node {
            let file_name = problem.file.as_ref()?.rsplit(['/', '\\']).next()?;
            return Some(format!("{node} of {file_name}"));
        }
        if problem.subject.is_some() {
            return problem.subject.clone();
        }
        match problem.culprit? {
            Source::Entity(id) => {
                let keys = self.level.entity(id);
                Some(format!("{} at {}", keys.classname, coordinates(keys.origin)))
            }
            culprit => {
                self.brush_or_face(culprit).or_else(|| Some(format!("near {}", coordinates(problem.at?))))
            }
        }
    }

    fn brush_or_face(&self, culprit: Source) -> Option<String> {
        let all = || {
            self.geometry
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
