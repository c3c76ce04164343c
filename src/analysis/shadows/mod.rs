//! Shadow volumes: finding them, what is wrong with them, and making one.
//!
//! A volume's outward faces multiply the picture by twice a dark texel, and then its inward faces by
//! twice a light one. Where both are drawn they cancel. Where scenery hides the inward face, the
//! dark is left as a shadow. Nothing here draws: the renderer treats them as it does any shader.

mod make;
mod pairs;
mod places;
mod prism;
mod shaders;
mod stack;
pub mod texels;
mod volume;

pub use make::{Caster, Design, VolumeSettings};
pub use pairs::{VolumeSide, facings};
pub use volume::{Volume, volumes};

use self::shaders::ShaderReport;
use crate::assets::Files;
use crate::problem::{Code, Problem};
use crate::progress::{Cancelled, Progress};
use crate::trace::Scenery;
use crate::world::Geometry;

pub fn check(
    geometry: &Geometry,
    files: &Files,
    wanted: &(impl Fn(Code) -> bool + Sync),
    progress: &Progress,
) -> Result<Vec<Problem>, Cancelled> {
    let volumes = volumes(geometry);
    if volumes.is_empty() {
        return Ok(Vec::new());
    }
    let ShaderReport { mut problems, valid } = shaders::check(geometry, files, &volumes);
    let scenery = Scenery::new(geometry, |surface| geometry.material(surface.shader).hides());
    if wanted(Code::ShadowStack) {
        problems.extend(stack::check(geometry, &scenery, &volumes, &valid, progress)?);
    }
    // With no inside, there is no telling where an eye can be.
    if geometry.seal.has_inside() && wanted(Code::ShadowOpen) {
        problems.extend(places::openings(geometry, &scenery, &volumes, progress)?);
    }
    if geometry.seal.has_inside() && wanted(Code::ShadowEnterable) {
        problems.extend(places::entrances(geometry, &volumes, progress)?);
    }
    Ok(problems)
}
