//! Finds every hole in a map that leaks, and says why each is there.
//!
//! A hole is the narrowest place between the entities and the void, so the holes together are a
//! minimum cut through the portals, each portal costing its area. One cut finds them all.
//!
//! Area alone goes wrong when the hole is a whole wall that was made detail: some doorway further
//! in is narrower. So the tree is first cut along every brush that looks like a wall and does not
//! seal, and the faces of those that stand against the void are made nearly free to cut. A wall that
//! is missing altogether has no such faces, and then `rooms` adds a cost for leaving out what looks like a room.

mod blame;
mod cells;
mod holes;
mod min_cut;
mod rooms;
mod views;

use glam::DVec3;

use self::cells::{Cells, EntityInLeaf};
use self::holes::Hole;
use self::rooms::{Rooms, SortedEntities};
use crate::compile::bsp::{self, Compiled, FirstPass, LeakRepair};
use crate::problem::{Cause, Code, Problem, Source};
use crate::progress::{Cancelled, Progress};
use crate::world::{BrushSide, LeafId, OUTSIDE, Portal, Routes, Seal};

/// A map that is still a sketch has every entity in the void, and a few of them say enough.
const MAX_STRAYS_LISTED: usize = 32;
/// A path through detail costs this many times its length. Paths go round detail, since the camera flies along them.
const DETAIL_PATH_COST: f64 = 16.0;
/// A stray entity is shown from this many units further out, and as many to the side.
const STRAY_VIEW_DISTANCE: f64 = 160.0;

/// One division of space, and the holes found in it.
struct Diagnosis<'a> {
    cells: Cells<'a>,
    /// The entities that are out in the void.
    strays: Vec<EntityInLeaf>,
    /// The entities that belong inside the map.
    residents: Vec<EntityInLeaf>,
    /// By leaf.
    inside: Vec<bool>,
    holes: Vec<Hole>,
}

impl<'a> Diagnosis<'a> {
    fn new(
        first_pass: &'a FirstPass,
        extra_splitters: &[BrushSide],
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let mut cells = Cells::new(first_pass, cells::suspects(first_pass), extra_splitters, progress)?;
        if !cells.leaks() {
            // The finer tree has lost a crack among portals too small to keep.
            cells = Cells::new(first_pass, Vec::new(), &[], progress)?;
        }
        let rooms = Rooms::new(&cells);
        let SortedEntities { strays, residents } = rooms.sort_entities();
        // A room with no entity and no ceiling is cheaper to cut off at its doors, so omitting a room costs too.
        let has_wide_hole = cells.has_wide_hole(&residents);
        let mut room_leaves = if has_wide_hole { rooms.by_texture() } else { Vec::new() };
        let mut inside = cells.inside(&residents, &room_leaves, progress)?;
        let mut holes = holes::find(&cells, &inside);
        // Wrapping a few entities can be cheaper than closing a whole wall. A wrapping is never flat.
        if has_wide_hole && !holes.iter().all(Hole::is_flat) {
            room_leaves.extend(rooms.in_sight_of(&residents));
            inside = cells.inside(&residents, &room_leaves, progress)?;
            holes = holes::find(&cells, &inside);
        }
        Ok(Self { cells, strays, residents, inside, holes })
    }

    /// What a path pays for each unit in a leaf. A path stays on one side of the holes.
    fn path_cost(&self, leaf: LeafId, stays_inside: bool) -> Option<f64> {
        if self.inside[leaf as usize] != stays_inside {
            None
        } else if self.cells.suspects_in(leaf).is_empty() {
            Some(1.0)
        } else {
            Some(DETAIL_PATH_COST)
        }
    }

