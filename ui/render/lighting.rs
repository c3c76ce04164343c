//! A world's light as the GPU takes it: lightmap pages, and the colours of vertices.

use bytemuck::{Pod, Zeroable};
use glam::{UVec2, Vec2, Vec3};

use super::gpu::{Gpu, texture_descriptor};
use super::target::COLOR_FORMAT;
use crate::formats::shader::RgbGen;
use crate::geometry::Mesh;
use crate::scene::Batch;
use crate::world::{GridLight, Moment, World, overbright};

const PAGE: usize = 128;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct SurfaceVertex {
    position: Vec3,
    uv: Vec2,
    lightmap_uv: Vec3,
    normal: Vec3,
    color: [u8; 4],
}

/// Where a batch's light comes from.
#[derive(Clone, Copy)]
pub enum Shading {
    Baked,
    /// `rgbGen lightingDiffuse`.
    Diffuse(GridLight),
    /// Until a world is lit, each way that a face can point gets a brightness of its own.
    Studio,
    White,
}

impl Shading {
    pub fn new(world: &World, batch: &Batch) -> Self {
        let is_diffuse = batch.passes.iter().any(|pass| pass.stage.rgb_gen == Some(RgbGen::LightingDiffuse));
        match &world.lighting {
            None => Self::Studio,
            Some(_) if !is_diffuse => Self::Baked,
            // The engine lights only entities from the grid, so the world's own surfaces are black.
            Some(_) if batch.model == 0 => Self::Diffuse(GridLight::default()),
            Some(_) => {
                let origin = world.models[batch.model].placement(Moment::default()).translation;
                let no_grid = GridLight {
                    ambient: Vec3::splat(250.0),
                    directed: Vec3::splat(150.0),
                    direction: Vec3::Z,
                };
                let light = world.light_at(origin).unwrap_or(no_grid);
                Self::Diffuse(GridLight { ambient: light.ambient * 0.6 + 32.0, ..light })
            }
        }
    }

    pub fn vertices(self, mesh: &Mesh, lightmap: Option<u32>) -> impl Iterator<Item = SurfaceVertex> {
        mesh.vertices.iter().map(move |vertex| {
            let (normal, [red, green, blue, alpha]) = (vertex.normal, vertex.color);
            let bytes = |color: Vec3| color.to_array().map(|channel| channel as u8);
            let mut lightmap_uv = vertex.lightmap_uv.extend(lightmap.unwrap_or(0) as f32);
            let [red, green, blue] = match self {
                Self::Baked => overbright([red, green, blue]),
                Self::Diffuse(light) => {
                    bytes(light.ambient + light.directed * normal.dot(light.direction).max(0.0))
                }
                Self::Studio => {
                    lightmap_uv = Vec3::X * studio_light(normal);
                    bytes(Vec3::from([red, green, blue].map(f32::from)) * lightmap_uv.x)
                }
                Self::White => [255; 3],
            };
            let (position, uv) = (vertex.position.as_vec3(), vertex.uv.as_vec2());
            SurfaceVertex { position, uv, lightmap_uv, normal, color: [red, green, blue, alpha] }
        })
    }
}

pub fn studio_light(normal: Vec3) -> f32 {
    0.78 + normal.dot(Vec3::new(0.07, 0.14, 0.22))
}

/// All pages, as layers of one texture. A world that is not lit gets a ramp for [`Shading::Studio`].
pub fn lightmaps(gpu: &Gpu, world: &World) -> wgpu::TextureView {
    let mut texels: Vec<[u8; 4]> = match &world.lighting {
        Some(lighting) => {
            let pages = lighting.lightmaps.iter().take(gpu.device.limits().max_texture_array_layers as usize);
            let shown = pages.flat_map(|page| page.texels.as_flattened()).map(|&texel| overbright(texel));
            shown.map(|[red, green, blue]| [red, green, blue, 255]).collect()
        }
        None => {
            (0..PAGE * PAGE).map(|i| (i % PAGE * 2 + 1) as u8).map(|grey| [grey, grey, grey, 255]).collect()
        }
    };
    // OpenGL would take one square layer for a plain texture, and each six for a cube.
    let pages = (texels.len() / (PAGE * PAGE)).max(2);
    let pages = pages + usize::from(pages.is_multiple_of(6));
    texels.resize(pages * PAGE * PAGE, [255; 4]);
    let mut descriptor =
        texture_descriptor(UVec2::splat(PAGE as u32), COLOR_FORMAT, wgpu::TextureUsages::TEXTURE_BINDING);
    descriptor.size.depth_or_array_layers = pages as u32;
    let texture = gpu.texture(&descriptor, texels.as_flattened());
    texture.create_view(&Default::default())
}
