//! Light as a game stores it: bytes, on pages. The window draws this, since it is what players get.

use bytemuck::Zeroable;
use glam::{DVec3, IVec3, Vec2, Vec3};
use rayon::prelude::*;

use super::geometry::Geometry;
use super::lighting::{GridShape, LightGrid, Lighting, Lightmap, Style, SurfaceLight};
use super::surface::Surface;
use crate::formats::bsp::{Atlas, GridPoint, Slot, color_bytes};
use crate::geometry::{Bounds, Vertex};
use crate::problem::Source;

/// The engine shows stored light this many times as bright.
const OVERBRIGHT: u32 = 4;

pub struct EncodedLight {
    /// The side of a page, in texels.
    pub page_size: u32,
    /// Each is row by row.
    pub pages: Vec<Vec<[u8; 3]>>,
    /// One for each of [`Geometry::surfaces`].
    pub surfaces: Vec<EncodedSurface>,
    pub grid_shape: GridShape,
    /// X varies fastest. Any number of points but the shape's is no grid.
    pub grid: Vec<GridPoint>,
}

#[derive(Clone)]
pub struct EncodedSurface {
    /// `None` if it is lit by vertex.
    pub page: Option<u32>,
    /// In the order of [`Surface::vertices`].
    pub(super) vertices: Vec<VertexLight>,
}

/// The parts of a vertex that light sets.
#[derive(Clone, Copy)]
pub(super) struct VertexLight {
    pub lightmap_uv: Vec2,
    pub normal: Vec3,
    pub color: [u8; 3],
}

/// The light at one place, from 0 to 255 as the engine shows it.
#[derive(Clone, Copy, Debug, Default)]
pub struct GridLight {
    pub ambient: Vec3,
    pub directed: Vec3,
    /// Toward the light.
    pub direction: Vec3,
}

/// A stored colour as the engine shows it in a window. One that is too bright keeps its hue.
pub fn overbright(color: [u8; 3]) -> [u8; 3] {
    let color = color.map(|channel| u32::from(channel) * OVERBRIGHT);
    let brightest = color.into_iter().fold(255, u32::max);
    color.map(|channel| (channel * 255 / brightest) as u8)
}

fn as_floats(color: [u8; 3]) -> Vec3 {
    color.map(f32::from).into()
}

impl EncodedLight {
    pub fn new(lighting: &Lighting, geometry: &Geometry) -> Self {
        let sizes: Vec<_> =
            lighting.surfaces.iter().map(|light| Some(light.lightmap.as_ref()?.size)).collect();
        let atlas = Atlas::pack(&sizes, geometry.game.format);
        let encode_surfaces = || {
            let surfaces = geometry.surfaces.par_iter().zip(&lighting.surfaces).zip(&atlas.slots);
            surfaces
                .map(|((surface, light), &slot)| EncodedSurface::new(surface, light, &atlas, slot))
                .collect()
        };
        let encode_rest = || (encode_pages(lighting, &atlas), encode_grid(&lighting.grid));
        let (surfaces, (pages, grid)) = rayon::join(encode_surfaces, encode_rest);
        Self { page_size: atlas.page_size, pages, surfaces, grid_shape: lighting.grid.shape, grid }
    }

    /// The light at a place on one of a surface's triangles: the nearest texel, or a blend of its corners.
    pub fn on_triangle(
        &self,
        geometry: &Geometry,
        surface: usize,
        triangle: usize,
        at: DVec3,
    ) -> Option<Vec3> {
        let at = at - geometry.model_of(Source::Surface(surface as u32)).origin;
        let mesh = &geometry.surfaces[surface].mesh;
        let corners = mesh.triangles[triangle].map(|vertex| vertex as usize);
        let to_corner = corners.map(|vertex| mesh.vertices[vertex].position - at);
        let areas = [1, 2, 0].map(|from| to_corner[from].cross(to_corner[(from + 1) % 3]).length() as f32);
        let total_area = areas.iter().sum::<f32>().max(f32::MIN_POSITIVE);

        let light = &self.surfaces[surface];
        let weighted =
            corners.iter().zip(areas).map(|(&vertex, area)| (light.vertices[vertex], area / total_area));
        let Some(page) = light.page else {
            return Some(weighted.map(|(vertex, weight)| as_floats(vertex.color) * weight).sum());
        };
        let uv: Vec2 = weighted.map(|(vertex, weight)| vertex.lightmap_uv * weight).sum();
        let texel = (uv * self.page_size as f32).as_uvec2();
        let is_on_page = texel.max_element() < self.page_size;
        is_on_page
            .then(|| as_floats(self.pages[page as usize][(texel.y * self.page_size + texel.x) as usize]))
    }

