//! Planes, polygons and boxes. Nothing here knows about maps or files.
//!
//! Z is up, and polygons run clockwise seen from their front, as everywhere in Quake 3.

mod bounds;
mod box_tree;
mod mesh;
mod patch;
mod plane;
mod polytope;
pub mod tolerance;
mod triangulate;
mod winding;

pub use bounds::Bounds;
pub use box_tree::BoxTree;
pub use mesh::{Mesh, Vertex, triangle_normal};
pub use patch::Patch;
pub use plane::{Plane, PlaneKey, PlaneSet};
pub use polytope::Polytope;
pub use triangulate::triangulate;
pub use winding::{Placement, Split, Winding, placement};

/// The engine's world reaches this far from the origin along each axis.
pub const WORLD_EXTENT: f64 = 65536.0;
