//! Surfaces that show another view: mirrors, and portals to a camera.

use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::visible::Vantage;
use crate::formats::map::Keys;
use crate::formats::shader::Stage;
use crate::geometry::{Bounds, Plane, rotation};
use crate::world::{Entity, Moment, Targets, World};

const PORTAL_SORT: f32 = 1.0;
/// A `misc_portal_surface` serves the surfaces whose planes are this near.
const REACH: f64 = 64.0;

pub struct Mirrors {
    /// Those that could show one, in drawing order, each with its model.
    surfaces: Vec<(usize, usize)>,
    markers: Vec<Marker>,
}

/// A `misc_portal_surface`. With no camera, it makes a mirror.
struct Marker {
    origin: DVec3,
    camera: Option<PortalCamera>,
}

struct PortalCamera {
    keys: Keys,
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
    pub fn new(world: &World) -> Self {
        let portals = world
            .drawn_surfaces()
            .filter(|(_, surface, _)| world.material(surface.shader).drawn().sort_order() == PORTAL_SORT);
        let targets = Targets::new(&world.entities);
        let camera = |Entity { keys, .. }: &Entity| {
            let aim = targets.of(keys).next().map(|target| target.keys.origin() - keys.origin());
            let forward = aim.and_then(DVec3::try_normalize).unwrap_or(rotation(keys.angles()) * DVec3::X);
            PortalCamera { keys: keys.clone(), forward }
        };
        let markers =
            world.entities.iter().map(|entity| &entity.keys).filter(|keys| keys.is("misc_portal_surface"));
        Self {
            surfaces: portals.map(|(index, _, model)| (index, world.index_of(model))).collect(),
            markers: markers
                .map(|keys| Marker { origin: keys.origin(), camera: targets.of(keys).next().map(camera) })
                .collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.surfaces.is_empty()
    }

    /// The engine draws only one in a frame.
    pub fn seen(
        &self,
        world: &World,
        drawn: &[Option<f32>],
        vantage: &Vantage,
        moment: Moment,
    ) -> Option<Mirror> {
        self.surfaces.iter().filter(|(surface, _)| drawn[*surface].is_some()).find_map(|&(surface, model)| {
            let (surface, placement) = (&world.surfaces[surface], world.models[model].placement(moment));
            let placed = |point| placement.transform_point3(point);
            let plane = Plane::through(surface.mesh.corners(0).map(placed))?;
            let marker = self.markers.iter().find(|own| plane.distance(own.origin).abs() <= REACH)?;
            let bounds = surface.mesh.bounds().placed(placement);
            if plane.distance(vantage.eye) <= 0.0 {
                return None;
            }
            let middle = marker.origin - plane.normal * plane.distance(marker.origin);
            let near = DAffine3::from_mat3_translation(axes(plane.normal), middle);
            let (far, origin) = match &marker.camera {
                None => (near * DAffine3::from_scale(DVec3::new(-1.0, 1.0, 1.0)), marker.origin),
                Some(camera) => {
                    // From further away, the portal's own stages hide it.
                    let range = world
                        .material(surface.shader)
                        .drawn()
                        .stages
                        .iter()
                        .rev()
                        .find_map(Stage::portal_range)?;
                    let mut corners = surface.mesh.vertices.iter().map(|vertex| placed(vertex.position));
                    corners.any(|corner| corner.distance(vantage.eye) <= range.into()).then_some(())?;
                    (camera_frame(camera, moment.time), camera.keys.origin())
                }
            };
            Some(Mirror {
                vantage: vantage.within(near * far.inverse()),
                origin,
                plane: Plane::facing(-far.x_axis, far.translation)?,
                is_reflected: far.matrix3.determinant() < 0.0,
                bounds,
            })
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
    let roll = camera.number("roll").unwrap_or(0.0);
    let degrees = match [4, 1, 2].map(|flag| camera.has_spawnflag(flag)) {
        [true, ..] => roll,
        [_, true, _] => 25.0 * time,
        [.., true] => 75.0 * time,
        _ => roll + 4.0 * (3.0 * time).sin(),
    };
    let side = DQuat::from_axis_angle(-forward, degrees.to_radians()) * axes(forward).y_axis;
    DAffine3::from_cols(-forward, side, (-forward).cross(side), camera.origin())
}