    fn routes_from_residents(&self) -> Routes<'_> {
        let space = &self.cells.space;
        let starts = self.residents.iter().map(|resident| (resident.leaf, resident.occupant.origin));
        Routes::spread(&space.portals, &space.exits, starts, |_, leaf| self.path_cost(leaf, true))
    }

    fn routes_from_void(&self) -> Routes<'_> {
        let space = &self.cells.space;
        let outer_portals = space.exits.of(OUTSIDE).map(|portal| &space.portals[portal]);
        let starts = outer_portals.map(|portal| (portal.beyond(OUTSIDE), portal.winding.center()));
        Routes::spread(&space.portals, &space.exits, starts, |_, leaf| self.path_cost(leaf, false))
    }

    fn path_to_void(&self, from_void: &Routes, leaf: LeafId, start: DVec3, heading: DVec3) -> Vec<DVec3> {
        let mut path = from_void.path_to(leaf, start).unwrap_or_else(|| vec![start]);
        path.reverse();
        self.cells.cut_short(path, heading)
    }

    fn hole_problem(&self, hole: &Hole, from_residents: &Routes, from_void: &Routes) -> Problem {
        let Portal { winding, plane, leaves: [inner, outer], .. } = &hole.mouth;
        let at = winding.center();
        let mut path = from_residents.path_to(*inner, at).unwrap_or_default();
        path.extend(self.path_to_void(from_void, *outer, at, -plane.normal).into_iter().skip(1));
        Problem {
            path,
            outline: hole.outline.iter().map(|(_, winding)| winding.clone()).collect(),
            area: Some(hole.area),
            eye: Some(self.cells.viewpoint(winding, plane.normal, &self.inside)),
            ..blame::explain(&self.cells, hole).at(at)
        }
    }

    /// `unlisted` counts the strays that this problem also stands for.
    fn stray_problem(&self, stray: &EntityInLeaf, unlisted: usize, from_void: &Routes) -> Problem {
        let entity = stray.occupant.entity;
        let origin = stray.occupant.origin;
        let class = &self.cells.first_pass.level.entity(entity).classname;
        let more = if unlisted > 0 { format!(", and so are {unlisted} more") } else { String::new() };
        let problem =
            Problem::error(Code::Leak, format!("{class} (entity {entity}) is out in the void{more}"))
                .fix("Move it inside the map, delete it, or build a sealed room round it.")
                .blame(Source::Entity(entity))
                .at(origin);
        let away = (origin - self.cells.space.tree.bounds.center()).normalize_or(DVec3::Z);
        Problem {
            cause: Some(Cause::EntityOutside),
            path: self.path_to_void(from_void, stray.leaf, origin, away),
            eye: Some(origin + (away + away.any_orthonormal_vector()) * STRAY_VIEW_DISTANCE),
            ..problem
        }
    }

    fn problems(&self) -> Vec<Problem> {
        let from_residents = self.routes_from_residents();
        let from_void = self.routes_from_void();
        let mut problems: Vec<Problem> =
            self.holes.iter().map(|hole| self.hole_problem(hole, &from_residents, &from_void)).collect();
        for (number, stray) in (1..=MAX_STRAYS_LISTED).zip(&self.strays) {
            let unlisted = if number == MAX_STRAYS_LISTED { self.strays.len() - number } else { 0 };
            problems.push(self.stray_problem(stray, unlisted, &from_void));
        }
        problems
    }
}

/// The rest of the BSP stage. A map that leaks has its holes explained and plugged first.
pub fn finish(first_pass: FirstPass, progress: &Progress) -> Result<Compiled, Cancelled> {
    let (leaks, repair) =
        if first_pass.seal == Seal::Leaks { explain(&first_pass, progress)? } else { Default::default() };
    let compiled = bsp::finish(first_pass, &repair, progress)?;
    Ok(Compiled { problems: [leaks, compiled.problems].concat(), ..compiled })
}

fn explain(first_pass: &FirstPass, progress: &Progress) -> Result<(Vec<Problem>, LeakRepair), Cancelled> {
    let mut diagnosis = Diagnosis::new(first_pass, &[], progress)?;
    let extra_splitters: Vec<BrushSide> =
        diagnosis.holes.iter().flat_map(|hole| hole.extra_splitters(&diagnosis.cells)).collect();
    if !extra_splitters.is_empty() {
        diagnosis = Diagnosis::new(first_pass, &extra_splitters, progress)?;
    }
    let problems = diagnosis.problems();
    let repair = LeakRepair {
        plugs: diagnosis.holes.into_iter().flat_map(|hole| hole.outline).collect(),
        strays: diagnosis.strays.iter().map(|stray| stray.occupant.entity).collect(),
    };
    Ok((problems, repair))
}
