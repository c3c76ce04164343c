//! Containers whose last level ends while they can still be seen.

use glam::DVec3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::assets::Container;
use crate::geometry::Bounds;
use crate::problem::{Code, Problem, Source, grouped};
use crate::progress::{Cancelled, Progress};
use crate::trace::{PosedScenery, Scenery};
use crate::world::{Geometry, Instance, Moment};

/// Viewpoints are thinned out so that all containers together try about this many.
const MAX_TRIES: usize = 2_000_000;
/// A viewpoint is this many units from the walls of its corner.
const CORNER_INSET: f64 = 8.0;
/// The suggested end of a range is this many model units beyond the furthest viewpoint.
const SUGGESTED_MARGIN: f64 = 16.0;

/// Names a container of a model, whichever instance of the model it is seen in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ContainerId<'a> {
    model_path: &'a str,
    index: usize,
}

/// One container of one instance.
#[derive(Clone, Copy)]
struct InstanceContainer<'a> {
    id: ContainerId<'a>,
    instance: &'a Instance,
    container: &'a Container,
}

/// A container that is seen from beyond the end of its last level.
#[derive(Clone, Copy)]
struct Vanishing<'a> {
    placed: InstanceContainer<'a>,
    last_level: usize,
    at: DVec3,
    eye: DVec3,
}

/// One problem for each container, however many instances of it there are.
pub fn check(geometry: &Geometry, progress: &Progress) -> Result<Vec<Problem>, Cancelled> {
    let containers = placed_containers(geometry);
    if containers.is_empty() || !geometry.seal.has_inside() {
        return Ok(Vec::new());
    }
    let corners = cluster_corners(geometry);
    let stride = (corners.len() * containers.len()).div_ceil(MAX_TRIES).max(1);
    let viewpoints: Vec<DVec3> = corners.into_iter().step_by(stride).collect();
    // Models do not count as cover, since they may have vanished too.
    let scenery = Scenery::new(geometry, |surface| {
        geometry.material(surface.shader).hides() && !matches!(surface.sources[0], Source::Model { .. })
    });
    let scenery = scenery.at(geometry, Moment::default());
    let found = containers.par_iter().map(|&placed| {
        progress.check()?;
        Ok(seen_beyond(geometry, &scenery, &viewpoints, placed))
    });
    let found: Vec<Option<Vanishing>> = found.collect::<Result<_, Cancelled>>()?;

    let mut groups: Vec<Vec<Vanishing>> = Vec::new();
    let mut group_of: FxHashMap<ContainerId, usize> = FxHashMap::default();
    for vanishing in found.into_iter().flatten() {
        let group = *group_of.entry(vanishing.placed.id).or_insert(groups.len());
        if group == groups.len() {
            groups.push(Vec::new());
        }
        groups[group].push(vanishing);
    }
    Ok(groups.iter().map(|group| furthest(group).problem(group.len())).collect())
}

fn placed_containers(geometry: &Geometry) -> Vec<InstanceContainer<'_>> {
    let mut containers = Vec::new();
    for instance in &geometry.instances {
        for (index, container) in instance.asset.containers.iter().enumerate() {
            let id = ContainerId { model_path: &instance.asset.path, index };
            containers.push(InstanceContainer { id, instance, container });
        }
    }
    containers
}

/// The corners of the clusters, drawn a little way in. The furthest place in any room is one of them.
fn cluster_corners(geometry: &Geometry) -> Vec<DVec3> {
    let corners = geometry.walls.iter().flat_map(|wall| {
        let faces_cluster = geometry.tree.leaf(wall.leaves[0]).cluster.is_some();
        let inward = wall.plane.normal * if faces_cluster { CORNER_INSET } else { -CORNER_INSET };
        let middle = wall.winding.center();
        wall.winding.iter().map(move |corner| corner.move_towards(middle, CORNER_INSET) + inward)
    });
    corners.filter(|&corner| geometry.cluster_at(corner).is_some()).collect()
}

/// Finds the furthest viewpoint that sees a container from beyond the end of its last level.
fn seen_beyond<'a>(
    geometry: &Geometry,
    scenery: &PosedScenery,
    viewpoints: &[DVec3],
    placed: InstanceContainer<'a>,
) -> Option<Vanishing<'a>> {
    let InstanceContainer { instance, container, .. } = placed;
    let levels = &container.block.levels;
    let last_level = (0..levels.len())
        .filter(|&level| !container.members[level].is_empty())
        .max_by(|&a, &b| levels[a].end.total_cmp(&levels[b].end))?;
    let placement = geometry.placement_of(instance, Moment::default());
    let at = placement.transform_point3(container.at);
    let end = levels[last_level].end * instance.scale();
    let bounds: Bounds = container.members[last_level]
        .iter()
        .map(|member| instance.asset.model.nodes[member.node].bounds())
        .collect();
    let targets = [bounds.center(), bounds.center().with_z(bounds.max.z)]
        .map(|target| placement.transform_point3(target));
    let mut beyond: Vec<DVec3> = viewpoints.iter().copied().filter(|eye| eye.distance(at) >= end).collect();
    beyond.sort_by(|a, b| b.distance_squared(at).total_cmp(&a.distance_squared(at)));
    let sees = |eye: DVec3, target: DVec3| {
        let (direction, distance) = (target - eye).normalize_and_length();
        geometry.tree.is_clear(eye, target) && scenery.clear_for(eye, direction, distance) >= distance
    };
    let eye = beyond.into_iter().find(|&eye| targets.iter().any(|&target| sees(eye, target)))?;
    Some(Vanishing { placed, last_level, at, eye })
}

/// The instance that is seen from furthest off. The first wins a tie.
fn furthest<'a>(group: &[Vanishing<'a>]) -> Vanishing<'a> {
    let mut furthest = group[0];
    for &other in &group[1..] {
        if other.model_distance() > furthest.model_distance() {
            furthest = other;
        }
    }
    furthest
}

impl Vanishing<'_> {
    /// The distance from the eye, in the model's units.
    fn model_distance(&self) -> f64 {
        self.eye.distance(self.at) / self.placed.instance.scale()
    }

    fn problem(self, count: usize) -> Problem {
        let InstanceContainer { instance, container, .. } = self.placed;
        let level = &container.block.levels[self.last_level];
        let others = if count > 1 { format!(", as do {} more like it", count - 1) } else { String::new() };
        let message = format!(
            "Entity {} vanishes {} units away and can be seen from {}{others}",
            instance.entity,
            grouped((level.end * instance.scale()) as usize),
            grouped(self.eye.distance(self.at) as usize)
        );
        let problem = Problem::warning(Code::LodVanish, message)
            .fix(format!(
                "End the last level at {} or more.",
                (self.model_distance() + SUGGESTED_MARGIN).ceil()
            ))
            .on_line(level.line)
            .at(self.at)
            .blame(Source::Entity(instance.entity));
        container.place(Problem { eye: Some(self.eye), ..problem })
    }
}
