//! Shader programs, and a pipeline for each state that they are used in.

use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;
use wgpu::TextureViewDimension::{D2, D2Array};
use wgpu::{BindingType, CompareFunction, PrimitiveTopology, vertex_attr_array};

use super::lighting::SurfaceVertex;
use super::sketch::{FillVertex, Line};
use super::target::{COLOR_FORMAT, DEPTH_FORMAT};
use crate::formats::shader::{Blend, BlendFactor, Cull};
use crate::scene::Texels;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Program {
    Surface { texels: Texels, tinted: bool, effects: bool, discards: bool },
    Brighten,
    Layers,
    Leftover,
    Fill,
    Veil,
    Hairline,
    NearbyHairline,
    Cluster,
    Line,
    LineBehindWalls,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct State {
    pub program: Program,
    pub blend: Option<Blend>,
    pub cull: Cull,
    /// Depth is reversed: greater is nearer.
    pub depth_test: CompareFunction,
    pub depth_write: bool,
    pub polygon_offset: bool,
}

impl State {
    /// Blended over the world, and hidden by it.
    pub const fn overlay(program: Program) -> Self {
        Self {
            program,
            blend: Some(Blend::ALPHA),
            cull: Cull::ShowBoth,
            depth_test: CompareFunction::GreaterEqual,
            depth_write: false,
            polygon_offset: false,
        }
    }
}

pub struct Pipelines {
    device: wgpu::Device,
    pub samples: u32,
    pub frame_layout: wgpu::BindGroupLayout,
    pub pass_layout: wgpu::BindGroupLayout,
    pub image_layout: wgpu::BindGroupLayout,
    pub aside_layout: wgpu::BindGroupLayout,
    pub cluster_layout: wgpu::BindGroupLayout,
    surface: wgpu::ShaderModule,
    screen: wgpu::ShaderModule,
    fill: wgpu::ShaderModule,
    cluster: wgpu::ShaderModule,
    line: wgpu::ShaderModule,
    made: Mutex<FxHashMap<State, wgpu::RenderPipeline>>,
}

macro_rules! module {
    ($device:expr, $name:literal) => {
        $device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: Some($name),
            source: wgpu::ShaderSource::Wgsl(
                concat!(
                    include_str!("../../shaders/frame.wgsl"),
                    include_str!(concat!("../../shaders/", $name))
                )
                .into(),
            ),
        })
    };
}

