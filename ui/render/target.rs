//! The offscreen picture that frames are drawn into.

use std::cell::{Cell, OnceCell};

use glam::{DVec2, UVec2};
use wgpu::{BindingResource, TextureUsages};

use super::frame_uniform::FrameUniform;
use super::gpu::{Gpu, texture_descriptor};
use super::pipelines::{COLOR_FORMAT, DEPTH_FORMAT};
use crate::assets::Image;
use crate::geometry::Bounds;
use crate::problem::Error;
use crate::scene::Vantage;

const BYTES_PER_PIXEL: u32 = 4;

pub struct Target {
    picture: wgpu::TextureView,
    multisampled: Option<wgpu::TextureView>,
    depth: wgpu::TextureView,
    is_blank: Cell<bool>,
    frame_uniform: wgpu::Buffer,
    frame_group: wgpu::BindGroup,
    shadow_pictures: OnceCell<Box<ShadowPictures>>,
}

/// The pictures that `screen.wgsl` compares to show how shadow volumes stack and cancel.
pub struct ShadowPictures {
    pub counts: Target,
    pub with_volumes: Target,
    pub without_volumes: Target,
    pub group: wgpu::BindGroup,
}

pub struct PixelRect {
    pub corner: UVec2,
    pub size: UVec2,
}

impl Target {
    pub fn new(gpu: &Gpu, size: UVec2) -> Self {
        let size = size.clamp(UVec2::ONE, UVec2::splat(gpu.max_picture_side()));
        let attachment = |format, sample_count, usage| {
            let mut descriptor = texture_descriptor(size, format, TextureUsages::RENDER_ATTACHMENT | usage);
            descriptor.sample_count = sample_count;
            gpu.device.create_texture(&descriptor).create_view(&Default::default())
        };
        let samples = gpu.pipelines.sample_count;
        let frame_uniform = gpu.create_buffer(size_of::<FrameUniform>(), wgpu::BufferUsages::UNIFORM);
        Self {
            picture: attachment(COLOR_FORMAT, 1, TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_SRC),
            multisampled: (samples > 1).then(|| attachment(COLOR_FORMAT, samples, TextureUsages::empty())),
            depth: attachment(DEPTH_FORMAT, samples, TextureUsages::empty()),
            frame_group: gpu
                .create_bind_group(&gpu.pipelines.frame_layout, &[frame_uniform.as_entire_binding()]),
            frame_uniform,
            is_blank: Cell::new(true),
            shadow_pictures: OnceCell::new(),
        }
    }

    pub fn size(&self) -> UVec2 {
        UVec2::new(self.picture.texture().width(), self.picture.texture().height())
    }

    pub(super) fn picture(&self) -> &wgpu::TextureView {
        &self.picture
    }

    pub(super) fn shadow_pictures(&self, gpu: &Gpu) -> &ShadowPictures {
        self.shadow_pictures.get_or_init(|| {
            let counts = Self::new(gpu, self.size());
            let with_volumes = Self::new(gpu, self.size());
            let without_volumes = Self::new(gpu, self.size());
            let pictures = [&counts, &with_volumes, &without_volumes]
                .map(|target| BindingResource::TextureView(&target.picture));
            let group = gpu.create_bind_group(&gpu.pipelines.shadow_pictures_layout, &pictures);
            Box::new(ShadowPictures { counts, with_volumes, without_volumes, group })
        })
    }

