//! The device and its queue, and what is made once for them.

use std::marker::PhantomData;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::pipelines::Pipelines;
use crate::problem::Error;

/// Smoothing, for a real graphics card. It costs too much where the CPU does the drawing.
const MULTISAMPLES: u32 = 4;
const ANISOTROPY: u16 = 8;

/// How long quitting waits for other threads to leave the graphics driver, and how often it looks.
const MAX_EXIT_WAIT: Duration = Duration::from_secs(2);
const EXIT_POLL_INTERVAL: Duration = Duration::from_millis(2);

/// This is neither `Send` nor `Sync`, so only the thread that made it can reach its queue. Resizing a
/// window waits for the queue to be empty, and wgpu panics if another thread submits meanwhile.
pub struct Gpu {
    pub(super) device: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    pub(super) repeating_sampler: wgpu::Sampler,
    pub(super) clamping_sampler: wgpu::Sampler,
    pub(super) lightmap_sampler: wgpu::Sampler,
    pub(super) pipelines: Arc<Pipelines>,
    stays_on_one_thread: PhantomData<Rc<()>>,
}

impl Gpu {
    pub const ADVICE: &str = "Install a graphics driver with Vulkan, Metal, DirectX 12 or OpenGL. On Debian or Ubuntu, \
        `apt install mesa-vulkan-drivers` gives one that needs no graphics card.";

    pub fn new(adapter: &wgpu::Adapter, device: wgpu::Device, queue: wgpu::Queue) -> Self {
        let is_software = adapter.get_info().device_type == wgpu::DeviceType::Cpu;
        let bilinear = wgpu::SamplerDescriptor {
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            ..Default::default()
        };
        let image_sampler = |mode| {
            let mut descriptor = bilinear.clone();
            descriptor.address_mode_u = mode;
            descriptor.address_mode_v = mode;
            if !is_software {
                descriptor.mipmap_filter = wgpu::MipmapFilterMode::Linear;
                descriptor.anisotropy_clamp = ANISOTROPY;
            }
            device.create_sampler(&descriptor)
        };
        Self {
            repeating_sampler: image_sampler(wgpu::AddressMode::Repeat),
            clamping_sampler: image_sampler(wgpu::AddressMode::ClampToEdge),
            // Anisotropy would reach into the neighbouring surfaces of a page.
            lightmap_sampler: device.create_sampler(&bilinear),
            pipelines: Arc::new(Pipelines::new(&device, if is_software { 1 } else { MULTISAMPLES })),
            device,
            queue,
            stays_on_one_thread: PhantomData,
        }
    }

    /// Opens a device that needs no display, and shares nothing with the window's.
    pub fn headless() -> Result<Self, Error> {
        let missing = |error: &dyn std::error::Error| Error::Graphics {
            message: format!("There is nothing to draw with: {error}"),
            fix: Some(Self::ADVICE.into()),
        };
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let adapter = pollster::block_on(instance.request_adapter(&Default::default()))
            .map_err(|error| missing(&error))?;
        let descriptor = wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) =
            pollster::block_on(adapter.request_device(&descriptor)).map_err(|error| missing(&error))?;
        Ok(Self::new(&adapter, device, queue))
    }

    pub fn limits(&self) -> wgpu::Limits {
        self.device.limits()
    }

    /// The most pixels along a side of a picture.
    pub fn max_picture_side(&self) -> u32 {
        self.device.limits().max_texture_dimension_2d
    }

    /// Returns when all that has been submitted is drawn.
    pub fn wait_until_idle(&self) -> Result<(), wgpu::PollError> {
        self.device.poll(wgpu::PollType::wait_indefinitely()).map(drop)
    }

    /// For a thread that draws with a second device. While the guard lives, dropping this `Gpu` waits.
    pub fn exit_guard(&self) -> impl Send + use<> {
        self.pipelines.clone()
    }

    pub(super) fn create_buffer(&self, bytes: usize, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: bytes as u64,
            usage: usage | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        })
    }

    /// The resources take the bindings from 0 up.
    pub(super) fn create_bind_group(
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

/// A graphics driver can crash if the process ends while another thread is calling it, for example to
/// compile a pipeline.
impl Drop for Gpu {
    fn drop(&mut self) {
        let start = Instant::now();
        while Arc::strong_count(&self.pipelines) > 1 && start.elapsed() < MAX_EXIT_WAIT {
            std::thread::sleep(EXIT_POLL_INTERVAL);
        }
    }
}

/// A plain 2D texture, to be adjusted where it is used.
pub fn texture_descriptor(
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
