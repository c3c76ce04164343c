//! Which levels of detail a camera is shown.

use std::ops::Range;

use glam::{DAffine3, DMat3, DQuat, DVec3};
use rustc_hash::FxHashMap;

use super::visible::Vantage;
use crate::assets::Container;
use crate::formats::lod::Key;
use crate::formats::model::Node;
use crate::geometry::{Bounds, triangle_normal};
use crate::problem::{EntityId, Source};
use crate::world::{Geometry, Instance, Moment};

/// View distances are rounded to this many steps in a world unit. Otherwise rounding in the view axis
/// could put a camera that is exactly on a level's edge just before it.
const DISTANCE_STEPS: f64 = 1e6;
/// A later triangle counts as larger only by this factor, so that rounding does not choose between equal ones.
const LARGER_TRIANGLE: f64 = 1.001;
/// A mesh is flat if its area seen from the front is more than this share of its whole area.
const MIN_FLATNESS: f64 = 0.9;
/// In choosing the container in view, a distance straight ahead is forgiven by this share.
const AHEAD_DISCOUNT: f64 = 0.9;
/// A container's size is judged by this many of its surfaces, the furthest levels' first.
const RADIUS_SURFACES: usize = 8;
/// The radius of a container with no meshes, in world units.
const EMPTY_RADIUS: f64 = 16.0;

/// How far ahead of a camera a place is, along its view axis. It is negative behind.
pub fn view_distance(eye: DVec3, forward: DVec3, place: DVec3) -> f64 {
    ((place - eye).dot(forward) * DISTANCE_STEPS).round() / DISTANCE_STEPS
}

/// How a mesh turns to the camera.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Billboard {
    pivot: DVec3,
    front: DVec3,
    up: DVec3,
    is_axial: bool,
}

impl Billboard {
    /// `None` unless the key makes its meshes turn.
    pub fn of(node: &Node, key: Key, world_from_model: DAffine3) -> Option<Self> {
        if !key.turns() {
            return None;
        }
        let front = world_from_model.matrix3.inverse().transpose() * front_of(node);
        Some(Self {
            pivot: world_from_model.transform_point3(node.model_from_node.translation),
            front: front.normalize_or(DVec3::NEG_Y),
            up: world_from_model.transform_vector3(DVec3::Z).normalize_or(DVec3::Z),
            is_axial: key == Key::AxialGroup,
        })
    }

    /// The transform that makes the mesh face `eye`.
    pub fn toward(&self, eye: DVec3) -> DAffine3 {
        let frame = |front: DVec3| {
            let front =
                if self.is_axial { front.reject_from_normalized(self.up) } else { front }.try_normalize()?;
            let side = self.up.cross(front).try_normalize().unwrap_or(DVec3::X);
            Some(DQuat::from_mat3(&DMat3::from_cols(front, side, front.cross(side))))
        };
        let turn = match (frame(self.front), frame(eye - self.pivot)) {
            (Some(from), Some(to)) => to * from.inverse(),
            _ => DQuat::IDENTITY,
        };
        DAffine3::from_rotation_translation(turn.normalize(), self.pivot)
            * DAffine3::from_translation(-self.pivot)
    }
}

/// The way that a flat mesh faces, not of unit length. Any other mesh's front is -Y.
fn front_of(node: &Node) -> DVec3 {
    let normals = || node.parts.iter().flat_map(|part| part.mesh.all_corners()).map(triangle_normal);
    let larger = |a: DVec3, b: DVec3| if b.length() > a.length() * LARGER_TRIANGLE { b } else { a };
    let largest = normals().reduce(larger).unwrap_or_default();
    let sum: DVec3 = normals().map(|normal| normal * normal.dot(largest).signum()).sum();
    let is_flat = sum.length() > MIN_FLATNESS * normals().map(DVec3::length).sum::<f64>();
    if is_flat { sum } else { DVec3::NEG_Y }
}

/// Whether levels of detail let one surface show in one view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LodState {
    /// The surface is in no container.
    Always,
    Hidden,
    /// The surface shows as part of this level, counted from the nearest.
    Level(u8),
}

/// Every container in a map, laid out so that choosing is one pass over flat arrays.
#[derive(Default)]
pub struct LodSelector {
    placed: Vec<PlacedContainer>,
    levels: Vec<LevelRange>,
    surfaces: Vec<u32>,
    /// By surface, before any level is chosen.
    initial_states: Vec<LodState>,
    billboards: FxHashMap<usize, Billboard>,
}

struct PlacedContainer {
    /// An instance, and one of its containers.
    id: (EntityId, usize),
    model: usize,
    at: DVec3,
    levels: Range<usize>,
}

struct LevelRange {
    distances: Range<f64>,
    surfaces: Range<usize>,
}

/// One container, in the world's coordinates and units.
pub struct Focus {
    pub at: DVec3,
    /// Roughly the radius of the container's meshes.
    pub radius: f64,
    /// The distances at which each level shows, the nearest first.
    pub ranges: Vec<Range<f64>>,
}

/// The surfaces made from each node, by `misc_model` entity, BSP model and node.
type NodeSurfaces = FxHashMap<(EntityId, usize, usize), Vec<u32>>;

impl LodSelector {
    /// Uses the containers as they are saved.
    pub fn new(geometry: &Geometry) -> Self {
        Self::with(geometry, |instance| &instance.asset.containers)
    }

