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

/// What a face in a plane, a face that it cuts, and being axial each count for.
pub const POINTS: i64 = 5;
/// What a hint gains, and an areaportal loses.
pub const PRIORITY: i64 = 1000;
const DEFAULT_BLOCK_SIZE: f64 = 1024.0;
/// Eight times the clusters that vis takes, since most blocks of a map are solid or outside it.
const MOST_BLOCKS: f64 = 8.0 * MAX_CLUSTERS as f64;
/// Past that, the size is raised until there are so few that vis is quick even if all are open.
const BLOCKS_INSTEAD: f64 = 4096.0;
/// The gap between the outermost faces and the box around the tree.
const SIDE_SPACE: f64 = 8.0;

/// How planes are chosen. q3map2's rule gives area no weight.
#[derive(Clone, Copy, Default)]
pub struct Rule {
    /// The spacing of the block grid on each axis, or zero where there is none.
    pub block_size: DVec3,
    /// A plane's score goes up by this much for each unit of the side of a square as large as its faces.
    pub area_weight: f64,
    /// Whether each node's [`Ballot`] is kept.
    pub is_recorded: bool,
}

/// The best planes for a cell, the winner first. A block cut has none.
#[derive(Clone, Debug, Default)]
pub struct Ballot(pub SmallVec<[Candidate; 1]>);

#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub plane: Plane,
    pub cut: Cut,
    pub score: i64,
    /// How many faces lie in it, and how many it would cut in two.
    pub coplanar: usize,
    pub crossed: usize,
    /// Its face's place in the cell. The first wins a tie.
    place: usize,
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
    /// `None` while it is whole.
    piece: Option<Box<Winding>>,
    bounds: Bounds,
}

struct Cell<'a> {
    fragments: Vec<Fragment<'a>>,
    /// Shrinks only at axial cuts.
    bounds: Bounds,
}

/// A cell's cut, why it won if that is recorded, and the front and the back.
type Division<'a> = (Plane, Cut, Option<Box<Ballot>>, [Cell<'a>; 2]);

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
    while blocks(asked) > MOST_BLOCKS && blocks(size) > BLOCKS_INSTEAD {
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
    rule: Rule,
    fallback: Bounds,
    progress: &Progress,
) -> Result<(Tree, Vec<Ballot>), Cancelled> {
    let fragments: Vec<Fragment> = whole(splitters).collect();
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
    grow(tree, vec![(None, Cell { fragments, bounds })], rule, progress)
}

/// Cuts a tree's open leaves further. Those that are cut stay in its list, unused.
pub fn refine(mut tree: Tree, splitters: &[Splitter], progress: &Progress) -> Result<Tree, Cancelled> {
    let mut pieces: Vec<Vec<Fragment>> = tree.leaves.iter().map(|_| Vec::new()).collect();
    for fragment in whole(splitters) {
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
    let slots = (0..)
        .zip(&tree.nodes)
        .flat_map(|(id, node)| [0, 1].map(|side| (Some((id, side)), node.children[side])));
    let cells = slots.chain([(None, tree.root)]).filter_map(|(slot, child)| {
        let Child::Leaf(leaf) = child else { return None };
        let mut fragments = std::mem::take(&mut pieces[leaf as usize]);
        // A side that lies on a wall of the leaf has nothing left to cut.
        let walls: Vec<Plane> = slot
            .into_iter()
            .flat_map(|(node, _)| tree.cell_walls(node).chain([tree.node(node).plane]))
            .collect();
        fragments.retain(|fragment| {
            !walls.iter().any(|wall| wall.positive() == fragment.splitter.plane.positive())
        });
        (!fragments.is_empty()).then_some((slot, Cell { fragments, bounds: tree.bounds }))
    });
    let cells = cells.collect();
    grow(tree, cells, Rule::default(), progress).map(|(tree, _)| tree)
}

fn whole<'a>(splitters: &'a [Splitter]) -> impl Iterator<Item = Fragment<'a>> {
    let mut plane_ids = FxHashMap::default();
    splitters.iter().rev().map(move |splitter| {
        let next = plane_ids.len() as u32;
        let plane_id = *plane_ids.entry(splitter.plane.positive().key()).or_insert(next);
        Fragment { splitter, plane_id, piece: None, bounds: splitter.winding.bounds() }
    })
}

