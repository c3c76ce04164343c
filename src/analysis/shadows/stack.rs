//! Lines of sight through so many volumes that the lost bits show as bands.

use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use super::shaders::ValidTexels;
use super::texels::{MAX_UNSEEN_ERROR, TexelPair, leftover};
use super::volume::{Crossings, Volume};
use crate::geometry::{Bounds, BoxTree};
use crate::problem::{Code, Problem};
use crate::progress::{Cancelled, Progress};
use crate::trace::{PosedScenery, Scenery};
use crate::world::{Geometry, Moment};

/// Lines are tried from each volume's middle to those of this many others.
const NEIGHBOURS: usize = 12;
/// Those others are within this many units.
const MAX_NEIGHBOUR_DISTANCE: f64 = 2048.0;
/// A line goes at most this many units each way, and stops this many short of the scenery that it meets.
const MAX_LINE_LENGTH: f64 = 8192.0;
const LINE_MARGIN: f64 = 1.0;
/// A line passes this far off a volume's middle, so that it does not run along the seams of a regular shape.
const OFF_MIDDLE: DVec3 = DVec3::new(0.31, 0.17, 0.23);
/// How many moments of the slowest mover's cycle are tried.
const MOMENTS_TRIED: u32 = 7;
const MAX_BRUSHES_NAMED: usize = 8;

/// One line of sight, and the volumes that it passes right through.
struct Stack {
    moment: Moment,
    eye: DVec3,
    at: DVec3,
    volumes: Vec<usize>,
}

pub fn check(
    geometry: &Geometry,
    scenery: &Scenery,
    volumes: &[Volume],
    valid: &ValidTexels,
    progress: &Progress,
) -> Result<Vec<Problem>, Cancelled> {
    let volumes: Vec<&Volume> = volumes.iter().filter(|volume| valid.contains_key(&volume.shader)).collect();
    let motions = volumes.iter().map(|volume| &volume.model(geometry).motion);
    let slowest = motions.max_by(|a, b| a.period().unwrap_or(0.0).total_cmp(&b.period().unwrap_or(0.0)));
    let mut stacks = Vec::new();
    for moment in slowest.map(|motion| motion.moments(MOMENTS_TRIED)).unwrap_or_default() {
        progress.check()?;
        let placed = PlacedVolumes::new(geometry, scenery, &volumes, moment);
        stacks.par_extend(
            (0..volumes.len()).into_par_iter().filter_map(|volume| placed.deepest_through(volume)),
        );
    }
    stacks.sort_by_key(|stack| std::cmp::Reverse(stack.volumes.len()));

    let mut problems = Vec::new();
    let mut reported = vec![false; volumes.len()];
    for Stack { moment, eye, at, volumes: members } in stacks {
        if members.iter().any(|&member| reported[member]) {
            continue;
        }
        let texels: Vec<TexelPair> = members.iter().map(|&member| valid[&volumes[member].shader]).collect();
        let Some(banding) = (2..=texels.len()).find(|&depth| leftover(&texels[..depth]) > MAX_UNSEEN_ERROR)
        else {
            continue;
        };
        for &member in &members {
            reported[member] = true;
        }
        let message = format!(
            "{} shadow volumes stack along one line of sight and leave up to {} in 255; with these texels, banding shows from {banding} deep",
            texels.len(),
            leftover(&texels)
        );
        let problem =
            Problem::warning(Code::ShadowStack, message).fix("Use fewer volumes here, or fainter texels.");
        let problem =
            volumes[members[0]].blame(geometry, moment, Problem { eye: Some(eye), ..problem.at(at) });
        let named =
            members.iter().filter_map(|&member| volumes[member].source.brush()).take(MAX_BRUSHES_NAMED);
        let time = (moment.time > 0.0).then_some(moment.time);
        problems.push(Problem { time, ..problem.naming(named) });
    }
    Ok(problems)
}

/// The volumes at one moment.
struct PlacedVolumes<'a> {
    geometry: &'a Geometry,
    volumes: &'a [&'a Volume],
    moment: Moment,
    scenery: PosedScenery<'a>,
    /// By volume, its box in the world and the transform into its model's coordinates.
    bounds: Vec<Bounds>,
    model_from_world: Vec<DAffine3>,
    boxes: BoxTree,
}

impl<'a> PlacedVolumes<'a> {
    fn new(geometry: &'a Geometry, scenery: &'a Scenery, volumes: &'a [&'a Volume], moment: Moment) -> Self {
        let mut bounds = Vec::new();
        let mut model_from_world = Vec::new();
        for volume in volumes {
            let placement = volume.model(geometry).placement(moment);
            bounds.push(volume.bounds.placed(placement));
            model_from_world.push(placement.inverse());
        }
        let boxes = BoxTree::new(bounds.iter().copied());
        Self {
            geometry,
            volumes,
            moment,
            scenery: scenery.at(geometry, moment),
            bounds,
            model_from_world,
            boxes,
        }
    }

    fn deepest_through(&self, volume: usize) -> Option<Stack> {
        let middle = |volume: usize| self.bounds[volume].center() + OFF_MIDDLE;
        let at = middle(volume);
        self.geometry.cluster_at(at)?;
        let mut others = Vec::new();
        self.boxes.overlapping(self.bounds[volume].grown(MAX_NEIGHBOUR_DISTANCE), |other| {
            others.push(middle(other) - at)
        });
        let nearer = |a: &DVec3, b: &DVec3| a.length_squared().total_cmp(&b.length_squared());
        if others.len() > NEIGHBOURS + 1 {
            others.select_nth_unstable_by(NEIGHBOURS, nearer);
            others.truncate(NEIGHBOURS + 1);
        }
        others.sort_by(nearer);
        let directions =
            others.into_iter().filter_map(DVec3::try_normalize).take(NEIGHBOURS).chain(DVec3::AXES);
        directions.map(|direction| self.along(at, direction)).max_by_key(|stack| stack.volumes.len())
    }

    fn along(&self, at: DVec3, direction: DVec3) -> Stack {
        let [behind, ahead] =
            [-direction, direction].map(|way| self.scenery.clear_for(at, way, MAX_LINE_LENGTH) - LINE_MARGIN);
        let eye = at - direction * behind;
        let length = behind + ahead;
        let mut volumes = Vec::new();
        self.boxes.along(eye, direction, length, |volume| {
            let model_from_world = self.model_from_world[volume];
            let Crossings { outward, inward } = self.volumes[volume].crossings(
                model_from_world.transform_point3(eye),
                model_from_world.transform_vector3(direction),
                length,
            );
            volumes.extend(std::iter::repeat_n(volume, outward.min(inward)));
        });
        volumes.sort_unstable();
        Stack { moment: self.moment, eye, at, volumes }
    }
}
