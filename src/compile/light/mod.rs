//! The light stage: lightmaps, vertex light and the light grid, as `q3map2 -light -fast -patchshadows` means them.
//!
//! Each tile of samples is lit by itself, from lamps in a fixed order, so the result is the same on
//! any number of threads.

mod baker;
mod bounce;
mod carry;
mod casters;
mod charts;
mod grid;
mod lamp;
mod samples;
mod shares;
mod shine;
mod smooth;
mod sources;

use glam::Vec3;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::baker::{Baker, Lit, Looks};
use self::bounce::Bouncer;
pub use self::carry::carried_over;
use self::charts::{Atlas, PAGE};
pub use self::shares::{Share, shares};
use self::sources::{first_number, glows};
use crate::assets::{Level, Material};
use crate::formats::bsp::{GridPoint, Lightmap};
use crate::formats::shader::Parms;
use crate::progress::{Cancelled, Progress, Stage};
use crate::trace::Scenery;
use crate::world::{Lighting, Moment, Pvs, Surface, World};

/// Rough light has texels this many times as wide.
const ROUGH: f64 = 4.0;

/// How much work goes into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Quality {
    /// Along each side of a texel. With none, it is rough: texels are large, and the grid is left out.
    pub samples: u32,
    pub bounces: u32,
}

impl Quality {
    pub const ROUGH: Self = Self { samples: 0, bounces: 0 };
    pub const MOST: Self = Self { samples: 4, bounces: 8 };
}

impl Default for Quality {
    fn default() -> Self {
        Self { samples: 1, bounces: 0 }
    }
}

/// Whether anything would light it. A map that has nothing is left fullbright, and not black.
pub fn has_light(world: &World) -> bool {
    let glows = |(_, surface, _): (_, &Surface, _)| glows(world.material(surface.shader));
    world.entities.iter().any(|entity| entity.keys.class_starts_with("light"))
        || world.drawn_surfaces().any(glows)
        || first_number(&world.entities[0].keys, &["_ambient", "ambient", "_minlight"]).is_some()
}

pub fn light(
    level: &Level,
    mut world: World,
    pvs: Option<&Pvs>,
    quality: Quality,
    progress: &Progress,
) -> Result<World, Cancelled> {
    let (samples, bounces) =
        (quality.samples.min(Quality::MOST.samples), quality.bounces.min(Quality::MOST.bounces));
    progress.begin(Stage::Light, world.surfaces.len() * (1 + bounces as usize));
    grid::fit(&mut world);
    smooth::smooth(level, &mut world.surfaces);
    let atlas = Atlas::new(level, &mut world.surfaces, if samples == 0 { ROUGH } else { 1.0 });
    let looks = Looks::new(level, &world, bounces > 0);
    progress.check()?;
    let baker = Baker::new(level, &world, pvs, &looks);
    let mut baked = bake(&baker, &atlas, samples, None, progress)?;
    if bounces > 0 {
        let scenery = Scenery::new(&world, |surface| {
            !world.material(surface.shader).is(Parms::TRANS | Parms::AUTOSPRITE)
                && casters::casts(level, surface.sources[0], world.model_of(surface.sources[0]).entity == 0)
        });
        let albedo =
            |(material, color): (&Material, &Vec3)| if material.is(Parms::SKY) { Vec3::ZERO } else { *color };
        let albedos: Vec<Vec3> = world.materials.iter().zip(&looks.colors).map(albedo).collect();
        for _ in 0..bounces {
            let (lit, scenery) =
                (&stored(world.clone(), &atlas, baked), scenery.at(&world, Moment::default()));
            let bouncer = Bouncer { lit, scenery, albedos: &albedos, ambient: baker.ambient };
            baked = bake(&baker, &atlas, samples, Some(&bouncer), progress)?;
        }
    }
    drop(baker);
    Ok(stored(world, &atlas, baked))
}

/// Each surface's light with its place in the world's list, and the grid.
type Baked = (Vec<(usize, Lit)>, Vec<GridPoint>);

fn bake(
    baker: &Baker,
    atlas: &Atlas,
    samples: u32,
    bouncer: Option<&Bouncer>,
    progress: &Progress,
) -> Result<Baked, Cancelled> {
    let surfaces: Vec<_> = baker.world.live_surfaces().collect();
    let lit = surfaces.into_par_iter().with_max_len(8).map(|(index, surface, model)| {
        progress.step()?;
        // A spare level of detail stands where the baked one does.
        let own = surface.sources[0].entity().filter(|_| model.spares.contains(&index));
        let lit = match atlas.charts[index] {
            Some(chart) => baker.by_texel(surface, model.origin, chart, samples.max(1), bouncer),
            None => baker.by_vertex(surface, model, own, bouncer),
        };
        Ok((index, lit))
    });
    let grid = || if samples > 0 { baker.grid(bouncer, progress) } else { Ok(Vec::new()) };
    let (lit, grid) = rayon::join(|| lit.collect::<Result<_, _>>(), grid);
    Ok((lit?, grid?))
}

fn stored(mut world: World, atlas: &Atlas, (lit, grid): Baked) -> World {
    let mut lightmaps: Vec<Lightmap> = vec![bytemuck::Zeroable::zeroed(); atlas.pages()];
    for (index, Lit { texels, colors }) in lit {
        let surface = &mut world.surfaces[index];
        surface
            .vertices_mut()
            .zip(colors)
            .for_each(|(vertex, color)| vertex.color[..3].copy_from_slice(&color));
        if let (Some(chart), Some((page, corner))) = (atlas.charts[index], atlas.places[index]) {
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
    World { lighting: Some(Lighting { lightmaps, grid }), ..world }
}
