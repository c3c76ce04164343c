//! The products of a compile: [`Geometry`], [`Pvs`] and [`Lighting`], and the forms in which a game stores them.
//!
//! Each is whole when it is made, and never changes.

mod brush;
mod carry;
mod cost;
mod encoded_light;
mod entities;
mod export;
mod geometry;
mod import;
mod lighting;
mod model;
mod movers;
mod partition;
mod places;
mod planning;
mod portal;
mod portal_finder;
mod pvs;
mod route;
mod surface;
mod tree;

pub use brush::{Brush, BrushClass, BrushSide, CollisionPlane};
pub use cost::{Cost, CostCounter, costs};
pub use encoded_light::{EncodedLight, EncodedSurface, GridLight, overbright};
pub use entities::{Entity, Targets};
pub use export::{game_entities, to_bsp};
pub use geometry::{Counts, Fog, Geometry, Solids};
pub use lighting::{GridShape, Layer, Layers, LightGrid, Lighting, Lightmap, Style, SurfaceLight};
pub use model::{Instance, Model};
pub use movers::{Moment, Motion, Pose};
pub use partition::{Partition, Seal};
pub use portal::{Portal, PortalKind};
pub use portal_finder::TreePortals;
pub use pvs::Pvs;
pub use route::{Exits, Routes, along_path, length_of};
pub use surface::{Shape, Surface};
pub use tree::{Child, ClusterId, Cut, CutKind, Leaf, LeafId, Node, NodeId, OUTSIDE, Tree};
