//! The world's own surfaces, in one batch for each shader.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec4};
use wgpu::{BufferUsages, CompareFunction};

use super::gpu::{Gpu, Items};
use super::pipelines::{Program, State};
use super::textures::Textures;
use crate::scene::{Coordinates, Pass, Picture, passes};
use crate::world::World;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct SurfaceVertex {
    position: Vec3,
    uv: Vec2,
    normal: Vec3,
    color: [u8; 4],
    tag: u32,
}

/// `Stage` in `surface.wgsl`, padded to the alignment of a dynamic offset.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct StageUniform {
    color: Vec4,
    color_per_vertex: Vec4,
    s_axis: Vec3,
    coordinates: u32,
    t_axis: Vec3,
    cloud_height: f32,
    alpha_range: [f32; 2],
    lit: f32,
    motion_count: u32,
    motions: [[Vec2; 4]; 4],
    padding: [f32; 12],
}

const STAGE_SIZE: usize = size_of::<StageUniform>();
const _: () = assert!(STAGE_SIZE == 256);

struct Draw {
    pass: Pass,
    pipeline: wgpu::RenderPipeline,
    indices: Range<u32>,
}

pub struct Surfaces {
    /// Vertices and indices.
    buffers: Option<(Items, Items)>,
    /// In the engine's order.
    draws: Vec<Draw>,
    stages: wgpu::Buffer,
    stage_group: wgpu::BindGroup,
}

impl Surfaces {
    pub fn new(gpu: &Gpu, world: &World) -> Self {
        let mut surfaces: Vec<_> = world.drawn_surfaces().collect();
        // Shaders of equal sort are drawn in the order of their first surfaces.
        let mut first_use = vec![usize::MAX; world.materials.len()];
        surfaces.iter().rev().for_each(|(index, surface, _)| first_use[surface.shader.0 as usize] = *index);
        let sorts: Vec<f32> = world.materials.iter().map(|material| material.drawn().sort_order()).collect();
        surfaces.sort_by(|a, b| {
            let [a, b] = [a, b].map(|(_, surface, _)| surface.shader.0 as usize);
            sorts[a].total_cmp(&sorts[b]).then(first_use[a].cmp(&first_use[b]))
        });

        let (mut vertices, mut indices, mut draws) = (Vec::new(), Vec::<u32>::new(), Vec::new());
        for batch in surfaces.chunk_by(|a, b| a.1.shader == b.1.shader) {
            let start = indices.len() as u32;
            for (_, surface, model) in batch {
                indices.extend(
                    surface.mesh.triangles.as_flattened().iter().map(|index| vertices.len() as u32 + index),
                );
                vertices.extend(surface.mesh.vertices.iter().map(|vertex| SurfaceVertex {
                    position: (vertex.position + model.origin).as_vec3(),
                    uv: vertex.uv.as_vec2(),
                    normal: vertex.normal,
                    color: vertex.color,
                    tag: super::model_tag(world, model),
                }));
            }
            for pass in passes(world.material(batch[0].1.shader)) {
                draws.push(Draw {
                    pipeline: gpu.pipelines.get(state(&pass)),
                    pass,
                    indices: start..indices.len() as u32,
                });
            }
        }

        let stages = gpu.buffer(draws.len().max(1) * STAGE_SIZE, BufferUsages::UNIFORM);
        let one_stage = wgpu::BufferBinding {
            buffer: &stages,
            offset: 0,
            size: wgpu::BufferSize::new(STAGE_SIZE as u64),
        };
        let stage_group = gpu.bind(&gpu.pipelines.stage_layout, &[wgpu::BindingResource::Buffer(one_stage)]);
        let buffers =
            gpu.upload(&vertices, BufferUsages::VERTEX).zip(gpu.upload(&indices, BufferUsages::INDEX));
        Self { buffers, draws, stages, stage_group }
    }

    /// Each picture that is used, once.
    pub fn pictures(&self) -> Vec<&Picture> {
        self.draws
            .iter()
            .flat_map(|draw| &draw.pass.pictures)
            .collect::<rustc_hash::FxHashSet<_>>()
            .into_iter()
            .collect()
    }

    pub fn draw(&self, gpu: &Gpu, pass: &mut wgpu::RenderPass, textures: &Textures, time: f32) {
        let Some((vertices, indices)) = &self.buffers else { return };
        let stages: Vec<StageUniform> = self.draws.iter().map(|draw| uniform(&draw.pass, time)).collect();
        gpu.queue.write_buffer(&self.stages, 0, bytemuck::cast_slice(&stages));
        pass.set_vertex_buffer(0, vertices.all());
        pass.set_index_buffer(indices.all(), wgpu::IndexFormat::Uint32);
        for (place, draw) in
            self.draws.iter().enumerate().filter(|(_, draw)| draw.indices.end <= indices.count)
        {
            pass.set_pipeline(&draw.pipeline);
            pass.set_bind_group(1, &self.stage_group, &[(place * STAGE_SIZE) as u32]);
            pass.set_bind_group(
                2,
                textures.group(&draw.pass.pictures[draw.pass.frame(time)], draw.pass.clamps()),
                &[],
            );
            pass.draw_indexed(draw.indices.clone(), 0, 0..1);
        }
    }
}

fn state(pass: &Pass) -> State {
    let is_sky = matches!(pass.coordinates, Coordinates::SkyBox | Coordinates::Clouds { .. });
    State {
        program: if is_sky { Program::Sky } else { Program::Surface },
        blend: pass.stage.blend,
        cull: pass.cull,
        depth_test: if pass.stage.depth_equal {
            CompareFunction::Equal
        } else {
            CompareFunction::GreaterEqual
        },
        depth_write: pass.stage.writes_depth(),
        polygon_offset: pass.polygon_offset,
    }
}

fn uniform(pass: &Pass, time: f32) -> StageUniform {
    let paint = pass.paint(time);
    let mut stage = StageUniform {
        color: paint.constant,
        color_per_vertex: paint.per_vertex,
        alpha_range: pass.alpha_range(),
        lit: f32::from(pass.lit),
        ..Zeroable::zeroed()
    };
    match pass.coordinates {
        Coordinates::Base => stage.coordinates = 0,
        Coordinates::Environment => stage.coordinates = 1,
        Coordinates::Vector(s, t) => (stage.coordinates, stage.s_axis, stage.t_axis) = (2, s, t),
        Coordinates::SkyBox => stage.coordinates = 3,
        Coordinates::Clouds { height } => (stage.coordinates, stage.cloud_height) = (4, height),
    }
    for (motion, (transform, turbulence)) in stage.motions.iter_mut().zip(pass.texture_motion(time)) {
        *motion = [transform.matrix2.x_axis, transform.matrix2.y_axis, transform.translation, turbulence];
        stage.motion_count += 1;
    }
    stage
}
