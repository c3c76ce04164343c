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
use crate::world::{Instance, Moment, World};

/// How far ahead of a camera a place is, along its view axis. It is negative behind.
pub fn view_distance(eye: DVec3, forward: DVec3, place: DVec3) -> f64 {
    // Rounding in the axis must not put a camera that is exactly on an edge before it.
    ((place - eye).dot(forward) * 1e6).round() / 1e6
}

/// How a mesh turns to the camera.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Turn {
    pivot: DVec3,
    front: DVec3,
    up: DVec3,
    is_axial: bool,
}

impl Turn {
    /// For a node as `placement` puts it. A flat mesh's front is its own, and any other's is -Y.
    pub fn of(node: &Node, key: Key, placement: DAffine3) -> Option<Self> {
        key.turns().then(|| {
            let normals = || node.parts.iter().flat_map(|part| part.mesh.all_corners()).map(triangle_normal);
            let largest = normals()
                .reduce(|a, b| if b.length() > a.length() * 1.001 { b } else { a })
                .unwrap_or_default();
            let sum: DVec3 = normals().map(|normal| normal * normal.dot(largest).signum()).sum();
            let is_flat = sum.length() > 0.9 * normals().map(DVec3::length).sum::<f64>();
            let front = placement.matrix3.inverse().transpose() * if is_flat { sum } else { DVec3::NEG_Y };
            Self {
                pivot: placement.transform_point3(node.model_from_node.translation),
                front: front.normalize_or(DVec3::NEG_Y),
                up: placement.transform_vector3(DVec3::Z).normalize_or(DVec3::Z),
                is_axial: key == Key::AxialGroup,
            }
        })
    }

    pub fn toward(&self, eye: DVec3) -> DAffine3 {
        let frame = |front: DVec3| {
            let front =
                if self.is_axial { front.reject_from_normalized(self.up) } else { front }.try_normalize()?;
            let side = self.up.cross(front).try_normalize().unwrap_or(DVec3::X);
            Some(DQuat::from_mat3(&DMat3::from_cols(front, side, front.cross(side))))
        };
        let turn = frame(eye - self.pivot)
            .zip(frame(self.front))
            .map_or(DQuat::IDENTITY, |(to, from)| to * from.inverse());
        DAffine3::from_rotation_translation(turn.normalize(), self.pivot)
            * DAffine3::from_translation(-self.pivot)
    }
}

/// What becomes of one surface in one view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Showing {
    /// It is in no container.
    Always,
    Hidden,
    /// Its level, counted from the nearest.
    Level(u8),
}

/// Every container in a world, laid out so that choosing is one pass over flat arrays.
#[derive(Default)]
pub struct Switchboard {
    switches: Vec<Switch>,
    levels: Vec<LevelRange>,
    surfaces: Vec<u32>,
    /// By surface, before any level is chosen.
    idle: Vec<Showing>,
    turns: FxHashMap<usize, Turn>,
}

struct Switch {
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
    /// About that of its meshes.
    pub radius: f64,
    /// The nearest first.
    pub ranges: Vec<Range<f64>>,
}

impl Switchboard {
    /// With the containers as they are saved.
    pub fn new(world: &World) -> Self {
        Self::with(world, |instance| &instance.asset.containers)
    }

