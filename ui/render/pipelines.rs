//! Shader programs, and a pipeline for each state that they are used in.

use std::sync::Mutex;

use rustc_hash::FxHashMap;
use wgpu::TextureViewDimension::{D2, D2Array};
use wgpu::{BindingType, CompareFunction, PrimitiveTopology, ShaderStages, TextureSampleType};

use super::vertex::{FillVertex, SurfaceVertex, ThickLine};
use crate::formats::shader::{Blend, BlendFactor, Cull};
use crate::scene::Texels;
use crate::sync::lock;

/// Not sRGB: the engine blends 8-bit gamma-encoded values, and its tricks work only on those.
pub const COLOR_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
pub const DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

/// What a shader's `polygonOffset` adds. It is positive because depth is reversed.
const POLYGON_OFFSET: wgpu::DepthBiasState =
    wgpu::DepthBiasState { constant: 16, slope_scale: 1.0, clamp: 0.0 };

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Program {
    Surface(SurfaceFeatures),
    Brighten,
    ShadowLayers,
    ShadowError,
    Fill,
    /// A fill that fades as the eye comes near.
    TranslucentFill,
    Hairline,
    /// A hairline that fades with distance.
    NearbyHairline,
    Cluster,
    Line,
    LineBehindWalls,
}

/// The parts of `surface.wgsl` that a pipeline has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SurfaceFeatures {
    pub texels: Texels,
    pub tinted: bool,
    pub effects: bool,
    pub discards: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PipelineState {
    pub program: Program,
    pub blend: Option<Blend>,
    pub cull: Cull,
    /// Depth is reversed: greater is nearer.
    pub depth_test: CompareFunction,
    pub depth_write: bool,
    pub polygon_offset: bool,
}

impl PipelineState {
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

    pub const fn through_walls(self) -> Self {
        Self { depth_test: CompareFunction::Always, ..self }
    }

    /// The values of the `override` constants in its shader program.
    fn constants(self) -> Vec<(&'static str, f64)> {
        let Program::Surface(SurfaceFeatures { texels, tinted, effects, discards }) = self.program else {
            return Vec::new();
        };
        let switches = [
            ("IMAGE", matches!(texels, Texels::Image | Texels::ImageAndLightmap)),
            ("LIGHTMAP", matches!(texels, Texels::Lightmap | Texels::ImageAndLightmap)),
            ("FOG", texels == Texels::Fog),
            ("DENSITY", texels == Texels::Density),
            ("TINTED", tinted),
            ("EFFECTS", effects),
            ("DISCARDS", discards),
            ("BLENDS", self.blend.is_some()),
        ];
        switches.map(|(name, is_on)| (name, f64::from(is_on))).into()
    }

    fn color_target(self) -> wgpu::ColorTargetState {
        if self.blend == Some(Blend::KEEP) {
            wgpu::ColorTargetState {
                format: COLOR_FORMAT,
                blend: None,
                write_mask: wgpu::ColorWrites::empty(),
            }
        } else {
            let blend = self.blend.map(blend_state);
            wgpu::ColorTargetState { format: COLOR_FORMAT, blend, write_mask: wgpu::ColorWrites::ALL }
        }
    }

    fn cull_mode(self) -> Option<wgpu::Face> {
        match self.cull {
            Cull::ShowFront => Some(wgpu::Face::Back),
            Cull::ShowBack => Some(wgpu::Face::Front),
            Cull::ShowBoth => None,
        }
    }
}

impl Program {
    fn vertex_layout(self) -> Option<wgpu::VertexBufferLayout<'static>> {
        match self {
            Self::Surface(_) => Some(SurfaceVertex::LAYOUT),
            Self::Brighten | Self::ShadowLayers | Self::ShadowError => None,
            Self::Fill | Self::TranslucentFill | Self::Hairline | Self::NearbyHairline | Self::Cluster => {
                Some(FillVertex::LAYOUT)
            }
            Self::Line | Self::LineBehindWalls => Some(ThickLine::LAYOUT),
        }
    }

    fn topology(self) -> PrimitiveTopology {
        match self {
            Self::Hairline | Self::NearbyHairline => PrimitiveTopology::LineList,
            Self::Line | Self::LineBehindWalls => PrimitiveTopology::TriangleStrip,
            _ => PrimitiveTopology::TriangleList,
        }
    }
}

/// Threads may share this. It has no queue, and must not poll its device or hand it out.
pub struct Pipelines {
    device: wgpu::Device,
    pub sample_count: u32,
    pub frame_layout: wgpu::BindGroupLayout,
    pub pass_layout: wgpu::BindGroupLayout,
    pub image_layout: wgpu::BindGroupLayout,
    pub shadow_pictures_layout: wgpu::BindGroupLayout,
    pub cluster_layout: wgpu::BindGroupLayout,
    surface: wgpu::ShaderModule,
    screen: wgpu::ShaderModule,
    fill: wgpu::ShaderModule,
    cluster: wgpu::ShaderModule,
    line: wgpu::ShaderModule,
    compiled: Mutex<FxHashMap<PipelineState, wgpu::RenderPipeline>>,
}

