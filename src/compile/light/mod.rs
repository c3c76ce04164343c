//! The light stage: lightmaps, vertex light and the light grid, as `q3map2 -light -fast -patchshadows` means them.
//!
//! Each tile of samples is lit by itself, from lamps in a fixed order, so the result is the same on
//! any number of threads.

mod casters;
mod charts;
mod grid;
mod lamp;
mod samples;
mod shine;
mod sources;

use glam::{UVec2, Vec3};
use rayon::prelude::*;

use self::charts::{Chart, PAGE};
use self::samples::Solids;
use self::shine::{Sample, Shiner, TILE, Tile};
use self::sources::{first_number, normalised};
use crate::assets::{Image, Level, Material};
use crate::formats::bsp::Lightmap;
use crate::formats::shader::Parms;
use crate::problem::EntityId;
use crate::progress::{Cancelled, Progress, Stage};
use crate::world::{Lighting, Model, Pvs, Surface, World};

/// The engine's limit.
const MOST_PAGES: u32 = 256;
/// Vertices are lit this many at a time. Those near in a model's list are mostly near in space.
const VERTICES_A_TILE: usize = 64;

/// Whether anything would light it. A map that has nothing is left fullbright, and not black.
pub fn has_light(world: &World) -> bool {
    let glows = |(_, surface, _): (_, &Surface, _)| glows(world.material(surface.shader));
    world.entities.iter().any(|entity| entity.keys.class_starts_with("light"))
        || world.drawn_surfaces().any(glows)
        || first_number(&world.entities[0].keys, &["_ambient", "ambient", "_minlight"]).is_some()
}

fn glows(material: &Material) -> bool {
    let glow = &material.shader.glow;
    glow.value > 0.0 || glow.skylight.is_some() || !glow.suns.is_empty()
}

pub fn light(
    level: &Level,
    mut world: World,
    pvs: Option<&Pvs>,
    progress: &Progress,
) -> Result<World, Cancelled> {
    progress.begin(Stage::Light, world.surfaces.len());
    grid::fit(&mut world);
    let (mut coarseness, mut charts, mut places) = (1.0, Vec::new(), Vec::new());
    // By the last try each chart is a few texels, and the most surfaces that a map may have would fit.
    for _ in 0..12 {
        charts =
            world.surfaces.par_iter_mut().map(|surface| charts::unfold(level, surface, coarseness)).collect();
        places = charts::pack(&charts);
        if places.iter().flatten().all(|&(page, _)| page < MOST_PAGES) {
            break;
        }
        coarseness *= 1.5;
    }
    let (lit, grid) = bake(level, &world, pvs, &charts, progress)?;

    let pages = places.iter().flatten().map(|&(page, _)| page as usize + 1).max().unwrap_or(0);
    let mut lightmaps: Vec<Lightmap> = vec![bytemuck::Zeroable::zeroed(); pages];
    for (index, Lit { texels, colors }) in lit {
        let surface = &mut world.surfaces[index];
        surface
            .vertices_mut()
            .zip(colors)
            .for_each(|(vertex, color)| vertex.color[..3].copy_from_slice(&color));
        if let (Some(chart), Some((page, corner))) = (charts[index], places[index]) {
            surface.lightmap = Some(page);
            surface
                .vertices_mut()
                .for_each(|vertex| vertex.lightmap_uv = charts::on_page(vertex.lightmap_uv, corner));
            let rows = lightmaps[page as usize].texels[corner.y as usize..PAGE as usize].iter_mut();
            for (row, own) in rows.zip(texels.chunks(chart.size.x as usize)) {
                row[corner.x as usize..][..own.len()].copy_from_slice(own);
            }
        }
    }
    Ok(World { lighting: Some(Lighting { lightmaps, grid }), ..world })
}

/// One surface's light.
struct Lit {
    texels: Vec<[u8; 3]>,
    /// In the order of [`Surface::vertices`].
    colors: Vec<[u8; 3]>,
}

type Baked = (Vec<(usize, Lit)>, Vec<crate::formats::bsp::GridPoint>);

