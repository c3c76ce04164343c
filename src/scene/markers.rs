//! The boxes that stand for entities, as an editor shows them.

use glam::{DVec2, DVec3};

use crate::game::Class;
use crate::geometry::Bounds;
use crate::world::{Entity, Geometry};

// Half the width of each kind of box, in world units. They are small, so as to hide little of the map.
const PICKUP_RADIUS: f64 = 10.0;
const LIGHT_RADIUS: f64 = 5.0;
const OTHER_RADIUS: f64 = 6.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MarkerKind {
    Player,
    Pickup,
    Light,
    /// The entity has brushes or patches, and the box is their bounds.
    Brushes,
    Other,
}

#[derive(Clone, Copy, Debug)]
pub struct Marker {
    pub kind: MarkerKind,
    pub bounds: Bounds,
    /// Which way a player there faces.
    pub facing: Option<DVec3>,
}

impl Marker {
    pub fn of(entity: &Entity, geometry: &Geometry) -> Self {
        if let Some(model) = entity.model.map(|model| &geometry.models[model]) {
            return Self {
                kind: MarkerKind::Brushes,
                bounds: model.bounds.moved(model.origin),
                facing: None,
            };
        }
        let keys = &entity.keys;
        let around = |radius: f64| Bounds::point(keys.origin).grown(radius);
        let (kind, bounds) = match keys {
            _ if keys.class.is_spawn() => {
                (MarkerKind::Player, geometry.game.player.bounds().moved(keys.origin))
            }
            _ if keys.class == Class::Pickup => (MarkerKind::Pickup, around(PICKUP_RADIUS)),
            _ if keys.class.is_light() => (MarkerKind::Light, around(LIGHT_RADIUS)),
            _ => (MarkerKind::Other, around(OTHER_RADIUS)),
        };
        let facing =
            (kind == MarkerKind::Player).then(|| DVec2::from_angle(keys.angles.y.to_radians()).extend(0.0));
        Self { kind, bounds, facing }
    }
}
