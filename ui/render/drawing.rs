//! Overlay shapes, ready to draw.

use super::gpu::Gpu;
use super::pipelines::{PipelineState, Program};
use super::staging::{StagedVertices, UploadBudget};

/// A thick line is drawn as a strip of this many corners.
const CORNERS_PER_LINE: u32 = 4;

/// What a finished `Sketch` becomes. Any thread can make one.
#[derive(Default)]
pub struct Drawing {
    /// In drawing order.
    layers: Vec<Layer>,
}

struct Layer {
    vertices: StagedVertices,
    /// The vertices are drawn once with each.
    states: &'static [PipelineState],
}

impl Drawing {
    pub(super) fn add_layer<Vertex: bytemuck::NoUninit>(
        &mut self,
        vertices: &[Vertex],
        states: &'static [PipelineState],
    ) {
        if let Some(vertices) = StagedVertices::new(vertices) {
            self.layers.push(Layer { vertices, states });
        }
    }

    pub(super) fn upload(&self, gpu: &Gpu, budget: &mut UploadBudget) {
        for layer in &self.layers {
            layer.vertices.upload(gpu, budget);
        }
    }

    pub(super) fn draw(&self, gpu: &Gpu, pass: &mut wgpu::RenderPass) {
        for layer in &self.layers {
            let count = layer.vertices.bind(gpu, pass);
            for &state in layer.states {
                pass.set_pipeline(&gpu.pipelines.get(state));
                match state.program {
                    Program::Line | Program::LineBehindWalls => pass.draw(0..CORNERS_PER_LINE, 0..count),
                    _ => pass.draw(0..count, 0..1),
                }
            }
        }
    }
}
