//! Containers whose last level ends while they can still be seen.

use glam::DVec3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::assets::Container;
use crate::geometry::Bounds;
use crate::problem::{Code, Problem, Source, grouped};
use crate::progress::{Cancelled, Progress};
use crate::trace::{PosedScenery, Scenery};
use crate::world::{Instance, Moment, World};

/// Places are thinned out so that all containers together try about this many.
const MOST_TRIES: usize = 2_000_000;

/// The corners of the clusters, drawn a little way in. The furthest place in any room is one of them.
fn corners(world: &World) -> Vec<DVec3> {
    let corners = world.walls.iter().flat_map(|wall| {
        let inward =
            wall.plane.normal * if world.tree.leaf(wall.leaves[0]).cluster.is_some() { 8.0 } else { -8.0 };
        let middle = wall.winding.center();
        wall.winding.iter().map(move |corner| corner.move_towards(middle, 8.0) + inward)
    });
    corners.filter(|&corner| world.cluster_at(corner).is_some()).collect()
}

/// One problem for each container, however many instances of it there are.
pub fn check(world: &World, progress: &Progress) -> Result<Vec<Problem>, Cancelled> {
    let all: Vec<(&Instance, &Container)> = world
        .instances
        .iter()
        .flat_map(|own| own.asset.containers.iter().map(move |container| (own, container)))
        .collect();
    if all.is_empty() || !world.seal.has_inside() {
        return Ok(Vec::new());
    }
    let places = corners(world);
    let places: Vec<DVec3> =
        places.iter().copied().step_by((places.len() * all.len()).div_ceil(MOST_TRIES).max(1)).collect();
    // Models do not count as cover, since they may have vanished too.
    let scenery = Scenery::new(world, |own| {
        world.material(own.shader).hides() && !matches!(own.sources[0], Source::Model { .. })
    });
    let scenery = scenery.at(world, Moment::default());
    let found = all.par_iter().map(|&(instance, container)| {
        progress.check().map(|()| seen_beyond(world, &scenery, &places, instance, container))
    });

    let (mut worst, mut row_of) = (Vec::<(Sighting, usize)>::new(), FxHashMap::default());
    for sighting in found.collect::<Result<Vec<_>, _>>()?.into_iter().flatten() {
        let row = *row_of.entry(std::ptr::from_ref(sighting.container)).or_insert(worst.len());
        match worst.get_mut(row) {
            Some((known, count)) => {
                (*known, *count) =
                    (if sighting.excess() > known.excess() { sighting } else { *known }, *count + 1)
            }
            None => worst.push((sighting, 1)),
        }
    }
    Ok(worst.into_iter().map(|(sighting, count)| sighting.problem(count)).collect())
}

#[derive(Clone, Copy)]
struct Sighting<'a> {
    instance: &'a Instance,
    container: &'a Container,
    last: usize,
    at: DVec3,
    eye: DVec3,
}

fn seen_beyond<'a>(
    world: &World,
    scenery: &PosedScenery,
    places: &[DVec3],
    instance: &'a Instance,
    container: &'a Container,
) -> Option<Sighting<'a>> {
    let levels = &container.block.levels;
    let last = (0..levels.len())
        .filter(|&level| !container.members[level].is_empty())
        .max_by(|&a, &b| levels[a].end.total_cmp(&levels[b].end))?;
    let placement = instance.placement_at(world, Moment::default());
    let (at, end) = (placement.transform_point3(container.at), levels[last].end * instance.scale());
    let bounds: Bounds = container.members[last]
        .iter()
        .map(|member| instance.asset.model.nodes[member.node].bounds())
        .collect();
    let targets = [bounds.center(), bounds.center().with_z(bounds.max.z)]
        .map(|target| placement.transform_point3(target));
    let mut beyond: Vec<DVec3> = places.iter().copied().filter(|place| place.distance(at) >= end).collect();
    beyond.sort_by(|a, b| b.distance_squared(at).total_cmp(&a.distance_squared(at)));
    let sees = |eye: DVec3, target: DVec3| {
        let (direction, distance) = (target - eye).normalize_and_length();
        world.tree.is_clear(eye, target) && scenery.clear_for(eye, direction, distance) >= distance
    };
    let eye = beyond.into_iter().find(|&eye| targets.iter().any(|&target| sees(eye, target)))?;
    Some(Sighting { instance, container, last, at, eye })
}

impl Sighting<'_> {
    /// Its distance in the model's own units.
    fn excess(&self) -> f64 {
        self.eye.distance(self.at) / self.instance.scale()
    }

    fn problem(self, count: usize) -> Problem {
        let level = &self.container.block.levels[self.last];
        let others = if count > 1 { format!(", as do {} more like it", count - 1) } else { String::new() };
        let message = format!(
            "Entity {} vanishes {} units away and can be seen from {}{others}",
            self.instance.entity,
            grouped((level.end * self.instance.scale()) as usize),
            grouped(self.eye.distance(self.at) as usize)
        );
        let problem = Problem::warning(Code::LodVanish, message)
            .fix(format!("End the last level at {} or more.", (self.excess() + 16.0).ceil()));
        self.container.place(
            Problem { eye: Some(self.eye), ..problem }
                .on_line(level.line)
                .at(self.at)
                .blame(Source::Entity(self.instance.entity)),
        )
    }
}
