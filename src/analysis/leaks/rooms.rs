//! Tells rooms from the void where a wide hole has joined the two.

use glam::DVec3;
use rayon::prelude::*;

use super::cells::{Cells, Placed};
use crate::formats::shader::Parms;
use crate::geometry::tolerance;
use crate::world::{LeafId, OUTSIDE};

/// The walls of each leaf that the void reaches.
pub struct Rooms<'a> {
    cells: &'a Cells<'a>,
    walls: Vec<WallAreas>,
    /// Whether the mapper leaves the outside caulked, so that a texture means a room.
    is_caulked: bool,
}

#[derive(Clone, Copy, Default)]
struct WallAreas {
    textured: f64,
    sky: f64,
    caulk: f64,
}

impl<'a> Rooms<'a> {
    pub fn new(cells: &'a Cells<'a>) -> Self {
        let (space, level) = (&cells.space, cells.survey.level);
        let mut walls = vec![WallAreas::default(); cells.void.len()];
        let sides = cells
            .survey
            .layout
            .world()
            .brushes
            .par_iter()
            .filter(|brush| brush.seals())
            .flat_map_iter(|brush| &brush.sides);
        let pieces = sides.fold(Vec::new, |mut pieces, side| {
            space.tree.carve(
                space.tree.root,
                side.winding.clone(),
                Some(side.plane.normal),
                tolerance::ON_PLANE,
                |leaf, piece| {
                    pieces.extend(
                        cells.void[leaf as usize]
                            .then(|| (leaf as usize, piece.area(), level.material(side.shader))),
                    );
                },
            );
            pieces
        });
        for (leaf, area, material) in pieces.collect::<Vec<_>>().into_iter().flatten() {
            *match material {
                _ if material.is(Parms::SKY) => &mut walls[leaf].sky,
                _ if material.is(Parms::NODRAW) => &mut walls[leaf].caulk,
                _ => &mut walls[leaf].textured,
            } += area;
        }
        // With a wall gone, rooms touch the outside too, so the share allowed is generous.
        let mut outermost: Vec<LeafId> =
            space.exits.of(OUTSIDE).map(|portal| space.portals[portal].beyond(OUTSIDE)).collect();
        outermost.sort_unstable();
        outermost.dedup();
        let excess = |own: WallAreas| 2.0 * own.textured - own.caulk - own.sky;
        let is_caulked = outermost.into_iter().map(|leaf| excess(walls[leaf as usize])).sum::<f64>() < 0.0;
        Self { cells, walls, is_caulked }
    }

    /// How much more of a leaf's walls is drawn than not, where that says anything.
    fn furnishing(&self, leaf: LeafId) -> f64 {
        let WallAreas { textured, sky, caulk } = self.walls[leaf as usize];
        if self.is_caulked { textured + sky - caulk } else { 0.0 }
    }

    /// Sorts the entities into those that are out in the void and those that belong to the map.
    pub fn strays_and_residents(&self) -> (Vec<Placed>, Vec<Placed>) {
        let cells = self.cells;
        let exposed = cells.occupants().filter(|(_, leaf)| cells.void[*leaf as usize]).count();
        // When the void reaches most entities, a wall is missing, and they lack that wall too.
        let most_are = exposed * 2 > cells.occupants().count();
        cells.occupants().partition(|(occupant, leaf)| {
            let walls_needed = match exposed {
                _ if most_are || cells.survey.level.map.entity(occupant.entity).keys.is_spawn() => 3,
                // One or two alone are likelier in a nook of the void than in a room of their own.
                ..=2 if self.furnishing(*leaf) <= 0.0 => 7,
                _ => 5,
            };
            cells.void[*leaf as usize] && cells.walls_around(occupant.probe()).count() < walls_needed
        })
    }

    /// Leaves that look like rooms by their textures, each with the area that argues so.
    pub fn furnished(&self) -> Vec<(LeafId, f64)> {
        self.walled_in(|leaf, _| self.furnishing(leaf))
    }

    /// The same for any walls at all, among the leaves that residents can see.
    pub fn in_sight_of(&self, residents: &[Placed]) -> Vec<(LeafId, f64)> {
        let watchers = || residents.iter().step_by(residents.len().div_ceil(16).max(1));
        self.walled_in(|leaf, middle| {
            let WallAreas { textured, sky, caulk } = self.walls[leaf as usize];
            let area = textured + sky + caulk;
            if area > 0.0
                && watchers().any(|(occupant, _)| self.cells.space.tree.is_clear(occupant.probe(), middle))
            {
                area
            } else {
                0.0
            }
        })
    }

    /// The leaves with some `area` that are walled in on all sides but one or two.
    fn walled_in(&self, area: impl Fn(LeafId, DVec3) -> f64 + Sync) -> Vec<(LeafId, f64)> {
        let leaves: Vec<_> =
            self.cells.space.middles().filter(|&(leaf, _)| self.cells.void[leaf as usize]).collect();
        let walled_in = leaves.into_par_iter().filter_map(|(leaf, middle)| {
            let area = Some(area(leaf, middle)).filter(|&area| area > 0.0)?;
            match self.cells.walls_around(middle).count() {
                ..=3 => None,
                4 => Some((leaf, area / 8.0)),
                _ => Some((leaf, area)),
            }
        });
        walled_in.collect()
    }
}
