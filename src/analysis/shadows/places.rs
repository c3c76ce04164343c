//! Volumes that go wrong from some place: seen into through an opening, or stood in.

use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use super::volume::Volume;
use crate::analysis::reach::{Reach, Viewer};
use crate::formats::shader::contents;
use crate::geometry::{Winding, spread_over_sphere, triangle_middle, triangle_normal};
use crate::problem::{Code, Problem};
use crate::progress::{Cancelled, Progress};
use crate::trace::{PosedScenery, Scenery};
use crate::world::{Brush, Model, Moment, World};

/// How many moments of a mover's round are tried.
const STEPS: u32 = 32;
/// A volume's lids are tried at no more places than this.
const MOST_SAMPLES: usize = 96;
const FAR: f64 = 16384.0;

/// The first problem that each volume has at any moment of its motion.
fn at_any_moment(
    world: &World,
    volumes: &[Volume],
    progress: &Progress,
    find: impl Fn(&Volume, Moment, DAffine3) -> Option<Problem> + Sync,
) -> Result<Vec<Problem>, Cancelled> {
    let found = volumes.par_iter().map(|volume| {
        let model = volume.model(world);
        progress.check()?;
        Ok(model.motion.moments(STEPS).into_iter().find_map(|moment| {
            Some(volume.blame(world, moment, find(volume, moment, model.placement(moment))?))
        }))
    });
    found.filter_map(Result::transpose).collect()
}

fn with_contents<'a>(world: &'a World, model: &Model, bits: u32) -> impl Iterator<Item = &'a Brush> {
    let own = world.brushes[model.brushes.clone()].iter();
    own.filter(move |brush| world.material(brush.contents).shader.contents & bits != 0)
}

pub fn openings(
    world: &World,
    scenery: &Scenery,
    volumes: &[Volume],
    progress: &Progress,
) -> Result<Vec<Problem>, Cancelled> {
    if volumes.iter().all(|volume| volume.lids.is_empty()) {
        return Ok(Vec::new());
    }
    let spectators = Reach::of(Viewer::Spectator, world, progress)?;
    at_any_moment(world, volumes, progress, |volume, moment, placement| {
        let opening =
            Opening { world, volume, placement, scenery: scenery.at(world, moment), spectators: &spectators };
        let lids = volume.lids.iter().filter(|lid| triangle_normal(**lid).length() > 2.0);
        let lids = lids.step_by(volume.lids.len().div_ceil(MOST_SAMPLES).max(1));
        let seen: Vec<_> = lids.filter_map(|lid| Some((lid, opening.seen_through(*lid)?))).collect();
        let (eye, at) = seen.first()?.1;
        let message =
            "This shadow volume is open, so an inward face is seen directly and brightens what is behind it";
        let problem = Problem::warning(Code::ShadowOpen, message)
            .fix("Give every side the shadow shader, or sink the open end into the caster or the floor.");
        let placed =
            |lid: &[DVec3; 3]| Winding::from_iter(lid.map(|corner| placement.transform_point3(corner)));
        Some(Problem {
            eye: Some(eye),
            outline: seen.iter().map(|(lid, _)| placed(lid)).collect(),
            ..problem.at(at)
        })
    })
}

struct Opening<'a> {
    world: &'a World,
    volume: &'a Volume,
    placement: DAffine3,
    scenery: PosedScenery<'a>,
    spectators: &'a Reach,
}

impl Opening<'_> {
    /// An eye, and the place on a lid through which it sees more inward faces than outward.
    fn seen_through(&self, lid: [DVec3; 3]) -> Option<(DVec3, DVec3)> {
        let (middle, normal) = (triangle_middle(lid), triangle_normal(lid).normalize());
        let places = [middle, middle.lerp(lid[0], 0.8), middle.lerp(lid[1], 0.8)];
        let places = places.into_iter().filter(|&place| self.is_air(place + normal * 0.5));
        let eyes = places.flat_map(|place| {
            let ways = spread_over_sphere(48).filter(|way| way.dot(normal) > 0.05);
            ways.flat_map(move |way| [96.0, 16.0].map(|distance| (place + way * distance, -way, place)))
        });
        let placed = |point| self.placement.transform_point3(point);
        let mut seen = eyes.filter(|&(eye, direction, _)| {
            let reach = || self.scenery.clear_for(placed(eye), self.placement.transform_vector3(direction), FAR);
            self.is_air(eye)
                && !self.volume.contains(eye)
                && matches!(self.volume.crossings(eye, direction, reach() - 0.1), [outward, inward] if inward > outward)
                && self.is_in_play(placed(eye))
        });
        seen.next().map(|(eye, _, place)| (placed(eye), placed(place)))
    }

    /// For a point of the model's own.
    fn is_air(&self, point: DVec3) -> bool {
        let (world, placed) = (self.world, self.placement.transform_point3(point));
        let leaf = world.tree.leaf(world.tree.leaf_at(placed));
        let fills = |brush: &Brush, point| brush.is_opaque() && brush.contains(point, 0.0);
        let own = if self.volume.model == 0 { 0..0 } else { self.volume.model(world).brushes.clone() };
        leaf.cluster.is_some()
            && !leaf.brushes.iter().any(|&brush| fills(&world.brushes[brush as usize], placed))
            && !world.brushes[own].iter().any(|brush| fills(brush, point))
    }

    /// Whether it is not under the ground or inside a model. What is just too low for an eye counts.
    fn is_in_play(&self, eye: DVec3) -> bool {
        [(DVec3::Z, 0.0), (DVec3::Z, 40.0), (DVec3::NEG_Z, 16.0)].into_iter().any(|(way, distance)| {
            self.spectators.eye_near(eye + way * distance).is_some()
                && self.scenery.clear_for(eye, way, distance) >= distance
        })
    }
}

pub fn entrances(world: &World, volumes: &[Volume], progress: &Progress) -> Result<Vec<Problem>, Cancelled> {
    /// From a player's eye to the side of their box.
    const ELBOW_ROOM: f64 = 14.0;
    let players = Reach::of(Viewer::Player, world, progress)?;
    at_any_moment(world, volumes, progress, |volume, _, placement| {
        let (model, back) = (volume.model(world), placement.inverse());
        // A volume can be thinner than the gaps between sampled eyes, so its own inside is tried too.
        let own = volume.faces.iter().map(|face| face.map(|corner| corner.0)).flat_map(|face| {
            let middle = triangle_middle(face) - triangle_normal(face).normalize_or_zero();
            face.map(|corner| {
                [0.0, 0.4, 0.8].map(|share| placement.transform_point3(middle.lerp(corner, share)))
            })
        });
        let own = own.flatten().filter(|&point| players.eye_near(point).is_some());
        let mut eyes = players.eyes_in(volume.bounds.placed(placement).grown(-0.5)).chain(own);
        // The world's own brushes are in the players' reach already. A mover's are not.
        let blocking = if volume.model == 0 { 0 } else { contents::SOLID | contents::PLAYER_CLIP };
        let is_kept_out = |eye| {
            blocking != 0
                && with_contents(world, model, blocking).any(|brush| brush.contains(eye, ELBOW_ROOM))
        };
        let eye = eyes.find(
            |&eye| matches!(back.transform_point3(eye), own if volume.contains(own) && !is_kept_out(own)),
        )?;
        let message =
            "A player's eye can get inside this shadow volume, and then the whole picture is brightened";
        let problem = Problem::warning(Code::ShadowEnterable, message)
            .fix("Keep players out with common/clip, or let the shadow fall where they cannot go.");
        Some(problem.at(eye))
    })
}
