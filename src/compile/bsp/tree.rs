//! Builds the BSP tree by q3map2's rule, so that what we report holds for its compile too.
//!
//! A cell is cut along the block grid first. After that, the face with the best score wins: 5 for
//! each face on its plane, less 5 for each face that it cuts, and 5 more if it is axial. Hints
//! outrank everything, and areaportals and antiportals wait until last. Balance plays no part.
//!
//! The tree grows a level at a time. That needs no recursion, and all cells of a level can be cut
//! at once.

use std::cmp::Reverse;

use glam::DVec3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::compile::vis::MAX_CLUSTERS;
use crate::geometry::{Bounds, Placement, Plane, Split, Winding, placement, tolerance};
use crate::problem::{Code, Problem, Source};
use crate::progress::{Cancelled, Progress};
use crate::world::{Child, Cut, CutKind, Leaf, LeafId, Node, NodeId, Tree};

/// A plane's score rises by this for each face in it and for being axial, and falls by it for each face cut.
pub const SCORE_UNIT: i64 = 5;
/// The score that a hint gains, and that an areaportal or antiportal loses.
pub const HINT_PRIORITY: i64 = 1000;
/// The most score that a plane's area can add. No wall is large enough to outrank a hint.
const MAX_AREA_SCORE: f64 = 400.0;
/// How many of a node's best planes are kept when scores are recorded.
const RECORDED_CANDIDATES: usize = 3;
/// q3map2's `_blocksize`, in world units.
const DEFAULT_BLOCK_SIZE: f64 = 1024.0;
/// Eight times the clusters that vis takes, since most blocks of a map are solid or outside it.
const MAX_BLOCKS: f64 = 8.0 * MAX_CLUSTERS as f64;
/// Past [`MAX_BLOCKS`], the size is raised until there are so few that vis is quick even if all are open.
const REDUCED_BLOCKS: f64 = 4096.0;
/// The gap between the outermost faces and the box around the tree, in world units.
const SIDE_SPACE: f64 = 8.0;

/// How planes are chosen. q3map2's rule gives area no weight.
#[derive(Clone, Copy, Default)]
pub struct SplitRule {
    /// The spacing of the block grid on each axis, or zero where there is none.
    pub block_size: DVec3,
    /// A plane's score goes up by this much for each unit of the side of a square as large as its faces.
    pub area_weight: f64,
    /// Whether each node's [`SplitScores`] are kept.
    pub is_recorded: bool,
}

/// The best planes for a cell, the winner first. A block cut has none.
#[derive(Clone, Debug, Default)]
pub struct SplitScores {
    pub candidates: SmallVec<[SplitCandidate; 1]>,
}

#[derive(Clone, Copy, Debug)]
pub struct SplitCandidate {
    pub plane: Plane,
    pub cut: Cut,
    pub score: i64,
    /// How many faces lie in the plane.
    pub coplanar: usize,
    /// How many faces the plane would cut in two.
    pub crossed: usize,
    /// The index of the plane's best face among the cell's fragments.
    fragment: usize,
}

impl SplitCandidate {
    /// The highest rank wins, so a tie goes to the first fragment.
    fn rank(&self) -> (i64, Reverse<usize>) {
        (self.score, Reverse(self.fragment))
    }
}

/// A plane's score if it cut no face. These sort as [`SplitCandidate::rank`] does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ScoreBound {
    score: i64,
    fragment: Reverse<usize>,
    coplanar: usize,
}

pub struct BuiltTree {
    pub tree: Tree,
    /// By node, if the rule records them.
    pub split_scores: Vec<SplitScores>,
}

/// A face that may split space.
pub struct Splitter<'a> {
    pub winding: &'a Winding,
    pub plane: Plane,
    pub cut: Cut,
}

/// The part of a splitter that lies in one cell.
struct Fragment<'a> {
    splitter: &'a Splitter<'a>,
    /// The same for all splitters on a plane, whichever way they face.
    plane_id: u32,
    /// `None` while the splitter is whole.
    piece: Option<Box<Winding>>,
    bounds: Bounds,
}

