//! Volumes that go wrong from some place: seen into through an opening, or stood in.

use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use super::volume::Volume;
use crate::analysis::reach::{Reach, Viewer};
use crate::game::Parms;
use crate::geometry::{Winding, spread_over_sphere, triangle_middle, triangle_normal};
use crate::problem::{Code, Problem};
use crate::progress::{Cancelled, Progress};
use crate::trace::{PosedScenery, Scenery};
use crate::world::{Brush, Geometry, Moment};

/// A point counts as in play if an eye can be at most this many units above or below it. The first is a little more
/// than the height of a crouching player's eye over the floor.
const MAX_BELOW_EYE: f64 = 40.0;
const MAX_ABOVE_EYE: f64 = 16.0;

/// How many moments of a mover's cycle are tried.
const MOMENTS_TRIED: u32 = 32;
/// No more of a volume's caps than this are tried, and none with less area in square units.
const MAX_CAPS_TRIED: usize = 96;
const MIN_CAP_AREA: f64 = 1.0;
/// A cap is sampled at its middle, and at this share of the way to each end of its open edge.
const TOWARD_OPEN_EDGE: f64 = 0.8;
/// A sample must have air this many units in front of it.
const AIR_DISTANCE: f64 = 0.5;
/// Eyes are tried at these distances, in those of so many directions that have this cosine to the cap's normal.
const EYE_DISTANCES: [f64; 2] = [96.0, 16.0];
const EYE_DIRECTIONS: usize = 48;
const MIN_EYE_COSINE: f64 = 0.05;
/// A ray goes at most this many units, and stops this many short of the scenery that it meets.
const MAX_RAY_LENGTH: f64 = 16384.0;
const RAY_MARGIN: f64 = 0.1;
/// Eyes are looked for this many units inside a volume's bounds.
const BOUNDS_INSET: f64 = 0.5;
/// The space just behind a face is sampled at these shares of the way from its middle to each corner.
const TOWARD_CORNERS: [f64; 3] = [0.0, 0.4, 0.8];

/// The first problem that each volume has at any moment of its motion.
fn at_any_moment(
    geometry: &Geometry,
    volumes: &[Volume],
    progress: &Progress,
    find: impl Fn(&Volume, Moment, DAffine3) -> Option<Problem> + Sync,
) -> Result<Vec<Problem>, Cancelled> {
    let found = volumes.par_iter().map(|volume| {
        let model = volume.model(geometry);
        progress.check()?;
        for moment in model.motion.moments(MOMENTS_TRIED) {
            if let Some(problem) = find(volume, moment, model.placement(moment)) {
                return Ok(Some(volume.blame(geometry, moment, problem)));
            }
        }
        Ok(None)
    });
    found.filter_map(Result::transpose).collect()
}

/// Volumes that a spectator can see into.
pub fn openings(
    geometry: &Geometry,
    scenery: &Scenery,
    volumes: &[Volume],
    progress: &Progress,
) -> Result<Vec<Problem>, Cancelled> {
    if volumes.iter().all(|volume| volume.caps.is_empty()) {
        return Ok(Vec::new());
    }
    let spectators = Reach::of(Viewer::Spectator, geometry, progress)?;
    at_any_moment(geometry, volumes, progress, |volume, moment, placement| {
        let search = OpeningSearch {
            geometry,
            volume,
            placement,
            scenery: scenery.at(geometry, moment),
            spectators: &spectators,
        };
        let stride = volume.caps.len().div_ceil(MAX_CAPS_TRIED).max(1);
        let caps = volume.caps.iter().filter(|cap| triangle_normal(**cap).length() > 2.0 * MIN_CAP_AREA);
        let mut views = Vec::new();
        let mut outline = Vec::new();
        for &cap in caps.step_by(stride) {
            if let Some(view) = search.view_through(cap) {
                views.push(view);
                outline.push(Winding::from_iter(cap.map(|corner| placement.transform_point3(corner))));
            }
        }
        let view = views.first()?;
        let message =
            "This shadow volume is open, so an inward face is seen directly and brightens what is behind it";
        let problem = Problem::warning(Code::ShadowOpen, message)
            .fix("Give every side the shadow shader, or sink the open end into the caster or the floor.");
        Some(Problem { eye: Some(view.eye), outline, ..problem.at(view.at) })
    })
}

/// An eye, and the place on a cap through which it sees more inward faces than outward. Both are in the world.
struct ViewInside {
    eye: DVec3,
    at: DVec3,
}

/// One volume at one moment.
struct OpeningSearch<'a> {
    geometry: &'a Geometry,
    volume: &'a Volume,
    placement: DAffine3,
    scenery: PosedScenery<'a>,
    spectators: &'a Reach,
}

