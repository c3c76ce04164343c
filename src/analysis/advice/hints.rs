//! Tries hint planes about the spawn points that draw the most.
//!
//! Vis counts every place in a cluster, so a hint helps by cutting a viewpoint off from the part of its
//! cluster that sees round a corner, or by doing the same for what is seen.

use std::cmp::Reverse;

use glam::DVec3;

use super::evaluator::{Evaluation, Evaluator};
use crate::formats::map::{Changes, Hint};
use crate::progress::Cancelled;

/// More hints than this are too many to ask of a mapper.
const MAX_HINTS: usize = 12;
/// The hints together may add one portal for every so many that the map has.
const PORTALS_PER_ADDED_PORTAL: usize = 10;
/// Even a small map may gain this many portals.
const MIN_PORTAL_ALLOWANCE: usize = 40;
/// A hint is one more thing for the mapper to look after, so it must save this share of the triangles.
const MIN_GAIN: f64 = 0.01;
/// How far from a viewpoint hints are tried, in world units, in the order of trial.
const DISTANCES: [f64; 3] = [48.0, 128.0, 16.0];
/// At most this many hints are kept from one viewpoint and distance, since each after the first needs another compile.
const MAX_HINTS_PER_ROUND: usize = 3;
/// A hint passes through a point on this grid, in world units, as a mapper would place it.
const GRID: f64 = 8.0;
/// A hint must cut more than this depth off its cluster, in world units, to be worth a compile.
const MIN_CUT_DEPTH: f64 = 24.0;

/// Each result is one hint, which helps when the earlier ones are in place.
pub fn search(evaluator: &Evaluator, mut best: Evaluation) -> Result<Vec<Changes>, Cancelled> {
    let total_triangles = |trial: &Evaluation| trial.triangles.iter().sum::<usize>() as f64;
    let portals = best.partition.portals.len();
    let max_portals = portals + (portals / PORTALS_PER_ADDED_PORTAL).max(MIN_PORTAL_ALLOWANCE);
    let helps = |trial: &Evaluation, best: &Evaluation| {
        trial.partition.portals.len() <= max_portals
            && total_triangles(trial) < total_triangles(best) * (1.0 - MIN_GAIN)
            && trial.score() < best.score()
    };
    let mut spawns: Vec<usize> = (0..evaluator.spawns.len()).collect();
    spawns.sort_by_key(|&spawn| Reverse(best.triangles[spawn]));
    let mut found = Vec::new();
    let rounds =
        DISTANCES.into_iter().flat_map(|distance| spawns.iter().map(move |&spawn| (distance, spawn)));
    for (distance, spawn) in rounds {
        if evaluator.budget_used() >= 1.0 || found.len() >= MAX_HINTS {
            break;
        }
        let as_changes = |hint| Changes { hints: vec![hint], ..Changes::default() };
        let hints = hints_around(&best, evaluator.spawns[spawn], distance);
        let guesses = hints.into_iter().map(|hint| best.changes.and(&as_changes(hint)));
        let mut trials = evaluator.try_all(guesses.collect())?;
        trials.retain(|trial| helps(trial, &best));
        trials.sort_by(|a, b| a.score().total_cmp(&b.score()));
        trials.truncate(MAX_HINTS_PER_ROUND.min(MAX_HINTS - found.len()));
        for (rank, trial) in trials.into_iter().enumerate() {
            let hint = as_changes(trial.changes.hints[trial.changes.hints.len() - 1]);
            let trial = if rank == 0 { Some(trial) } else { evaluator.try_out(best.changes.and(&hint))? };
            if let Some(better) = trial.filter(|trial| helps(trial, &best)) {
                best = better;
                found.push(hint);
            }
        }
    }
    Ok(found)
}

/// Upright planes on eight sides, and level ones above and below, where they cut the viewpoint's cluster.
fn hints_around(best: &Evaluation, eye: DVec3, distance: f64) -> Vec<Hint> {
    let Some(cluster) = best.partition.cluster_at(eye) else { return Vec::new() };
    let corners: Vec<DVec3> =
        best.partition.cluster_faces(cluster).flat_map(|face| face.winding.iter().copied()).collect();
    let flat = [-1.0, 0.0, 1.0].into_iter().flat_map(|x| [-1.0, 0.0, 1.0].map(|y| DVec3::new(x, y, 0.0)));
    let normals = flat.chain([DVec3::Z, DVec3::NEG_Z]).filter_map(DVec3::try_normalize);
    let planes = normals.map(|normal| (normal, ((eye + normal * distance) / GRID).round() * GRID));
    let cutting =
        planes.filter(|(normal, at)| corners.iter().any(|corner| normal.dot(corner - at) > MIN_CUT_DEPTH));
    cutting.map(|(normal, at)| best.partition.hint_through(at, normal)).collect()
}