impl Pipelines {
    pub fn new(device: &wgpu::Device, samples: u32) -> Self {
        let layout = |types: &[BindingType]| {
            let entry = |(binding, &ty)| wgpu::BindGroupLayoutEntry {
                binding,
                // Binding a texture for vertices too makes a software rasteriser work at every call.
                visibility: match ty {
                    BindingType::Buffer { .. }
                    | BindingType::Texture { sample_type: wgpu::TextureSampleType::Uint, .. } => {
                        wgpu::ShaderStages::VERTEX_FRAGMENT
                    }
                    _ => wgpu::ShaderStages::FRAGMENT,
                },
                ty,
                count: None,
            };
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                label: None,
                entries: &(0..).zip(types).map(entry).collect::<Vec<_>>(),
            })
        };
        let uniform = |has_dynamic_offset| BindingType::Buffer {
            ty: wgpu::BufferBindingType::Uniform,
            has_dynamic_offset,
            min_binding_size: None,
        };
        let texture = |sample_type, view_dimension| BindingType::Texture {
            sample_type,
            view_dimension,
            multisampled: false,
        };
        let colors = |dimension| texture(wgpu::TextureSampleType::Float { filterable: true }, dimension);
        let sampler = BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
        Self {
            device: device.clone(),
            samples,
            frame_layout: layout(&[uniform(false)]),
            pass_layout: layout(&[uniform(true), colors(D2Array), sampler]),
            image_layout: layout(&[colors(D2), sampler]),
            aside_layout: layout(&[colors(D2); 3]),
            cluster_layout: layout(&[texture(wgpu::TextureSampleType::Uint, D2)]),
            surface: module!(device, "surface.wgsl"),
            screen: module!(device, "screen.wgsl"),
            fill: module!(device, "fill.wgsl"),
            cluster: module!(device, "cluster.wgsl"),
            line: module!(device, "line.wgsl"),
            made: Mutex::default(),
        }
    }

    /// The first call for a state is slow, so it belongs where scenes are built.
    pub fn get(&self, state: State) -> wgpu::RenderPipeline {
        let made = || self.made.lock().unwrap_or_else(PoisonError::into_inner);
        let known = made().get(&state).cloned();
        known.unwrap_or_else(|| {
            let pipeline = self.make(state);
            made().insert(state, pipeline.clone());
            pipeline
        })
    }

    fn make(&self, state: State) -> wgpu::RenderPipeline {
        let (module, vertex_entry, fragment_entry) = match state.program {
            Program::Surface { .. } => (&self.surface, "vertex", "fragment"),
            Program::Fill => (&self.fill, "vertex", "fragment"),
            Program::Brighten => (&self.screen, "vertex", "brighten"),
            Program::Layers => (&self.screen, "vertex", "layers"),
            Program::Leftover => (&self.screen, "vertex", "leftover"),
            Program::Veil => (&self.fill, "veil", "fragment"),
            Program::Hairline => (&self.fill, "hairline", "fragment"),
            Program::NearbyHairline => (&self.fill, "nearby", "fragment"),
            Program::Cluster => (&self.cluster, "vertex", "fragment"),
            Program::Line => (&self.line, "vertex", "fragment"),
            Program::LineBehindWalls => (&self.line, "vertex", "behind_walls"),
        };
        let (mut groups, mut constants) = (vec![Some(&self.frame_layout)], Vec::new());
        let (buffer, topology) = match state.program {
            Program::Surface { texels, tinted, effects, discards } => {
                let switches = [
                    ("IMAGE", matches!(texels, Texels::Image | Texels::ImageAndLightmap)),
                    ("LIGHTMAP", matches!(texels, Texels::Lightmap | Texels::ImageAndLightmap)),
                    ("FOG", texels == Texels::Fog),
                    ("DENSITY", texels == Texels::Density),
                    ("TINTED", tinted),
                    ("EFFECTS", effects),
                    ("DISCARDS", discards),
                    ("BLENDS", state.blend.is_some()),
                ];
                constants.extend(switches.map(|(name, on)| (name, f64::from(on))));
                groups.extend([Some(&self.pass_layout), Some(&self.image_layout)]);
                (Some(SURFACE_VERTICES), PrimitiveTopology::TriangleList)
            }
            Program::Cluster => {
                groups.push(Some(&self.cluster_layout));
                (Some(FILL_VERTICES), PrimitiveTopology::TriangleList)
            }
            Program::Brighten => (None, PrimitiveTopology::TriangleList),
            Program::Layers | Program::Leftover => {
                groups.push(Some(&self.aside_layout));
                (None, PrimitiveTopology::TriangleList)
            }
            Program::Fill | Program::Veil => (Some(FILL_VERTICES), PrimitiveTopology::TriangleList),
            Program::Hairline | Program::NearbyHairline => (Some(FILL_VERTICES), PrimitiveTopology::LineList),
            Program::Line | Program::LineBehindWalls => (Some(LINES), PrimitiveTopology::TriangleStrip),
        };
        let layout = self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &groups,
            immediate_size: 0,
        });
        let cull_mode = match state.cull {
            Cull::ShowFront => Some(wgpu::Face::Back),
            Cull::ShowBack => Some(wgpu::Face::Front),
            Cull::ShowBoth => None,
        };
        let bias = wgpu::DepthBiasState { constant: 16, slope_scale: 1.0, clamp: 0.0 };
        // Alpha stays 1, since egui would take anything less for transparency.
        let target = wgpu::ColorTargetState {
            format: COLOR_FORMAT,
            blend: state.blend.filter(|&blend| blend != Blend::KEEP).map(blend_state),
            write_mask: if state.blend == Some(Blend::KEEP) {
                wgpu::ColorWrites::empty()
            } else {
                wgpu::ColorWrites::ALL
            },
        };
        let options = || wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };
        self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: Some(&layout),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(vertex_entry),
                compilation_options: options(),
                buffers: &[buffer],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: Some(fragment_entry),
                compilation_options: options(),
                targets: &[Some(target)],
            }),
            primitive: wgpu::PrimitiveState {
                topology,
                front_face: wgpu::FrontFace::Cw,
                cull_mode,
                ..Default::default()
            },
            depth_stencil: Some(wgpu::DepthStencilState {
                format: DEPTH_FORMAT,
                depth_write_enabled: Some(state.depth_write),
                depth_compare: Some(state.depth_test),
                stencil: Default::default(),
                bias: if state.polygon_offset { bias } else { Default::default() },
            }),
            multisample: wgpu::MultisampleState { count: self.samples, ..Default::default() },
            multiview_mask: None,
            cache: None,
        })
    }
}

