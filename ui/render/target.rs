//! The offscreen picture that frames are drawn into.

use std::cell::{Cell, OnceCell};

use egui_wgpu::{Renderer, RendererOptions, ScreenDescriptor};
use glam::{DVec2, UVec2};
use wgpu::TextureUsages;

use super::frame::FrameUniform;
use super::gpu::{Gpu, texture_descriptor};
use crate::assets::Image;
use crate::geometry::Bounds;
use crate::problem::{Code, Fallible, Problem};
use crate::scene::Vantage;

/// Not sRGB: the engine blends 8-bit gamma-encoded values, and its tricks work only on those.
pub const COLOR_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
pub const DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

pub struct Target {
    picture: wgpu::TextureView,
    multisampled: Option<wgpu::TextureView>,
    depth: wgpu::TextureView,
    is_blank: Cell<bool>,
    frame: wgpu::Buffer,
    frame_group: wgpu::BindGroup,
    aside: OnceCell<Box<Aside>>,
}

/// Pictures of the same size, for a pass to read.
pub(super) struct Aside {
    pub targets: [Target; 3],
    pub group: wgpu::BindGroup,
}

impl Target {
    pub fn new(gpu: &Gpu, size: UVec2) -> Self {
        let size = size.clamp(UVec2::ONE, UVec2::splat(gpu.largest_picture()));
        let texture = |format, sample_count, usage| {
            let descriptor = texture_descriptor(size, format, TextureUsages::RENDER_ATTACHMENT | usage);
            gpu.device
                .create_texture(&wgpu::TextureDescriptor { sample_count, ..descriptor })
                .create_view(&Default::default())
        };
        let (samples, frame) =
            (gpu.pipelines.samples, gpu.buffer(size_of::<FrameUniform>(), wgpu::BufferUsages::UNIFORM));
        Self {
            picture: texture(COLOR_FORMAT, 1, TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_SRC),
            multisampled: (samples > 1).then(|| texture(COLOR_FORMAT, samples, TextureUsages::empty())),
            depth: texture(DEPTH_FORMAT, samples, TextureUsages::empty()),
            frame_group: gpu.bind(&gpu.pipelines.frame_layout, &[frame.as_entire_binding()]),
            frame,
            is_blank: Cell::new(true),
            aside: OnceCell::new(),
        }
    }

    pub fn size(&self) -> UVec2 {
        UVec2::new(self.picture.texture().width(), self.picture.texture().height())
    }

    pub fn picture(&self) -> &wgpu::TextureView {
        &self.picture
    }

    pub(super) fn aside(&self, gpu: &Gpu) -> &Aside {
        self.aside.get_or_init(|| {
            let targets = [(); 3].map(|()| Self::new(gpu, self.size()));
            let pictures =
                targets.each_ref().map(|target| wgpu::BindingResource::TextureView(&target.picture));
            Box::new(Aside { group: gpu.bind(&gpu.pipelines.aside_layout, &pictures), targets })
        })
    }

    /// The corner and the size of the pixels that a box can cover, unless there are none.
    pub(super) fn covered_by(&self, vantage: &Vantage, bounds: Bounds) -> Option<[UVec2; 2]> {
        let corners = bounds.corners().map(|corner| vantage.clip_from_world * corner.extend(1.0));
        let (mut low, mut high) = (DVec2::ZERO, DVec2::ONE);
        if corners.iter().all(|corner| corner.w > 1.0) {
            let places = corners.map(|corner| 0.5 + DVec2::new(corner.x, -corner.y) / corner.w / 2.0);
            low = places.into_iter().fold(DVec2::ONE, DVec2::min).max(DVec2::ZERO);
            high = places.into_iter().fold(DVec2::ZERO, DVec2::max).min(DVec2::ONE);
        }
        let size = self.size().as_dvec2();
        let (low, high) = ((low * size).floor().as_uvec2(), (high * size).ceil().as_uvec2());
        low.cmplt(high).all().then(|| [low, high - low])
    }

