//! Which surfaces are drawn from a place: by the PVS, areaportals and the edges of the view.

use glam::{DAffine3, DMat4, DVec3};

use super::{Camera, LodState};
use crate::formats::shader::Cull;
use crate::geometry::{Bounds, Groups, Plane};
use crate::world::{Geometry, Leaf, LeafId, Model, Moment, Pvs, Shape};

/// The engine keeps a face until the eye is this many world units behind it.
const BACK_FACE_SLACK: f64 = 8.0;
/// A mover is in each leaf within this many world units of it, so that touching counts.
const MOVER_MARGIN: f64 = 1.0;
/// A door touches each area within this many world units of it, so that a thin door touches both of its areas.
const DOOR_MARGIN: f64 = 2.0;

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

    /// A view in every direction at once.
    pub fn all_round(eye: DVec3) -> Self {
        Self { clip_from_world: DMat4::ZERO, eye, forward: DVec3::X, up: DVec3::Z }
    }

    /// The same view in a model's coordinates, which `placement` takes to the world's.
    pub fn within(&self, placement: DAffine3) -> Self {
        let model_from_world = placement.inverse();
        Self {
            clip_from_world: self.clip_from_world * placement,
            eye: model_from_world.transform_point3(self.eye),
            forward: model_from_world.transform_vector3(self.forward),
            up: model_from_world.transform_vector3(self.up),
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
    /// A bit for each of [`Culler::area_pairs`] that is the other way.
    pub flipped: u128,
}

/// What culling by the PVS needs: the table, the point whose row is used, and the open areaportals.
#[derive(Clone, Copy)]
pub struct PvsQuery<'a> {
    pub pvs: &'a Pvs,
    pub from: DVec3,
    pub areaportals: Areaportals,
}

/// What each frame needs to know of the surfaces, side by side in memory.
pub struct Culler {
    shapes: Vec<CullShape>,
    /// No leaf lists the surfaces of further levels of detail, so here each is paired with every leaf that it touches.
    lod_leaves: Vec<(u32, LeafId)>,
    /// The pairs of areas that have an areaportal between them.
    pub area_pairs: Vec<[u32; 2]>,
}

struct CullShape {
    bounds: Bounds,
    /// Whether the surface stays within `bounds`, as its shader has no deforms.
    is_fixed: bool,
    /// The surface shows only from in front of this plane.
    front: Option<Plane>,
}

impl CullShape {
    fn faces(&self, eye: DVec3) -> bool {
        self.front.is_none_or(|front| front.distance(eye) >= -BACK_FACE_SLACK)
    }

    fn may_be_in_view(&self, in_view: impl Fn(&Bounds) -> bool, showing: LodState) -> bool {
        if !self.is_fixed || in_view(&self.bounds) {
            return true;
        }
        // A level of detail may turn to the camera, and so leave its box.
        showing != LodState::Always && in_view(&self.bounds.grown(self.bounds.size().length()))
    }
}

impl Culler {
    pub fn new(geometry: &Geometry) -> Self {
        let shapes = geometry.surfaces.iter().map(|surface| {
            let shader = geometry.material(surface.shader).drawn();
            let front = match (&surface.shape, shader.cull) {
                (Shape::Planar(plane), Cull::ShowFront) => Some(*plane),
                (Shape::Planar(plane), Cull::ShowBack) => Some(plane.flipped()),
                _ => None,
            };
            CullShape { bounds: surface.mesh.bounds(), is_fixed: shader.deforms.is_empty(), front }
        });
        let shapes: Vec<CullShape> = shapes.collect();
        let mut lod_leaves = Vec::new();
        for surface in geometry.models[0].unbaked_surfaces.clone() {
            let leaves = geometry.tree.leaves_in(shapes[surface].bounds);
            lod_leaves.extend(leaves.map(|leaf| (surface as u32, leaf)));
        }
        let mut area_pairs: Vec<[u32; 2]> =
            geometry.portals.iter().filter_map(|portal| geometry.areas_joined_by(portal)).collect();
        area_pairs.sort_unstable();
        area_pairs.dedup();
        Self { lod_leaves, shapes, area_pairs }
    }

