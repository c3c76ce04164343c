//! Tells a mapper what to make detail and where to put hints. Each piece is checked by a real compile.
//!
//! `erosion` guesses the order in which brushes matter least, `detail` how far along it to go, and `hints` guesses
//! planes. The `judge` compiles the guesses as far as vis. What it likes is then compiled whole, and measured.

mod detail;
mod erosion;
mod hints;
mod judge;
mod lines;
mod masonry;

use rustc_hash::FxHashSet;
use serde::Serialize;

use self::judge::{Judge, quick_pvs};
use crate::analysis::figures::Figures;
use crate::assets::Level;
use crate::compile;
use crate::formats::map::Changes;
use crate::problem::{BrushId, NamedBrush, Source, grouped, sentence};
use crate::progress::{Cancelled, Progress, Stage};

#[derive(Clone, Debug, Serialize)]
pub struct Advice {
    /// Those to make detail, the one that causes the most portals first.
    pub brushes: Vec<NamedBrush>,
    /// What to do, and the same with its gain.
    #[serde(skip)]
    pub deed: String,
    pub message: String,
    #[serde(flatten)]
    pub changes: Changes,
    /// With the advice before it taken, and then with this too.
    pub before: Figures,
    pub after: Figures,
}

impl Advice {
    pub fn together(pieces: &[Self]) -> Changes {
        pieces.iter().fold(Changes::default(), |all, own| all.and(&own.changes))
    }
}

/// The figures of a map that is sealed, and the advice. Each piece builds on those before it.
pub fn advise(level: &Level, progress: &Progress) -> Result<(Figures, Vec<Advice>), Cancelled> {
    // The compiles within have stages of their own, which are nothing to the user.
    let quiet = &progress.quiet();
    let compile = |level: &Level| {
        let world = compile::finish(compile::survey(level, quiet)?, &Default::default(), quiet)?.world;
        quick_pvs(&world, quiet).map(|pvs| (world, pvs))
    };
    progress.begin(Stage::Advice, judge::EFFORT);
    let (world, pvs) = &compile(level)?;
    let pvs = pvs.as_ref();
    let judge = Judge::new(level, world, progress, quiet);
    let best = detail::search(&judge, judge.start(world, pvs))?;
    let steps = [vec![best.changes.clone()], hints::search(&judge, best)?].concat();

    let ranking = world.portal_makers();
    let (mut advice, mut taken) = (Vec::new(), Changes::default());
    let first = Figures::of(world, pvs);
    let mut before = first;
    for changes in steps.into_iter().filter(|changes| !changes.is_empty()) {
        let both = taken.and(&changes);
        let (world, pvs) = compile(&level.changed(&both))?;
        let after = Figures::of(&world, pvs.as_ref());
        let has_gained = if changes.hints.is_empty() {
            after.portals < before.portals
        } else {
            after.triangles < before.triangles * 0.995
        };
        if world.is_sealed() && has_gained {
            let mut ids: Vec<BrushId> =
                ranking.iter().map(|own| own.0).filter(|id| changes.detail.contains_key(id)).collect();
            let ranked: FxHashSet<BrushId> = ids.iter().copied().collect();
            ids.extend(changes.detail.keys().filter(|id| !ranked.contains(id)));
            let brushes =
                ids.iter().map(|&id| NamedBrush { id, line: level.lines.line(Source::Brush(id)) }).collect();
            let deed = deed(&changes, &ids);
            let message = format!("{deed}: {}", after.gain_over(&before));
            advice.push(Advice { brushes, deed, message, changes, before, after });
            (taken, before) = (both, after);
        }
    }
    Ok((first, advice))
}

fn deed(changes: &Changes, brushes: &[BrushId]) -> String {
    match (changes.hints.first(), brushes) {
        (Some(hint), _) => sentence(format!("add {hint}")),
        (None, [brush]) => format!("Make {brush} detail"),
        (None, _) => format!("Make {} brushes detail", grouped(brushes.len())),
    }
}
