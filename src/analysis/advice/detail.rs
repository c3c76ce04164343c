//! Chooses the brushes to make detail: the first so many of a removal order, and then a few more one by one.

use rustc_hash::FxHashSet;

use super::evaluator::{Evaluation, Evaluator, MAX_TRIAL_CLUSTERS};
use super::removal_order::{Removal, removal_order};
use super::structure::Structure;
use crate::compile::bsp;
use crate::formats::map::Changes;
use crate::problem::BrushId;
use crate::progress::Cancelled;

/// With more portals than this, q3map2's vis takes long enough that fewer are worth a little more drawn.
const MANY_PORTALS: usize = 2000;
/// How much more such a map may draw, as a power of the ratio of portals: halving them may cost 11%.
const DRAW_COST_EXPONENT: f64 = 0.15;
/// Any change to a tree moves what is drawn by about this share.
const NOISE: f64 = 0.01;
/// One removal order is tried for each of these. It is the share of sight that exposing one more plane counts as.
const EXPOSED_PLANE_COSTS: [f64; 2] = [0.0, 0.002];

/// An order is cut where a brush's worth first passes a limit. The lowest limit is under what one sight line
/// among all of a map's is worth, so it takes only brushes that hide nothing.
const MIN_WORTH_LIMIT: f64 = 1e-6;
/// The ratio of each limit to the one before. It is about √2, so two steps double the limit.
const WORTH_LIMIT_RATIO: f64 = 1.41;
/// So many limits reach a worth of 0.66: a brush without which two thirds more of the map would be seen.
const WORTH_LIMITS: i32 = 40;
/// Cuts that differ by at most one brush in this many are tried once. The search for single brushes covers the rest.
const BRUSHES_PER_SKIPPED_BRUSH: usize = 200;
/// An order is given up when a trial has half as many portals again as the best, and this many more.
/// Its later cuts leave more brushes structural, so they would only have more still.
const GIVE_UP_PORTAL_MARGIN: usize = 300;

/// The share of the work budget that each order may use.
const BUDGET_PER_ORDER: f64 = 0.2;
/// The share of the work budget at which the search for detail ends. The rest is left for hints.
const DETAIL_BUDGET: f64 = 0.55;
/// So many single brushes are tried in parallel. It is fixed, so that advice is the same on any number of threads.
const SINGLES_AT_ONCE: usize = 8;

struct DetailSearch<'a> {
    evaluator: &'a Evaluator<'a>,
    /// The portals and the draw cost of the map as it is.
    first_portals: usize,
    first_draw_cost: f64,
    best: Evaluation,
    /// The best trial that was not good enough. For a map that is too large for vis, it is better than no advice.
    fallback: Option<Evaluation>,
}

/// The best trial that is found, which may be `baseline` itself.
pub fn search(evaluator: &Evaluator, baseline: Evaluation) -> Result<Evaluation, Cancelled> {
    let first_pass = bsp::first_pass(evaluator.level, evaluator.quiet)?;
    let structure = Structure::new(&first_pass);
    let mut search = DetailSearch {
        evaluator,
        first_portals: baseline.partition.portals.len(),
        first_draw_cost: baseline.draw_cost,
        best: baseline,
        fallback: None,
    };
    let mut removable = FxHashSet::default();
    for (number, plane_cost) in (1..).zip(EXPOSED_PLANE_COSTS) {
        let order = removal_order(&structure, &evaluator.places, plane_cost, evaluator.quiet)?;
        removable.extend(order.iter().filter_map(|removal| structure.brush_id(removal.brush)));
        search.try_cuts(&structure, &order, BUDGET_PER_ORDER * f64::from(number))?;
    }
    if search.best.partition.clusters.len() > MAX_TRIAL_CLUSTERS
        && let Some(fallback) = search.fallback
    {
        return Ok(fallback);
    }
    search.try_singles(removable)?;
    Ok(search.best)
}

impl DetailSearch<'_> {
    /// Whether a trial has fewer portals than the map, draws little more than the map, and beats the best so far.
    fn is_better(&self, trial: &Evaluation) -> bool {
        let exponent = if self.first_portals > MANY_PORTALS { DRAW_COST_EXPONENT } else { 0.0 };
        let saved = (self.first_portals as f64 / trial.partition.portals.len().max(1) as f64).ln();
        let allowed = NOISE + exponent * saved;
        saved > 0.0 && trial.draw_cost <= self.first_draw_cost + allowed && trial.score() < self.best.score()
    }

    /// Tries ever shorter starts of an order as detail, until `budget` of the work is used.
    fn try_cuts(&mut self, structure: &Structure, order: &[Removal], budget: f64) -> Result<(), Cancelled> {
        for length in cut_lengths(order) {
            if length == 0 || self.evaluator.budget_used() >= budget {
                break;
            }
            let removed: Vec<usize> = order[..length].iter().map(|removal| removal.brush).collect();
            let ids =
                structure.worth_removing(&removed).into_iter().filter_map(|brush| structure.brush_id(brush));
            let Some(trial) = self.evaluator.try_out(as_detail(ids))? else { continue };
            if self.is_better(&trial) {
                self.best = trial;
            } else if trial.partition.portals.len()
                > self.best.partition.portals.len() * 3 / 2 + GIVE_UP_PORTAL_MARGIN
            {
                break;
            } else if self.fallback.as_ref().is_none_or(|fallback| trial.score() < fallback.score()) {
                self.fallback = Some(trial);
            }
        }
        Ok(())
    }

    /// Tries brushes one at a time, those that make the most portals first.
    fn try_singles(&mut self, mut untried: FxHashSet<BrushId>) -> Result<(), Cancelled> {
        while self.evaluator.budget_used() < DETAIL_BUDGET {
            let makers = self.best.partition.portal_makers().into_iter().map(|(brush, _)| brush);
            let singles = makers.filter(|brush| untried.remove(brush)).take(SINGLES_AT_ONCE);
            let guesses: Vec<Changes> =
                singles.map(|brush| self.best.changes.and(&as_detail([brush]))).collect();
            if guesses.is_empty() {
                break;
            }
            let mut promising = self.evaluator.try_all(guesses)?;
            promising.retain(|trial| self.is_better(trial));
            for trial in promising {
                // If another single was kept meanwhile, the two are compiled together.
                let both = self.best.changes.and(&trial.changes);
                let trial = if both == trial.changes { Some(trial) } else { self.evaluator.try_out(both)? };
                if let Some(trial) = trial
                    && self.is_better(&trial)
                    && trial.partition.portals.len() < self.best.partition.portals.len()
                {
                    self.best = trial;
                }
            }
        }
        Ok(())
    }
}

/// How many brushes of an order to try as detail. The most come first, since those maps are the quickest to compile.
fn cut_lengths(order: &[Removal]) -> Vec<usize> {
    let mut lengths = Vec::new();
    for step in (0..WORTH_LIMITS).rev() {
        let limit = MIN_WORTH_LIMIT * WORTH_LIMIT_RATIO.powi(step);
        lengths.push(order.iter().take_while(|removal| removal.worth <= limit).count());
    }
    lengths.dedup_by(|later, kept| *kept - *later <= *kept / BRUSHES_PER_SKIPPED_BRUSH);
    lengths
}

fn as_detail(brushes: impl IntoIterator<Item = BrushId>) -> Changes {
    Changes { detail: brushes.into_iter().map(|brush| (brush, true)).collect(), hints: Vec::new() }
}
