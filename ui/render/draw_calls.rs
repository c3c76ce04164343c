//! The calls that draw a world's surfaces in one view, batch by batch and pass by pass.

use std::ops::Range;

use glam::{DAffine3, Vec2, Vec4};

use super::gpu::Gpu;
use super::lighting::{LitMesh, Shading};
use super::overlays::light::LightView;
use super::overlays::lod::LEVEL_COLORS;
use super::passes::{ModelSpace, PassUniform, ViewKind};
use super::pipelines::PipelineState;
use super::surfaces::{PreparedBatch, SkyLayer, Surfaces, append_indices};
use super::textures::TextureSet;
use super::vertex::SurfaceVertex;
use crate::analysis::shadows::VolumeSide;
use crate::formats::shader::{AlphaGen, Blend, Deform, RgbGen, ShaderStage};
use crate::geometry::Plane;
use crate::scene::{LodSelector, LodState, Pass, Vantage, deform};
use crate::world::{Geometry, Moment};

/// Each sky is at a multiple of this depth, which is beyond anything in a map.
const SKY_DEPTH: f32 = 1.0 / (1 << 28) as f32;

/// How strongly the LOD overlay tints a level.
const LEVEL_TINT_ALPHA: f32 = 0.45;

/// One view of the surfaces: the camera's, or a mirror's.
#[derive(Clone, Copy)]
pub struct SurfaceView<'a> {
    pub vantage: Vantage,
    pub moment: Moment,
    /// How far away each surface is, if it is drawn.
    pub distances: &'a [Option<f32>],
    pub lod: &'a LodSelector,
    /// Each surface's part in a level of detail.
    pub lod_states: &'a [LodState],
    pub tints_levels: bool,
    pub light_view: Option<LightView>,
    /// Nothing behind this plane is drawn.
    pub clip_plane: Option<Plane>,
    pub is_reflected: bool,
    pub volumes: VolumeMode,
    /// Whether sky ends up hiding what is behind it, as overlays need.
    pub solid_sky: bool,
}

/// How shadow volumes are drawn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum VolumeMode {
    /// Like any other surface, as the engine draws them.
    Drawn,
    Only(VolumeSide),
    Hidden,
    /// All else is black. Each outward face adds one to red, and each inward face one to green.
    Counted,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DrawCounts {
    pub calls: usize,
    pub surfaces: usize,
    pub triangles: usize,
}

/// What one view sends to the GPU.
pub struct DrawCalls<'a> {
    gpu: &'a Gpu,
    geometry: &'a Geometry,
    surfaces: &'a Surfaces,
    textures: &'a TextureSet,
    view: &'a SurfaceView<'a>,
    /// A pass with no image, for masks and counts.
    white_pass: &'a Pass,
    /// The deformed vertices, and those of billboards.
    vertices: Vec<SurfaceVertex>,
    billboard_vertex_count: usize,
    lit: LitMesh,
    indices: Vec<u32>,
    /// One for each call.
    uniforms: Vec<PassUniform>,
    calls: Vec<Call<'a>>,
    counts: DrawCounts,
}

struct Call<'a> {
    state: PipelineState,
    image: &'a wgpu::BindGroup,
    indices: Range<u32>,
    fixed_depth: Option<f32>,
}

/// Triangles that one or more passes draw.
struct Triangles<'a> {
    space: &'a ModelSpace,
    indices: Range<u32>,
    /// A sky is drawn at one depth, wherever its triangles are.
    fixed_depth: Option<f32>,
}

struct LevelTint {
    /// An index into [`LEVEL_COLORS`].
    color: usize,
    indices: Range<u32>,
}

/// A surface that is drawn. Its fields are in the order that they sort by.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SortedSurface {
    tint: Option<usize>,
    /// The bits of its distance, which sort as the distance does. Blended surfaces all have 0.
    distance_bits: u32,
    index: usize,
}

impl SurfaceView<'_> {
    fn kind(&self) -> ViewKind {
        ViewKind { is_clipped: self.clip_plane.is_some(), is_reflected: self.is_reflected }
    }

    /// The distance of the batch's nearest surface that is drawn, if any is.
    fn distance_of(&self, prepared: &PreparedBatch) -> Option<f32> {
        match (self.volumes, prepared.facing) {
            (VolumeMode::Only(wanted), Some(facing)) if wanted != facing => None,
            (VolumeMode::Hidden, Some(_)) => None,
            _ => prepared.batch.surfaces.iter().filter_map(|&index| self.distances[index]).reduce(f32::min),
        }
    }

    fn tint_of(&self, surface: usize) -> Option<usize> {
        match self.lod_states[surface] {
            LodState::Level(level) if self.tints_levels => Some(usize::from(level) % LEVEL_COLORS.len()),
            _ => None,
        }
    }
}

