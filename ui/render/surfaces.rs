//! The world's own surfaces, batch by batch and pass by pass.
//!
//! Vertices stay on the GPU. Each view gathers the indices of the surfaces that it draws, so a batch
//! is one call for each of its passes. Only vertices that a shader deforms are sent again.

use std::ops::Range;

use glam::{DAffine3, Vec4};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use wgpu::BufferUsages;

use super::gpu::Gpu;
use super::lighting::{self, Shading, SurfaceVertex};
use super::overlays::{LEVEL_COLORS, LightView};
use super::passes::{PassUniform, Setting, counting_state, mask_state, masked, state, tinted};
use super::pipelines::State;
use super::textures::Textures;
use crate::analysis::shadows::{VolumeSide, facings};
use crate::formats::shader::{AlphaGen, Blend, RgbGen, Stage};
use crate::geometry::{Mesh, Plane};
use crate::scene::{Batch, LodSelector, LodState, Pass, Vantage, batches, deform, sky_layers};
use crate::world::{Moment, World};

/// Each sky is at a multiple of this depth, which is beyond anything in a map.
const SKY_DEPTH: f32 = 1.0 / (1 << 28) as f32;

/// Room for this many vertices that the workbench may yet make turn.
const MORE_TURNING: usize = 1 << 16;

pub struct Surfaces {
    groups: Vec<Group>,
    /// Of all that is not deformed, and each surface's run of them.
    indices: Vec<u32>,
    runs: Vec<Range<usize>>,
    /// Deformed vertices are written after this many.
    fixed_vertices: usize,
    /// How many more there is room for, of meshes that turn to the camera.
    turning: usize,
    vertex_buffer: wgpu::Buffer,
    index_buffer: wgpu::Buffer,
    pass_buffer: wgpu::Buffer,
    pass_group: wgpu::BindGroup,
}

struct Group {
    batch: Batch,
    shading: Shading,
    /// If it is one half of a shadow volume.
    facing: Option<VolumeSide>,
    /// If it is sky: runs of [`Surfaces::indices`], and their passes.
    sky: Option<Vec<(Range<usize>, Vec<Pass>)>>,
}

/// One view of the surfaces.
#[derive(Clone, Copy)]
pub struct Shot<'a> {
    pub vantage: Vantage,
    pub moment: Moment,
    /// How far away each surface is, if it is drawn.
    pub drawn: &'a [Option<f32>],
    pub board: &'a LodSelector,
    pub showing: &'a [LodState],
    pub tints_levels: bool,
    pub light_view: Option<LightView>,
    /// Nothing behind this is drawn.
    pub keep: Option<Plane>,
    pub is_reflected: bool,
    pub volumes: Volumes,
    /// Whether sky ends up hiding what is behind it, as overlays need.
    pub solid_sky: bool,
}

/// How shadow volumes are drawn. As the engine draws them, they are like any other surface.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Volumes {
    Drawn,
    Only(VolumeSide),
    Hidden,
    /// All else is black. Each outward face adds one to red, and each inward face one to green.
    Counted,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub calls: usize,
    pub surfaces: usize,
    pub triangles: usize,
}

/// What one view sends to the GPU.
#[derive(Default)]
struct Frame<'a> {
    vertices: Vec<SurfaceVertex>,
    indices: Vec<u32>,
    uniforms: Vec<PassUniform>,
    calls: Vec<Call<'a>>,
    turned: usize,
    tally: Tally,
}

struct Call<'a> {
    state: State,
    image: &'a wgpu::BindGroup,
    indices: Range<u32>,
    /// The one depth that all of it is at.
    depth: Option<f32>,
}

fn append(indices: &mut Vec<u32>, mesh: &Mesh, first_vertex: usize) -> Range<usize> {
    let start = indices.len();
    indices.extend(mesh.triangles.as_flattened().iter().map(|index| first_vertex as u32 + index));
    start..indices.len()
}