struct Cell<'a> {
    fragments: Vec<Fragment<'a>>,
    /// Shrinks only at axial cuts.
    bounds: Bounds,
}

/// A cell that has been cut in two.
struct Division<'a> {
    plane: Plane,
    cut: Cut,
    /// Only if the rule records them.
    scores: Option<Box<SplitScores>>,
    front: Cell<'a>,
    back: Cell<'a>,
}

/// Where a cell's node or leaf is attached to the tree.
#[derive(Clone, Copy)]
enum ChildSlot {
    Root,
    /// `side` is 0 for the front and 1 for the back.
    Under {
        parent: NodeId,
        side: usize,
    },
}

impl ChildSlot {
    fn parent(self) -> Option<NodeId> {
        match self {
            Self::Root => None,
            Self::Under { parent, .. } => Some(parent),
        }
    }

    fn attach(self, tree: &mut Tree, child: Child) {
        match self {
            Self::Root => tree.root = child,
            Self::Under { parent, side } => tree.nodes[parent as usize].children[side] = child,
        }
    }
}

/// The spacing of the block grid on each axis, or zero where there is none.
pub fn block_size(given: Option<DVec3>, bounds: Bounds, problems: &mut Vec<Problem>) -> DVec3 {
    let asked = given.unwrap_or(DVec3::splat(DEFAULT_BLOCK_SIZE)).trunc().max(DVec3::ZERO);
    let blocks = |size: DVec3| {
        (0..3)
            .filter(|&axis| size[axis] > 0.0)
            .map(|axis| bounds.size()[axis] / size[axis] + 1.0)
            .product::<f64>()
    };
    let mut size = asked;
    while blocks(asked) > MAX_BLOCKS && blocks(size) > REDUCED_BLOCKS {
        size *= 2.0;
    }
    if size != asked {
        let message = format!(
            "The block size would cut this map into {:.0} blocks, so {} is used",
            blocks(asked),
            size.max_element()
        );
        problems.push(
            Problem::warning(Code::Limit, message)
                .fix("Raise `_blocksize` in worldspawn, or set it to 0.")
                .blame(Source::Entity(0)),
        );
    }
    size
}

/// `fallback` bounds a tree that has no splitters.
pub fn build(
    splitters: &[Splitter],
    rule: SplitRule,
    fallback: Bounds,
    progress: &Progress,
) -> Result<BuiltTree, Cancelled> {
    let fragments: Vec<Fragment> = uncut_fragments(splitters).collect();
    let bounds = if fragments.is_empty() {
        fallback
    } else {
        fragments.iter().map(|fragment| fragment.bounds).collect()
    };
    let outside = Leaf::default();
    let tree = Tree {
        root: Child::Leaf(0),
        nodes: Vec::new(),
        leaves: vec![outside],
        bounds: bounds.grown(SIDE_SPACE),
    };
    grow(tree, vec![(ChildSlot::Root, Cell { fragments, bounds })], rule, progress)
}

/// Cuts a tree's open leaves further. The leaves that are cut stay in the tree's list, unused.
pub fn refine(mut tree: Tree, splitters: &[Splitter], progress: &Progress) -> Result<Tree, Cancelled> {
    let mut pieces: Vec<Vec<Fragment>> = tree.leaves.iter().map(|_| Vec::new()).collect();
    for fragment in uncut_fragments(splitters) {
        tree.bounds = tree.bounds.union(fragment.bounds.grown(SIDE_SPACE));
        tree.carve(
            tree.root,
            fragment.winding().clone(),
            Some(fragment.splitter.plane.normal),
            tolerance::ON_PLANE,
            |leaf, piece| {
                if !tree.leaf(leaf).opaque {
                    pieces[leaf as usize].push(fragment.with_piece(piece));
                }
            },
        );
    }
    let slots = (0..).zip(&tree.nodes).flat_map(|(parent, node)| {
        [0, 1].map(|side| (ChildSlot::Under { parent, side }, node.children[side]))
    });
    let mut cells = Vec::new();
    for (slot, child) in slots.chain([(ChildSlot::Root, tree.root)]) {
        let Child::Leaf(leaf) = child else { continue };
        let mut fragments = std::mem::take(&mut pieces[leaf as usize]);
        if let Some(parent) = slot.parent() {
            // A side that lies on a wall of the leaf has nothing left to cut.
            let walls: Vec<Plane> = tree.cell_walls(parent).chain([tree.node(parent).plane]).collect();
            let is_wall = |plane: Plane| walls.iter().any(|wall| wall.positive() == plane.positive());
            fragments.retain(|fragment| !is_wall(fragment.splitter.plane));
        }
        if !fragments.is_empty() {
            cells.push((slot, Cell { fragments, bounds: tree.bounds }));
        }
    }
    Ok(grow(tree, cells, SplitRule::default(), progress)?.tree)
}