impl<'a> DrawCalls<'a> {
    /// One submission can hold only one view of the same surfaces, since views share their buffers.
    pub fn draw(
        gpu: &Gpu,
        pass: &mut wgpu::RenderPass,
        picture_size: Vec2,
        geometry: &Geometry,
        surfaces: &Surfaces,
        textures: &TextureSet,
        view: &SurfaceView,
    ) -> DrawCounts {
        let mut calls = DrawCalls {
            gpu,
            geometry,
            surfaces,
            textures,
            view,
            white_pass: &Pass::plain(ShaderStage::default()),
            vertices: Vec::new(),
            billboard_vertex_count: 0,
            lit: LitMesh::default(),
            indices: Vec::new(),
            uniforms: Vec::new(),
            calls: Vec::new(),
            counts: DrawCounts::default(),
        };
        calls.add_batches();
        calls.record(pass, picture_size);
        calls.counts
    }

    fn record(&self, pass: &mut wgpu::RenderPass, picture_size: Vec2) {
        let gpu = self.gpu;
        let vertex_buffer = self.surfaces.vertices.buffer(gpu);
        let buffers = self.surfaces.view_buffers(gpu);
        let static_bytes = self.surfaces.static_vertex_count * size_of::<SurfaceVertex>();
        gpu.queue.write_buffer(vertex_buffer, static_bytes as u64, bytemuck::cast_slice(&self.vertices));
        gpu.queue.write_buffer(&buffers.indices, 0, bytemuck::cast_slice(&self.indices));
        gpu.queue.write_buffer(&buffers.pass_uniforms, 0, bytemuck::cast_slice(&self.uniforms));
        pass.set_vertex_buffer(0, vertex_buffer.slice(..));
        pass.set_index_buffer(buffers.indices.slice(..), wgpu::IndexFormat::Uint32);

        let set_depth = |pass: &mut wgpu::RenderPass, depth: Option<f32>| {
            pass.set_viewport(
                0.0,
                0.0,
                picture_size.x,
                picture_size.y,
                depth.unwrap_or(0.0),
                depth.unwrap_or(1.0),
            );
        };
        let mut state = None;
        let mut fixed_depth = None;
        for (index, call) in self.calls.iter().enumerate() {
            if state != Some(call.state) {
                state = Some(call.state);
                pass.set_pipeline(&gpu.pipelines.get(call.state));
            }
            if fixed_depth != call.fixed_depth {
                fixed_depth = call.fixed_depth;
                set_depth(pass, fixed_depth);
            }
            pass.set_bind_group(1, &buffers.pass_group, &[(index * size_of::<PassUniform>()) as u32]);
            pass.set_bind_group(2, call.image, &[]);
            pass.draw_indexed(call.indices.clone(), 0, 0..1);
        }
        set_depth(pass, None);
    }