impl Surfaces {
    pub fn new(gpu: &Gpu, world: &World, board: &LodSelector) -> Self {
        let facings = facings(world);
        let (mut vertices, mut indices) = (Vec::new(), Vec::new());
        let (mut runs, mut deformed) = (vec![0..0; world.surfaces.len()], (0, 0));
        // What would not fit in one buffer is left off.
        let mut room = gpu.device.limits().max_buffer_size as usize / size_of::<SurfaceVertex>() / 2;
        let mut group = |mut batch: Batch| {
            let (shader, shading) = (world.material(batch.shader).drawn(), Shading::new(world, &batch));
            batch.surfaces.retain(|&index| {
                let Mesh { vertices, triangles } = &world.surfaces[index].mesh;
                room.checked_sub(vertices.len().max(triangles.len())).map(|rest| room = rest).is_some()
            });
            for (index, surface) in batch.surfaces.iter().map(|&index| (index, &world.surfaces[index])) {
                let mesh = &surface.mesh;
                if shader.deforms.is_empty() {
                    runs[index] = append(&mut indices, mesh, vertices.len());
                    vertices.extend(shading.vertices(mesh, surface.lightmap));
                } else {
                    deformed.0 += mesh.vertices.len();
                    deformed.1 += 3 * mesh.triangles.len().max(mesh.vertices.len() / 2);
                }
            }
            let layers = shader.sky.as_ref().map(|sky| sky_layers(sky, &batch.passes));
            let mut add_layer = |(mesh, passes): (Mesh, Vec<Pass>)| {
                let run = append(&mut indices, &mesh, vertices.len());
                vertices.extend(Shading::White.vertices(&mesh, None));
                (run, passes)
            };
            let sky = layers.map(|layers| layers.into_iter().map(&mut add_layer).collect());
            Group { facing: facings[batch.shader.0 as usize], batch, shading, sky }
        };
        let groups: Vec<Group> = batches(world).into_iter().map(&mut group).collect();

        // Sky takes two more calls for its depth, and levels of detail one each for their tints.
        let calls: usize =
            groups.iter().map(|group| group.passes().count() + LEVEL_COLORS.len().max(2)).sum();
        let turning: usize = board.turning().map(|surface| world.surfaces[surface].mesh.vertices.len()).sum();
        let turning = if world.instances.is_empty() { 0 } else { (turning + MORE_TURNING).min(room) };
        let pass_buffer = gpu.buffer(calls.max(1) * size_of::<PassUniform>(), BufferUsages::UNIFORM);
        let one_pass = wgpu::BufferBinding {
            buffer: &pass_buffer,
            offset: 0,
            size: wgpu::BufferSize::new(size_of::<PassUniform>() as u64),
        };
        let pass_group = gpu.bind(
            &gpu.pipelines.pass_layout,
            &[
                wgpu::BindingResource::Buffer(one_pass),
                wgpu::BindingResource::TextureView(&lighting::lightmaps(gpu, world)),
                wgpu::BindingResource::Sampler(&gpu.lightmap_sampler),
            ],
        );
        let vertex_buffer = gpu.buffer(
            (vertices.len() + deformed.0 + turning + 1) * size_of::<SurfaceVertex>(),
            BufferUsages::VERTEX,
        );
        gpu.fill(&vertex_buffer, bytemuck::cast_slice(&vertices));
        let index_buffer = gpu.buffer((indices.len() + deformed.1 + 1) * 4, BufferUsages::INDEX);
        let fixed_vertices = vertices.len();
        Self {
            groups,
            indices,
            runs,
            fixed_vertices,
            turning,
            vertex_buffer,
            index_buffer,
            pass_buffer,
            pass_group,
        }
    }

    /// Each image that is used, once.
    pub fn images(&self) -> Vec<&String> {
        let all = self.groups.iter().flat_map(Group::passes).flat_map(|pass| pass.stage.texture.images());
        all.collect::<FxHashSet<_>>().into_iter().collect()
    }

    /// Makes the pipelines that flying about and the light views need, so that no such frame stalls.
    pub fn warm_up(&self, gpu: &Gpu, has_mirrors: bool) {
        let views = [(false, false), (true, false), (true, has_mirrors)];
        let states = self.groups.iter().flat_map(|group| {
            let instead = [LightView::Light, LightView::Texels].map(|view| view.pass(&group.batch));
            let passes = group.passes().chain(instead.iter().flatten());
            let states =
                passes.flat_map(|pass| views.map(|(clipped, reflected)| state(pass, clipped, reflected)));
            states.map(|own| if group.sky.is_some() { masked(own) } else { own }).collect::<Vec<_>>()
        });
        states.collect::<FxHashSet<_>>().into_par_iter().for_each(|state| drop(gpu.pipelines.get(state)));
    }