macro_rules! shader_module {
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
    pub fn new(device: &wgpu::Device, sample_count: u32) -> Self {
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
        let colors = |dimension| texture(TextureSampleType::Float { filterable: true }, dimension);
        let sampler = BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
        Self {
            device: device.clone(),
            sample_count,
            frame_layout: group_layout(device, &[uniform(false)]),
            pass_layout: group_layout(device, &[uniform(true), colors(D2Array), sampler]),
            image_layout: group_layout(device, &[colors(D2), sampler]),
            shadow_pictures_layout: group_layout(device, &[colors(D2); 3]),
            cluster_layout: group_layout(device, &[texture(TextureSampleType::Uint, D2)]),
            surface: shader_module!(device, "surface.wgsl"),
            screen: shader_module!(device, "screen.wgsl"),
            fill: shader_module!(device, "fill.wgsl"),
            cluster: shader_module!(device, "cluster.wgsl"),
            line: shader_module!(device, "line.wgsl"),
            compiled: Mutex::default(),
        }
    }

    /// The first call for a state is slow, so `warm_up` makes it ahead of the frame that needs it.
    pub fn get(&self, state: PipelineState) -> wgpu::RenderPipeline {
        if let Some(pipeline) = lock(&self.compiled).get(&state) {
            return pipeline.clone();
        }
        // The lock is not held meanwhile, or a frame would wait for another thread's pipeline.
        let pipeline = self.compile(state);
        lock(&self.compiled).insert(state, pipeline.clone());
        pipeline
    }

    fn layout(&self, program: Program) -> wgpu::PipelineLayout {
        let mut groups = vec![Some(&self.frame_layout)];
        match program {
            Program::Surface(_) => groups.extend([Some(&self.pass_layout), Some(&self.image_layout)]),
            Program::Cluster => groups.push(Some(&self.cluster_layout)),
            Program::ShadowLayers | Program::ShadowError => groups.push(Some(&self.shadow_pictures_layout)),
            _ => {}
        }
        self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &groups,
            immediate_size: 0,
        })
    }

    fn compile(&self, state: PipelineState) -> wgpu::RenderPipeline {
        let (module, vertex_entry, fragment_entry) = match state.program {
            Program::Surface(_) => (&self.surface, "vertex", "fragment"),
            Program::Brighten => (&self.screen, "vertex", "brighten"),
            Program::ShadowLayers => (&self.screen, "vertex", "shadow_layers"),
            Program::ShadowError => (&self.screen, "vertex", "shadow_error"),
            Program::Fill => (&self.fill, "vertex", "fragment"),
            Program::TranslucentFill => (&self.fill, "translucent", "fragment"),
            Program::Hairline => (&self.fill, "hairline", "fragment"),
            Program::NearbyHairline => (&self.fill, "nearby_hairline", "fragment"),
            Program::Cluster => (&self.cluster, "vertex", "fragment"),
            Program::Line => (&self.line, "vertex", "fragment"),
            Program::LineBehindWalls => (&self.line, "vertex", "behind_walls"),
        };
        let constants = state.constants();
        let options = wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };
        self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: Some(&self.layout(state.program)),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(vertex_entry),
                compilation_options: options.clone(),
                buffers: &[state.program.vertex_layout()],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: Some(fragment_entry),
                compilation_options: options,
                targets: &[Some(state.color_target())],
            }),
            primitive: wgpu::PrimitiveState {
                topology: state.program.topology(),
                front_face: wgpu::FrontFace::Cw,
                cull_mode: state.cull_mode(),
                ..Default::default()
            },
            depth_stencil: Some(wgpu::DepthStencilState {
                format: DEPTH_FORMAT,
                depth_write_enabled: Some(state.depth_write),
                depth_compare: Some(state.depth_test),
                stencil: Default::default(),
                bias: if state.polygon_offset { POLYGON_OFFSET } else { Default::default() },
            }),
            multisample: wgpu::MultisampleState { count: self.sample_count, ..Default::default() },
            multiview_mask: None,
            cache: None,
        })
    }
}

fn group_layout(device: &wgpu::Device, types: &[BindingType]) -> wgpu::BindGroupLayout {
    let mut entries = Vec::new();
    for (binding, &ty) in (0..).zip(types) {
        // Binding a texture for vertices too makes a software rasteriser work at every call.
        let visibility = match ty {
            BindingType::Buffer { .. }
            | BindingType::Texture { sample_type: TextureSampleType::Uint, .. } => {
                ShaderStages::VERTEX_FRAGMENT
            }
            _ => ShaderStages::FRAGMENT,
        };
        entries.push(wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None });
    }
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
}

fn blend_state(blend: Blend) -> wgpu::BlendState {
    let color = wgpu::BlendComponent {
        src_factor: blend_factor(blend.source),
        dst_factor: blend_factor(blend.destination),
        operation: wgpu::BlendOperation::Add,
    };
    // Alpha stays 1, since egui would take anything less for transparency.
    let alpha = wgpu::BlendComponent {
        src_factor: wgpu::BlendFactor::Zero,
        dst_factor: wgpu::BlendFactor::One,
        ..color
    };
    wgpu::BlendState { color, alpha }
}

fn blend_factor(factor: BlendFactor) -> wgpu::BlendFactor {
    match factor {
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
    }
}
