//! How a leak is shown: where its path ends, and where one stands to see it.

use glam::DVec3;

use super::cells::Cells;
use crate::geometry::{Bounds, SIX_WAYS, Winding, spread_over_sphere, tolerance};

/// How many units a leak's path goes on into the void.
const INTO_THE_VOID: f64 = 160.0;

/// A hole is best seen from as far off as it is wide, within these limits in units.
const MIN_VIEW_DISTANCE: f64 = 128.0;
const MAX_VIEW_DISTANCE: f64 = 768.0;
/// Of this many directions over the sphere, those with at least this cosine to the hole's normal are tried.
const VIEW_DIRECTIONS: usize = 64;
const MIN_VIEW_COSINE: f64 = 0.3;
/// An eye goes at most this share of the way to the wall behind it.
const MAX_SHARE_TO_WALL: f64 = 0.75;
/// An eye gains nothing by being more units than this from the nearest wall.
const ENOUGH_CLEARANCE: f64 = 48.0;
/// A corner of the hole is looked for this share of the way toward the hole's middle.
const CORNER_INSET: f64 = 0.3;
/// How much a square-on view counts in a viewpoint's score. The other three terms count 1 each.
const SQUARE_ON_WEIGHT: f64 = 0.5;
/// An eye must be this many units inside the map on every side.
const EYE_RADIUS: f64 = 0.1;

impl Cells<'_> {
    /// Ends a path at the first corner from which the void is in plain view.
    pub fn cut_short(&self, mut path: Vec<DVec3>, heading: DVec3) -> Vec<DVec3> {
        let tree = &self.space.tree;
        let diagonal = tree.bounds.size().length();
        for (index, &corner) in path.iter().enumerate() {
            let sideways: &[DVec3] = if index > 0 { &SIX_WAYS } else { &[] };
            let escapes = |&&direction: &&DVec3| {
                tree.is_clear(corner + direction * tolerance::ON_PLANE, corner + direction * diagonal)
            };
            if let Some(&direction) = std::iter::once(&heading).chain(sideways).find(escapes) {
                path.truncate(index + 1);
                path.push(corner + direction * INTO_THE_VOID);
                break;
            }
        }
        path
    }

    /// A place inside from which a hole is seen well. `mouth` is the hole's largest polygon.
    pub fn viewpoint(&self, mouth: &Winding, inward: DVec3, inside: &[bool]) -> DVec3 {
        let lift = inward * 2.0 * tolerance::ON_PLANE;
        let start = mouth.center() + lift;
        let best_distance = mouth.area().sqrt().clamp(MIN_VIEW_DISTANCE, MAX_VIEW_DISTANCE);
        let corners: Vec<DVec3> =
            mouth.iter().map(|corner| corner.lerp(mouth.center(), CORNER_INSET) + lift).collect();
        let slanted =
            spread_over_sphere(VIEW_DIRECTIONS).filter(|direction| direction.dot(inward) > MIN_VIEW_COSINE);

        let mut scored = Vec::new();
        for direction in std::iter::once(inward).chain(slanted) {
            let wall = self.first_wall(start, direction);
            let distance = wall.map_or(best_distance, |wall| best_distance.min(wall * MAX_SHARE_TO_WALL));
            let eye = start + direction * distance;
            let around_eye = Bounds::point(eye).grown(EYE_RADIUS).corners();
            if !around_eye.iter().all(|&point| inside[self.space.tree.leaf_at(point) as usize]) {
                continue;
            }
            // A view along the floor, or through a doorway, shows little.
            let clearance = self.walls_around(eye).fold(ENOUGH_CLEARANCE, f64::min);
            let corners_seen = corners.iter().filter(|&&corner| self.sees(corner, eye)).count();
            let score = distance / best_distance
                + clearance / ENOUGH_CLEARANCE
                + SQUARE_ON_WEIGHT * direction.dot(inward)
                + corners_seen as f64 / corners.len() as f64;
            scored.push((eye, score));
        }
        scored.into_iter().max_by(|(_, a), (_, b)| a.total_cmp(b)).map_or(start, |(eye, _)| eye)
    }

    fn sees(&self, from: DVec3, to: DVec3) -> bool {
        self.first_wall(from, (to - from).normalize()).is_none_or(|wall| wall > to.distance(from))
    }
}
