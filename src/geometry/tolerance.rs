//! The tolerances that the BSP stage shares, in world units unless it says otherwise.
//!
//! Most equal q3map2's, so that a map which seals there seals here and splits the same way.

/// Normals are the same if no component differs by more. Smaller components are snapped to zero.
pub const NORMAL: f64 = 0.000_05;
/// A normal becomes axial when its other two components are both under this.
pub const AXIAL_NORMAL: f64 = 0.000_25;
/// Parallel planes this close are one plane, and an axial plane this close to a whole unit is on it.
pub const DISTANCE: f64 = 0.005;
/// A point this close to a plane lies on it, and corners this close to each other are one.
pub const ON_PLANE: f64 = 0.1;
/// A face must cross a node's plane by this much to be cut in two while the tree is built.
pub const FACE_SPLIT: f64 = 0.2;
/// Portals are cut much more finely than faces, since a gap between two of them loses sight lines.
pub const PORTAL_SPLIT: f64 = 0.001;
/// A polygon with fewer than three edges longer than this is too small to keep.
pub const TINY_EDGE: f64 = 0.2;
/// A piece of a brush with less volume, in cubic units, makes its leaf opaque only by filling it.
pub const TINY_VOLUME: f64 = 1.0;
/// Drawn corners are rounded to this, so that neighbouring faces agree on them.
pub const VERTEX_GRID: f64 = 0.125;
/// A corner this close to another face's edge is a T-junction. It covers rounding both to the grid.
pub const T_JUNCTION: f64 = 0.25;
/// Drawn patches stray no further than this from their curves.
pub const PATCH_ERROR: f64 = 1.0;
/// Less than any real feature, and more than the rounding error of `f64` anywhere in the world.
pub const ROUNDING: f64 = 1e-6;
