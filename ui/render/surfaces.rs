//! The vertices and batches of a world's surfaces.
//!
//! Vertices stay on the GPU. Each view gathers the indices of the surfaces that it draws, so a batch
//! is one call for each of its passes. Only vertices that a shader deforms are sent again.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;
use wgpu::{BindingResource, BufferUsages};

use super::gpu::Gpu;
use super::lighting::{LitMesh, Shading, lightmap_texture, sky_vertices};
use super::overlays::lod::LEVEL_COLORS;
use super::passes::PassUniform;
use super::staging::{StagedTexture, StagedVertices, UploadBudget};
use super::vertex::SurfaceVertex;
use crate::analysis::shadows::{VolumeSide, facings};
use crate::geometry::Mesh;
use crate::scene::{Batch, LodSelector, Pass, batches, sky_layers};
use crate::world::{EncodedLight, Geometry};

/// Room is kept for this many more vertices that the LOD workbench may make into billboards.
const SPARE_BILLBOARD_VERTICES: usize = 1 << 16;

/// A sky writes a depth mask before its layers, and may write another after everything else.
const MASK_CALLS_PER_SKY: usize = 2;

pub struct Surfaces {
    pub batches: Vec<PreparedBatch>,
    pub light: Option<Arc<EncodedLight>>,
    /// The indices of all that is not deformed.
    pub indices: Vec<u32>,
    /// Each surface's range of those indices.
    pub surface_ranges: Vec<Range<usize>>,
    /// The vertices that a view makes are written after this many.
    pub static_vertex_count: usize,
    /// How many vertices of billboards a view has room for.
    pub max_billboard_vertices: usize,
    pub vertices: StagedVertices,
    lightmaps: StagedTexture,
    max_indices: usize,
    max_calls: usize,
    view_buffers: OnceLock<ViewBuffers>,
}

pub struct PreparedBatch {
    pub batch: Batch,
    pub shading: Shading,
    /// Which half of a shadow volume the batch is, if it is one.
    pub facing: Option<VolumeSide>,
    pub sky: Option<Vec<SkyLayer>>,
}

pub struct SkyLayer {
    /// A range of [`Surfaces::indices`].
    pub indices: Range<usize>,
    pub passes: Vec<Pass>,
}

/// The buffers that each view fills afresh.
pub struct ViewBuffers {
    pub indices: wgpu::Buffer,
    pub pass_uniforms: wgpu::Buffer,
    pub pass_group: wgpu::BindGroup,
}

/// Adds a mesh's indices, and returns their range.
pub fn append_indices(indices: &mut Vec<u32>, mesh: &Mesh, first_vertex: usize) -> Range<usize> {
    let start = indices.len();
    indices.extend(mesh.triangles.as_flattened().iter().map(|index| first_vertex as u32 + index));
    start..indices.len()
}

/// The vertices and indices of the batches so far.
struct MeshBuilder {
    vertices: Vec<SurfaceVertex>,
    indices: Vec<u32>,
    surface_ranges: Vec<Range<usize>>,
    deformed_vertex_count: usize,
    deformed_index_count: usize,
    /// How many more vertices or triangles the device's largest buffer has room for.
    room: usize,
}

impl MeshBuilder {
    fn new(geometry: &Geometry, limits: &wgpu::Limits) -> Self {
        Self {
            vertices: Vec::new(),
            indices: Vec::new(),
            surface_ranges: vec![0..0; geometry.surfaces.len()],
            deformed_vertex_count: 0,
            deformed_index_count: 0,
            // Half of the buffer is left for skies and billboards.
            room: limits.max_buffer_size as usize / size_of::<SurfaceVertex>() / 2,
        }
    }

    fn add_batch(
        &mut self,
        geometry: &Geometry,
        light: Option<&EncodedLight>,
        mut batch: Batch,
        facing: Option<VolumeSide>,
    ) -> PreparedBatch {
        let shader = geometry.material(batch.shader).drawn();
        let shading = Shading::new(geometry, light, &batch);
        // Surfaces that would not fit in one buffer are left off.
        batch.surfaces.retain(|&index| self.reserve(&geometry.surfaces[index].mesh));
        let mut lit = LitMesh::default();
        for &index in &batch.surfaces {
            let mesh = &geometry.surfaces[index].mesh;
            if shader.deforms.is_empty() {
                self.surface_ranges[index] = append_indices(&mut self.indices, mesh, self.vertices.len());
                lit.load(index, geometry, light);
                self.vertices.extend(shading.surface_vertices(&lit));
            } else {
                // An autosprite makes two triangles of every four vertices, however many it had.
                let max_triangles = mesh.triangles.len().max(mesh.vertices.len() / 2);
                self.deformed_vertex_count += mesh.vertices.len();
                self.deformed_index_count += 3 * max_triangles;
            }
        }
        let sky = shader.sky.as_ref().map(|sky| self.add_sky(sky_layers(sky, &batch.passes)));
        PreparedBatch { batch, shading, facing, sky }
    }

