//! What a camera is shown, worked out without a GPU.

mod batches;
mod camera;
mod deforms;
mod lod;
mod markers;
mod mirrors;
mod paint;
mod passes;
mod sky;
mod visible;
mod waves;

pub use batches::{Batch, batches};
pub use camera::Camera;
pub use deforms::deform;
pub use lod::{Billboard, Focus, LodSelector, LodState, view_distance};
pub use markers::{Marker, MarkerKind};
pub use mirrors::{Mirror, Mirrors};
pub use paint::{Paint, TextureMotion};
pub use passes::{Pass, Texels, passes};
pub use sky::sky_layers;
pub use visible::{Areaportals, Culler, PvsQuery, Vantage};
