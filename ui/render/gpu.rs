//! The device, and what is made once for it.

use bytemuck::NoUninit;
use wgpu::util::DeviceExt;

use super::pipelines::Pipelines;
use crate::problem::{Code, Fallible, Problem};

pub struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// Repeating, and clamped.
    pub(super) samplers: [wgpu::Sampler; 2],
    pub(super) lightmap_sampler: wgpu::Sampler,
    pub(super) pipelines: Pipelines,
}

/// A buffer and how many items it holds.
pub(super) struct Items {
    buffer: wgpu::Buffer,
    pub count: u32,
}

impl Gpu {
    pub const ADVICE: &str = "Install a graphics driver with Vulkan, Metal, DirectX 12 or OpenGL. On Debian or Ubuntu, \
        `apt install mesa-vulkan-drivers` gives one that needs no graphics card.";

    pub fn new(adapter: &wgpu::Adapter, device: wgpu::Device, queue: wgpu::Queue) -> Self {
        // Smoothing is too dear where the CPU does the drawing.
        let smooth = adapter.get_info().device_type != wgpu::DeviceType::Cpu;
        let samplers = [wgpu::AddressMode::Repeat, wgpu::AddressMode::ClampToEdge].map(|mode| {
            device.create_sampler(&wgpu::SamplerDescriptor {
                address_mode_u: mode,
                address_mode_v: mode,
                mag_filter: wgpu::FilterMode::Linear,
                min_filter: wgpu::FilterMode::Linear,
                mipmap_filter: if smooth {
                    wgpu::MipmapFilterMode::Linear
                } else {
                    wgpu::MipmapFilterMode::Nearest
                },
                anisotropy_clamp: if smooth { 8 } else { 1 },
                ..Default::default()
            })
        });
        // Anisotropy would reach into the neighbouring surfaces of a page.
        let lightmap_sampler = device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            ..Default::default()
        });
        let pipelines = Pipelines::new(&device, if smooth { 4 } else { 1 });
        Self { device, queue, samplers, lightmap_sampler, pipelines }
    }

    /// One that needs no display.
    pub fn headless() -> Fallible<Self> {
        let missing = |error: &dyn std::error::Error| {
            Problem::error(Code::Graphics, format!("There is nothing to draw with: {error}"))
                .fix(Self::ADVICE)
        };
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let adapter = pollster::block_on(instance.request_adapter(&Default::default()))
            .map_err(|error| missing(&error))?;
        let wanted = wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) =
            pollster::block_on(adapter.request_device(&wanted)).map_err(|error| missing(&error))?;
        Ok(Self::new(&adapter, device, queue))
    }

    /// The most pixels along a side of a picture.
    pub fn largest_picture(&self) -> u32 {
        self.device.limits().max_texture_dimension_2d
    }

    /// `None` if there are none. What does not fit in one buffer is left off.
    pub(super) fn upload<T: NoUninit>(&self, items: &[T], usage: wgpu::BufferUsages) -> Option<Items> {
        let items = &items[..items.len().min(self.device.limits().max_buffer_size as usize / size_of::<T>())];
        (!items.is_empty()).then(|| {
            let buffer = self.buffer(size_of_val(items), usage);
            self.fill(&buffer, bytemuck::cast_slice(items));
            Items { buffer, count: items.len() as u32 }
        })
    }

    /// Large contents go a piece at a time. They share a queue with the window's frames, which would wait for all of them.
    pub(super) fn fill(&self, buffer: &wgpu::Buffer, bytes: &[u8]) {
        const PIECE: usize = 2 << 20;
        for (offset, piece) in (0..).step_by(PIECE).zip(bytes.chunks(PIECE)) {
            self.queue.write_buffer(buffer, offset, piece);
            if bytes.len() > PIECE / 8 {
                self.queue.submit([]);
            }
        }
    }

    /// `bytes` has each layer or level in turn. Likewise, it is not left for the next frame to send.
    pub(super) fn texture(&self, descriptor: &wgpu::TextureDescriptor, bytes: &[u8]) -> wgpu::Texture {
        let texture =
            self.device.create_texture_with_data(&self.queue, descriptor, Default::default(), bytes);
        self.queue.submit([]);
        texture
    }

    pub(super) fn buffer(&self, size: usize, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let usage = usage | wgpu::BufferUsages::COPY_DST;
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: size as u64,
            usage,
            mapped_at_creation: false,
        })
    }

    pub(super) fn bind(
        &self,
        layout: &wgpu::BindGroupLayout,
        resources: &[wgpu::BindingResource],
    ) -> wgpu::BindGroup {
        let entries: Vec<_> = (0..)
            .zip(resources)
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource: resource.clone() })
            .collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
    }
}

impl Items {
    pub fn all(&self) -> wgpu::BufferSlice<'_> {
        self.buffer.slice(..)
    }
}

/// A plain 2D texture, to be adjusted where it is used.
pub(super) fn texture_descriptor(
    size: glam::UVec2,
    format: wgpu::TextureFormat,
    usage: wgpu::TextureUsages,
) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
    }
}