    /// One submission can hold only one view.
    pub fn draw(
        &self,
        gpu: &Gpu,
        pass: &mut wgpu::RenderPass,
        size: glam::Vec2,
        (world, textures): (&World, &Textures),
        shot: &Shot,
    ) -> Tally {
        let frame = self.frame(world, textures, shot);
        let deformed_at = (self.fixed_vertices * size_of::<SurfaceVertex>()) as u64;
        gpu.queue.write_buffer(&self.vertex_buffer, deformed_at, bytemuck::cast_slice(&frame.vertices));
        gpu.queue.write_buffer(&self.index_buffer, 0, bytemuck::cast_slice(&frame.indices));
        gpu.queue.write_buffer(&self.pass_buffer, 0, bytemuck::cast_slice(&frame.uniforms));
        pass.set_vertex_buffer(0, self.vertex_buffer.slice(..));
        pass.set_index_buffer(self.index_buffer.slice(..), wgpu::IndexFormat::Uint32);
        let tally = Tally { calls: frame.calls.len(), ..frame.tally };
        let (mut state, mut depth) = (None, None);
        for (place, call) in frame.calls.into_iter().enumerate() {
            if state.replace(call.state) != Some(call.state) {
                pass.set_pipeline(&gpu.pipelines.get(call.state));
            }
            if std::mem::replace(&mut depth, call.depth) != call.depth {
                pass.set_viewport(0.0, 0.0, size.x, size.y, depth.unwrap_or(0.0), depth.unwrap_or(1.0));
            }
            pass.set_bind_group(1, &self.pass_group, &[(place * size_of::<PassUniform>()) as u32]);
            pass.set_bind_group(2, call.image, &[]);
            pass.draw_indexed(call.indices, 0, 0..1);
        }
        pass.set_viewport(0.0, 0.0, size.x, size.y, 0.0, 1.0);
        tally
    }

