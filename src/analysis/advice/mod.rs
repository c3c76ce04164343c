//! Tells a mapper what to make detail and where to put hints. Each piece is checked by a real compile.
//!
//! `removal_order` sorts the structural brushes by how little they hide, `detail` chooses how many of them to make
//! detail, and `hints` guesses hint planes. The `evaluator` compiles each guess as far as vis and scores it.
//! The best guesses are then compiled whole, and measured.

mod detail;
mod evaluator;
mod hints;
mod removal_order;
mod sight_lines;
mod structure;

use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::Serialize;

use self::evaluator::Evaluator;
pub use self::evaluator::MAX_TRIAL_CLUSTERS;
use crate::analysis::figures::Figures;
use crate::assets::Level;
use crate::formats::map::Changes;
use crate::problem::{BrushId, NamedBrush, Source, grouped, sentence};
use crate::progress::{Cancelled, Progress, Stage};
use crate::world::{Geometry, Pvs};

/// A hint is advised only if a whole compile draws less than this share of the triangles that it drew before.
const MAX_TRIANGLES_AFTER_HINT: f64 = 0.995;

#[derive(Clone, Debug, Serialize)]
pub struct Advice {
    /// The brushes to make detail, the one that causes the most portals first.
    pub brushes: Vec<NamedBrush>,
    /// What to do.
    #[serde(skip)]
    pub action: String,
    /// What to do, and what it gains.
    pub message: String,
    #[serde(flatten)]
    pub changes: Changes,
    /// The figures with all earlier advice taken.
    pub before: Figures,
    /// The figures with this advice taken too.
    pub after: Figures,
}

impl Advice {
    pub fn together(pieces: &[Self]) -> Changes {
        pieces.iter().fold(Changes::default(), |all, piece| all.and(&piece.changes))
    }
}

/// A whole compile. It has no PVS if it has more than [`MAX_TRIAL_CLUSTERS`].
pub struct Measured {
    pub geometry: Arc<Geometry>,
    pub pvs: Option<Arc<Pvs>>,
}

/// The figures of a map that is sealed, and the advice. Each piece builds on those before it.
///
/// `compile` compiles the level with some changes.
pub fn advise(
    level: &Level,
    compile: impl Fn(&Changes) -> Result<Measured, Cancelled>,
    progress: &Progress,
) -> Result<(Figures, Vec<Advice>), Cancelled> {
    // The trials have stages of their own, which the user need not see.
    let quiet = &progress.quiet();
    progress.begin(Stage::Advice, evaluator::WORK_BUDGET);
    let Measured { geometry, pvs } = &compile(&Changes::default())?;
    let pvs = pvs.as_deref();
    let evaluator = Evaluator::new(level, geometry, progress, quiet);
    let best = detail::search(&evaluator, evaluator.baseline(geometry, pvs))?;
    let steps = [vec![best.changes.clone()], hints::search(&evaluator, best)?].concat();

    let ranking: Vec<BrushId> = geometry.portal_makers().into_iter().map(|(id, _)| id).collect();
    let mut advice = Vec::new();
    let mut taken = Changes::default();
    let first = Figures::of(geometry, pvs);
    let mut before = first;
    for changes in steps.into_iter().filter(|changes| !changes.is_empty()) {
        let both = taken.and(&changes);
        let Measured { geometry, pvs } = compile(&both)?;
        let after = Figures::of(&geometry, pvs.as_deref());
        let has_gained = if changes.hints.is_empty() {
            after.portals < before.portals
        } else {
            after.triangles < before.triangles * MAX_TRIANGLES_AFTER_HINT
        };
        if geometry.is_sealed() && has_gained {
            let ids = ranked_brushes(&changes, &ranking);
            let brushes =
                ids.iter().map(|&id| NamedBrush { id, line: level.lines.line(Source::Brush(id)) }).collect();
            let action = action(&changes, &ids);
            let message = format!("{action}: {}", after.gain_over(&before));
            advice.push(Advice { brushes, action, message, changes, before, after });
            taken = both;
            before = after;
        }
    }
    Ok((first, advice))
}

/// The brushes that some changes make detail, in the order of `ranking`. Those that it lacks come last.
fn ranked_brushes(changes: &Changes, ranking: &[BrushId]) -> Vec<BrushId> {
    let mut ids: Vec<BrushId> =
        ranking.iter().copied().filter(|id| changes.detail.contains_key(id)).collect();
    let ranked: FxHashSet<BrushId> = ids.iter().copied().collect();
    ids.extend(changes.detail.keys().filter(|id| !ranked.contains(id)));
    ids
}

/// The sentence that tells the mapper what to do.
fn action(changes: &Changes, brushes: &[BrushId]) -> String {
    match (changes.hints.first(), brushes) {
        (Some(hint), _) => sentence(format!("add {hint}")),
        (None, [brush]) => format!("Make {brush} detail"),
        (None, _) => format!("Make {} brushes detail", grouped(brushes.len())),
    }
}
