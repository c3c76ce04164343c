//! Draws a compiled map with wgpu, for the window and the `render` command alike.
//!
//! All that is slow happens when a [`Scene`] is built, which any thread may do. A frame chooses the
//! surfaces that the engine would draw, and replays the overlays' buffers however many markers they have.

mod frame;
mod gpu;
mod lighting;
mod overlays;
mod passes;
mod pipelines;
mod scene;
mod sketch;
mod surfaces;
mod target;
mod textures;

pub use frame::{Extras, View, draw, draw_alone};
pub use gpu::Gpu;
pub use overlays::{
    DIFFERENCE_LEGEND, Key, Overlay, Overlays, ShadowView, Swatch, WHY_LEGEND, cluster_color, level_color,
    outline_of, sketch_difference, sketch_why,
};
pub use scene::{Preview, Scene, SceneBuilder};
pub use sketch::{Color, Drawing, Pattern, Sketch};
pub use surfaces::Tally;
pub use target::Target;
