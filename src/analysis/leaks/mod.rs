//! Finds every hole in a map that leaks, and says why each is there.
//!
//! A hole is the narrowest place between the entities and the void, so the holes together are a
//! minimum cut through the portals, each portal costing its area. One cut finds them all.
//!
//! Area alone goes wrong when the hole is a whole wall that was made detail: some doorway further
//! in is narrower. So the tree is first cut along every brush that looks like a wall and does not
//! seal, and the faces of those that stand against the void are made nearly free to cut. A wall that
//! is missing altogether has no such faces, and then `rooms` argues for what looks like a room.

mod blame;
mod cells;
mod holes;
mod min_cut;
mod rooms;
mod views;

use glam::DVec3;

use self::cells::{Cells, Placed};
use self::holes::Hole;
use self::rooms::Rooms;
use crate::compile::{self, Compiled, Mending, Survey};
use crate::problem::{Cause, Code, Problem, Source};
use crate::progress::{Cancelled, Progress};
use crate::world::{BrushSide, LeafId, OUTSIDE, Portal, Routes, Seal};

/// A map that is still a sketch has every entity in the void, and a few of them say enough.
const MOST_STRAYS_LISTED: usize = 32;
/// Paths go round detail where they can, since the camera flies along them.
const THROUGH_DETAIL: f64 = 16.0;

/// One division of space, and the holes found in it.
struct Finding<'a> {
    cells: Cells<'a>,
    strays: Vec<Placed>,
    residents: Vec<Placed>,
    inside: Vec<bool>,
    holes: Vec<Hole>,
}

impl<'a> Finding<'a> {
    fn new(survey: &'a Survey, knives: &[BrushSide], progress: &Progress) -> Result<Self, Cancelled> {
        let mut cells = Cells::new(survey, true, knives, progress)?;
        if !cells.leaks() {
            // The finer tree has lost a crack among portals too small to keep.
            cells = Cells::new(survey, false, &[], progress)?;
        }
        let rooms = Rooms::new(&cells);
        let (strays, residents) = rooms.strays_and_residents();
        // A room with no entity and no ceiling is cheaper to cut off at its doors, so rooms pull too.
        let is_wide = cells.has_wide_hole(&residents);
        let mut pulls = if is_wide { rooms.furnished() } else { Vec::new() };
        let mut inside = cells.inside(&residents, &pulls, progress)?;
        let mut holes = holes::find(&cells, &inside);
        // Wrapping a few entities can be cheaper than closing a whole wall. A wrapping is never flat.
        if is_wide && !holes.iter().all(Hole::is_flat) {
            pulls.extend(rooms.in_sight_of(&residents));
            inside = cells.inside(&residents, &pulls, progress)?;
            holes = holes::find(&cells, &inside);
        }
        Ok(Self { cells, strays, residents, inside, holes })
    }
}

/// The rest of the BSP stage. A map that leaks has its holes explained and plugged first.
pub fn finish(survey: Survey, progress: &Progress) -> Result<Compiled, Cancelled> {
    let (leaks, mending) =
        if survey.seal == Seal::Leaks { explain(&survey, progress)? } else { Default::default() };
    let compiled = compile::finish(survey, &mending, progress)?;
    Ok(Compiled { problems: [leaks, compiled.problems].concat(), ..compiled })
}

fn explain(survey: &Survey, progress: &Progress) -> Result<(Vec<Problem>, Mending), Cancelled> {
    let rough = Finding::new(survey, &[], progress)?;
    let knives: Vec<BrushSide> = rough.holes.iter().flat_map(|hole| hole.knives(&rough.cells)).collect();
    let Finding { cells, strays, residents, inside, holes } =
        if knives.is_empty() { rough } else { Finding::new(survey, &knives, progress)? };

    let (portals, exits) = (&cells.space.portals, &cells.space.exits);
    let toll = |wanted: bool| {
        let (inside, cells) = (&inside, &cells);
        move |_: &Portal, leaf: LeafId| {
            (inside[leaf as usize] == wanted)
                .then(|| if cells.suspects_in(leaf).is_empty() { 1.0 } else { THROUGH_DETAIL })
        }
    };
    let inward = Routes::spread(
        portals,
        exits,
        residents.iter().map(|(occupant, leaf)| (*leaf, occupant.origin)),
        toll(true),
    );
    let edge_of_void =
        exits.of(OUTSIDE).map(|portal| (portals[portal].beyond(OUTSIDE), portals[portal].winding.center()));
    let outward = Routes::spread(portals, exits, edge_of_void, toll(false));
    let way_out = |leaf: LeafId, from: DVec3, heading: DVec3| {
        let mut way = outward.path_to(leaf, from).unwrap_or_else(|| vec![from]);
        way.reverse();
        cells.cut_short(way, heading)
    };

    let mut mending =
        Mending { plugs: Vec::new(), strays: strays.iter().map(|(occupant, _)| occupant.entity).collect() };
    let mut problems = Vec::new();
    for hole in holes {
        let (at, [within, without]) = (hole.mouth.winding.center(), hole.mouth.leaves);
        let mut path = inward.path_to(within, at).unwrap_or_default();
        path.extend(way_out(without, at, -hole.mouth.plane.normal).into_iter().skip(1));
        let outline = hole.outline.iter().map(|(_, winding)| winding.clone()).collect();
        let eye = cells.viewpoint(&hole.mouth.winding, hole.mouth.plane.normal, &inside);
        problems.push(Problem {
            path,
            outline,
            area: Some(hole.area),
            eye: Some(eye),
            ..blame::explain(&cells, &hole).at(at)
        });
        mending.plugs.extend(hole.outline);
    }
    for (index, (stray, leaf)) in strays.iter().enumerate().take(MOST_STRAYS_LISTED) {
        let more = Some(strays.len() - index - 1).filter(|&more| more > 0 && index + 1 == MOST_STRAYS_LISTED);
        let more = more.map(|more| format!(", and so are {more} more")).unwrap_or_default();
        let message = format!(
            "{} (entity {}) is out in the void{more}",
            survey.level.map.entity(stray.entity).keys.classname(),
            stray.entity
        );
        let problem = Problem::error(Code::Leak, message)
            .fix("Move it inside the map, delete it, or build a sealed room round it.");
        let away = (stray.origin - cells.space.tree.bounds.center()).normalize_or(DVec3::Z);
        let path = way_out(*leaf, stray.origin, away);
        let eye = Some(stray.origin + (away + away.any_orthonormal_vector()) * 160.0);
        problems.push(Problem {
            cause: Some(Cause::EntityOutside),
            path,
            eye,
            ..problem.blame(Source::Entity(stray.entity)).at(stray.origin)
        });
    }
    Ok((problems, mending))
}