impl OpeningSearch<'_> {
    fn view_through(&self, cap: [DVec3; 3]) -> Option<ViewInside> {
        let middle = triangle_middle(cap);
        let normal = triangle_normal(cap).normalize();
        let samples = [middle, middle.lerp(cap[0], TOWARD_OPEN_EDGE), middle.lerp(cap[1], TOWARD_OPEN_EDGE)];
        for sample in samples.into_iter().filter(|&sample| self.is_air(sample + normal * AIR_DISTANCE)) {
            for outward in spread_over_sphere(EYE_DIRECTIONS).filter(|way| way.dot(normal) > MIN_EYE_COSINE) {
                for eye in EYE_DISTANCES.map(|distance| sample + outward * distance) {
                    if self.sees_inside(eye, -outward) {
                        return Some(ViewInside {
                            eye: self.placement.transform_point3(eye),
                            at: self.placement.transform_point3(sample),
                        });
                    }
                }
            }
        }
        None
    }

    /// The eye and the direction are in the model's coordinates.
    fn sees_inside(&self, eye: DVec3, direction: DVec3) -> bool {
        if !self.is_air(eye) || self.volume.contains(eye) {
            return false;
        }
        let eye_in_world = self.placement.transform_point3(eye);
        let clear =
            self.scenery.clear_for(eye_in_world, self.placement.transform_vector3(direction), MAX_RAY_LENGTH);
        let crossings = self.volume.crossings(eye, direction, clear - RAY_MARGIN);
        crossings.inward > crossings.outward && self.is_in_play(eye_in_world)
    }

    /// The point is in the model's coordinates.
    fn is_air(&self, point: DVec3) -> bool {
        let geometry = self.geometry;
        let in_world = self.placement.transform_point3(point);
        let leaf = geometry.tree.leaf(geometry.tree.leaf_at(in_world));
        let fills = |brush: &Brush, point| brush.is_opaque() && brush.contains(point, 0.0);
        leaf.cluster.is_some()
            && !leaf.brushes.iter().any(|&brush| fills(&geometry.brushes[brush as usize], in_world))
            && !entity_brushes(geometry, self.volume).iter().any(|brush| fills(brush, point))
    }

    /// Whether an eye is not under the ground or inside a model. What is just too low for an eye counts.
    fn is_in_play(&self, eye: DVec3) -> bool {
        let offsets = [(DVec3::Z, 0.0), (DVec3::Z, MAX_BELOW_EYE), (DVec3::NEG_Z, MAX_ABOVE_EYE)];
        offsets.into_iter().any(|(direction, distance)| {
            self.spectators.eye_near(eye + direction * distance).is_some()
                && self.scenery.clear_for(eye, direction, distance) >= distance
        })
    }
}

/// The brushes of the brush entity that a volume is part of. A volume in the world has none.
fn entity_brushes<'a>(geometry: &'a Geometry, volume: &Volume) -> &'a [Brush] {
    if volume.model == 0 { &[] } else { &geometry.brushes[volume.model(geometry).brushes.clone()] }
}

/// Points a unit behind a volume's faces, in the model's coordinates.
fn points_behind_faces(volume: &Volume) -> impl Iterator<Item = DVec3> {
    volume.faces.iter().flat_map(|face| {
        let corners = face.map(|corner| corner.position);
        let middle = triangle_middle(corners) - triangle_normal(corners).normalize_or_zero();
        corners.into_iter().flat_map(move |corner| TOWARD_CORNERS.map(|share| middle.lerp(corner, share)))
    })
}

/// Volumes that a player's eye can get into.
pub fn entrances(
    geometry: &Geometry,
    volumes: &[Volume],
    progress: &Progress,
) -> Result<Vec<Problem>, Cancelled> {
    let players = Reach::of(Viewer::Player, geometry, progress)?;
    // From a player's eye to the side of their box, less a unit.
    let clearance = geometry.game.player.max.x - 1.0;
    at_any_moment(geometry, volumes, progress, |volume, _, placement| {
        // A volume can be thinner than the gaps between sampled eyes, so points behind its faces are tried too.
        let behind_faces = points_behind_faces(volume)
            .map(|point| placement.transform_point3(point))
            .filter(|&point| players.eye_near(point).is_some());
        let mut eyes =
            players.eyes_in(volume.bounds.placed(placement).grown(-BOUNDS_INSET)).chain(behind_faces);
        // The players' reach allows for the world's brushes already, but not for a mover's.
        let keeps_out = |brush: &Brush, eye: DVec3| {
            geometry.material(brush.contents).is(Parms::SOLID | Parms::PLAYER_CLIP)
                && brush.contains(eye, clearance)
        };
        let model_from_world = placement.inverse();
        let eye = eyes.find(|&eye| {
            let eye = model_from_world.transform_point3(eye);
            volume.contains(eye)
                && !entity_brushes(geometry, volume).iter().any(|brush| keeps_out(brush, eye))
        })?;
        let message =
            "A player's eye can get inside this shadow volume, and then the whole picture is brightened";
        let problem = Problem::warning(Code::ShadowEnterable, message)
            .fix("Keep players out with common/clip, or let the shadow fall where they cannot go.");
        Some(problem.at(eye))
    })
}