    pub fn with<'a>(world: &'a World, containers: impl Fn(&'a Instance) -> &'a [Container]) -> Self {
        let mut board = Self { idle: vec![Showing::Always; world.surfaces.len()], ..Self::default() };
        let mut made_of: FxHashMap<_, Vec<u32>> = FxHashMap::default();
        for (index, surface, model) in world.live_surfaces() {
            if let Source::Model { entity, node } = surface.sources[0] {
                made_of.entry((entity, world.index_of(model), node as usize)).or_default().push(index as u32);
            }
        }
        for (instance, (place, container)) in world
            .instances
            .iter()
            .flat_map(|own| containers(own).iter().enumerate().map(move |container| (own, container)))
        {
            let (first_level, scale) = (board.levels.len(), instance.scale());
            for level in container.nearest_first() {
                let first = board.surfaces.len();
                for member in &container.members[level] {
                    let own = made_of
                        .get(&(instance.entity, instance.model, member.node))
                        .map_or(&[][..], Vec::as_slice);
                    let turn =
                        Turn::of(&instance.asset.model.nodes[member.node], member.key, instance.placement);
                    board.turns.extend(own.iter().filter_map(|&surface| Some((surface as usize, turn?))));
                    board.surfaces.extend(own);
                }
                let [start, end] = [container.block.levels[level].start, container.block.levels[level].end]
                    .map(|edge| edge * scale);
                board
                    .levels
                    .push(LevelRange { distances: start..end, surfaces: first..board.surfaces.len() });
            }
            let at = instance.placement.transform_point3(container.at);
            board.switches.push(Switch {
                id: (instance.entity, place),
                model: instance.model,
                at,
                levels: first_level..board.levels.len(),
            });
        }
        board.surfaces.iter().for_each(|&surface| board.idle[surface as usize] = Showing::Hidden);
        board
    }

    /// By surface.
    pub fn choose(&self, world: &World, vantage: &Vantage, moment: Moment) -> Vec<Showing> {
        let mut showing = self.idle.clone();
        for switches in self.switches.chunk_by(|a, b| a.model == b.model) {
            let Vantage { eye, forward, .. } =
                vantage.within(world.models[switches[0].model].placement(moment));
            for Switch { at, levels, .. } in switches {
                let distance = view_distance(eye, forward, *at).max(0.0);
                for (place, level) in self.levels[levels.clone()]
                    .iter()
                    .enumerate()
                    .filter(|(_, own)| own.distances.contains(&distance))
                {
                    self.surfaces[level.surfaces.clone()]
                        .iter()
                        .for_each(|&surface| showing[surface as usize] = Showing::Level(place as u8));
                }
            }
        }
        showing
    }

    /// What a `.bsp` has, whatever the camera.
    pub fn baked(world: &World) -> Vec<Showing> {
        let mut showing = vec![Showing::Always; world.baked_surfaces().len()];
        showing.resize(world.surfaces.len(), Showing::Hidden);
        showing
    }

    /// Makes one container show one level, counted from the nearest, at any distance.
    pub fn force(&mut self, id: (EntityId, usize), level: usize) {
        for switch in self.switches.iter().filter(|switch| switch.id == id) {
            for (place, own) in self.levels[switch.levels.clone()].iter_mut().enumerate() {
                own.distances = if place == level { 0.0..f64::INFINITY } else { 0.0..0.0 };
            }
        }
    }

    /// The container that a camera is most plainly looking at.
    pub fn nearest_to_view(
        &self,
        world: &World,
        vantage: &Vantage,
        moment: Moment,
    ) -> Option<(EntityId, usize)> {
        let cost = |switch: &Switch| {
            let offset =
                world.models[switch.model].placement(moment).transform_point3(switch.at) - vantage.eye;
            offset.length() - 0.9 * offset.dot(vantage.forward)
        };
        self.switches
            .iter()
            .map(|switch| (cost(switch), switch.id))
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map(|own| own.1)
    }

    pub fn focus(&self, world: &World, id: (EntityId, usize), moment: Moment) -> Option<Focus> {
        let switch = self.switches.iter().find(|switch| switch.id == id)?;
        let levels = &self.levels[switch.levels.clone()];
        let surfaces = levels.iter().rev().flat_map(|level| &self.surfaces[level.surfaces.clone()]).take(8);
        let bounds: Bounds =
            surfaces.map(|&surface| world.surfaces[surface as usize].mesh.bounds()).collect();
        Some(Focus {
            at: world.models[switch.model].placement(moment).transform_point3(switch.at),
            radius: if bounds.is_empty() { 16.0 } else { bounds.size().length() / 2.0 },
            ranges: levels
                .iter()
                .map(|level| level.distances.clone())
                .filter(|range| !range.is_empty() && range.end.is_finite())
                .collect(),
        })
    }

    /// The surfaces that turn to the camera.
    pub fn turning(&self) -> impl Iterator<Item = usize> {
        self.turns.keys().copied()
    }

    pub fn turn(&self, surface: usize) -> Option<&Turn> {
        self.turns.get(&surface)
    }
}