/// Divides each cell, which goes in a node's front or back or at the root, until only leaves are left.
fn grow(
    mut tree: Tree,
    mut level: Vec<(Option<(NodeId, usize)>, Cell)>,
    rule: Rule,
    progress: &Progress,
) -> Result<(Tree, Vec<Ballot>), Cancelled> {
    let mut ballots = Vec::new();
    while !level.is_empty() {
        let divided = level
            .into_par_iter()
            .map(|(parent, cell)| progress.check().map(|()| (parent, cell.divide(rule))));
        let divided: Vec<_> = divided.collect();
        level = Vec::with_capacity(divided.len() * 2);
        for division in divided {
            let (parent, division) = division?;
            let child = match division {
                Some((plane, cut, ballot, [front, back])) => {
                    ballots.extend(ballot.map(|ballot| *ballot));
                    let node = tree.nodes.len() as NodeId;
                    tree.nodes.push(Node {
                        plane,
                        children: [Child::Leaf(0); 2],
                        parent: parent.map(|(node, _)| node),
                        cut,
                    });
                    level.extend([(Some((node, 0)), front), (Some((node, 1)), back)]);
                    Child::Node(node)
                }
                None => {
                    tree.leaves.push(Leaf::default());
                    Child::Leaf(tree.leaves.len() as LeafId - 1)
                }
            };
            match parent {
                Some((node, side)) => tree.nodes[node as usize].children[side] = child,
                None => tree.root = child,
            }
        }
    }
    Ok((tree, ballots))
}

impl<'a> Cell<'a> {
    fn divide(self, rule: Rule) -> Option<Division<'a>> {
        let block = self.block_cut(rule.block_size);
        let ballot = if block.is_some() { Ballot::default() } else { self.ballot(rule) };
        let (plane, cut) = block.or_else(|| ballot.0.first().map(|best| (best.plane, best.cut)))?;
        let [mut front, mut back] = [(); 2].map(|()| Self { fragments: Vec::new(), bounds: self.bounds });
        if let Some(axis) = plane.axis() {
            (front.bounds.min[axis], back.bounds.max[axis]) = (plane.dist, plane.dist);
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
        Some((plane, cut, rule.is_recorded.then(|| ballot.into()), [front, back]))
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

    fn ballot(&self, Rule { area_weight, is_recorded, .. }: Rule) -> Ballot {
        // The score of each plane's best face if it cut nothing. Few planes then need a real count.
        let mut by_plane: Vec<(u32, usize)> =
            self.fragments.iter().enumerate().map(|(i, fragment)| (fragment.plane_id, i)).collect();
        by_plane.sort_unstable();
        let hopes = by_plane.chunk_by(|a, b| a.0 == b.0).filter_map(|coplanar| {
            let (bonus, first) =
                coplanar.iter().map(|&(_, i)| (self.fragments[i].bonus(), Reverse(i))).max()?;
            let area = || coplanar.iter().map(|&(_, i)| self.fragments[i].winding().area()).sum::<f64>();
            // No wall is large enough to outrank a hint.
            let size = if area_weight > 0.0 { (area().sqrt() * area_weight).min(400.0) as i64 } else { 0 };
            Some((POINTS * coplanar.len() as i64 + bonus + size, first, coplanar.len()))
        });
        let mut hopes: Vec<(i64, Reverse<usize>, usize)> = hopes.collect();
        hopes.sort_unstable();

        let (mut best, places) = (Ballot::default().0, if is_recorded { 3 } else { 1 });
        let rank = |own: &Candidate| (own.score, Reverse(own.place));
        'planes: for &(score, Reverse(place), coplanar) in hopes.iter().rev() {
            let (Splitter { plane, cut, .. }, to_beat) =
                (self.fragments[place].splitter, best.get(places - 1).map(rank));
            let mut own =
                Candidate { plane: plane.positive(), cut: *cut, score, coplanar, crossed: 0, place };
            if Some(rank(&own)) < to_beat {
                break;
            }
            for _ in self.fragments.iter().filter(|fragment| fragment.placement(plane) == Placement::Across) {
                (own.score, own.crossed) = (own.score - POINTS, own.crossed + 1);
                if Some(rank(&own)) < to_beat {
                    continue 'planes;
                }
            }
            best.truncate(places - 1);
            best.insert(best.partition_point(|other| rank(other) > rank(&own)), own);
        }
        Ballot(best)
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
            CutKind::Hint => PRIORITY,
            CutKind::Areaportal | CutKind::Antiportal => -PRIORITY,
            CutKind::Structural | CutKind::Sky | CutKind::Block => 0,
        };
        priority + if self.splitter.plane.axis().is_some() { POINTS } else { 0 }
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
