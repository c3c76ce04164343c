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
use crate::world::World;

pub fn check(
    world: &World,
    files: &Files,
    wanted: &(impl Fn(Code) -> bool + Sync),
    progress: &Progress,
) -> Result<Vec<Problem>, Cancelled> {
    let volumes = volumes(world);
    if volumes.is_empty() {
        return Ok(Vec::new());
    }
    let ShaderReport { mut problems, valid } = shaders::check(world, files, &volumes);
    let scenery = Scenery::new(world, |surface| world.material(surface.shader).hides());
    if wanted(Code::ShadowStack) {
        problems.extend(stack::check(world, &scenery, &volumes, &valid, progress)?);
    }
    // With no inside, there is no telling where an eye can be.
    if world.seal.has_inside() && wanted(Code::ShadowOpen) {
        problems.extend(places::openings(world, &scenery, &volumes, progress)?);
    }
    if world.seal.has_inside() && wanted(Code::ShadowEnterable) {
        problems.extend(places::entrances(world, &volumes, progress)?);
    }
    Ok(problems)
}
