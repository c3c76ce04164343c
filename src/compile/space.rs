//! Space as the structural brushes divide it: a tree, its opaque leaves, and the ways between the rest.

use glam::{DVec3, DVec4};
use rayon::prelude::*;

use super::layout::Layout;
use super::portals;
use super::tree::{self, Splitter};
use crate::assets::Level;
use crate::formats::shader::Parms;
use crate::geometry::{Bounds, Winding, tolerance};
use crate::progress::{Cancelled, Progress};
use crate::world::{Brush, Cut, CutKind, LeafId, Portal, Tree};

pub struct Space {
    pub tree: Tree,
    pub portals: Vec<Portal>,
    /// The portals between open leaves, as pairs of a leaf and a portal's index, sorted.
    exits: Vec<(LeafId, u32)>,
    /// Where each leaf's run of `exits` starts.
    first_exit: Vec<u32>,
}

impl Space {
    /// `winding` gives the part of a world brush's side that may split, by their indices.
    pub fn divide<'a>(
        level: &Level,
        layout: &'a Layout,
        block_size: DVec3,
        winding: impl Fn(usize, usize) -> Option<&'a Winding>,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let world = &layout.models[0];
        let mut splitters = Vec::new();
        for (index, brush) in world.brushes.iter().enumerate() {
            for (side, kind) in splitting_sides(level, brush) {
                let (plane, source) = (brush.sides[side].plane, brush.sides[side].source);
                splitters.extend(winding(index, side).map(|winding| Splitter {
                    winding,
                    plane,
                    cut: Cut { kind, source },
                }));
            }
        }
        let mut tree = tree::build(&splitters, block_size, world.bounds, progress)?;

        let inside =
            world.brushes.par_iter().filter(|brush| brush.seals()).fold(Vec::new, |mut leaves, brush| {
                tree.carve_solid(brush.solid(), |leaf, piece, is_sliver| {
                    // The tip of a brush that pokes into a room must not fill the room.
                    let fills = || brush.contains(tree.cell_at(piece.center()).center(), tolerance::ON_PLANE);
                    if piece.has_volume(tolerance::TINY_VOLUME) && (!is_sliver || fills()) {
                        leaves.push(leaf);
                    }
                });
                leaves
            });
        for leaf in inside.collect::<Vec<_>>().into_iter().flatten() {
            tree.leaf_mut(leaf).opaque = true;
        }
        progress.check()?;

        let portals = portals::find(&tree);
        let open = (0..)
            .zip(&portals)
            .filter(|(_, portal)| portal.leaves.iter().all(|&leaf| !tree.leaf(leaf).opaque));
        let mut exits: Vec<(LeafId, u32)> =
            open.flat_map(|(i, portal)| portal.leaves.map(|leaf| (leaf, i))).collect();
        exits.sort_unstable();
        let first_exit = (0..=tree.leaves.len() as LeafId)
            .map(|leaf| exits.partition_point(|exit| exit.0 < leaf) as u32)
            .collect();
        Ok(Self { tree, portals, exits, first_exit })
    }

    /// Whether the middle of each of another division's open leaves is open here too.
    pub fn keeps_open(&self, other: &Self) -> bool {
        let mut sums = vec![DVec4::ZERO; other.tree.leaves.len()];
        for portal in &other.portals {
            let center = portal.winding.center().extend(1.0);
            portal.leaves.iter().for_each(|&leaf| sums[leaf as usize] += center);
        }
        let is_open = |tree: &Tree, point| !tree.leaf(tree.leaf_at(point)).opaque;
        let open = sums.iter().zip(&other.tree.leaves).filter(|(sum, leaf)| !leaf.opaque && sum.w > 0.0);
        let mut lost =
            open.map(|(sum, _)| sum.truncate() / sum.w).filter(|&middle| !is_open(&self.tree, middle));
        // A crack too thin to look into is no loss.
        !lost.any(|middle| {
            Bounds::point(middle).grown(0.5).corners().iter().all(|&corner| is_open(&other.tree, corner))
        })
    }

    /// The portals from a leaf to open neighbours, with their indices.
    pub fn exits(&self, leaf: LeafId) -> impl Iterator<Item = (usize, &Portal)> {
        let run = self.first_exit[leaf as usize] as usize..self.first_exit[leaf as usize + 1] as usize;
        self.exits[run].iter().map(|&(_, portal)| (portal as usize, &self.portals[portal as usize]))
    }
}

/// The indices of a brush's sides that split space, and how.
pub fn splitting_sides(level: &Level, brush: &Brush) -> impl Iterator<Item = (usize, CutKind)> {
    let is = move |side: usize, parms| level.material(brush.sides[side].shader).is(parms);
    let sides = if brush.is_detail() { 0..0 } else { 0..brush.sides.len() };
    // One face is enough to divide two areas, and two would leave a third area between them.
    let area = |side: &usize| brush.sides[*side].winding.area();
    let areaportal = sides
        .clone()
        .rev()
        .filter(|&side| is(side, Parms::AREAPORTAL))
        .max_by(|a, b| area(a).total_cmp(&area(b)));
    sides.filter_map(move |side| {
        let kind = match side {
            _ if is(side, Parms::SKIP) => return None,
            _ if is(side, Parms::AREAPORTAL) => (areaportal == Some(side)).then_some(CutKind::Areaportal)?,
            _ if is(side, Parms::ANTIPORTAL) => CutKind::Antiportal,
            _ if is(side, Parms::HINT) => CutKind::Hint,
            _ => CutKind::Structural,
        };
        Some((side, kind))
    })
}