    fn frame<'a>(&self, world: &World, textures: &'a Textures, shot: &Shot) -> Frame<'a> {
        let (mut frame, mut skies) = (Frame::default(), Vec::new());
        let (time, white) = (shot.moment.time, Pass::plain(Stage::default()));
        let add = |frame: &mut Frame<'a>, mut state, pass: &Pass, setting: &Setting, indices, depth| {
            let mut uniform = PassUniform::new(pass, setting, time);
            if shot.volumes == Volumes::Counted {
                uniform.blacken();
                state = tinted(state);
            }
            frame.uniforms.push(uniform);
            frame.calls.push(Call {
                state,
                image: textures.group(pass.image(time), pass.clamps()),
                indices,
                depth,
            });
        };
        let mut shown: Vec<_> =
            self.groups.iter().filter_map(|group| Some((group, group.nearest(shot)?))).collect();
        shown.sort_by(|(a, a_at), (b, b_at)| a.batch.layer.cmp(&b.batch.layer).then(a_at.total_cmp(b_at)));
        for (group, _) in shown {
            let Group { batch, facing, sky, .. } = group;
            let placement = world.models[batch.model].placement(shot.moment);
            let setting = Setting::new(world, shot, placement, batch.fog);
            let start = frame.indices.len() as u32;
            let tints = self.gather(&mut frame, world, group, shot, &setting.vantage);
            let own = start..frame.indices.len() as u32;
            let state = |pass: &Pass| state(pass, shot.keep.is_some(), shot.is_reflected);
            match (sky, facing) {
                (Some(layers), _) => {
                    let depth = Some(SKY_DEPTH * (skies.len() + 1) as f32);
                    add(&mut frame, mask_state(shot.keep.is_some()), &white, &setting, own.clone(), depth);
                    let about_eye = DAffine3::from_translation(shot.vantage.eye);
                    let around = Setting::new(world, &Shot { keep: None, ..*shot }, about_eye, None);
                    for (run, passes) in layers {
                        let start = frame.indices.len() as u32;
                        frame.indices.extend_from_slice(&self.indices[run.clone()]);
                        let layer = start..frame.indices.len() as u32;
                        for pass in passes {
                            add(&mut frame, masked(state(pass)), pass, &around, layer.clone(), depth);
                        }
                    }
                    skies.push((setting, own));
                }
                (None, Some(facing)) if shot.volumes == Volumes::Counted => {
                    add(&mut frame, counting_state(state(&batch.passes[0])), &white, &setting, own, None);
                    let channel = Vec4::AXES[*facing as usize];
                    frame.uniforms.last_mut().into_iter().for_each(|uniform| uniform.color = channel / 255.0);
                }
                (None, _) => {
                    let instead = shot
                        .light_view
                        .filter(|_| world.lighting.is_some())
                        .and_then(|view| view.pass(batch));
                    for pass in instead.as_ref().map_or(&batch.passes[..], std::slice::from_ref) {
                        add(&mut frame, state(pass), pass, &setting, own.clone(), None);
                    }
                    for (color, indices) in tints {
                        let [red, green, blue, _] =
                            LEVEL_COLORS[color].0.map(|channel| f32::from(channel) / 255.0);
                        let tint = Pass::plain(Stage {
                            blend: Some(Blend::ALPHA),
                            depth_equal: true,
                            rgb_gen: Some(RgbGen::Const([red, green, blue].into())),
                            alpha_gen: Some(AlphaGen::Const(0.45)),
                            ..Stage::default()
                        });
                        add(
                            &mut frame,
                            super::passes::state(&tint, false, false),
                            &tint,
                            &setting,
                            indices,
                            None,
                        );
                    }
                }
            }
        }
        for (setting, own) in skies.into_iter().filter(|_| shot.solid_sky) {
            add(&mut frame, mask_state(shot.keep.is_some()), &white, &setting, own, None);
        }
        frame
    }

    /// Adds the indices of a batch's surfaces that are drawn. Returns the runs that take each level's tint.
    fn gather(
        &self,
        frame: &mut Frame,
        world: &World,
        group: &Group,
        shot: &Shot,
        own: &Vantage,
    ) -> Vec<(usize, Range<u32>)> {
        let deforms = &world.material(group.batch.shader).drawn().deforms;
        let tint = |index: usize| match shot.showing[index] {
            LodState::Level(level) if shot.tints_levels => Some(usize::from(level) % LEVEL_COLORS.len()),
            _ => None,
        };
        let is_solid = group.batch.is_solid();
        let order =
            |&index: &usize| Some((tint(index), shot.drawn[index]?.to_bits() * u32::from(is_solid), index));
        let mut drawn: Vec<_> = group.batch.surfaces.iter().filter_map(order).collect();
        drawn.sort_unstable();
        let mut tints = Vec::new();
        for alike in drawn.chunk_by(|a, b| a.0 == b.0) {
            let start = frame.indices.len() as u32;
            for (index, surface) in alike.iter().map(|own| (own.2, &world.surfaces[own.2])) {
                frame.tally.surfaces += 1;
                frame.tally.triangles += surface.mesh.triangles.len();
                let count = surface.mesh.vertices.len();
                let turn =
                    (shot.showing[index] != LodState::Always).then(|| shot.board.turn(index)).flatten();
                let turn = turn.filter(|_| frame.turned + count <= self.turning);
                if deforms.is_empty() && turn.is_none() {
                    frame.indices.extend_from_slice(&self.indices[self.runs[index].clone()]);
                    continue;
                }
                let mut mesh = surface.mesh.clone();
                if let Some(turn) = turn {
                    (mesh, frame.turned) = (mesh.placed(turn.toward(own.eye)), frame.turned + count);
                }
                deform(&mut mesh, deforms, shot.moment.time, own);
                append(&mut frame.indices, &mesh, self.fixed_vertices + frame.vertices.len());
                frame.vertices.extend(group.shading.vertices(&mesh, surface.lightmap));
            }
            tints.extend(alike[0].0.map(|tint| (tint, start..frame.indices.len() as u32)));
        }
        tints
    }
}

impl Group {
    fn passes(&self) -> impl Iterator<Item = &Pass> {
        let own = if self.sky.is_some() { &[] } else { &self.batch.passes[..] };
        own.iter().chain(self.sky.iter().flatten().flat_map(|(_, passes)| passes))
    }

    /// The distance of its nearest surface that is drawn.
    fn nearest(&self, shot: &Shot) -> Option<f32> {
        let is_wanted = match (shot.volumes, self.facing) {
            (Volumes::Only(wanted), Some(facing)) => wanted == facing,
            (Volumes::Hidden, Some(_)) => false,
            _ => true,
        };
        self.batch
            .surfaces
            .iter()
            .filter_map(|&index| shot.drawn[index])
            .reduce(f32::min)
            .filter(|_| is_wanted)
    }
}
