//! Questions about a compiled map, one module each.

pub mod advice;
mod brush_rules;
mod buried;
mod caulk;
mod cover;
pub mod figures;
pub mod hidden;
pub mod leaks;
pub mod limits;
pub mod lod;
mod marks;
pub mod reach;
pub mod replay;
pub mod shadows;

pub mod why;

pub use caulk::is_caulk;
pub use marks::Marks;

use self::cover::Cover;
use crate::assets::Files;
use crate::problem::{Code, Problem};
use crate::progress::{Cancelled, Progress, Stage};
use crate::world::{Geometry, Pose};

/// The problems that a compile does not come across by itself. Work that no `wanted` code needs is skipped.
///
/// Some rules are about flags and faces that only a source has, and not a `.bsp`.
pub fn check(
    geometry: &Geometry,
    files: &Files,
    has_source: bool,
    wanted: impl Fn(Code) -> bool + Sync,
    progress: &Progress,
) -> Result<Vec<Problem>, Cancelled> {
    progress.begin(Stage::Check, 1);

    let mut problems = if has_source { brush_rules::check(geometry) } else { Vec::new() };
    let wanted = |code| wanted(code) && (has_source || code != Code::BuriedFace);
    let wants_caulk = wanted(Code::CaulkVisible) || wanted(Code::TranslucentOnOpaque);
    // With no inside, the back of every wall is in plain view.
    if geometry.seal.has_inside() && (wants_caulk || wanted(Code::BuriedFace)) {
        let cover = Cover::new(geometry, Pose::Rest);
        progress.check()?;
        if wanted(Code::BuriedFace) {
            problems.extend(buried::check(geometry, &cover));
        }
        progress.check()?;
        if wants_caulk {
            problems.extend(caulk::check(geometry, &cover, &wanted, progress)?);
        }
    }
    if Code::ALL.iter().any(|&code| code.is_shadow() && wanted(code)) {
        problems.extend(shadows::check(geometry, files, &wanted, progress)?);
    }
    if wanted(Code::LodVanish) {
        problems.extend(lod::check(geometry, progress)?);
    }
    Ok(problems)
}