    /// The pixels that a box can cover, unless there are none.
    pub(super) fn covered_by(&self, vantage: &Vantage, bounds: Bounds) -> Option<PixelRect> {
        let corners = bounds.corners().map(|corner| vantage.clip_from_world * corner.extend(1.0));
        // These are shares of the picture. A box that reaches behind the eye may cover all of it.
        let mut low = DVec2::ZERO;
        let mut high = DVec2::ONE;
        if corners.iter().all(|corner| corner.w > 1.0) {
            let projected = corners.map(|corner| 0.5 + DVec2::new(corner.x, -corner.y) / corner.w / 2.0);
            low = projected.into_iter().fold(DVec2::ONE, DVec2::min).max(DVec2::ZERO);
            high = projected.into_iter().fold(DVec2::ZERO, DVec2::max).min(DVec2::ONE);
        }
        let size = self.size().as_dvec2();
        let low = (low * size).floor().as_uvec2();
        let high = (high * size).ceil().as_uvec2();
        low.cmplt(high).all().then(|| PixelRect { corner: low, size: high - low })
    }

    pub(super) fn set_frame_uniform(&self, gpu: &Gpu, uniform: &FrameUniform) {
        gpu.queue.write_buffer(&self.frame_uniform, 0, bytemuck::bytes_of(uniform));
    }

    /// Submits one render pass, which starts with no depth. With no `clear`, it draws over what is there.
    pub(super) fn submit_pass<T>(
        &self,
        gpu: &Gpu,
        clear: Option<wgpu::Color>,
        draw: impl FnOnce(&mut wgpu::RenderPass<'static>) -> T,
    ) -> T {
        let was_blank = self.is_blank.replace(false);
        let load = match clear {
            Some(color) => wgpu::LoadOp::Clear(color),
            None if was_blank => wgpu::LoadOp::Clear(wgpu::Color::BLACK),
            None => wgpu::LoadOp::Load,
        };
        let color = wgpu::RenderPassColorAttachment {
            view: self.multisampled.as_ref().unwrap_or(&self.picture),
            resolve_target: self.multisampled.is_some().then_some(&self.picture),
            depth_slice: None,
            ops: wgpu::Operations { load, store: wgpu::StoreOp::Store },
        };
        let depth = wgpu::RenderPassDepthStencilAttachment {
            view: &self.depth,
            depth_ops: Some(wgpu::Operations {
                load: wgpu::LoadOp::Clear(0.0),
                store: wgpu::StoreOp::Discard,
            }),
            stencil_ops: None,
        };
        let descriptor = wgpu::RenderPassDescriptor {
            color_attachments: &[Some(color)],
            depth_stencil_attachment: Some(depth),
            ..Default::default()
        };
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_render_pass(&descriptor).forget_lifetime();
        pass.set_bind_group(0, &self.frame_group, &[]);
        let result = draw(&mut pass);
        drop(pass);
        gpu.queue.submit([encoder.finish()]);
        result
    }

    /// Waits for the last frame, and fetches it.
    pub fn read(&self, gpu: &Gpu) -> Result<Image, Error> {
        let texture = self.picture.texture();
        let size = self.size();
        let row_bytes = size.x * BYTES_PER_PIXEL;
        let padded_row_bytes = row_bytes.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let buffer =
            gpu.create_buffer(padded_row_bytes as usize * size.y as usize, wgpu::BufferUsages::MAP_READ);
        let layout = wgpu::TexelCopyBufferLayout {
            offset: 0,
            bytes_per_row: Some(padded_row_bytes),
            rows_per_image: None,
        };
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        encoder.copy_texture_to_buffer(
            texture.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            texture.size(),
        );
        gpu.queue.submit([encoder.finish()]);

        let failed = |error: &dyn std::error::Error| Error::Graphics {
            message: format!("The picture cannot be fetched: {error}"),
            fix: None,
        };
        buffer.map_async(wgpu::MapMode::Read, .., drop);
        gpu.wait_until_idle().map_err(|error| failed(&error))?;
        let padded = buffer.get_mapped_range(..).map_err(|error| failed(&error))?;
        let rows: Vec<_> =
            padded.chunks(padded_row_bytes as usize).map(|row| &row[..row_bytes as usize]).collect();
        Ok(Image::from_raw(size.x, size.y, rows.concat()).expect("the buffer has the picture's size"))
    }
}
