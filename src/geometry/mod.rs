//! Planes, polygons and boxes. Nothing here knows about maps or files.
//!
//! Z is up, and polygons run clockwise seen from their front, as everywhere in Quake 3.

mod bounds;
mod box_tree;
mod groups;
mod mesh;
mod patch;
mod plane;
mod polytope;
pub mod tolerance;
mod triangulate;
mod winding;

use glam::{DQuat, DVec2, DVec3, EulerRot};

pub use bounds::Bounds;
pub use box_tree::{BoxTree, ray, ray_end, rough_ray, rounded_out};
pub use groups::Groups;
pub use mesh::{Mesh, Vertex, triangle_middle, triangle_normal};
pub use patch::Patch;
pub use plane::{Plane, PlaneKey, PlaneSet};
pub use polytope::Polytope;
pub use triangulate::{polygon_normal, triangulate, triangulate_outline};
pub use winding::{Placement, Split, Winding, nearest_on_segment, placement, rim};

/// The engine's world reaches this far from the origin along each axis.
pub const WORLD_EXTENT: f64 = 65536.0;

/// The two directions along each axis.
pub const SIX_WAYS: [DVec3; 6] = [DVec3::X, DVec3::NEG_X, DVec3::Y, DVec3::NEG_Y, DVec3::Z, DVec3::NEG_Z];

/// Steps of this many radians never line up.
pub const GOLDEN_ANGLE: f64 = 2.399_963_229_728_653;

/// Unit directions that cover the sphere evenly, from the top down.
pub fn spread_over_sphere(count: usize) -> impl Iterator<Item = DVec3> + Clone {
    (0..count).map(move |i| {
        let z = 1.0 - (2 * i + 1) as f64 / count as f64;
        (DVec2::from_angle(i as f64 * GOLDEN_ANGLE) * (1.0 - z * z).sqrt()).extend(z)
    })
}

/// The rotation that pitch, yaw and roll in degrees stand for.
pub fn rotation(angles: DVec3) -> DQuat {
    let [pitch, yaw, roll] = angles.to_array().map(f64::to_radians);
    DQuat::from_euler(EulerRot::ZYX, yaw, pitch, roll)
}
