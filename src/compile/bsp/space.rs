//! Space as the structural brushes divide it: a tree, its opaque leaves, and the portals between its leaves.

use glam::{DVec3, DVec4};
use rayon::prelude::*;

use super::hulls::Hulls;
use super::layout::Layout;
use super::tree::{self, BuiltTree, SplitRule, SplitScores, Splitter};
use crate::assets::BspInput;
use crate::game::Parms;
use crate::geometry::Bounds;
use crate::progress::{Cancelled, Progress};
use crate::world::{Brush, BrushSide, Cut, CutKind, Exits, LeafId, OUTSIDE, Portal, Tree, TreePortals};

/// An open leaf is a mere crack unless it holds a cube that reaches this many world units from its centre.
const CRACK_HALF_WIDTH: f64 = 0.5;

#[derive(Clone)]
pub struct DividedSpace {
    pub tree: Tree,
    pub portals: Vec<Portal>,
    /// Portals that are too small for q3map2 to keep.
    pub slivers: Vec<Portal>,
    pub exits: Exits,
    /// By node, if the rule records them.
    pub split_scores: Vec<SplitScores>,
    /// The leaves that are opaque only because no entity reaches them.
    pub unreached: Vec<LeafId>,
}

impl DividedSpace {
    /// With `hulls`, only the visible parts of sides split.
    pub(super) fn divide(
        input: &BspInput,
        layout: &Layout,
        rule: SplitRule,
        hulls: Option<&Hulls>,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let world = layout.world();
        let mut splitters = Vec::new();
        for (index, brush) in world.brushes.iter().enumerate() {
            for (side, kind) in splitting_sides(input, brush) {
                let BrushSide { source, plane, ref winding, .. } = brush.sides[side];
                let winding = hulls.map_or(Some(winding), |hulls| hulls[index][side].as_ref());
                if let Some(winding) = winding {
                    splitters.push(Splitter { winding, plane, cut: Cut { kind, source } });
                }
            }
        }
        let BuiltTree { mut tree, split_scores } = tree::build(&splitters, rule, world.bounds, progress)?;
        let filled: Vec<Vec<LeafId>> = world
            .brushes
            .par_iter()
            .filter(|brush| brush.seals())
            .map(|brush| tree.filled_by(brush))
            .collect();
        for leaf in filled.into_iter().flatten() {
            tree.leaf_mut(leaf).opaque = true;
        }
        progress.check()?;
        Ok(Self { split_scores, ..Self::of(tree) })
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
        let splitters: Vec<Splitter> = sides.map(splitter).collect();
        tree::refine(self.tree.clone(), &splitters, progress).map(Self::of)
    }

    fn of(tree: Tree) -> Self {
        let TreePortals { portals, slivers } = tree.portals();
        Self {
            exits: Exits::new(&tree, &portals),
            tree,
            portals,
            slivers,
            split_scores: Vec::new(),
            unreached: Vec::new(),
        }
    }

    /// Each open leaf, with a point well inside it.
    pub fn middles(&self) -> impl Iterator<Item = (LeafId, DVec3)> {
        // For each leaf, the sum of its portals' centres, with their count in `w`.
        let mut sums = vec![DVec4::ZERO; self.tree.leaves.len()];
        for portal in &self.portals {
            let center = portal.winding.center().extend(1.0);
            for leaf in portal.leaves {
                sums[leaf as usize] += center;
            }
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
            let cube = Bounds::point(middle).grown(CRACK_HALF_WIDTH);
            cube.corners().iter().all(|&corner| is_open(&other.tree, corner))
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
        let kind = if is(side, Parms::SKIP) {
            return None;
        } else if is(side, Parms::AREAPORTAL) {
            if areaportal != Some(side) {
                return None;
            }
            CutKind::Areaportal
        } else if is(side, Parms::ANTIPORTAL) {
            CutKind::Antiportal
        } else if is(side, Parms::HINT) {
            CutKind::Hint
        } else if is(side, Parms::SKY) {
            CutKind::Sky
        } else {
            CutKind::Structural
        };
        Some((side, kind))
    })
}