    /// Blends the grid points around a place. Those in solid do not count.
    pub fn in_grid(&self, place: DVec3) -> Option<GridLight> {
        let shape = self.grid_shape;
        if self.grid.is_empty() || self.grid.len() as f64 != shape.points() {
            return None;
        }
        let cells = (place - shape.start) / shape.cell;
        let mut sum = GridLight::default();
        let mut total_weight = 0.0;
        for corner in (Bounds { min: cells.floor(), max: cells.floor() + 1.0 }).corners() {
            let point = self.grid[shape.index_of(corner.as_ivec3().clamp(IVec3::ZERO, shape.size - 1))];
            if point.is_in_solid() {
                continue;
            }
            let weight = (1.0 - (corner - cells).abs()).element_product() as f32;
            sum.ambient += as_floats(overbright(point.ambient)) * weight;
            sum.directed += as_floats(overbright(point.directed)) * weight;
            sum.direction += point.direction() * weight;
            total_weight += weight;
        }
        let scale = if total_weight > 0.0 { total_weight.recip() } else { 0.0 };
        Some(GridLight {
            ambient: sum.ambient * scale,
            directed: sum.directed * scale,
            direction: sum.direction.normalize_or_zero(),
        })
    }
}

impl EncodedSurface {
    /// With whatever light a surface's vertices have already.
    pub(super) fn as_it_is(surface: &Surface, page: Option<u32>) -> Self {
        let light = |vertex: &Vertex| {
            let [red, green, blue, _] = vertex.color;
            VertexLight { lightmap_uv: vertex.lightmap_uv, normal: vertex.normal, color: [red, green, blue] }
        };
        Self { page, vertices: surface.vertices().map(light).collect() }
    }

    fn new(surface: &Surface, light: &SurfaceLight, atlas: &Atlas, slot: Option<Slot>) -> Self {
        let mut encoded = Self::as_it_is(surface, slot.map(|slot| slot.page));
        if let Some(layer) = light.vertices.of(Style::STEADY) {
            for (vertex, &color) in encoded.vertices.iter_mut().zip(&layer.colors) {
                vertex.color = color_bytes(color);
            }
        }
        if let Some(normals) = &light.smoothed_normals {
            for (vertex, &normal) in encoded.vertices.iter_mut().zip(normals) {
                vertex.normal = normal;
            }
        }
        if let Some((lightmap, slot)) = light.lightmap.as_ref().zip(slot) {
            for (vertex, &texels) in encoded.vertices.iter_mut().zip(&lightmap.vertex_texels) {
                vertex.lightmap_uv = atlas.page_uv(slot, texels);
            }
        }
        encoded
    }

    /// [`Surface::vertices`], with their light.
    pub fn lit_vertices(&self, surface: &Surface) -> impl Iterator<Item = Vertex> {
        surface.vertices().zip(&self.vertices).map(|(vertex, light)| {
            let [red, green, blue] = light.color;
            let color = [red, green, blue, vertex.color[3]];
            Vertex { lightmap_uv: light.lightmap_uv, normal: light.normal, color, ..*vertex }
        })
    }
}

fn encode_pages(lighting: &Lighting, atlas: &Atlas) -> Vec<Vec<[u8; 3]>> {
    let page_size = atlas.page_size as usize;
    let mut pages = vec![vec![[0; 3]; page_size * page_size]; atlas.pages];
    for (light, slot) in lighting.surfaces.iter().zip(&atlas.slots) {
        let (Some(Lightmap { size, texels, .. }), Some(slot)) = (&light.lightmap, slot) else { continue };
        let Some(layer) = texels.of(Style::STEADY) else { continue };
        let page_rows = pages[slot.page as usize].chunks_mut(page_size).skip(slot.corner.y as usize);
        for (page_row, row) in page_rows.zip(layer.colors.chunks(size.x as usize)) {
            for (texel, &color) in page_row[slot.corner.x as usize..].iter_mut().zip(row) {
                *texel = color_bytes(color);
            }
        }
    }
    pages
}

fn encode_grid(grid: &LightGrid) -> Vec<GridPoint> {
    let (Some(ambient), Some(directed)) = (grid.ambient.of(Style::STEADY), grid.directed.of(Style::STEADY))
    else {
        return Vec::new();
    };
    let encode = |open: usize| {
        let direction = directed.directions.as_ref().map_or(Vec3::Z, |directions| directions[open]);
        GridPoint::new(ambient.colors[open], directed.colors[open], direction)
    };
    let encoded: Vec<GridPoint> = (0..grid.open_points.len()).into_par_iter().map(encode).collect();
    let mut points = vec![GridPoint::zeroed(); grid.shape.points() as usize];
    for (&index, point) in grid.open_points.iter().zip(encoded) {
        points[index as usize] = point;
    }
    points
}