    pub fn with<'a>(geometry: &'a Geometry, containers: impl Fn(&'a Instance) -> &'a [Container]) -> Self {
        let mut node_surfaces = NodeSurfaces::default();
        for (index, surface, model) in geometry.live_surfaces() {
            if let Source::Model { entity, node } = surface.sources[0] {
                let key = (entity, geometry.index_of(model), node as usize);
                node_surfaces.entry(key).or_default().push(index as u32);
            }
        }
        let mut selector =
            Self { initial_states: vec![LodState::Always; geometry.surfaces.len()], ..Self::default() };
        for instance in geometry.instances.iter() {
            for (index, container) in containers(instance).iter().enumerate() {
                selector.add_container(instance, index, container, &node_surfaces);
            }
        }
        selector
    }

    fn add_container(
        &mut self,
        instance: &Instance,
        index: usize,
        container: &Container,
        node_surfaces: &NodeSurfaces,
    ) {
        let first_level = self.levels.len();
        let scale = instance.scale();
        for level in container.nearest_first() {
            let first_surface = self.surfaces.len();
            for member in &container.members[level] {
                let Some(surfaces) = node_surfaces.get(&(instance.entity, instance.model, member.node))
                else {
                    continue;
                };
                let node = &instance.asset.model.nodes[member.node];
                let billboard = Billboard::of(node, member.key, instance.placement);
                for &surface in surfaces {
                    self.surfaces.push(surface);
                    self.initial_states[surface as usize] = LodState::Hidden;
                    if let Some(billboard) = billboard {
                        self.billboards.insert(surface as usize, billboard);
                    }
                }
            }
            let level = &container.block.levels[level];
            self.levels.push(LevelRange {
                distances: level.start * scale..level.end * scale,
                surfaces: first_surface..self.surfaces.len(),
            });
        }
        self.placed.push(PlacedContainer {
            id: (instance.entity, index),
            model: instance.model,
            at: instance.placement.transform_point3(container.at),
            levels: first_level..self.levels.len(),
        });
    }

    /// The state of each surface in a view.
    pub fn choose(&self, geometry: &Geometry, vantage: &Vantage, moment: Moment) -> Vec<LodState> {
        let mut showing = self.initial_states.clone();
        for placed in self.placed.chunk_by(|a, b| a.model == b.model) {
            let Vantage { eye, forward, .. } =
                vantage.within(geometry.models[placed[0].model].placement(moment));
            for PlacedContainer { at, levels, .. } in placed {
                let distance = view_distance(eye, forward, *at).max(0.0);
                for (index, level) in self.levels[levels.clone()].iter().enumerate() {
                    if level.distances.contains(&distance) {
                        for &surface in &self.surfaces[level.surfaces.clone()] {
                            showing[surface as usize] = LodState::Level(index as u8);
                        }
                    }
                }
            }
        }
        showing
    }

    /// What a `.bsp` has, whatever the camera.
    pub fn baked(geometry: &Geometry) -> Vec<LodState> {
        let mut showing = vec![LodState::Always; geometry.baked_surfaces().len()];
        showing.resize(geometry.surfaces.len(), LodState::Hidden);
        showing
    }

    /// Makes one container show one level, counted from the nearest, at any distance.
    pub fn force(&mut self, id: (EntityId, usize), level: usize) {
        for container in self.placed.iter().filter(|container| container.id == id) {
            for (index, range) in self.levels[container.levels.clone()].iter_mut().enumerate() {
                range.distances = if index == level { 0.0..f64::INFINITY } else { 0.0..0.0 };
            }
        }
    }

    /// The container that a camera is most plainly looking at.
    pub fn nearest_to_view(
        &self,
        geometry: &Geometry,
        vantage: &Vantage,
        moment: Moment,
    ) -> Option<(EntityId, usize)> {
        let cost = |container: &PlacedContainer| {
            let offset = geometry.models[container.model].placement(moment).transform_point3(container.at)
                - vantage.eye;
            offset.length() - AHEAD_DISCOUNT * offset.dot(vantage.forward)
        };
        let costs = self.placed.iter().map(|container| (cost(container), container.id));
        costs.min_by(|(a, _), (b, _)| a.total_cmp(b)).map(|(_, id)| id)
    }

    pub fn focus(&self, geometry: &Geometry, id: (EntityId, usize), moment: Moment) -> Option<Focus> {
        let container = self.placed.iter().find(|container| container.id == id)?;
        let levels = &self.levels[container.levels.clone()];
        let surfaces = levels
            .iter()
            .rev()
            .flat_map(|level| &self.surfaces[level.surfaces.clone()])
            .take(RADIUS_SURFACES);
        let bounds: Bounds =
            surfaces.map(|&surface| geometry.surfaces[surface as usize].mesh.bounds()).collect();
        Some(Focus {
            at: geometry.models[container.model].placement(moment).transform_point3(container.at),
            radius: if bounds.is_empty() { EMPTY_RADIUS } else { bounds.size().length() / 2.0 },
            ranges: levels
                .iter()
                .map(|level| level.distances.clone())
                .filter(|range| !range.is_empty() && range.end.is_finite())
                .collect(),
        })
    }

    /// The surfaces that turn to the camera.
    pub fn turning(&self) -> impl Iterator<Item = usize> {
        self.billboards.keys().copied()
    }

    pub fn turn(&self, surface: usize) -> Option<&Billboard> {
        self.billboards.get(&surface)
    }
}