fn bake(
    level: &Level,
    world: &World,
    pvs: Option<&Pvs>,
    charts: &[Option<Chart>],
    progress: &Progress,
) -> Result<Baked, Cancelled> {
    let image = |material: &Material| {
        (glows(material) || casters::is_filter(material)).then(|| material.light_image(&level.files))?
    };
    let images: Vec<Option<Image>> = world.materials.par_iter().map(image).collect();
    let filters = casters::filters(level, world, &images);
    let ((lamps, solids), blockers) = rayon::join(
        || {
            (
                sources::lamps(world, &level.files, &images),
                Solids::new(world, casters::opaque_brushes(level, world)),
            )
        },
        || casters::blockers(level, world, &filters),
    );
    let keys = &world.entities[0].keys;
    let tint = normalised(keys.vector("_color").unwrap_or_default().as_vec3());
    let [ambient, least] = [&["_ambient", "ambient"][..], &["_minlight"]]
        .map(|names| tint * first_number(keys, names).unwrap_or(0.0) as f32);
    let baker = Baker {
        world,
        shiner: Shiner::new(&lamps, blockers, &world.tree, pvs),
        solids,
        ambient,
        least,
        progress,
    };
    let surfaces: Vec<_> = world.live_surfaces().collect();
    let lit = surfaces.into_par_iter().with_max_len(8).map(|(index, surface, model)| {
        progress.step()?;
        // A spare level of detail stands where the baked one does.
        let own = surface.sources[0].entity().filter(|_| model.spares.contains(&index));
        Ok((
            index,
            charts[index].map_or_else(
                || baker.by_vertex(surface, model, own),
                |chart| baker.by_texel(surface, model, chart),
            ),
        ))
    });
    let (lit, grid) = rayon::join(|| lit.collect::<Result<_, _>>(), || baker.grid());
    Ok((lit?, grid?))
}

struct Baker<'a> {
    world: &'a World,
    shiner: Shiner<'a>,
    solids: Solids<'a>,
    ambient: Vec3,
    least: Vec3,
    progress: &'a Progress,
}

/// A colour that is too bright keeps its hue.
fn bytes(color: Vec3) -> [u8; 3] {
    (color * 255.0 / color.max_element().max(255.0)).to_array().map(|channel| (channel + 0.5) as u8)
}

impl Baker<'_> {
    fn gather(&self, tile: &Tile) -> Vec<Option<Vec3>> {
        let mut sums = vec![Vec3::ZERO; tile.samples.len()];
        self.shiner.shine(tile, |index, _, color| sums[index] += color);
        tile.samples.iter().zip(sums).map(|(sample, sum)| sample.map(|_| sum)).collect()
    }

    fn stored(&self, light: Vec3) -> [u8; 3] {
        bytes((light + self.ambient).max(self.least))
    }

    fn by_texel(&self, surface: &Surface, model: &Model, chart: Chart) -> Lit {
        let (samples, [width, height]) =
            (self.solids.on_chart(surface, model, chart), chart.size.to_array().map(|side| side as usize));
        let mut light = vec![None; samples.len()];
        light.par_chunks_mut(width * TILE).zip(samples.par_chunks(width * TILE)).for_each(|(light, band)| {
            for columns in (0..width).step_by(TILE).map(|x| x..width.min(x + TILE)) {
                let samples: Vec<Option<Sample>> =
                    band.chunks(width).flat_map(|row| &row[columns.clone()]).copied().collect();
                let lit = self.gather(&Tile {
                    samples: &samples,
                    width: columns.len(),
                    spacing: chart.spacing as f32,
                    own: None,
                    clearance: 0.0,
                });
                for (row, lit) in light.chunks_mut(width).zip(lit.chunks(columns.len())) {
                    row[columns.clone()].copy_from_slice(lit);
                }
            }
        });
        samples::spread(&mut light, width);
        let texels: Vec<_> = light.into_iter().map(|light| self.stored(light.unwrap_or_default())).collect();
        let nearest = surface.vertices().map(|vertex| {
            vertex.lightmap_uv.round().as_uvec2().min(UVec2::new(width as u32, height as u32) - 1)
        });
        Lit { colors: nearest.map(|at| texels[at.y as usize * width + at.x as usize]).collect(), texels }
    }

    fn by_vertex(&self, surface: &Surface, model: &Model, own: Option<EntityId>) -> Lit {
        if self.world.material(surface.shader).is(Parms::SKY) {
            return Lit { texels: Vec::new(), colors: Vec::new() };
        }
        let samples: Vec<_> =
            surface.vertices().map(|vertex| self.solids.at_vertex(surface, model, vertex)).collect();
        let tiles = samples.chunks(VERTICES_A_TILE).map(|samples| Tile {
            samples,
            width: samples.len(),
            spacing: f32::INFINITY,
            own,
            clearance: 0.0,
        });
        let light: Vec<_> = tiles.flat_map(|tile| self.gather(&tile)).collect();
        // A buried vertex would darken the triangles that lead out from it.
        let mean = light.iter().flatten().sum::<Vec3>() / light.iter().flatten().count().max(1) as f32;
        Lit {
            texels: Vec::new(),
            colors: light.into_iter().map(|light| self.stored(light.unwrap_or(mean))).collect(),
        }
    }
}