    /// The batches that are drawn: by their shaders' sort order, and then from near to far.
    fn sorted_batches(&self) -> Vec<&'a PreparedBatch> {
        let mut drawn = Vec::new();
        for prepared in &self.surfaces.batches {
            if let Some(distance) = self.view.distance_of(prepared) {
                drawn.push((prepared, distance));
            }
        }
        drawn.sort_by(|(a, a_distance), (b, b_distance)| {
            a.batch.layer.cmp(&b.batch.layer).then(a_distance.total_cmp(b_distance))
        });
        drawn.into_iter().map(|(prepared, _)| prepared).collect()
    }

    fn add_batches(&mut self) {
        let view = self.view;
        let mut skies = Vec::new();
        for prepared in self.sorted_batches() {
            let batch = &prepared.batch;
            let placement = self.geometry.models[batch.model].placement(view.moment);
            let space = ModelSpace::new(self.geometry, &view.vantage, view.clip_plane, placement, batch.fog);
            let start = self.index_count();
            let tints = self.add_surfaces(prepared, &space.vantage);
            let indices = start..self.index_count();
            let mut triangles = Triangles { space: &space, indices: indices.clone(), fixed_depth: None };
            if let Some(layers) = &prepared.sky {
                triangles.fixed_depth = Some(SKY_DEPTH * (skies.len() + 1) as f32);
                self.add_sky(layers, &triangles);
                skies.push((space, indices));
            } else if let Some(facing) = prepared.facing
                && view.volumes == VolumeMode::Counted
            {
                self.add_volume_count(&batch.passes[0], facing, &triangles);
            } else {
                self.add_passes(prepared, &triangles);
                for tint in tints {
                    self.add_level_tint(tint, &space);
                }
            }
        }
        if view.solid_sky {
            for (space, indices) in skies {
                self.add_depth_mask(&Triangles { space: &space, indices, fixed_depth: None });
            }
        }
    }

    fn index_count(&self) -> u32 {
        self.indices.len() as u32
    }

    fn add_call(&mut self, mut state: PipelineState, pass: &Pass, triangles: &Triangles) {
        let time = self.view.moment.time;
        let mut uniform = PassUniform::new(pass, triangles.space, time);
        if self.view.volumes == VolumeMode::Counted {
            uniform.blacken();
            state = state.tinted();
        }
        self.uniforms.push(uniform);
        self.calls.push(Call {
            state,
            image: self.textures.bind_group(self.gpu, pass.image(time), pass.clamps()),
            indices: triangles.indices.clone(),
            fixed_depth: triangles.fixed_depth,
        });
        self.counts.calls += 1;
    }

    fn add_passes(&mut self, prepared: &PreparedBatch, triangles: &Triangles) {
        let light_view = self.view.light_view.filter(|_| self.surfaces.light.is_some());
        let replacement = light_view.and_then(|light_view| light_view.pass(&prepared.batch));
        let passes = if replacement.is_some() { replacement.as_slice() } else { &prepared.batch.passes[..] };
        for pass in passes {
            self.add_call(PipelineState::of_pass(pass, self.view.kind()), pass, triangles);
        }
    }

    fn add_depth_mask(&mut self, triangles: &Triangles) {
        self.add_call(PipelineState::depth_mask(self.view.kind()), self.white_pass, triangles);
    }

    /// The sky's faces only mark where it shows. Its layers are then drawn there, centred on the eye.
    fn add_sky(&mut self, layers: &[SkyLayer], faces: &Triangles) {
        self.add_depth_mask(faces);
        let view = self.view;
        let at_eye = DAffine3::from_translation(view.vantage.eye);
        let space = ModelSpace::new(self.geometry, &view.vantage, None, at_eye, None);
        for layer in layers {
            let start = self.index_count();
            self.indices.extend_from_slice(&self.surfaces.indices[layer.indices.clone()]);
            let triangles = Triangles {
                space: &space,
                indices: start..self.index_count(),
                fixed_depth: faces.fixed_depth,
            };
            for pass in &layer.passes {
                self.add_call(PipelineState::of_pass(pass, view.kind()).within_mask(), pass, &triangles);
            }
        }
    }

    fn add_volume_count(&mut self, pass: &Pass, facing: VolumeSide, triangles: &Triangles) {
        let state = PipelineState::of_pass(pass, self.view.kind()).counting();
        self.add_call(state, self.white_pass, triangles);
        let uniform = self.uniforms.last_mut().expect("a call has just been added");
        uniform.color = Vec4::AXES[facing as usize] / 255.0;
    }

    fn add_level_tint(&mut self, tint: LevelTint, space: &ModelSpace) {
        let pass = Pass::plain(ShaderStage {
            blend: Some(Blend::ALPHA),
            depth_equal: true,
            rgb_gen: Some(RgbGen::Const(LEVEL_COLORS[tint.color].to_vec4().truncate())),
            alpha_gen: Some(AlphaGen::Const(LEVEL_TINT_ALPHA)),
            ..ShaderStage::default()
        });
        let triangles = Triangles { space, indices: tint.indices, fixed_depth: None };
        self.add_call(PipelineState::of_pass(&pass, ViewKind::default()), &pass, &triangles);
    }

    /// Adds the indices of a batch's surfaces that are drawn. Returns the ranges that take a level's tint.
    fn add_surfaces(&mut self, prepared: &PreparedBatch, model_vantage: &Vantage) -> Vec<LevelTint> {
        let is_solid = prepared.batch.is_solid();
        let mut sorted = Vec::new();
        for &index in &prepared.batch.surfaces {
            if let Some(distance) = self.view.distances[index] {
                let distance_bits = if is_solid { distance.to_bits() } else { 0 };
                sorted.push(SortedSurface { tint: self.view.tint_of(index), distance_bits, index });
            }
        }
        sorted.sort_unstable();
        let deforms = &self.geometry.material(prepared.batch.shader).drawn().deforms;
        let mut tints = Vec::new();
        for same_tint in sorted.chunk_by(|a, b| a.tint == b.tint) {
            let start = self.index_count();
            for surface in same_tint {
                self.add_surface(surface.index, prepared.shading, deforms, model_vantage);
            }
            if let Some(color) = same_tint[0].tint {
                tints.push(LevelTint { color, indices: start..self.index_count() });
            }
        }
        tints
    }

    fn add_surface(&mut self, index: usize, shading: Shading, deforms: &[Deform], model_vantage: &Vantage) {
        let surface = &self.geometry.surfaces[index];
        self.counts.surfaces += 1;
        self.counts.triangles += surface.mesh.triangles.len();

        let vertex_count = surface.mesh.vertices.len();
        let may_be_billboard = self.view.lod_states[index] != LodState::Always
            && self.billboard_vertex_count + vertex_count <= self.surfaces.max_billboard_vertices;
        let billboard = if may_be_billboard { self.view.lod.turn(index) } else { None };
        if deforms.is_empty() && billboard.is_none() {
            let range = self.surfaces.surface_ranges[index].clone();
            self.indices.extend_from_slice(&self.surfaces.indices[range]);
            return;
        }

        self.lit.load(index, self.geometry, self.surfaces.light.as_deref());
        let mesh = &mut self.lit.mesh;
        if let Some(billboard) = billboard {
            *mesh = std::mem::take(mesh).placed(billboard.toward(model_vantage.eye));
            self.billboard_vertex_count += vertex_count;
        }
        deform(mesh, deforms, self.view.moment.time, model_vantage);
        append_indices(&mut self.indices, mesh, self.surfaces.static_vertex_count + self.vertices.len());
        self.vertices.extend(shading.surface_vertices(&self.lit));
    }
}
