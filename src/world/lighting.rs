//! The light that a compile has baked.

use glam::{DVec3, IVec3, Vec2, Vec3};

use super::World;
use crate::formats::bsp::{GridPoint, Lightmap};
use crate::geometry::Bounds;
use crate::problem::Source;

/// Values are as stored: the engine shows them four times as bright.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lighting {
    pub lightmaps: Vec<Lightmap>,
    /// The points of [`World::light_grid`], X varying fastest. Any other number of them is no grid.
    pub grid: Vec<GridPoint>,
}

/// Where the light for things that move is sampled.
#[derive(Clone, Copy, Debug)]
pub struct LightGrid {
    pub start: DVec3,
    pub cell: DVec3,
    pub size: IVec3,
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
    let color = color.map(|channel| u32::from(channel) * 4);
    let top = color.into_iter().fold(255, u32::max);
    color.map(|channel| (channel * 255 / top) as u8)
}

impl LightGrid {
    pub fn new(bounds: Bounds, cell: DVec3) -> Self {
        let (first, last) = ((bounds.min / cell).ceil(), (bounds.max / cell).floor());
        Self { start: first * cell, cell, size: (last - first + 1.0).as_ivec3() }
    }

    pub fn points(&self) -> f64 {
        self.size.as_dvec3().element_product()
    }
}

impl World {
    pub fn light_grid(&self) -> LightGrid {
        let cell = self.entities[0].keys.vector("gridsize").filter(|cell| cell.min_element() >= 1.0);
        LightGrid::new(self.models[0].bounds, cell.unwrap_or(DVec3::new(64.0, 64.0, 128.0)))
    }

    /// The stored light at a place on one of a surface's triangles: the nearest texel, or a blend of its corners.
    pub fn light_on(&self, surface: usize, triangle: usize, at: DVec3) -> Option<Vec3> {
        let at = at - self.model_of(Source::Surface(surface as u32)).origin;
        let (surface, lighting) = (&self.surfaces[surface], self.lighting.as_ref()?);
        let corners = surface.mesh.triangles[triangle].map(|vertex| &surface.mesh.vertices[vertex as usize]);
        let areas = [1, 2, 0]
            .map(|i| (corners[i].position - at).cross(corners[(i + 1) % 3].position - at).length() as f32);
        let weighted = corners.into_iter().zip(areas.map(|area| area / areas.iter().sum::<f32>().max(1e-9)));
        let color = |color: &[u8]| Vec3::new(color[0].into(), color[1].into(), color[2].into());
        let Some(page) = surface.lightmap else {
            return Some(weighted.map(|(corner, weight)| color(&corner.color) * weight).sum());
        };
        let texel =
            (weighted.map(|(corner, weight)| corner.lightmap_uv * weight).sum::<Vec2>() * 128.0).as_uvec2();
        Some(color(
            lighting.lightmaps.get(page as usize)?.texels.get(texel.y as usize)?.get(texel.x as usize)?,
        ))
    }

    /// Blends the grid points around a place. Those in solid do not count.
    pub fn light_at(&self, place: DVec3) -> Option<GridLight> {
        let (grid, points) = (self.light_grid(), &self.lighting.as_ref()?.grid);
        if points.is_empty() || grid.size.min_element() < 1 || points.len() as f64 != grid.points() {
            return None;
        }
        let cells = (place - grid.start) / grid.cell;
        let (mut sum, mut total) = (GridLight::default(), 0.0);
        for corner in (Bounds { min: cells.floor(), max: cells.floor() + 1.0 }).corners() {
            let at = corner.as_ivec3().clamp(IVec3::ZERO, grid.size - 1);
            let point = points[(at.x + grid.size.x * (at.y + grid.size.y * at.z)) as usize];
            if point.ambient != [0; 3] {
                let weight = (1.0 - (corner - cells).abs()).element_product() as f32;
                let shown = |color| Vec3::from(overbright(color).map(f32::from)) * weight;
                let [polar, azimuth] = [point.polar, point.azimuth]
                    .map(|angle| Vec2::from_angle(f32::from(angle) / 256.0 * std::f32::consts::TAU));
                sum.ambient += shown(point.ambient);
                sum.directed += shown(point.directed);
                sum.direction += (azimuth * polar.y).extend(polar.x) * weight;
                total += weight;
            }
        }
        let scale = if total > 0.0 { total.recip() } else { 0.0 };
        Some(GridLight {
            ambient: sum.ambient * scale,
            directed: sum.directed * scale,
            direction: sum.direction.normalize_or_zero(),
        })
    }
}