fn uncut_fragments<'a>(splitters: &'a [Splitter]) -> impl Iterator<Item = Fragment<'a>> {
    let mut plane_ids = FxHashMap::default();
    splitters.iter().rev().map(move |splitter| {
        let next = plane_ids.len() as u32;
        let plane_id = *plane_ids.entry(splitter.plane.positive().key()).or_insert(next);
        Fragment { splitter, plane_id, piece: None, bounds: splitter.winding.bounds() }
    })
}

/// Divides each cell, and then its halves, until only leaves are left.
fn grow(
    mut tree: Tree,
    mut cells: Vec<(ChildSlot, Cell)>,
    rule: SplitRule,
    progress: &Progress,
) -> Result<BuiltTree, Cancelled> {
    let mut split_scores = Vec::new();
    while !cells.is_empty() {
        let divided: Vec<_> = cells
            .into_par_iter()
            .map(|(slot, cell)| progress.check().map(|()| (slot, cell.divide(rule))))
            .collect();
        cells = Vec::with_capacity(divided.len() * 2);
        for result in divided {
            let (slot, division) = result?;
            let Some(Division { plane, cut, scores, front, back }) = division else {
                let leaf = tree.leaves.len() as LeafId;
                tree.leaves.push(Leaf::default());
                slot.attach(&mut tree, Child::Leaf(leaf));
                continue;
            };
            if let Some(scores) = scores {
                split_scores.push(*scores);
            }
            let node = tree.nodes.len() as NodeId;
            tree.nodes.push(Node { plane, children: [Child::Leaf(0); 2], parent: slot.parent(), cut });
            slot.attach(&mut tree, Child::Node(node));
            cells.push((ChildSlot::Under { parent: node, side: 0 }, front));
            cells.push((ChildSlot::Under { parent: node, side: 1 }, back));
        }
    }
    Ok(BuiltTree { tree, split_scores })
}