    /// How far away each surface is, if it is drawn.
    pub fn visible(
        &self,
        geometry: &Geometry,
        vis: Option<PvsQuery>,
        vantage: &Vantage,
        moment: Moment,
        showing: &[LodState],
    ) -> Vec<Option<f32>> {
        let is_leaf_seen = vis.and_then(|vis| self.leaf_filter(geometry, vis, moment));
        let mut drawn = vec![is_leaf_seen.is_none(); self.shapes.len()];
        if let Some(is_leaf_seen) = &is_leaf_seen {
            let in_view = vantage.frustum();
            for leaf in geometry.tree.leaves.iter().filter(|leaf| is_leaf_seen(leaf) && in_view(&leaf.bounds))
            {
                for &surface in leaf.surfaces.iter() {
                    drawn[surface as usize] = true;
                }
            }
            for &(surface, leaf) in &self.lod_leaves {
                drawn[surface as usize] |= is_leaf_seen(geometry.tree.leaf(leaf));
            }
        }
        let mut distances = vec![None; drawn.len()];
        for model in &geometry.models {
            let placement = model.placement(moment);
            let surfaces = model.surfaces.clone().chain(model.unbaked_surfaces.clone());
            // A mover is in no leaf's list, and is drawn if it touches any leaf that is.
            let mut is_mover_drawn = None;
            if let Some(is_leaf_seen) = &is_leaf_seen
                && model.entity > 0
                && surfaces.clone().next().is_some()
            {
                let bounds: Bounds = surfaces.clone().map(|surface| self.shapes[surface].bounds).collect();
                let mut leaves = geometry.tree.leaves_in(bounds.placed(placement).grown(MOVER_MARGIN));
                is_mover_drawn = Some(leaves.any(|leaf| is_leaf_seen(geometry.tree.leaf(leaf))));
            }
            let local_view = vantage.within(placement);
            let in_view = local_view.frustum();
            for surface in surfaces {
                if !is_mover_drawn.unwrap_or(drawn[surface]) || showing[surface] == LodState::Hidden {
                    continue;
                }
                let shape = &self.shapes[surface];
                if shape.faces(local_view.eye) && shape.may_be_in_view(&in_view, showing[surface]) {
                    distances[surface] = Some(local_view.eye.distance(shape.bounds.center()) as f32);
                }
            }
        }
        distances
    }

    /// Whether each of [`Culler::area_pairs`] is open.
    pub fn open_areaportals(
        &self,
        geometry: &Geometry,
        areaportals: Areaportals,
        moment: Moment,
    ) -> Vec<bool> {
        let doors =
            geometry.models.iter().filter(|model| !self.area_pairs.is_empty() && model.is_ajar(moment));
        let touched = |door: &Model| {
            let leaves = geometry.tree.leaves_in(door.bounds.moved(door.origin).grown(DOOR_MARGIN));
            leaves.filter_map(|leaf| geometry.tree.leaf(leaf).area).collect()
        };
        let areas_by_open_door: Vec<Vec<u32>> = doors.map(touched).collect();
        let is_open = |(index, pair): (u32, &[u32; 2])| {
            let by_door =
                || areas_by_open_door.iter().any(|touched| pair.iter().all(|area| touched.contains(area)));
            let is_flipped = areaportals.flipped.unbounded_shr(index) & 1 != 0;
            areaportals.all.unwrap_or_else(by_door) != is_flipped
        };
        (0..).zip(&self.area_pairs).map(is_open).collect()
    }

    /// A test of whether a leaf is in the PVS, and not behind a shut areaportal. An eye in solid has
    /// none, and sees everything.
    pub fn leaf_filter<'a>(
        &self,
        geometry: &'a Geometry,
        vis: PvsQuery<'a>,
        moment: Moment,
    ) -> Option<impl Fn(&Leaf) -> bool + use<'a>> {
        let eye_leaf = geometry.tree.leaf(geometry.tree.leaf_at(vis.from));
        let cluster = eye_leaf.cluster?;
        let mut joined = Groups::new(geometry.areas);
        for (&[a, b], is_open) in
            self.area_pairs.iter().zip(self.open_areaportals(geometry, vis.areaportals, moment))
        {
            if is_open {
                joined.join(a as usize, b as usize);
            }
        }
        let groups: Vec<usize> = (0..geometry.areas).map(|area| joined.of(area)).collect();
        Some(move |leaf: &Leaf| {
            leaf.cluster.is_some_and(|other| vis.pvs.sees(cluster, other))
                && eye_leaf.area.zip(leaf.area).is_none_or(|(a, b)| groups[a as usize] == groups[b as usize])
        })
    }
}
