//! Questions about a compiled map, one module each.

mod brush_rules;
mod buried;
mod caulk;
mod cover;
pub mod leaks;
pub mod limits;
mod marks;
pub mod reach;

pub use caulk::is_caulk;
pub use marks::Marks;

use self::cover::Cover;
use crate::problem::{Code, Problem};
use crate::progress::{Cancelled, Progress, Stage};
use crate::world::{Pose, World};

/// The problems that a compile does not come across by itself. Work that no `wanted` code needs is skipped.
pub fn check(
    world: &World,
    wanted: impl Fn(Code) -> bool + Sync,
    progress: &Progress,
) -> Result<Vec<Problem>, Cancelled> {
    progress.begin(Stage::Check, 1);
    let mut problems = brush_rules::check(world);
    let searches = wanted(Code::CaulkVisible) || wanted(Code::TranslucentOnOpaque);
    // With no inside, the back of every wall is in plain view.
    if world.seal.has_inside() && (searches || wanted(Code::BuriedFace)) {
        let cover = Cover::new(world, Pose::Built);
        if wanted(Code::BuriedFace) {
            problems.extend(buried::check(world, &cover));
        }
        if searches {
            problems.extend(caulk::check(world, &cover, &wanted, progress)?);
        }
    }
    Ok(problems)
}