    pub(super) fn set_frame(&self, gpu: &Gpu, frame: &FrameUniform) {
        gpu.queue.write_buffer(&self.frame, 0, bytemuck::bytes_of(frame));
    }

    /// Submits one pass, which starts with no depth. With no `clear`, it draws over what is there.
    pub(super) fn paint<T>(
        &self,
        gpu: &Gpu,
        clear: Option<wgpu::Color>,
        draw: impl FnOnce(&mut wgpu::RenderPass<'static>) -> T,
    ) -> T {
        let clear = clear.or(self.is_blank.replace(false).then_some(wgpu::Color::BLACK));
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let mut pass = encoder
            .begin_render_pass(&wgpu::RenderPassDescriptor {
                color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                    view: self.multisampled.as_ref().unwrap_or(&self.picture),
                    resolve_target: self.multisampled.as_ref().map(|_| &self.picture),
                    depth_slice: None,
                    ops: wgpu::Operations {
                        load: clear.map_or(wgpu::LoadOp::Load, wgpu::LoadOp::Clear),
                        store: wgpu::StoreOp::Store,
                    },
                })],
                depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                    view: &self.depth,
                    depth_ops: Some(wgpu::Operations {
                        load: wgpu::LoadOp::Clear(0.0),
                        store: wgpu::StoreOp::Discard,
                    }),
                    stencil_ops: None,
                }),
                ..Default::default()
            })
            .forget_lifetime();
        pass.set_bind_group(0, &self.frame_group, &[]);
        let drawn = draw(&mut pass);
        drop(pass);
        gpu.queue.submit([encoder.finish()]);
        drawn
    }

    /// One that can draw into a target.
    pub fn egui_renderer(gpu: &Gpu) -> Renderer {
        let (msaa_samples, depth_stencil_format) = (gpu.pipelines.samples, Some(DEPTH_FORMAT));
        let options =
            RendererOptions { msaa_samples, depth_stencil_format, dithering: false, ..Default::default() };
        Renderer::new(&gpu.device, COLOR_FORMAT, options)
    }

    pub fn paint_egui(&self, gpu: &Gpu, renderer: &mut Renderer, shapes: &[egui::ClippedPrimitive]) {
        let screen = ScreenDescriptor { size_in_pixels: self.size().into(), pixels_per_point: 1.0 };
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        renderer.update_buffers(&gpu.device, &gpu.queue, &mut encoder, shapes, &screen);
        gpu.queue.submit([encoder.finish()]);
        self.paint(gpu, Some(wgpu::Color::BLACK), |pass| renderer.render(pass, shapes, &screen));
    }

    /// Waits for the last frame, and fetches it.
    pub fn read(&self, gpu: &Gpu) -> Fallible<Image> {
        let (texture, size) = (self.picture.texture(), self.size());
        let row = (size.x * 4).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let buffer = gpu.buffer(row as usize * size.y as usize, wgpu::BufferUsages::MAP_READ);
        let layout =
            wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(row), rows_per_image: None };
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        encoder.copy_texture_to_buffer(
            texture.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            texture.size(),
        );
        gpu.queue.submit([encoder.finish()]);

        let failed = |error: &dyn std::error::Error| {
            Problem::error(Code::Graphics, format!("The picture cannot be fetched: {error}"))
        };
        buffer.map_async(wgpu::MapMode::Read, .., drop);
        gpu.device.poll(wgpu::PollType::wait_indefinitely()).map_err(|error| failed(&error))?;
        let bytes = buffer.get_mapped_range(..).map_err(|error| failed(&error))?;
        let rows = bytes.chunks(row as usize).map(|row| &row[..size.x as usize * 4]);
        Ok(Image::from_raw(size.x, size.y, rows.collect::<Vec<_>>().concat())
            .expect("the buffer has the picture's size"))
    }
}