    /// Returns whether there was room for the mesh.
    fn reserve(&mut self, mesh: &Mesh) -> bool {
        let needed = mesh.vertices.len().max(mesh.triangles.len());
        let fits = needed <= self.room;
        if fits {
            self.room -= needed;
        }
        fits
    }

    fn add_sky(&mut self, meshes: Vec<(Mesh, Vec<Pass>)>) -> Vec<SkyLayer> {
        let mut layers = Vec::new();
        for (mesh, passes) in meshes {
            let indices = append_indices(&mut self.indices, &mesh, self.vertices.len());
            self.vertices.extend(sky_vertices(&mesh));
            layers.push(SkyLayer { indices, passes });
        }
        layers
    }
}

impl Surfaces {
    pub fn new(
        geometry: &Geometry,
        light: Option<Arc<EncodedLight>>,
        lod: &LodSelector,
        limits: &wgpu::Limits,
    ) -> Self {
        let facings = facings(geometry);
        let mut builder = MeshBuilder::new(geometry, limits);
        let mut prepared = Vec::new();
        for batch in batches(geometry, light.as_deref()) {
            let facing = facings[batch.shader.0 as usize];
            prepared.push(builder.add_batch(geometry, light.as_deref(), batch, facing));
        }

        // Besides its passes, a batch may take a sky's masks, or a tint for each level of detail.
        let extra_calls = LEVEL_COLORS.len().max(MASK_CALLS_PER_SKY);
        let max_calls = prepared.iter().map(|batch| batch.passes().count() + extra_calls).sum();
        let max_billboard_vertices = if geometry.instances.is_empty() {
            0
        } else {
            let count: usize =
                lod.turning().map(|surface| geometry.surfaces[surface].mesh.vertices.len()).sum();
            (count + SPARE_BILLBOARD_VERTICES).min(builder.room)
        };
        // Each buffer has room for one item more, since an empty one cannot be bound.
        let extra_vertices = builder.deformed_vertex_count + max_billboard_vertices + 1;
        Self {
            batches: prepared,
            max_indices: builder.indices.len() + builder.deformed_index_count + 1,
            max_calls: usize::max(max_calls, 1),
            static_vertex_count: builder.vertices.len(),
            max_billboard_vertices,
            vertices: StagedVertices::with_room_for(&builder.vertices, extra_vertices),
            indices: builder.indices,
            surface_ranges: builder.surface_ranges,
            lightmaps: lightmap_texture(light.as_deref(), limits),
            light,
            view_buffers: OnceLock::new(),
        }
    }

    /// The name of each image that is used, once.
    pub fn images(&self) -> Vec<&String> {
        let passes = self.batches.iter().flat_map(PreparedBatch::passes);
        let names: FxHashSet<_> = passes.flat_map(|pass| pass.stage.texture.images()).collect();
        names.into_iter().collect()
    }

    pub fn upload(&self, gpu: &Gpu, budget: &mut UploadBudget) {
        self.vertices.upload(gpu, budget);
        self.lightmaps.upload(gpu, budget);
    }

    pub fn view_buffers(&self, gpu: &Gpu) -> &ViewBuffers {
        self.view_buffers.get_or_init(|| {
            let indices = gpu.create_buffer(self.max_indices * size_of::<u32>(), BufferUsages::INDEX);
            let pass_uniforms =
                gpu.create_buffer(self.max_calls * size_of::<PassUniform>(), BufferUsages::UNIFORM);
            let one_pass = wgpu::BufferBinding {
                buffer: &pass_uniforms,
                offset: 0,
                size: wgpu::BufferSize::new(size_of::<PassUniform>() as u64),
            };
            let pass_group = gpu.create_bind_group(
                &gpu.pipelines.pass_layout,
                &[
                    BindingResource::Buffer(one_pass),
                    BindingResource::TextureView(&self.lightmaps.create_view(gpu)),
                    BindingResource::Sampler(&gpu.lightmap_sampler),
                ],
            );
            ViewBuffers { indices, pass_uniforms, pass_group }
        })
    }
}

impl PreparedBatch {
    /// A sky draws the passes of its layers in place of the batch's.
    pub fn passes(&self) -> impl Iterator<Item = &Pass> {
        let batch_passes = if self.sky.is_some() { &[] } else { &self.batch.passes[..] };
        let sky_passes = self.sky.iter().flatten().flat_map(|layer| &layer.passes);
        batch_passes.iter().chain(sky_passes)
    }
}
