//! Draws a compiled map with wgpu, for the window and the `render` command alike.
//!
//! All that is slow happens when a [`Scene`] is built, which any thread may do, since building makes only
//! plain buffers. Those reach the graphics card through a [`Gpu`], which cannot leave the thread that made
//! it. A frame chooses the surfaces that the engine would draw, and replays the overlays' buffers however
//! many markers they have.
//!
//! A module imports only from those above it, and from their files rather than from this one:
//!
//! | Module | Job |
//! |---|---|
//! | `color` | Colours and fill patterns |
//! | `legend` | The rows of an overlay's legend |
//! | `vertex` | Vertex formats |
//! | `pipelines` | Shader programs, and a pipeline for each state |
//! | `gpu` | The device and its queue |
//! | `staging` | Buffers and textures that are made on any thread and uploaded later |
//! | `drawing` | Overlay shapes, ready to draw |
//! | `sketch` | Collects overlay shapes |
//! | `textures` | Decoded images with their mip levels |
//! | `lighting` | The one reader of baked light |
//! | `frame_uniform` | What every shader program knows about the view |
//! | `target` | The offscreen picture |
//! | `egui_bridge` | Shows a target in egui, and draws egui into a target |
//! | `overlays` | What can be drawn over the world |
//! | `view` | All that a frame depends on, apart from the scene |
//! | `passes` | The pipeline state and the uniforms of a shader's pass |
//! | `surfaces` | The vertices and batches of the world's surfaces |
//! | `draw_calls` | The calls that draw those surfaces in one view |
//! | `scene` | One compiled map, ready to draw |
//! | `scene_builder` | Makes scenes |
//! | `difference` | The overlay that compares two scenes |
//! | `frame` | Draws one frame |
//! | `warm_up` | Compiles pipelines before a frame needs them |

mod color;
mod difference;
mod draw_calls;
mod drawing;
mod egui_bridge;
mod frame;
mod frame_uniform;
mod gpu;
mod legend;
mod lighting;
mod overlays;
mod passes;
mod pipelines;
mod scene;
mod scene_builder;
mod sketch;
mod staging;
mod surfaces;
mod target;
mod textures;
mod vertex;
mod view;
mod warm_up;

pub use color::{Color, Pattern};
pub use difference::{DIFFERENCE_LEGEND, sketch_difference};
pub use draw_calls::DrawCounts;
pub use drawing::Drawing;
pub use egui_bridge::{egui_renderer, update_egui_textures};
pub use frame::{Extras, draw, draw_without_surfaces};
pub use gpu::Gpu;
pub use legend::{LegendRow, Swatch};
pub use overlays::clusters::cluster_color;
pub use overlays::kind::{Overlay, Overlays};
pub use overlays::lod::level_color;
pub use overlays::outline::outline_of;
pub use overlays::shadows::ShadowView;
pub use overlays::vis::{WHY_LEGEND, sketch_why};
pub use scene::{Preview, Scene};
pub use scene_builder::SceneBuilder;
pub use sketch::Sketch;
pub use staging::UploadBudget;
pub use target::Target;
pub use view::View;
pub use warm_up::PipelineCompiler;