const fn buffer_of<T>(
    step_mode: wgpu::VertexStepMode,
    attributes: &[wgpu::VertexAttribute],
) -> wgpu::VertexBufferLayout<'_> {
    wgpu::VertexBufferLayout { array_stride: size_of::<T>() as u64, step_mode, attributes }
}

const SURFACE_VERTICES: wgpu::VertexBufferLayout = buffer_of::<SurfaceVertex>(
    wgpu::VertexStepMode::Vertex,
    &vertex_attr_array![0 => Float32x3, 1 => Float32x2, 2 => Float32x3, 3 => Float32x3, 4 => Unorm8x4],
);
const FILL_VERTICES: wgpu::VertexBufferLayout = buffer_of::<FillVertex>(
    wgpu::VertexStepMode::Vertex,
    &vertex_attr_array![0 => Float32x3, 1 => Unorm8x4, 2 => Uint32],
);
const LINES: wgpu::VertexBufferLayout = buffer_of::<Line>(
    wgpu::VertexStepMode::Instance,
    &vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Unorm8x4, 3 => Float32, 4 => Uint32],
);

fn blend_state(blend: Blend) -> wgpu::BlendState {
    let factor = |factor| match factor {
        BlendFactor::Zero => wgpu::BlendFactor::Zero,
        BlendFactor::One => wgpu::BlendFactor::One,
        BlendFactor::SrcColor => wgpu::BlendFactor::Src,
        BlendFactor::OneMinusSrcColor => wgpu::BlendFactor::OneMinusSrc,
        BlendFactor::DstColor => wgpu::BlendFactor::Dst,
        BlendFactor::OneMinusDstColor => wgpu::BlendFactor::OneMinusDst,
        BlendFactor::SrcAlpha => wgpu::BlendFactor::SrcAlpha,
        BlendFactor::OneMinusSrcAlpha => wgpu::BlendFactor::OneMinusSrcAlpha,
        BlendFactor::DstAlpha => wgpu::BlendFactor::DstAlpha,
        BlendFactor::OneMinusDstAlpha => wgpu::BlendFactor::OneMinusDstAlpha,
        BlendFactor::SrcAlphaSaturate => wgpu::BlendFactor::SrcAlphaSaturated,
    };
    let color = wgpu::BlendComponent {
        src_factor: factor(blend.source),
        dst_factor: factor(blend.destination),
        operation: wgpu::BlendOperation::Add,
    };
    wgpu::BlendState {
        color,
        alpha: wgpu::BlendComponent {
            src_factor: wgpu::BlendFactor::Zero,
            dst_factor: wgpu::BlendFactor::One,
            ..color
        },
    }
}
