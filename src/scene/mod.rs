//! What a camera is shown, worked out without a GPU.

mod camera;
mod markers;
mod passes;

pub use camera::{Camera, EYE_HEIGHT};
pub use markers::{Marker, MarkerKind};
pub use passes::{Coordinates, Paint, Pass, Picture, passes};
