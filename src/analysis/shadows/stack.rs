//! Lines of sight through so many volumes that the lost bits show as bands.

use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use super::shaders::Sound;
use super::texels::{Texels, UNSEEN, leftover};
use super::volume::Volume;
use crate::geometry::{Bounds, BoxTree};
use crate::problem::{Code, Problem};
use crate::progress::{Cancelled, Progress};
use crate::trace::{PosedScenery, Scenery};
use crate::world::{Moment, World};

/// Lines are tried from each volume's middle to those of this many others.
const NEIGHBOURS: usize = 12;
const FAR: f64 = 8192.0;

/// One line of sight, and the volumes that it passes right through.
struct Stack {
    moment: Moment,
    eye: DVec3,
    at: DVec3,
    volumes: Vec<usize>,
}

pub fn check(
    world: &World,
    scenery: &Scenery,
    volumes: &[Volume],
    sound: &Sound,
    progress: &Progress,
) -> Result<Vec<Problem>, Cancelled> {
    let volumes: Vec<&Volume> = volumes.iter().filter(|volume| sound.contains_key(&volume.shader)).collect();
    let motions = volumes.iter().map(|volume| &volume.model(world).motion);
    let slowest = motions.max_by(|a, b| a.period().unwrap_or(0.0).total_cmp(&b.period().unwrap_or(0.0)));
    let mut stacks = Vec::new();
    for moment in slowest.map(|motion| motion.moments(7)).unwrap_or_default() {
        progress.check()?;
        let sweep = Sweep::new(world, scenery, &volumes, moment);
        stacks.par_extend(
            (0..volumes.len()).into_par_iter().filter_map(|volume| sweep.deepest_through(volume)),
        );
    }
    stacks.sort_by_key(|stack| std::cmp::Reverse(stack.volumes.len()));

    let (mut problems, mut reported) = (Vec::new(), vec![false; volumes.len()]);
    for Stack { moment, eye, at, volumes: members } in stacks {
        if members.iter().any(|&member| reported[member]) {
            continue;
        }
        let texels: Vec<Texels> = members.iter().map(|&member| sound[&volumes[member].shader]).collect();
        let Some(banding) = (2..=texels.len()).find(|&depth| leftover(&texels[..depth]) > UNSEEN) else {
            continue;
        };
        members.iter().for_each(|&member| reported[member] = true);
        let message = format!(
            "{} shadow volumes stack along one line of sight and leave up to {} in 255; with these texels, banding shows from {banding} deep",
            texels.len(),
            leftover(&texels)
        );
        let problem =
            Problem::warning(Code::ShadowStack, message).fix("Use fewer volumes here, or fainter texels.");
        let problem = volumes[members[0]].blame(world, moment, Problem { eye: Some(eye), ..problem.at(at) });
        let named = members.iter().filter_map(|&member| volumes[member].source.brush()).take(8);
        problems
            .push(Problem { time: Some(moment.time).filter(|&time| time > 0.0), ..problem.naming(named) });
    }
    Ok(problems)
}

/// The volumes at one moment.
struct Sweep<'a> {
    world: &'a World,
    volumes: &'a [&'a Volume],
    moment: Moment,
    scenery: PosedScenery<'a>,
    /// Each one's box in the world, and the way back to its own coordinates.
    placed: Vec<(Bounds, DAffine3)>,
    boxes: BoxTree,
}

impl<'a> Sweep<'a> {
    fn new(world: &'a World, scenery: &'a Scenery, volumes: &'a [&'a Volume], moment: Moment) -> Self {
        let placements = volumes.iter().map(|volume| (volume.bounds, volume.model(world).placement(moment)));
        let placed: Vec<_> =
            placements.map(|(bounds, placement)| (bounds.placed(placement), placement.inverse())).collect();
        let boxes = BoxTree::new(placed.iter().map(|(bounds, _)| *bounds));
        Self { world, volumes, moment, scenery: scenery.at(world, moment), placed, boxes }
    }

    fn deepest_through(&self, volume: usize) -> Option<Stack> {
        // A little off the middle, so that no line runs along the seams of a regular shape.
        let middle = |volume: usize| self.placed[volume].0.center() + DVec3::new(0.31, 0.17, 0.23);
        let (at, mut others) = (middle(volume), Vec::new());
        self.world.cluster_at(at)?;
        self.boxes
            .overlapping(self.placed[volume].0.grown(FAR / 4.0), |other| others.push(middle(other) - at));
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
        let [behind, ahead] = [-direction, direction].map(|way| self.scenery.clear_for(at, way, FAR) - 1.0);
        let (eye, reach, mut volumes) = (at - direction * behind, behind + ahead, Vec::new());
        self.boxes.along(eye, direction, reach, |volume| {
            let back = self.placed[volume].1;
            let [outward, inward] = self.volumes[volume].crossings(
                back.transform_point3(eye),
                back.transform_vector3(direction),
                reach,
            );
            volumes.extend(std::iter::repeat_n(volume, outward.min(inward)));
        });
        volumes.sort_unstable();
        Stack { moment: self.moment, eye, at, volumes }
    }
}
