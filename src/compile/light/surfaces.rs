//! Lights surfaces, by texel or by vertex.

use glam::{DVec3, UVec2, Vec2, Vec3};
use rayon::prelude::*;

use super::baker::Baker;
use super::bounce::BounceLight;
use super::charts::Chart;
use super::direct::{LightSample, TILE, Tile};
use super::samples::{self, VERTEX_NUDGE};
use crate::game::Parms;
use crate::problem::EntityId;
use crate::world::{Layers, Lightmap, Surface, SurfaceLight};

/// Vertices are lit this many at a time. Those near in a model's list are mostly near in space.
const VERTICES_PER_TILE: usize = 64;

/// A surface as light meets it.
pub struct Receiver<'a> {
    pub surface: &'a Surface,
    /// Of the model that it belongs to.
    pub origin: DVec3,
    pub smoothed_normals: Option<&'a [Vec3]>,
}

impl Receiver<'_> {
    /// `stored` is the normal that the surface has at that vertex.
    pub fn normal(&self, vertex: usize, stored: Vec3) -> Vec3 {
        self.smoothed_normals.map_or(stored, |normals| normals[vertex])
    }

    fn with_light(&self, lightmap: Option<Lightmap>, vertex_colors: Vec<Vec3>) -> SurfaceLight {
        let smoothed_normals = self.smoothed_normals.map(<[Vec3]>::to_vec);
        SurfaceLight { lightmap, vertices: Layers::steady(vertex_colors, None), smoothed_normals }
    }
}

impl Baker<'_> {
    /// Each texel is the mean of `samples_per_side` squared samples.
    pub(super) fn light_texels(
        &self,
        receiver: &Receiver,
        chart: &Chart,
        samples_per_side: u32,
        bounce: Option<&BounceLight>,
    ) -> SurfaceLight {
        let width = chart.size.x as usize;
        let samples = self.sampler.on_chart(receiver, chart, samples_per_side);
        let spacing = chart.spacing as f32 / samples_per_side as f32;
        let mut light = self.light_rectangle(&samples, width * samples_per_side as usize, spacing);
        if samples_per_side > 1 {
            light = samples::averaged(&light, width, samples_per_side as usize);
        }
        if let Some(bounce) = bounce {
            let bounced = bounce.on_chart(&self.sampler.on_chart(receiver, chart, 1), width);
            for (direct, bounced) in light.iter_mut().zip(bounced) {
                *direct = direct.zip(bounced).map(|(direct, bounced)| direct + bounced);
            }
        }
        samples::spread(&mut light, width);

        let with_ambient = |index: usize| light[index].unwrap_or_default() + self.world.ambient;
        let texels = (0..light.len()).map(|index| with_ambient(index).max(self.world.min.texels));
        let nearest_texel = |texels: &Vec2| {
            let texel = texels.round().as_uvec2().min(chart.size - UVec2::ONE);
            with_ambient(texel.y as usize * width + texel.x as usize).max(self.world.min.vertices)
        };
        let lightmap = Lightmap {
            size: chart.size,
            vertex_texels: chart.vertex_texels.clone(),
            texels: Layers::steady(texels.collect(), None),
        };
        receiver.with_light(Some(lightmap), chart.vertex_texels.iter().map(nearest_texel).collect())
    }

    /// The shadow of `ignored_model` does not fall on the surface.
    pub(super) fn light_vertices(
        &self,
        receiver: &Receiver,
        ignored_model: Option<EntityId>,
        bounce: Option<&BounceLight>,
    ) -> SurfaceLight {
        let surface = receiver.surface;
        if self.geometry.material(surface.shader).is(Parms::SKY) {
            return SurfaceLight { vertices: Layers::default(), ..receiver.with_light(None, Vec::new()) };
        }
        let samples = surface.vertices().enumerate().map(|(index, vertex)| {
            let normal = receiver.normal(index, vertex.normal);
            self.sampler.off_surface(surface, vertex.position + receiver.origin, normal, VERTEX_NUDGE)
        });
        let samples: Vec<Option<LightSample>> = samples.collect();
        let tiles = samples.chunks(VERTICES_PER_TILE).map(|samples| Tile::scattered(samples, ignored_model));
        let mut light: Vec<Option<Vec3>> = tiles.flat_map(|tile| self.light_tile(&tile)).collect();
        if let Some(bounce) = bounce {
            for (light, sample) in light.iter_mut().flatten().zip(samples.iter().flatten()) {
                *light += bounce.at(sample);
            }
        }

        // A buried vertex would darken the triangles that lead out from it.
        let mean = light.iter().flatten().sum::<Vec3>() / light.iter().flatten().count().max(1) as f32;
        let finish =
            |light: Option<Vec3>| (light.unwrap_or(mean) + self.world.ambient).max(self.world.min.vertices);
        receiver.with_light(None, light.into_iter().map(finish).collect())
    }

    /// The direct light on rows of samples, which are lit a tile at a time.
    fn light_rectangle(
        &self,
        samples: &[Option<LightSample>],
        width: usize,
        spacing: f32,
    ) -> Vec<Option<Vec3>> {
        let mut light = vec![None; samples.len()];
        let bands = light.par_chunks_mut(width * TILE).zip(samples.par_chunks(width * TILE));
        bands.for_each(|(light, samples)| {
            for left in (0..width).step_by(TILE) {
                let columns = left..width.min(left + TILE);
                let samples: Vec<_> =
                    samples.chunks(width).flat_map(|row| &row[columns.clone()]).copied().collect();
                let tile = Tile {
                    samples: &samples,
                    width: columns.len(),
                    spacing,
                    ignored_model: None,
                    clearance: 0.0,
                };
                let lit = self.light_tile(&tile);
                for (row, lit_row) in light.chunks_mut(width).zip(lit.chunks(columns.len())) {
                    row[columns.clone()].copy_from_slice(lit_row);
                }
            }
        });
        light
    }

    /// The direct light on each sample that is not buried.
    fn light_tile(&self, tile: &Tile) -> Vec<Option<Vec3>> {
        let mut sums = vec![Vec3::ZERO; tile.samples.len()];
        self.direct.shine(tile, |index, _, color| sums[index] += color);
        tile.samples.iter().zip(sums).map(|(sample, sum)| sample.map(|_| sum)).collect()
    }
}
