//! Chooses the brushes to make detail: some way along an order of erosion, and then a few more one by one.

use rustc_hash::FxHashSet;

use super::erosion;
use super::judge::{Judge, MOST_CLUSTERS, Tried};
use super::masonry::Masonry;
use crate::compile;
use crate::formats::map::Changes;
use crate::problem::BrushId;
use crate::progress::Cancelled;

/// With more portals than this, q3map2's vis takes long enough that fewer are worth a little more drawn.
const CROWDED: usize = 2000;
/// How much more: halving the portals may cost 11%.
const TRADE: f64 = 0.15;
/// Any change to a tree moves what is drawn by about this share.
const NOISE: f64 = 0.01;
/// The orders that are tried, by how much they mind digging a niche.
const DIGGING_COSTS: [f64; 2] = [0.0, 0.002];
const SINGLES_AT_ONCE: usize = 8;

/// The best that is found, which may be `start` itself.
pub fn search(judge: &Judge, start: Tried) -> Result<Tried, Cancelled> {
    let (portals, burden) = (start.world.portals.len(), start.burden);
    let trade = if portals > CROWDED { TRADE } else { 0.0 };
    let is_better = |tried: &Tried, best: &Tried| {
        let saved = (portals as f64 / tried.world.portals.len().max(1) as f64).ln();
        let allowed = NOISE + trade * saved;
        saved > 0.0 && tried.burden <= burden + allowed && tried.score() < best.score()
    };
    let survey = compile::survey(judge.level, judge.quiet)?;
    let (masonry, mut best, mut can_go) = (Masonry::new(&survey), start, FxHashSet::default());
    // For a map that is too much for vis, anything is better than no advice.
    let mut second_best: Option<Tried> = None;
    let id = |brush: usize| masonry.brushes[brush].source.brush();
    for (turn, digging) in (1..).zip(DIGGING_COSTS) {
        let (order, worths): (Vec<usize>, Vec<f64>) =
            erosion::order(&masonry, &judge.places, digging, judge.quiet)?.into_iter().unzip();
        can_go.extend(order.iter().copied().filter_map(id));
        let limits = (0..40).rev().map(|step| 1e-6 * 1.41f64.powi(step));
        let mut counts: Vec<usize> =
            limits.map(|most| worths.iter().take_while(|&&worth| worth <= most).count()).collect();
        // Those that differ by a brush or two are left to the singles.
        counts.dedup_by(|later, kept| *kept - *later <= *kept / 200);
        // The barest come first, since they are the quickest to compile.
        for count in
            counts.into_iter().take_while(|&count| count > 0 && judge.spent() < 0.2 * f64::from(turn))
        {
            let Some(tried) =
                judge.try_out(as_detail(masonry.smoothed(&order[..count]).into_iter().filter_map(id)))?
            else {
                continue;
            };
            if is_better(&tried, &best) {
                best = tried;
            } else if tried.world.portals.len() > best.world.portals.len() * 3 / 2 + 300 {
                break;
            } else if second_best.as_ref().is_none_or(|second| tried.score() < second.score()) {
                second_best = Some(tried);
            }
        }
    }
    if let Some(second) = second_best.filter(|_| best.world.clusters.len() > MOST_CLUSTERS) {
        return Ok(second);
    }

    while judge.spent() < 0.55 {
        let makers = best.world.portal_makers().into_iter().map(|(brush, _)| brush);
        let singles: Vec<BrushId> =
            makers.filter(|brush| can_go.remove(brush)).take(SINGLES_AT_ONCE).collect();
        if singles.is_empty() {
            break;
        }
        let promising = judge
            .try_all(singles.into_iter().map(|brush| best.changes.and(&as_detail([brush]))).collect())?;
        let promising: Vec<Tried> = promising.into_iter().filter(|tried| is_better(tried, &best)).collect();
        for tried in promising {
            let both = best.changes.and(&tried.changes);
            let tried = if both == tried.changes { Some(tried) } else { judge.try_out(both)? };
            best = tried
                .filter(|tried| {
                    is_better(tried, &best) && tried.world.portals.len() < best.world.portals.len()
                })
                .unwrap_or(best);
        }
    }
    Ok(best)
}

fn as_detail(brushes: impl IntoIterator<Item = BrushId>) -> Changes {
    Changes { detail: brushes.into_iter().map(|brush| (brush, true)).collect(), hints: Vec::new() }
}
