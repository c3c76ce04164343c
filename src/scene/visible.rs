//! Which surfaces are drawn from a place: by the PVS, areaportals and the edges of the view.

use glam::{DAffine3, DMat4, DVec3};

use super::{Camera, Showing};
use crate::formats::shader::Cull;
use crate::geometry::{Bounds, Groups, Plane};
use crate::world::{Leaf, LeafId, Model, Moment, Pvs, Shape, World};

/// The engine keeps a face until the eye is this far behind it.
const BACK_FACE_SLACK: f64 = 8.0;

/// Where a picture is taken from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Vantage {
    pub clip_from_world: DMat4,
    pub eye: DVec3,
    pub forward: DVec3,
    pub up: DVec3,
}

impl Vantage {
    pub fn of(camera: &Camera, aspect: f64) -> Self {
        let Camera { eye, .. } = *camera;
        Self {
            clip_from_world: camera.clip_from_world(aspect),
            eye,
            forward: camera.forward(),
            up: camera.up(),
        }
    }

    /// One that has no edges to its view.
    pub fn all_round(eye: DVec3) -> Self {
        Self { clip_from_world: DMat4::ZERO, eye, forward: DVec3::X, up: DVec3::Z }
    }

    /// The same in other coordinates, which `placement` takes to these.
    pub fn within(&self, placement: DAffine3) -> Self {
        let back = placement.inverse();
        Self {
            clip_from_world: self.clip_from_world * placement,
            eye: back.transform_point3(self.eye),
            forward: back.transform_vector3(self.forward),
            up: back.transform_vector3(self.up),
        }
    }

    /// A test of whether any of a box is between the four edges of the view.
    pub fn frustum(&self) -> impl Fn(&Bounds) -> bool + use<> {
        let [x, y, w] = [0, 1, 3].map(|row| self.clip_from_world.row(row));
        let walls = [w + x, w - x, w + y, w - y].map(|wall| Plane { normal: wall.truncate(), dist: -wall.w });
        move |bounds| walls.iter().all(|wall| bounds.distances(wall).1 >= 0.0)
    }
}

/// Which areaportals are open, if not just those whose doors are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Areaportals {
    /// Whether all are open or all shut.
    pub all: Option<bool>,
    /// A bit for each of [`Culler::joins`] that is the other way.
    pub flipped: u128,
}

/// What vis is asked.
#[derive(Clone, Copy)]
pub struct Lookout<'a> {
    pub pvs: &'a Pvs,
    pub from: DVec3,
    pub areaportals: Areaportals,
}

/// What each frame needs to know of the surfaces, side by side in memory.
pub struct Culler {
    extents: Vec<Extent>,
    /// No leaf lists a spare, so these are each one and a leaf that it touches.
    spares: Vec<(u32, LeafId)>,
    /// The pairs of areas that have an areaportal between them.
    pub joins: Vec<[u32; 2]>,
}

struct Extent {
    bounds: Bounds,
    /// Whether its shader leaves it within those.
    is_fixed: bool,
    /// It shows only from in front of this.
    front: Option<Plane>,
}

impl Culler {
    pub fn new(world: &World) -> Self {
        let extents = world.surfaces.iter().map(|surface| {
            let shader = world.material(surface.shader).drawn();
            let front = match (&surface.shape, shader.cull) {
                (Shape::Planar(plane), Cull::ShowFront) => Some(*plane),
                (Shape::Planar(plane), Cull::ShowBack) => Some(plane.flipped()),
                _ => None,
            };
            Extent { bounds: surface.mesh.bounds(), is_fixed: shader.deforms.is_empty(), front }
        });
        let extents: Vec<Extent> = extents.collect();
        let spares = world.models[0].spares.clone().flat_map(|spare| {
            world.tree.leaves_in(extents[spare].bounds).map(move |leaf| (spare as u32, leaf))
        });
        let mut joins: Vec<[u32; 2]> =
            world.portals.iter().filter_map(|portal| world.areas_joined_by(portal)).collect();
        joins.sort_unstable();
        joins.dedup();
        Self { spares: spares.collect(), extents, joins }
    }

