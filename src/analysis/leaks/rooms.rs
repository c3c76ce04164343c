//! Tells rooms from the void where a wide hole has joined the two.

use std::collections::BTreeSet;

use glam::DVec3;
use rayon::prelude::*;

use super::cells::{Cells, EntityInLeaf, RoomLeaf};
use crate::formats::map::ShaderId;
use crate::game::Parms;
use crate::geometry::tolerance;
use crate::world::{LeafId, OUTSIDE};

/// An entity that the void reaches belongs to the map if it has walls in this many of the six directions.
const WALLS_NEEDED: usize = 5;
/// Fewer will do for a spawn point, or when a missing wall exposes most entities.
const WALLS_NEEDED_IF_LIKELY_INSIDE: usize = 3;
/// Up to this many exposed entities are likelier in a nook of the void than in a room, unless textures say otherwise.
const MAX_LONE_ENTITIES: usize = 2;
/// A leaf with walls in fewer directions is no room. With just this many, its area counts for this share.
const MIN_ROOM_WALLS: usize = 4;
const OPEN_ROOM_SHARE: f64 = 0.125;
/// The outside is caulked if it has over this many times more caulk and sky than texture. With a wall gone,
/// rooms touch the outside too, so the ratio is low.
const MIN_CAULK_PER_TEXTURE: f64 = 2.0;
/// How many residents look around for leaves of a room.
const MAX_VIEWERS: usize = 16;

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

pub struct SortedEntities {
    /// The entities that are out in the void.
    pub strays: Vec<EntityInLeaf>,
    /// The entities that belong to the map.
    pub residents: Vec<EntityInLeaf>,
}

/// The part of a sealing brush's side that faces one leaf.
struct WallPiece {
    leaf: LeafId,
    area: f64,
    shader: ShaderId,
}

/// By leaf. Leaves that the void does not reach have no areas.
fn wall_areas(cells: &Cells) -> Vec<WallAreas> {
    let tree = &cells.space.tree;
    let sealing = cells.first_pass.layout.world().brushes.par_iter().filter(|brush| brush.seals());
    let batches = sealing.flat_map_iter(|brush| &brush.sides).fold(Vec::new, |mut pieces, side| {
        let facing = Some(side.plane.normal);
        tree.carve(tree.root, side.winding.clone(), facing, tolerance::ON_PLANE, |leaf, piece| {
            if cells.void[leaf as usize] {
                pieces.push(WallPiece { leaf, area: piece.area(), shader: side.shader });
            }
        });
        pieces
    });
    let mut walls = vec![WallAreas::default(); cells.void.len()];
    for piece in batches.collect::<Vec<_>>().into_iter().flatten() {
        let areas = &mut walls[piece.leaf as usize];
        let material = cells.first_pass.level.material(piece.shader);
        if material.is(Parms::SKY) {
            areas.sky += piece.area;
        } else if material.is(Parms::NODRAW) {
            areas.caulk += piece.area;
        } else {
            areas.textured += piece.area;
        }
    }
    walls
}

impl<'a> Rooms<'a> {
    pub fn new(cells: &'a Cells<'a>) -> Self {
        let space = &cells.space;
        let walls = wall_areas(cells);
        let outermost: BTreeSet<LeafId> =
            space.exits.of(OUTSIDE).map(|portal| space.portals[portal].beyond(OUTSIDE)).collect();
        let excess_texture = |leaf: LeafId| {
            let WallAreas { textured, sky, caulk } = walls[leaf as usize];
            MIN_CAULK_PER_TEXTURE * textured - caulk - sky
        };
        let is_caulked = outermost.into_iter().map(excess_texture).sum::<f64>() < 0.0;
        Self { cells, walls, is_caulked }
    }

    /// How much more of a leaf's walls is drawn than caulked. That means nothing unless the outside is caulked.
    fn drawn_excess(&self, leaf: LeafId) -> f64 {
        let WallAreas { textured, sky, caulk } = self.walls[leaf as usize];
        if self.is_caulked { textured + sky - caulk } else { 0.0 }
    }

    pub fn sort_entities(&self) -> SortedEntities {
        let cells = self.cells;
        let is_exposed = |entity: &EntityInLeaf| cells.void[entity.leaf as usize];
        let exposed = cells.entities().filter(is_exposed).count();
        // When the void reaches most entities, a wall is missing, and they lack that wall too.
        let most_are_exposed = exposed * 2 > cells.entities().count();
        let is_stray = |entity: &EntityInLeaf| {
            let walls = cells.walls_around(entity.occupant.probe()).count();
            if most_are_exposed || cells.first_pass.level.entity(entity.occupant.entity).class.is_spawn() {
                walls < WALLS_NEEDED_IF_LIKELY_INSIDE
            } else {
                let is_lone = exposed <= MAX_LONE_ENTITIES && self.drawn_excess(entity.leaf) <= 0.0;
                is_lone || walls < WALLS_NEEDED
            }
        };
        let (strays, residents) = cells.entities().partition(|entity| is_exposed(entity) && is_stray(entity));
        SortedEntities { strays, residents }
    }

    /// The leaves that look like rooms by their textures.
    pub fn by_texture(&self) -> Vec<RoomLeaf> {
        self.walled_in(|leaf, _| self.drawn_excess(leaf))
    }

    /// The leaves that residents can see and that have walls of any kind.
    pub fn in_sight_of(&self, residents: &[EntityInLeaf]) -> Vec<RoomLeaf> {
        let stride = residents.len().div_ceil(MAX_VIEWERS).max(1);
        let is_seen = |point: DVec3| {
            let mut viewers = residents.iter().step_by(stride);
            viewers.any(|viewer| self.cells.space.tree.is_clear(viewer.occupant.probe(), point))
        };
        self.walled_in(|leaf, middle| {
            let WallAreas { textured, sky, caulk } = self.walls[leaf as usize];
            let area = textured + sky + caulk;
            if area > 0.0 && is_seen(middle) { area } else { 0.0 }
        })
    }

    /// The leaves with some `area` that are walled in on all sides but one or two.
    fn walled_in(&self, area: impl Fn(LeafId, DVec3) -> f64 + Sync) -> Vec<RoomLeaf> {
        let leaves: Vec<_> =
            self.cells.space.middles().filter(|&(leaf, _)| self.cells.void[leaf as usize]).collect();
        let walled_in = leaves.into_par_iter().filter_map(|(leaf, middle)| {
            let area = Some(area(leaf, middle)).filter(|&area| area > 0.0)?;
            match self.cells.walls_around(middle).count() {
                ..MIN_ROOM_WALLS => None,
                MIN_ROOM_WALLS => Some(RoomLeaf { leaf, area: area * OPEN_ROOM_SHARE }),
                _ => Some(RoomLeaf { leaf, area }),
            }
        });
        walled_in.collect()
    }
}
