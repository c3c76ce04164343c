//! Space as the structural brushes divide it: a tree, its opaque leaves, and the ways between the rest.

use glam::{DVec3, DVec4};
use rayon::prelude::*;

use super::hulls::Hulls;
use super::layout::Layout;
use super::tree::{self, Ballot, Rule, Splitter};
use crate::assets::BspInput;
use crate::game::Parms;
use crate::geometry::Bounds;
use crate::progress::{Cancelled, Progress};
use crate::world::{Brush, BrushSide, Cut, CutKind, Exits, LeafId, OUTSIDE, Portal, Tree};

#[derive(Clone)]
pub struct Space {
    pub tree: Tree,
    pub portals: Vec<Portal>,
    pub slivers: Vec<Portal>,
    pub exits: Exits,
    /// By node, if they are recorded.
    pub ballots: Vec<Ballot>,
    /// The leaves that are opaque only because no entity reaches them.
    pub unreached: Vec<LeafId>,
}

impl Space {
    /// With `hulls`, only the visible parts of sides split.
    pub(super) fn divide(
        input: &BspInput,
        layout: &Layout,
        rule: Rule,
        hulls: Option<&Hulls>,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let world = layout.world();
        let mut splitters = Vec::new();
        for (index, brush) in world.brushes.iter().enumerate() {
            for (side, kind) in splitting_sides(input, brush) {
                let BrushSide { source, plane, ref winding, .. } = brush.sides[side];
                let winding = hulls.map_or(Some(winding), |hulls| hulls[index][side].as_ref());
                splitters.extend(winding.map(|winding| Splitter {
                    winding,
                    plane,
                    cut: Cut { kind, source },
                }));
            }
        }
        let (mut tree, ballots) = tree::build(&splitters, rule, world.bounds, progress)?;
        let filled: Vec<Vec<LeafId>> = world
            .brushes
            .par_iter()
            .filter(|brush| brush.seals())
            .map(|brush| tree.filled_by(brush))
            .collect();
        filled.into_iter().flatten().for_each(|leaf| tree.leaf_mut(leaf).opaque = true);
        progress.check()?;
        Ok(Self { ballots, ..Self::of(tree) })
    }

    /// The same space, with its open leaves cut further along some more sides.
    pub fn refined<'a>(
        &self,
        sides: impl Iterator<Item = &'a BrushSide>,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let splitter = |side: &'a BrushSide| Splitter {
            winding: &side.winding,
            plane: side.plane,
            cut: Cut { kind: CutKind::Structural, source: side.source },
        };
        tree::refine(self.tree.clone(), &sides.map(splitter).collect::<Vec<_>>(), progress).map(Self::of)
    }

    fn of(tree: Tree) -> Self {
        let [portals, slivers] = tree.portals();
        Self {
            exits: Exits::new(&tree, &portals),
            tree,
            portals,
            slivers,
            ballots: Vec::new(),
            unreached: Vec::new(),
        }
    }

    /// Each open leaf, with a point well inside it.
    pub fn middles(&self) -> impl Iterator<Item = (LeafId, DVec3)> {
        let mut sums = vec![DVec4::ZERO; self.tree.leaves.len()];
        for portal in &self.portals {
            let center = portal.winding.center().extend(1.0);
            portal.leaves.iter().for_each(|&leaf| sums[leaf as usize] += center);
        }
        let open = (0..)
            .zip(sums)
            .filter(|(leaf, sum)| *leaf != OUTSIDE && !self.tree.leaf(*leaf).opaque && sum.w > 0.0);
        open.map(|(leaf, sum)| (leaf, sum.truncate() / sum.w))
    }

    /// Whether the middle of each of another division's open leaves is open here too.
    pub(super) fn keeps_open(&self, other: &Self) -> bool {
        let is_open = |tree: &Tree, point| !tree.leaf(tree.leaf_at(point)).opaque;
        let mut lost =
            other.middles().map(|(_, middle)| middle).filter(|&middle| !is_open(&self.tree, middle));
        // A crack too thin to look into is no loss.
        !lost.any(|middle| {
            Bounds::point(middle).grown(0.5).corners().iter().all(|&corner| is_open(&other.tree, corner))
        })
    }
}

/// The indices of a brush's sides that split space, and how.
pub fn splitting_sides(input: &BspInput, brush: &Brush) -> impl Iterator<Item = (usize, CutKind)> {
    let is = move |side: usize, parms| input.material(brush.sides[side].shader).is(parms);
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
            _ if is(side, Parms::SKY) => CutKind::Sky,
            _ => CutKind::Structural,
        };
        Some((side, kind))
    })
}