    /// How far away each surface is, if it is drawn.
    pub fn visible(
        &self,
        world: &World,
        vis: Option<Lookout>,
        vantage: &Vantage,
        moment: Moment,
        showing: &[Showing],
    ) -> Vec<Option<f32>> {
        let reaches = vis.and_then(|vis| self.reaches(world, vis, moment));
        let mut drawn = vec![reaches.is_none(); self.extents.len()];
        if let Some(reaches) = &reaches {
            let in_view = vantage.frustum();
            for leaf in world.tree.leaves.iter().filter(|leaf| reaches(leaf) && in_view(&leaf.bounds)) {
                leaf.surfaces.iter().for_each(|&surface| drawn[surface as usize] = true);
            }
            for &(spare, leaf) in &self.spares {
                drawn[spare as usize] |= reaches(world.tree.leaf(leaf));
            }
        }
        let mut distances = vec![None; drawn.len()];
        for model in &world.models {
            let (placement, surfaces) =
                (model.placement(moment), model.surfaces.clone().chain(model.spares.clone()));
            // A mover is in no leaf's list, and is drawn if it touches any leaf that is.
            let as_a_whole = reaches
                .as_ref()
                .filter(|_| model.entity > 0 && surfaces.clone().next().is_some())
                .map(|reaches| {
                    let bounds: Bounds =
                        surfaces.clone().map(|surface| self.extents[surface].bounds).collect();
                    world
                        .tree
                        .leaves_in(bounds.placed(placement).grown(1.0))
                        .any(|leaf| reaches(world.tree.leaf(leaf)))
                });
            let own = vantage.within(placement);
            let in_view = own.frustum();
            for surface in surfaces.filter(|&surface| {
                as_a_whole.unwrap_or(drawn[surface]) && showing[surface] != Showing::Hidden
            }) {
                // A level of detail may be turned, out of its box.
                let Extent { bounds, is_fixed, front } = &self.extents[surface];
                if front.is_none_or(|front| front.distance(own.eye) >= -BACK_FACE_SLACK)
                    && (!is_fixed
                        || in_view(bounds)
                        || showing[surface] != Showing::Always
                            && in_view(&bounds.grown(bounds.size().length())))
                {
                    distances[surface] = Some(own.eye.distance(bounds.center()) as f32);
                }
            }
        }
        distances
    }

    /// Whether each of [`Culler::joins`] is open.
    pub fn open_joins(&self, world: &World, areaportals: Areaportals, moment: Moment) -> Vec<bool> {
        let doors = world.models.iter().filter(|model| !self.joins.is_empty() && model.is_ajar(moment));
        let touched = |door: &Model| {
            let leaves = world.tree.leaves_in(door.bounds.moved(door.origin).grown(2.0));
            leaves.filter_map(|leaf| world.tree.leaf(leaf).area).collect()
        };
        let ajar: Vec<Vec<u32>> = doors.map(touched).collect();
        let is_open = |(place, pair): (u32, &[u32; 2])| {
            let by_door = || ajar.iter().any(|touched| pair.iter().all(|area| touched.contains(area)));
            areaportals.all.unwrap_or_else(by_door) != (areaportals.flipped.unbounded_shr(place) & 1 != 0)
        };
        (0..).zip(&self.joins).map(is_open).collect()
    }

    /// A test of whether a leaf is in the PVS, and not behind a shut areaportal. An eye in solid has
    /// none, and sees everything.
    pub fn reaches<'a>(
        &self,
        world: &'a World,
        vis: Lookout<'a>,
        moment: Moment,
    ) -> Option<impl Fn(&Leaf) -> bool + use<'a>> {
        let own = world.tree.leaf(world.tree.leaf_at(vis.from));
        let (cluster, mut joined) = (own.cluster?, Groups::new(world.areas));
        for ([a, b], _) in self
            .joins
            .iter()
            .zip(self.open_joins(world, vis.areaportals, moment))
            .filter(|(_, is_open)| *is_open)
        {
            joined.join(*a as usize, *b as usize);
        }
        let groups: Vec<usize> = (0..world.areas).map(|area| joined.of(area)).collect();
        Some(move |leaf: &Leaf| {
            leaf.cluster.is_some_and(|other| vis.pvs.sees(cluster, other))
                && own.area.zip(leaf.area).is_none_or(|(a, b)| groups[a as usize] == groups[b as usize])
        })
    }
}
