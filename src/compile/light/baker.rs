//! What lighting any sample takes: the lamps, what shades them, and what can bury a sample.

use super::casters;
use super::direct::DirectLight;
use super::images::LightImages;
use super::input::LightInput;
use super::samples::Sampler;
use super::sources;
use crate::assets::{Files, WorldLight};
use crate::world::{Geometry, Pvs};

pub struct Baker<'a> {
    pub geometry: &'a Geometry,
    pub world: WorldLight,
    pub direct: DirectLight<'a>,
    pub sampler: Sampler<'a>,
}

impl<'a> Baker<'a> {
    pub fn new(
        input: &'a LightInput,
        geometry: &'a Geometry,
        pvs: Option<&'a Pvs>,
        files: &Files,
        images: &'a LightImages,
    ) -> Self {
        let find_blockers = || casters::blockers(input, geometry, &images.filters);
        let find_lamps = || sources::lamps(input, geometry, files, &images.mean_colors);
        let (lamps, blockers) = rayon::join(find_lamps, find_blockers);
        let sampler = Sampler::new(geometry, casters::opaque_brushes(input, geometry));
        Self {
            geometry,
            world: input.world,
            direct: DirectLight::new(lamps, blockers, &geometry.tree, pvs),
            sampler,
        }
    }
}