impl<'a> Cell<'a> {
    /// `None` if the cell is a leaf.
    fn divide(self, rule: SplitRule) -> Option<Division<'a>> {
        let block = self.block_cut(rule.block_size);
        let scores = if block.is_some() { SplitScores::default() } else { self.score_planes(rule) };
        let (plane, cut) = block.or_else(|| scores.candidates.first().map(|best| (best.plane, best.cut)))?;
        let mut front = Self { fragments: Vec::new(), bounds: self.bounds };
        let mut back = Self { fragments: Vec::new(), bounds: self.bounds };
        if let Some(axis) = plane.axis() {
            front.bounds.min[axis] = plane.dist;
            back.bounds.max[axis] = plane.dist;
        }
        // q3map2's lists reverse at each level, and ties go to the first in the list.
        for fragment in self.fragments.into_iter().rev() {
            match fragment.placement(&plane) {
                Placement::Front => front.fragments.push(fragment),
                Placement::Back => back.fragments.push(fragment),
                Placement::On => {}
                Placement::Across => match fragment.winding().split(&plane, tolerance::FACE_SPLIT) {
                    Split::Front => front.fragments.push(fragment),
                    Split::Back => back.fragments.push(fragment),
                    Split::On => {}
                    Split::Across { front: front_piece, back: back_piece } => {
                        front.fragments.push(fragment.with_piece(front_piece));
                        back.fragments.push(fragment.with_piece(back_piece));
                    }
                },
            }
        }
        Some(Division { plane, cut, scores: rule.is_recorded.then(|| Box::new(scores)), front, back })
    }

    fn block_cut(&self, size: DVec3) -> Option<(Plane, Cut)> {
        // Corners are computed, so one that is meant to be on a grid line can be a hair to either side.
        let inner = self.bounds.grown(-tolerance::ROUNDING);
        (0..3).filter(|&axis| size[axis] > 0.0).find_map(|axis| {
            let dist = size[axis] * ((inner.min[axis] / size[axis]).floor() + 1.0);
            (dist < inner.max[axis])
                .then_some((Plane::axial(axis, dist), Cut { kind: CutKind::Block, source: Source::Block }))
        })
    }

    /// An upper bound on each plane's score, the lowest first. Few planes then need their cuts counted.
    fn score_bounds(&self, area_weight: f64) -> Vec<ScoreBound> {
        let mut by_plane: Vec<(u32, usize)> =
            self.fragments.iter().enumerate().map(|(index, fragment)| (fragment.plane_id, index)).collect();
        by_plane.sort_unstable();
        let mut bounds = Vec::new();
        for group in by_plane.chunk_by(|a, b| a.0 == b.0) {
            let indices = group.iter().map(|&(_, index)| index);
            let best_face =
                indices.clone().map(|index| (self.fragments[index].bonus(), Reverse(index))).max();
            let Some((bonus, fragment)) = best_face else { continue };
            let mut score = SCORE_UNIT * group.len() as i64 + bonus;
            if area_weight > 0.0 {
                let area: f64 = indices.map(|index| self.fragments[index].winding().area()).sum();
                score += (area.sqrt() * area_weight).min(MAX_AREA_SCORE) as i64;
            }
            bounds.push(ScoreBound { score, fragment, coplanar: group.len() });
        }
        bounds.sort_unstable();
        bounds
    }

    fn score_planes(&self, rule: SplitRule) -> SplitScores {
        let wanted = if rule.is_recorded { RECORDED_CANDIDATES } else { 1 };
        let mut best = SmallVec::<[SplitCandidate; 1]>::new();
        'planes: for bound in self.score_bounds(rule.area_weight).into_iter().rev() {
            let ScoreBound { score, fragment: Reverse(fragment), coplanar } = bound;
            let Splitter { plane, cut, .. } = self.fragments[fragment].splitter;
            let rank_to_beat = best.get(wanted - 1).map(SplitCandidate::rank);
            let mut candidate =
                SplitCandidate { plane: plane.positive(), cut: *cut, score, coplanar, crossed: 0, fragment };
            if Some(candidate.rank()) < rank_to_beat {
                break;
            }
            for _ in self.fragments.iter().filter(|other| other.placement(plane) == Placement::Across) {
                candidate.score -= SCORE_UNIT;
                candidate.crossed += 1;
                if Some(candidate.rank()) < rank_to_beat {
                    continue 'planes;
                }
            }
            best.truncate(wanted - 1);
            let position = best.partition_point(|other| other.rank() > candidate.rank());
            best.insert(position, candidate);
        }
        SplitScores { candidates: best }
    }
}

impl Fragment<'_> {
    fn winding(&self) -> &Winding {
        self.piece.as_deref().unwrap_or(self.splitter.winding)
    }

    fn with_piece(&self, piece: Winding) -> Self {
        Self { bounds: piece.bounds(), piece: Some(Box::new(piece)), ..*self }
    }

    fn bonus(&self) -> i64 {
        let priority = match self.splitter.cut.kind {
            CutKind::Hint => HINT_PRIORITY,
            CutKind::Areaportal | CutKind::Antiportal => -HINT_PRIORITY,
            CutKind::Structural | CutKind::Sky | CutKind::Block => 0,
        };
        priority + if self.splitter.plane.axis().is_some() { SCORE_UNIT } else { 0 }
    }

    #[inline]
    fn placement(&self, plane: &Plane) -> Placement {
        match self.bounds.distances(plane) {
            (nearest, _) if nearest > tolerance::ON_PLANE => Placement::Front,
            (_, furthest) if furthest < -tolerance::ON_PLANE => Placement::Back,
            _ => placement(self.winding(), plane, tolerance::ON_PLANE),
        }
    }
}
