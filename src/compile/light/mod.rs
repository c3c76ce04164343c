//! The light stage: lightmaps, vertex light and the light grid, as `q3map2 -light -fast -patchshadows` means them.
//!
//! Each tile of samples is lit by itself, from lamps in a fixed order, so the result is the same on
//! any number of threads.

mod baker;
mod bounce;
mod casters;
mod charts;
mod direct;
mod grid;
mod images;
mod input;
mod lamp;
mod samples;
mod shares;
mod smooth;
mod sources;
mod surfaces;

use glam::Vec3;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::baker::Baker;
use self::bounce::BounceLight;
use self::charts::Chart;
use self::images::LightImages;
pub use self::input::LightInput;
pub use self::shares::{LightShare, shares};
use self::surfaces::Receiver;
use crate::assets::Files;
use crate::game::Parms;
use crate::progress::{Cancelled, Progress, Stage};
use crate::trace::Scenery;
use crate::world::{EncodedLight, Geometry, LightGrid, Lighting, Moment, Pvs, SurfaceLight};

/// Rough light has texels this many times as wide.
const ROUGH_TEXEL_SCALE: f64 = 4.0;
/// Surfaces differ greatly in size, so threads take few at a time.
const SURFACES_PER_TASK: usize = 8;

/// How much work goes into the light.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Quality {
    /// Along each side of a texel. With none, the light is rough: texels are large, and the grid is left out.
    pub samples: u32,
    pub bounces: u32,
}

impl Quality {
    pub const ROUGH: Self = Self { samples: 0, bounces: 0 };
    pub const MAX: Self = Self { samples: 4, bounces: 8 };

    fn is_rough(self) -> bool {
        self.samples == 0
    }
}

impl Default for Quality {
    fn default() -> Self {
        Self { samples: 1, bounces: 0 }
    }
}

pub fn light(
    input: &LightInput,
    geometry: &Geometry,
    pvs: Option<&Pvs>,
    files: &Files,
    quality: Quality,
    progress: &Progress,
) -> Result<Lighting, Cancelled> {
    let bounces = quality.bounces.min(Quality::MAX.bounces);
    progress.begin(Stage::Light, geometry.surfaces.len() * (1 + bounces as usize));
    let normals = smooth::smoothed_normals(input, geometry);
    let charts =
        charts::unwrap_all(input, geometry, if quality.is_rough() { ROUGH_TEXEL_SCALE } else { 1.0 });
    let images = LightImages::load(geometry, files, bounces > 0);
    progress.check()?;

    let baker = Baker::new(input, geometry, pvs, files, &images);
    let pass = LightPass { baker: &baker, charts: &charts, normals: &normals, quality, progress };
    let mut lighting = pass.run(None)?;
    if bounces > 0 {
        let reflectors = Scenery::new(geometry, |surface| {
            let source = surface.sources[0];
            !geometry.material(surface.shader).is(Parms::TRANS | Parms::AUTOSPRITE)
                && input.casts_shadows(source, geometry.model_of(source).entity == 0)
        });
        let albedos = images.albedos(geometry);
        for _ in 0..bounces {
            let last_pass = &EncodedLight::new(&lighting, geometry);
            let scenery = reflectors.at(geometry, Moment::default());
            let bounce =
                BounceLight { geometry, last_pass, scenery, albedos: &albedos, ambient: input.world.ambient };
            lighting = pass.run(Some(&bounce))?;
        }
    }
    Ok(lighting)
}

/// Lights every surface and the grid once.
struct LightPass<'a> {
    baker: &'a Baker<'a>,
    /// By surface, like `normals`.
    charts: &'a [Option<Chart>],
    normals: &'a [Option<Vec<Vec3>>],
    quality: Quality,
    progress: &'a Progress,
}

impl LightPass<'_> {
    fn run(&self, bounce: Option<&BounceLight>) -> Result<Lighting, Cancelled> {
        let (surfaces, grid) = rayon::join(|| self.surfaces(bounce), || self.grid(bounce));
        Ok(Lighting { surfaces: surfaces?, grid: grid? })
    }

    fn surfaces(&self, bounce: Option<&BounceLight>) -> Result<Vec<SurfaceLight>, Cancelled> {
        let geometry = self.baker.geometry;
        let mut models = vec![None; geometry.surfaces.len()];
        for (index, _, model) in geometry.live_surfaces() {
            models[index] = Some(model);
        }
        let samples_per_side = self.quality.samples.clamp(1, Quality::MAX.samples);
        let lit = models.into_par_iter().enumerate().with_max_len(SURFACES_PER_TASK).map(|(index, model)| {
            self.progress.step()?;
            let Some(model) = model else { return Ok(SurfaceLight::default()) };
            let surface = &geometry.surfaces[index];
            let receiver =
                Receiver { surface, origin: model.origin, smoothed_normals: self.normals[index].as_deref() };
            Ok(match &self.charts[index] {
                Some(chart) => self.baker.light_texels(&receiver, chart, samples_per_side, bounce),
                None => {
                    // An unbaked level of detail stands where the baked one does, and must not be in its shadow.
                    let ignored_model =
                        surface.sources[0].entity().filter(|_| model.unbaked_surfaces.contains(&index));
                    self.baker.light_vertices(&receiver, ignored_model, bounce)
                }
            })
        });
        lit.collect()
    }

    fn grid(&self, bounce: Option<&BounceLight>) -> Result<LightGrid, Cancelled> {
        let shape = grid::fitted_shape(self.baker.geometry, self.baker.world.grid_cell);
        if self.quality.is_rough() {
            return Ok(LightGrid {
                shape,
                open_points: Vec::new(),
                ambient: Default::default(),
                directed: Default::default(),
            });
        }
        self.baker.light_grid(shape, bounce, self.progress)
    }
}
