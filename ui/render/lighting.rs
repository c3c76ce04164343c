//! The one place where the renderer reads baked light: lightmap pages, the colours and lightmap
//! coordinates of vertices, and the light grid.

use glam::Vec3;
use image::Rgba;

use super::color::facing_brightness;
use super::staging::StagedTexture;
use super::vertex::SurfaceVertex;
use crate::assets::Image;
use crate::formats::shader::RgbGen;
use crate::geometry::Mesh;
use crate::scene::Batch;
use crate::world::{EncodedLight, Geometry, GridLight, Moment, overbright};

/// The side of the ramp that stands in for the lightmaps of an unlit map: a texel for every second brightness.
const RAMP_SIZE: u32 = 256 / 2;

/// The engine's light for an entity in a map with no light grid.
const LIGHT_WITHOUT_GRID: GridLight =
    GridLight { ambient: Vec3::splat(250.0), directed: Vec3::splat(150.0), direction: Vec3::Z };
/// The engine scales an entity's ambient light by `r_ambientScale`, and then adds a minimum, out of 255.
const AMBIENT_SCALE: f32 = 0.6;
const MIN_AMBIENT: f32 = 32.0;

/// A surface's mesh with its light, and the page that its lightmap coordinates are on.
///
/// One serves for surface after surface, since a frame may turn thousands of billboards.
#[derive(Default)]
pub struct LitMesh {
    pub mesh: Mesh,
    page: u32,
}

impl LitMesh {
    pub fn load(&mut self, surface: usize, geometry: &Geometry, light: Option<&EncodedLight>) {
        let light = light.map(|light| &light.surfaces[surface]);
        let surface = &geometry.surfaces[surface];
        self.page = light.and_then(|light| light.page).unwrap_or(0);
        self.mesh.triangles.clone_from(&surface.mesh.triangles);
        self.mesh.vertices.clear();
        match light {
            Some(light) => {
                self.mesh.vertices.extend(light.lit_vertices(surface).take(surface.mesh.vertices.len()))
            }
            None => self.mesh.vertices.extend_from_slice(&surface.mesh.vertices),
        }
    }
}

/// Where a batch's light comes from.
#[derive(Clone, Copy)]
pub enum Shading {
    Baked,
    /// `rgbGen lightingDiffuse`.
    Diffuse(GridLight),
    /// Until a world is lit, the brightness of a face depends on which way it points.
    Unlit,
    White,
}

impl Shading {
    pub fn new(geometry: &Geometry, light: Option<&EncodedLight>, batch: &Batch) -> Self {
        let Some(light) = light else { return Self::Unlit };
        if !batch.passes.iter().any(|pass| pass.stage.rgb_gen == Some(RgbGen::LightingDiffuse)) {
            return Self::Baked;
        }
        // The engine lights only entities from the grid, so the surfaces of worldspawn are black.
        if batch.model == 0 {
            return Self::Diffuse(GridLight::default());
        }
        let origin = geometry.models[batch.model].placement(Moment::default()).translation;
        let light = light.in_grid(origin).unwrap_or(LIGHT_WITHOUT_GRID);
        Self::Diffuse(GridLight { ambient: light.ambient * AMBIENT_SCALE + MIN_AMBIENT, ..light })
    }

    pub fn surface_vertices(self, lit: &LitMesh) -> impl Iterator<Item = SurfaceVertex> {
        self.vertices(&lit.mesh, lit.page)
    }

    fn vertices(self, mesh: &Mesh, page: u32) -> impl Iterator<Item = SurfaceVertex> {
        let bytes = |color: Vec3| color.to_array().map(|channel| channel as u8);
        mesh.vertices.iter().map(move |vertex| {
            let normal = vertex.normal;
            let [red, green, blue, alpha] = vertex.color;
            let mut lightmap_uv = vertex.lightmap_uv.extend(page as f32);
            let [red, green, blue] = match self {
                Self::Baked => overbright([red, green, blue]),
                Self::Diffuse(light) => {
                    bytes(light.ambient + light.directed * normal.dot(light.direction).max(0.0))
                }
                Self::Unlit => {
                    let brightness = facing_brightness(normal);
                    lightmap_uv = Vec3::X * brightness;
                    bytes(Vec3::from([red, green, blue].map(f32::from)) * brightness)
                }
                Self::White => [255; 3],
            };
            SurfaceVertex {
                position: vertex.position.as_vec3(),
                uv: vertex.uv.as_vec2(),
                lightmap_uv,
                normal,
                color: [red, green, blue, alpha],
            }
        })
    }
}

pub fn sky_vertices(mesh: &Mesh) -> impl Iterator<Item = SurfaceVertex> {
    Shading::White.vertices(mesh, 0)
}

/// All pages, as the layers of one texture.
pub fn lightmap_texture(light: Option<&EncodedLight>, limits: &wgpu::Limits) -> StagedTexture {
    let size = light.map_or(RAMP_SIZE, |light| light.page_size);
    let mut layers = Vec::new();
    if let Some(light) = light {
        for page in light.pages.iter().take(limits.max_texture_array_layers as usize) {
            layers.push(page_image(size, |x, y| overbright(page[(y * size + x) as usize])));
        }
    } else {
        // `Shading::Unlit` looks up its brightness in a ramp from black to white.
        layers.push(page_image(size, |x, _| [(x * 2 + 1) as u8; 3]));
    }
    // OpenGL would take one square layer for a plain texture, and each six for a cube.
    while layers.len() < 2 || layers.len().is_multiple_of(6) {
        layers.push(page_image(size, |_, _| [255; 3]));
    }
    StagedTexture::of_layers(layers)
}

fn page_image(size: u32, color_at: impl Fn(u32, u32) -> [u8; 3]) -> Image {
    Image::from_fn(size, size, |x, y| {
        let [red, green, blue] = color_at(x, y);
        Rgba([red, green, blue, 255])
    })
}
