//! Finds the faces that leave a hole in the picture: caulk, and see-through shaders on opaque brushes.
//!
//! Brushes that lie against a face are subtracted exactly, so a sliver of any length stands out as
//! a polygon of its own. Whether what is left can be seen is then a matter of rays, because it may
//! be behind a curve, a model or a sealed-off cavity. A face is reported only with a sight line to
//! prove it.

mod report;
mod search;
mod stage;

use rayon::prelude::*;

use self::search::{Search, Sighting};
use self::stage::Stage;
use super::brush_rules::is_meant_invisible;
use super::cover::Cover;
use super::reach::{Reach, Viewer};
use crate::assets::Material;
use crate::formats::shader::Parms;
use crate::geometry::{Bounds, Plane, Winding};
use crate::problem::{Code, Problem};
use crate::progress::{self, Cancelled, Progress};
use crate::world::{Brush, BrushSide, Model, Pose, World};

/// A side that would leave a hole, and the parts of it that no brush covers.
struct Face<'a> {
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

fn faces<'a>(world: &'a World, cover: &Cover, progress: &Progress) -> Result<Vec<Face<'a>>, Cancelled> {
    let brushes = world.standing_brushes().filter(|(brush, _)| brush.is_opaque());
    let faces = brushes.collect::<Vec<_>>().into_par_iter().flat_map_iter(|(brush, model)| {
        let offset = model.offset(cover.pose);
        brush.sides.iter().filter(|_| progress.check().is_ok()).filter_map(move |side| {
            let code = match world.material(side.shader) {
                material if is_caulk(brush, material) => Code::CaulkVisible,
                material if material.is_see_through() => Code::TranslucentOnOpaque,
                _ => return None,
            };
            let plane = side.plane.moved(offset);
            let pieces: Vec<Winding> =
                cover.uncovered(side.winding.moved(offset), &plane, side.source, false).collect();
            (!pieces.is_empty()).then_some(Face { code, side, model, plane, pieces })
        })
    });
    let faces = faces.collect();
    progress.check().map(|()| faces)
}

pub fn check(
    world: &World,
    cover: &Cover,
    wanted: &(impl Fn(Code) -> bool + Sync),
    progress: &Progress,
) -> Result<Vec<Problem>, Cancelled> {
    let built = faces(world, cover, progress)?;
    let travels: Vec<Bounds> = (world.models.iter().filter(|model| model.shuttles()))
        .flat_map(|model| {
            [Pose::Rest, Pose::Moved].map(|pose| model.bounds.moved(model.offset(pose)).grown(16.0))
        })
        .collect();
    let moved = if travels.is_empty() {
        Vec::new()
    } else {
        faces(world, &Cover::new(world, Pose::Moved), progress)?
    };
    if built.is_empty() && moved.is_empty() {
        return Ok(Vec::new());
    }
    let (players, spectators) = rayon::join(
        || Reach::of(Viewer::Player, world, progress),
        || Reach::of(Viewer::Spectator, world, progress),
    );
    let search = Search::new(world, players?, spectators?);
    progress.check()?;

    // What is far from every mover looks the same at both ends of its travel.
    let near_mover = |face: &Face| {
        face.pieces.iter().any(|piece| travels.iter().any(|travel| travel.overlaps(&piece.bounds())))
    };
    let poses = [(Pose::Rest, &built), (Pose::Moved, &moved)].map(|(pose, faces)| {
        let asked: Vec<usize> = (0..faces.len())
            .filter(|&i| wanted(faces[i].code) && (pose == Pose::Rest || near_mover(&faces[i])))
            .collect();
        (pose, faces, asked)
    });
    progress.begin(progress::Stage::Check, poses.iter().map(|(.., asked)| asked.len()).sum());
    let mut found: Vec<(&Face, Sighting)> = Vec::new();
    for (pose, faces, asked) in poses.into_iter().filter(|(.., asked)| !asked.is_empty()) {
        let stage = Stage::new(world, pose, faces);
        let sightings = asked
            .par_iter()
            .map(|&face| progress.step().map(|()| Some((&faces[face], search.look_for(&stage, face)?))));
        found.extend(sightings.collect::<Result<Vec<_>, _>>()?.into_iter().flatten());
    }
    Ok(report::problems(world, found))
}
