//! Finds the faces that leave a hole in the picture: caulk, and see-through shaders on opaque brushes.
//!
//! Brushes that lie against a face are subtracted exactly, so a sliver of any length stands out as
//! a polygon of its own. Whether what is left can be seen is then a matter of rays, because it may
//! be behind a curve, a model or a sealed-off cavity. A face is reported only with a sight line to
//! prove it.

mod face_search;
mod occluders;
mod report;
mod search;

use rayon::prelude::*;

use self::search::Search;
use super::brush_rules::is_meant_invisible;
use super::cover::Cover;
use super::reach::{Reach, Viewer};
use crate::assets::Material;
use crate::game::Parms;
use crate::geometry::{Bounds, Plane, Winding};
use crate::problem::{Code, Problem};
use crate::progress::{Cancelled, Progress, Stage};
use crate::world::{Brush, BrushSide, Geometry, Model, Pose};

/// A face within this many units of either end of a mover's travel is searched for in both poses.
const MOVER_MARGIN: f64 = 16.0;

/// A side that would leave a hole, and the parts of it that no brush covers.
struct ExposedFace<'a> {
    code: Code,
    side: &'a BrushSide,
    model: &'a Model,
    plane: Plane,
    pieces: Vec<Winding>,
}

/// Whether a side is solid, opaque and not drawn, and not on purpose.
pub fn is_caulk(brush: &Brush, material: &Material) -> bool {
    brush.is_opaque()
        && material.shader.parms.contains(Parms::SOLID | Parms::NODRAW)
        && !is_meant_invisible(material)
}

/// The problem that a side is if it can be seen.
fn code_of(brush: &Brush, material: &Material) -> Option<Code> {
    if is_caulk(brush, material) {
        Some(Code::CaulkVisible)
    } else if material.is_see_through() {
        Some(Code::TranslucentOnOpaque)
    } else {
        None
    }
}

fn exposed_faces<'a>(
    geometry: &'a Geometry,
    cover: &Cover,
    progress: &Progress,
) -> Result<Vec<ExposedFace<'a>>, Cancelled> {
    let exposed = |brush: &Brush, side: &'a BrushSide, model: &'a Model| {
        progress.check().ok()?;
        let code = code_of(brush, geometry.material(side.shader))?;
        let offset = model.offset(cover.pose);
        let plane = side.plane.moved(offset);
        let pieces: Vec<Winding> =
            cover.uncovered(side.winding.moved(offset), &plane, side.source, false).collect();
        (!pieces.is_empty()).then_some(ExposedFace { code, side, model, plane, pieces })
    };
    let brushes: Vec<_> = geometry.standing_brushes().filter(|(brush, _)| brush.is_opaque()).collect();
    let faces = brushes
        .into_par_iter()
        .flat_map_iter(|(brush, model)| {
            brush.sides.iter().filter_map(move |side| exposed(brush, side, model))
        })
        .collect();
    progress.check()?;
    Ok(faces)
}

/// The space that each door and lift takes up at each end of its travel.
fn mover_bounds(geometry: &Geometry) -> Vec<Bounds> {
    let mut bounds = Vec::new();
    for model in geometry.models.iter().filter(|model| model.shuttles()) {
        for pose in [Pose::Rest, Pose::Moved] {
            bounds.push(model.bounds.moved(model.offset(pose)).grown(MOVER_MARGIN));
        }
    }
    bounds
}

pub fn check(
    geometry: &Geometry,
    cover: &Cover,
    wanted: &(impl Fn(Code) -> bool + Sync),
    progress: &Progress,
) -> Result<Vec<Problem>, Cancelled> {
    let at_rest = exposed_faces(geometry, cover, progress)?;
    let movers = mover_bounds(geometry);
    let moved = if movers.is_empty() {
        Vec::new()
    } else {
        exposed_faces(geometry, &Cover::new(geometry, Pose::Moved), progress)?
    };
    if at_rest.is_empty() && moved.is_empty() {
        return Ok(Vec::new());
    }
    let (players, spectators) = rayon::join(
        || Reach::of(Viewer::Player, geometry, progress),
        || Reach::of(Viewer::Spectator, geometry, progress),
    );
    let search = Search::new(geometry, players?, spectators?);
    progress.check()?;

    // What is far from every mover looks the same at both ends of the mover's travel.
    let is_near_mover = |face: &ExposedFace| {
        face.pieces.iter().any(|piece| movers.iter().any(|mover| mover.overlaps(&piece.bounds())))
    };
    let wanted_at_rest: Vec<usize> = (0..at_rest.len()).filter(|&face| wanted(at_rest[face].code)).collect();
    let wanted_moved: Vec<usize> =
        (0..moved.len()).filter(|&face| wanted(moved[face].code) && is_near_mover(&moved[face])).collect();
    progress.begin(Stage::Check, wanted_at_rest.len() + wanted_moved.len());
    let mut sightings = search.find_all(Pose::Rest, &at_rest, &wanted_at_rest, progress)?;
    sightings.extend(search.find_all(Pose::Moved, &moved, &wanted_moved, progress)?);
    Ok(report::problems(geometry, sightings))
}
