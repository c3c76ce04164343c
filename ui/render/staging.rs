//! Buffers and textures that are made on any thread, and uploaded later by the thread that has the `Gpu`.
//!
//! Each starts as pieces of plain memory. A piece is freed once it is uploaded, so the contents are never
//! held twice, and can go to only one device. The window uploads a budget of pieces in each frame before it
//! shows a scene. Whatever is drawn without that step is uploaded whole when it is first needed.

use std::sync::{Mutex, OnceLock};

use bytemuck::NoUninit;
use wgpu::{BufferUsages, TextureUsages};

use super::gpu::{Gpu, texture_descriptor};
use super::pipelines::COLOR_FORMAT;
use crate::assets::Image;
use crate::sync::lock;

/// A buffer is cut into pieces of this many bytes, which is small beside a frame's budget.
const BUFFER_PIECE_BYTES: usize = 1 << 20;

/// A texture's bytes count this many times against a budget, since each level is an allocation and a copy of its own.
const TEXTURE_COST: usize = 4;

/// How many more bytes may be uploaded. The piece that uses it up may go over.
pub struct UploadBudget {
    bytes_left: usize,
}

impl UploadBudget {
    pub const fn new(bytes: usize) -> Self {
        Self { bytes_left: bytes }
    }

    const fn unlimited() -> Self {
        Self::new(usize::MAX)
    }

    /// Whether something may have been left for want of budget. If not, all that was offered is uploaded.
    pub(super) fn is_spent(&self) -> bool {
        self.bytes_left == 0
    }
}

/// The pieces that are still to be uploaded, in any order.
struct Pending<Piece>(Mutex<Vec<Piece>>);

impl<Piece> Pending<Piece> {
    /// `write` uploads one piece, and returns what that cost in bytes.
    fn upload(&self, budget: &mut UploadBudget, mut write: impl FnMut(Piece) -> usize) {
        let mut pieces = lock(&self.0);
        while !budget.is_spent()
            && let Some(piece) = pieces.pop()
        {
            budget.bytes_left = budget.bytes_left.saturating_sub(write(piece));
        }
    }
}

struct BufferPiece {
    offset: usize,
    bytes: Vec<u8>,
}

pub struct StagedVertices {
    stride: usize,
    /// How many vertices the buffer has room for.
    capacity: usize,
    pending: Pending<BufferPiece>,
    buffer: OnceLock<wgpu::Buffer>,
}

impl StagedVertices {
    /// Returns `None` if there are no vertices.
    pub fn new<Vertex: NoUninit>(vertices: &[Vertex]) -> Option<Self> {
        (!vertices.is_empty()).then(|| Self::with_room_for(vertices, 0))
    }

    /// Leaves room for `extra` more vertices after these.
    pub fn with_room_for<Vertex: NoUninit>(vertices: &[Vertex], extra: usize) -> Self {
        let mut pieces = Vec::new();
        let bytes: &[u8] = bytemuck::cast_slice(vertices);
        for (index, piece) in bytes.chunks(BUFFER_PIECE_BYTES).enumerate() {
            pieces.push(BufferPiece { offset: index * BUFFER_PIECE_BYTES, bytes: piece.to_vec() });
        }
        Self {
            stride: size_of::<Vertex>(),
            capacity: vertices.len() + extra,
            pending: Pending(Mutex::new(pieces)),
            buffer: OnceLock::new(),
        }
    }

    pub fn upload(&self, gpu: &Gpu, budget: &mut UploadBudget) {
        self.pending.upload(budget, |BufferPiece { offset, bytes }| {
            let buffer = self.allocate(gpu);
            let room = (buffer.size() as usize).saturating_sub(offset);
            if room > 0 {
                gpu.queue.write_buffer(buffer, offset as u64, &bytes[..bytes.len().min(room)]);
            }
            bytes.len()
        });
    }

    /// Uploads whatever is left first.
    pub fn buffer(&self, gpu: &Gpu) -> &wgpu::Buffer {
        self.upload(gpu, &mut UploadBudget::unlimited());
        self.allocate(gpu)
    }

    /// Binds the vertices for drawing, and returns how many there are.
    pub fn bind(&self, gpu: &Gpu, pass: &mut wgpu::RenderPass) -> u32 {
        let buffer = self.buffer(gpu);
        pass.set_vertex_buffer(0, buffer.slice(..));
        (buffer.size() as usize / self.stride) as u32
    }

    /// Vertices that do not fit in the device's largest buffer are left off.
    fn allocate(&self, gpu: &Gpu) -> &wgpu::Buffer {
        self.buffer.get_or_init(|| {
            let max_count = gpu.limits().max_buffer_size as usize / self.stride;
            gpu.create_buffer(self.capacity.min(max_count) * self.stride, BufferUsages::VERTEX)
        })
    }
}

struct TexturePiece {
    mip_level: u32,
    layer: u32,
    image: Image,
}

pub struct StagedTexture {
    descriptor: wgpu::TextureDescriptor<'static>,
    pending: Pending<TexturePiece>,
    texture: OnceLock<wgpu::Texture>,
}

impl StagedTexture {
    /// The largest level comes first. There must be at least one.
    pub fn of_mip_levels(levels: Vec<Image>) -> Self {
        let mut descriptor = Self::descriptor_for(&levels[0]);
        descriptor.mip_level_count = levels.len() as u32;
        let pieces = (0..).zip(levels).map(|(mip_level, image)| TexturePiece { mip_level, layer: 0, image });
        Self::new(descriptor, pieces.collect())
    }

    /// The layers are all of one size. There must be at least one.
    pub fn of_layers(layers: Vec<Image>) -> Self {
        let mut descriptor = Self::descriptor_for(&layers[0]);
        descriptor.size.depth_or_array_layers = layers.len() as u32;
        let pieces = (0..).zip(layers).map(|(layer, image)| TexturePiece { mip_level: 0, layer, image });
        Self::new(descriptor, pieces.collect())
    }

    fn descriptor_for(image: &Image) -> wgpu::TextureDescriptor<'static> {
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
        texture_descriptor(image.dimensions().into(), COLOR_FORMAT, usage)
    }

    fn new(descriptor: wgpu::TextureDescriptor<'static>, pieces: Vec<TexturePiece>) -> Self {
        Self { descriptor, pending: Pending(Mutex::new(pieces)), texture: OnceLock::new() }
    }

    pub fn upload(&self, gpu: &Gpu, budget: &mut UploadBudget) {
        self.pending.upload(budget, |TexturePiece { mip_level, layer, image }| {
            let destination = wgpu::TexelCopyTextureInfo {
                mip_level,
                origin: wgpu::Origin3d { x: 0, y: 0, z: layer },
                ..self.allocate(gpu).as_image_copy()
            };
            let (width, height) = image.dimensions();
            let bytes = image.as_raw();
            let bytes_per_row = Some(bytes.len() as u32 / height);
            let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row, rows_per_image: None };
            let size = wgpu::Extent3d { width, height, depth_or_array_layers: 1 };
            gpu.queue.write_texture(destination, bytes, layout, size);
            bytes.len() * TEXTURE_COST
        });
    }

    /// Uploads whatever is left first.
    pub fn create_view(&self, gpu: &Gpu) -> wgpu::TextureView {
        self.upload(gpu, &mut UploadBudget::unlimited());
        self.allocate(gpu).create_view(&Default::default())
    }

    fn allocate(&self, gpu: &Gpu) -> &wgpu::Texture {
        self.texture.get_or_init(|| gpu.device.create_texture(&self.descriptor))
    }
}
