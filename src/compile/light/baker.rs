//! Lights surfaces, by texel or by vertex.

use glam::{DVec3, UVec2, Vec3};
use rayon::prelude::*;

use super::bounce::Bouncer;
use super::casters;
use super::charts::Chart;
use super::samples::{self, Solids};
use super::shine::{Sample, Shiner, TILE, Tile};
use super::sources::{self, first_number, glows, mean_color, normalised};
use crate::assets::{Image, Level, Material};
use crate::formats::shader::Parms;
use crate::geometry::Vertex;
use crate::problem::EntityId;
use crate::world::{Model, Pvs, Surface, World};

/// Vertices are lit this many at a time. Those near in a model's list are mostly near in space.
const VERTICES_A_TILE: usize = 64;

/// What light needs of the materials' images.
pub struct Looks {
    /// Only of those that filter light.
    pub images: Vec<Option<Image>>,
    /// The mean colour, from 0 to 1, of those that glow or are to bounce light.
    pub colors: Vec<Vec3>,
}

impl Looks {
    pub fn new(level: &Level, world: &World, bounces: bool) -> Self {
        let look = |material: &Material| {
            let is_wanted = bounces || glows(material) || casters::is_filter(material);
            let image = is_wanted.then(|| material.light_image(&level.files)).flatten();
            let color = image.as_ref().map_or(Vec3::splat(0.5), mean_color);
            (image.filter(|_| casters::is_filter(material)), color)
        };
        let (images, colors) = world.materials.par_iter().map(look).unzip();
        Self { images, colors }
    }
}

/// The floors that `_minlight` and its like set.
pub struct Least {
    pub texels: Vec3,
    pub vertices: Vec3,
    pub grid: Vec3,
}

pub struct Baker<'a> {
    pub world: &'a World,
    pub shiner: Shiner<'a>,
    pub solids: Solids<'a>,
    pub ambient: Vec3,
    pub least: Least,
}

/// One surface's light.
#[derive(Default)]
pub struct Lit {
    pub texels: Vec<[u8; 3]>,
    /// In the order of [`Surface::vertices`].
    pub colors: Vec<[u8; 3]>,
}

/// A colour that is too bright keeps its hue.
pub fn bytes(color: Vec3) -> [u8; 3] {
    (color * 255.0 / color.max_element().max(255.0)).to_array().map(|channel| (channel + 0.5) as u8)
}

/// Fills a rectangle tile by tile. `light` gets the places of a tile's cells, row by row, and its width.
pub fn by_tiles<T: Copy + Send>(
    cells: &mut [T],
    width: usize,
    side: usize,
    light: impl Fn(&mut dyn Iterator<Item = usize>, usize) -> Vec<T> + Sync,
) {
    cells.par_chunks_mut(width * side).enumerate().for_each(|(band, rows)| {
        for columns in (0..width).step_by(side).map(|x| x..width.min(x + side)) {
            let starts = (band * side..).take(rows.len() / width).map(|y| y * width);
            let lit = light(
                &mut starts.flat_map(|start| start + columns.start..start + columns.end),
                columns.len(),
            );
            for (row, lit) in rows.chunks_mut(width).zip(lit.chunks(columns.len())) {
                row[columns.clone()].copy_from_slice(lit);
            }
        }
    });
}

impl<'a> Baker<'a> {
    pub fn new(level: &'a Level, world: &'a World, pvs: Option<&'a Pvs>, looks: &'a Looks) -> Self {
        let ((lamps, solids), blockers) = rayon::join(
            || {
                let lamps = sources::lamps(world, &level.files, &looks.colors);
                (lamps, Solids::new(world, casters::opaque_brushes(level, world)))
            },
            || casters::blockers(level, world, &looks.images),
        );
        let keys = &world.entities[0].keys;
        let tint = normalised(keys.vector("_color").unwrap_or_default().as_vec3());
        let color = |names: &[&str]| tint * first_number(keys, names).unwrap_or(0.0) as f32;
        let [texels, vertices, grid] =
            ["_minlight", "_minvertexlight", "_mingridlight"].map(|own| color(&[own, "_minlight"]));
        Self {
            world,
            shiner: Shiner::new(lamps, blockers, &world.tree, pvs),
            solids,
            ambient: color(&["_ambient", "ambient"]),
            least: Least { texels, vertices, grid },
        }
    }

    fn gather(&self, tile: &Tile) -> Vec<Option<Vec3>> {
        let mut sums = vec![Vec3::ZERO; tile.samples.len()];
        self.shiner.shine(tile, |index, _, color| sums[index] += color);
        tile.samples.iter().zip(sums).map(|(sample, sum)| sample.map(|_| sum)).collect()
    }

    /// Each texel is the mean of `fineness` samples a side.
    pub fn by_texel(
        &self,
        surface: &Surface,
        origin: DVec3,
        chart: Chart,
        fineness: u32,
        bouncer: Option<&Bouncer>,
    ) -> Lit {
        let (samples, width) =
            (self.solids.on_chart(surface, origin, chart, fineness), chart.size.x as usize);
        let mut light = vec![None; samples.len()];
        by_tiles(&mut light, width * fineness as usize, TILE, |places, width| {
            let samples: Vec<Option<Sample>> = places.map(|place| samples[place]).collect();
            let spacing = chart.spacing as f32 / fineness as f32;
            self.gather(&Tile { samples: &samples, width, spacing, own: None, clearance: 0.0 })
        });
        if fineness > 1 {
            light = samples::averaged(&light, width, fineness as usize);
        }
        if let Some(bouncer) = bouncer {
            let bounced = bouncer.on_chart(&self.solids.on_chart(surface, origin, chart, 1), width);
            light
                .iter_mut()
                .zip(bounced)
                .for_each(|(light, more)| *light = light.zip(more).map(|(a, b)| a + b));
        }
        samples::spread(&mut light, width);
        let stored =
            |index: usize, least| bytes((light[index].unwrap_or_default() + self.ambient).max(least));
        let nearest = surface.vertices().map(|vertex| {
            let at = vertex.lightmap_uv.round().as_uvec2().min(chart.size - UVec2::ONE);
            stored(at.y as usize * width + at.x as usize, self.least.vertices)
        });
        Lit {
            texels: (0..light.len()).map(|index| stored(index, self.least.texels)).collect(),
            colors: nearest.collect(),
        }
    }

    pub fn by_vertex(
        &self,
        surface: &Surface,
        model: &Model,
        own: Option<EntityId>,
        bouncer: Option<&Bouncer>,
    ) -> Lit {
        if self.world.material(surface.shader).is(Parms::SKY) {
            return Lit::default();
        }
        let sample =
            |vertex: &Vertex| self.solids.sample(surface, vertex.position + model.origin, vertex.normal, 4.0);
        let samples: Vec<_> = surface.vertices().map(sample).collect();
        let light =
            samples.chunks(VERTICES_A_TILE).flat_map(|samples| self.gather(&Tile::scattered(samples, own)));
        let bounced = |sample: &Option<Sample>| Some(bouncer?.at(sample.as_ref()?));
        let light: Vec<_> = light
            .zip(&samples)
            .map(|(light, sample)| Some(light? + bounced(sample).unwrap_or_default()))
            .collect();
        // A buried vertex would darken the triangles that lead out from it.
        let mean = light.iter().flatten().sum::<Vec3>() / light.iter().flatten().count().max(1) as f32;
        let stored =
            |light: Option<Vec3>| bytes((light.unwrap_or(mean) + self.ambient).max(self.least.vertices));
        Lit { texels: Vec::new(), colors: light.into_iter().map(stored).collect() }
    }
}
