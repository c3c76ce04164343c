//! Shows a target in egui, and draws egui into a target.

use egui_wgpu::{Renderer, RendererOptions, ScreenDescriptor};

use super::gpu::Gpu;
use super::pipelines::{COLOR_FORMAT, DEPTH_FORMAT};
use super::target::Target;

/// Makes an egui renderer that can draw into a [`Target`].
pub fn egui_renderer(gpu: &Gpu) -> Renderer {
    let options = RendererOptions {
        msaa_samples: gpu.pipelines.sample_count,
        depth_stencil_format: Some(DEPTH_FORMAT),
        dithering: false,
        ..Default::default()
    };
    Renderer::new(&gpu.device, COLOR_FORMAT, options)
}

/// Takes the changes to egui's textures, such as new glyphs, out of `delta` and applies them.
pub fn update_egui_textures(gpu: &Gpu, renderer: &mut Renderer, delta: &mut egui::TexturesDelta) {
    for (id, changes) in delta.set.drain() {
        for change in &changes {
            renderer.update_texture(&gpu.device, &gpu.queue, id, change);
        }
    }
    for id in delta.free.drain() {
        renderer.free_texture(&id);
    }
}

impl Target {
    /// Lets egui show this target as an image, pixel for pixel.
    pub fn register_with_egui(&self, gpu: &Gpu, renderer: &mut Renderer) -> egui::TextureId {
        renderer.register_native_texture(&gpu.device, self.picture(), wgpu::FilterMode::Nearest)
    }

    /// `renderer` must come from [`egui_renderer`].
    pub fn paint_egui(&self, gpu: &Gpu, renderer: &mut Renderer, shapes: &[egui::ClippedPrimitive]) {
        let screen = ScreenDescriptor { size_in_pixels: self.size().into(), pixels_per_point: 1.0 };
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        renderer.update_buffers(&gpu.device, &gpu.queue, &mut encoder, shapes, &screen);
        gpu.queue.submit([encoder.finish()]);
        self.submit_pass(gpu, Some(wgpu::Color::BLACK), |pass| renderer.render(pass, shapes, &screen));
    }
}
