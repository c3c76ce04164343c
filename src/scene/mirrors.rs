//! Surfaces that show another view: mirrors, and portals to a camera.

use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::visible::Vantage;
use crate::assets::GameKeys;
use crate::formats::shader::ShaderStage;
use crate::game::Class;
use crate::geometry::{Bounds, Plane, rotation};
use crate::world::{Entity, Geometry, Moment, Targets};

/// The value of `sort portal`.
const PORTAL_SORT: f32 = 1.0;
/// A `misc_portal_surface` serves the surfaces whose planes are within this many world units.
const MAX_ENTITY_DISTANCE: f64 = 64.0;

// The spawnflags of a `misc_portal_camera`.
const SLOW_ROTATE: u32 = 1;
const FAST_ROTATE: u32 = 2;
const NO_SWING: u32 = 4;
// How the game moves such a camera.
const SLOW_DEGREES_PER_SECOND: f64 = 25.0;
const FAST_DEGREES_PER_SECOND: f64 = 75.0;
const SWING_DEGREES: f64 = 4.0;
const SWING_RADIANS_PER_SECOND: f64 = 3.0;

pub struct Mirrors {
    /// The surfaces that could show another view, in drawing order.
    surfaces: Vec<PortalSurface>,
    entities: Vec<PortalEntity>,
}

struct PortalSurface {
    surface: usize,
    model: usize,
}

/// A `misc_portal_surface`. With no camera, it makes a mirror.
struct PortalEntity {
    origin: DVec3,
    camera: Option<PortalCamera>,
}

struct PortalCamera {
    keys: GameKeys,
    forward: DVec3,
}

/// The view that is drawn first, for a surface's stages to blend over.
pub struct Mirror {
    pub vantage: Vantage,
    /// The place whose PVS is drawn.
    pub origin: DVec3,
    /// Only what is in front of this is drawn.
    pub plane: Plane,
    /// Whether left and right have changed places.
    pub is_reflected: bool,
    /// The surface itself.
    pub bounds: Bounds,
}

impl Mirrors {
    pub fn new(geometry: &Geometry) -> Self {
        let portals = geometry
            .drawn_surfaces()
            .filter(|(_, surface, _)| geometry.material(surface.shader).drawn().sort_order() == PORTAL_SORT);
        let targets = Targets::new(&geometry.entities);
        let camera = |Entity { keys, .. }: &Entity| {
            let aim = targets.of(keys).next().map(|target| target.keys.origin - keys.origin);
            let forward = aim.and_then(DVec3::try_normalize).unwrap_or(rotation(keys.angles) * DVec3::X);
            PortalCamera { keys: keys.clone(), forward }
        };
        let entities = geometry
            .entities
            .iter()
            .map(|entity| &entity.keys)
            .filter(|keys| keys.class == Class::PortalSurface);
        Self {
            surfaces: portals
                .map(|(index, _, model)| PortalSurface { surface: index, model: geometry.index_of(model) })
                .collect(),
            entities: entities
                .map(|keys| PortalEntity { origin: keys.origin, camera: targets.of(keys).next().map(camera) })
                .collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.surfaces.is_empty()
    }

    /// The first mirror or portal in view, since the engine draws only one in a frame.
    pub fn seen(
        &self,
        geometry: &Geometry,
        drawn: &[Option<f32>],
        vantage: &Vantage,
        moment: Moment,
    ) -> Option<Mirror> {
        let mut in_view = self.surfaces.iter().filter(|portal| drawn[portal.surface].is_some());
        in_view.find_map(|portal| self.view_through(portal, geometry, vantage, moment))
    }

    fn view_through(
        &self,
        portal: &PortalSurface,
        geometry: &Geometry,
        vantage: &Vantage,
        moment: Moment,
    ) -> Option<Mirror> {
        let surface = &geometry.surfaces[portal.surface];
        let placement = geometry.models[portal.model].placement(moment);
        let placed = |point| placement.transform_point3(point);
        let plane = Plane::through(surface.mesh.corners(0).map(placed))?;
        let entity =
            self.entities.iter().find(|entity| plane.distance(entity.origin).abs() <= MAX_ENTITY_DISTANCE)?;
        let bounds = surface.mesh.bounds().placed(placement);
        if plane.distance(vantage.eye) <= 0.0 {
            return None;
        }
        let middle = entity.origin - plane.normal * plane.distance(entity.origin);
        let near = DAffine3::from_mat3_translation(axes(plane.normal), middle);
        let (far, origin) = match &entity.camera {
            None => (near * DAffine3::from_scale(DVec3::new(-1.0, 1.0, 1.0)), entity.origin),
            Some(camera) => {
                // From further away, the portal's own stages hide it.
                let stages = &geometry.material(surface.shader).drawn().stages;
                let range = stages.iter().rev().find_map(ShaderStage::portal_range)?;
                let mut corners = surface.mesh.vertices.iter().map(|vertex| placed(vertex.position));
                if !corners.any(|corner| corner.distance(vantage.eye) <= range.into()) {
                    return None;
                }
                (camera_frame(camera, moment.time), camera.keys.origin)
            }
        };
        Some(Mirror {
            vantage: vantage.within(near * far.inverse()),
            origin,
            plane: Plane::facing(-far.x_axis, far.translation)?,
            is_reflected: far.matrix3.determinant() < 0.0,
            bounds,
        })
    }
}

/// The engine's frame about a direction. It is seldom upright, which is why cameras have a `roll`.
fn axes(forward: DVec3) -> DMat3 {
    let side = DVec3::AXES[forward.abs().min_position()].reject_from_normalized(forward).normalize();
    DMat3::from_cols(forward, side, forward.cross(side))
}

/// A frame at a `misc_portal_camera`, whose X axis points behind it.
fn camera_frame(&PortalCamera { keys: ref camera, forward }: &PortalCamera, time: f64) -> DAffine3 {
    let roll = camera.roll.unwrap_or(0.0);
    let degrees = if camera.has_spawnflag(NO_SWING) {
        roll
    } else if camera.has_spawnflag(SLOW_ROTATE) {
        SLOW_DEGREES_PER_SECOND * time
    } else if camera.has_spawnflag(FAST_ROTATE) {
        FAST_DEGREES_PER_SECOND * time
    } else {
        roll + SWING_DEGREES * (SWING_RADIANS_PER_SECOND * time).sin()
    };
    let side = DQuat::from_axis_angle(-forward, degrees.to_radians()) * axes(forward).y_axis;
    DAffine3::from_cols(-forward, side, (-forward).cross(side), camera.origin)
}
