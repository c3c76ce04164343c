//! Tries hint planes about the spawn points that draw the most.
//!
//! Vis counts every place in a cluster, so a hint helps by cutting a viewpoint off from the part of its
//! cluster that sees round a corner, or by doing the same for what is seen.

use std::cmp::Reverse;

use glam::DVec3;

use super::judge::{Judge, Tried};
use crate::formats::map::{Changes, Hint};
use crate::progress::Cancelled;

const MOST_HINTS: usize = 12;
/// Together they may add this many portals, or a tenth if that is more.
const MORE_PORTALS: usize = 40;
/// A hint is one more thing for the mapper to look after, so it must save this share of the triangles.
const LEAST_GAIN: f64 = 0.01;
/// It is this far from its viewpoint.
const DISTANCES: [f64; 3] = [48.0, 128.0, 16.0];

/// Each is one hint, which helps after those before it.
pub fn search(judge: &Judge, mut best: Tried) -> Result<Vec<Changes>, Cancelled> {
    let total = |tried: &Tried| tried.triangles.iter().sum::<usize>() as f64;
    let most = best.world.portals.len() + (best.world.portals.len() / 10).max(MORE_PORTALS);
    let helps = |tried: &Tried, best: &Tried| {
        tried.world.portals.len() <= most
            && total(tried) < total(best) * (1.0 - LEAST_GAIN)
            && tried.score() < best.score()
    };
    let mut spawns: Vec<usize> = (0..judge.spawns.len()).collect();
    spawns.sort_by_key(|&spawn| Reverse(best.triangles[spawn]));
    let mut found = Vec::new();
    for (distance, &spawn) in
        DISTANCES.into_iter().flat_map(|distance| spawns.iter().map(move |spawn| (distance, spawn)))
    {
        if judge.spent() >= 1.0 || found.len() >= MOST_HINTS {
            break;
        }
        let one = |hint| Changes { hints: vec![hint], ..Changes::default() };
        let hints = around(&best, judge.spawns[spawn], distance);
        let mut tried =
            judge.try_all(hints.into_iter().map(|hint| best.changes.and(&one(hint))).collect())?;
        tried.retain(|tried| helps(tried, &best));
        tried.sort_by(|a, b| a.score().total_cmp(&b.score()));
        for (place, tried) in tried.into_iter().take(3.min(MOST_HINTS - found.len())).enumerate() {
            let hint = one(tried.changes.hints[tried.changes.hints.len() - 1]);
            let tried = if place == 0 { Some(tried) } else { judge.try_out(best.changes.and(&hint))? };
            if let Some(better) = tried.filter(|tried| helps(tried, &best)) {
                best = better;
                found.push(hint);
            }
        }
    }
    Ok(found)
}

/// Upright planes on eight sides, and level ones above and below, where they cut the viewpoint's cluster.
fn around(best: &Tried, eye: DVec3, distance: f64) -> Vec<Hint> {
    let Some(cluster) = best.world.cluster_at(eye) else { return Vec::new() };
    let corners: Vec<DVec3> =
        best.world.cluster_faces(cluster).flat_map(|face| face.winding.iter().copied()).collect();
    let flat = [-1.0, 0.0, 1.0].into_iter().flat_map(|x| [-1.0, 0.0, 1.0].map(|y| DVec3::new(x, y, 0.0)));
    let normals = flat.chain([DVec3::Z, DVec3::NEG_Z]).filter_map(DVec3::try_normalize);
    let planes = normals.map(|normal| (normal, ((eye + normal * distance) / 8.0).round() * 8.0));
    let cutting = planes.filter(|(normal, at)| corners.iter().any(|corner| normal.dot(corner - at) > 24.0));
    cutting.map(|(normal, at)| best.world.hint_through(at, normal)).collect()
}
