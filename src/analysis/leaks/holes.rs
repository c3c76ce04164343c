//! Gathers the portals of the cut into holes, one for each thing that the mapper must mend.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use glam::DVec3;

use super::cells::{CRACK_WIDTH, Cells};
use crate::geometry::{Bounds, BoxTree, Groups, Plane, Winding, tolerance};
use crate::problem::{Cause, Source};
use crate::world::{Brush, BrushSide, Portal};

/// Polygons within this many units of each other touch.
const TOUCH_DISTANCE: f64 = 0.5;
/// Cracks along one brush side are one hole if their depths differ by fewer units than this.
const SAME_WALL_DISTANCE: f64 = 32.0;
/// A portal along a side is a crack if it is narrower than this, in units.
const MAX_SIDE_CRACK_WIDTH: f64 = 8.0;
/// How many of the sides around a gap have their brushes looked at to find the gap's narrowest place.
const MAX_RIM_SIDES: usize = 16;
/// A side whose normal has at least this cosine to a portal's is parallel to it, and so not part of its rim.
const PARALLEL_COSINE: f64 = 0.99;

pub struct Hole {
    /// The largest polygon, facing in, with the leaves at that polygon's middle.
    pub mouth: Portal,
    /// Facing in, the largest first.
    pub outline: Vec<(Plane, Winding)>,
    pub area: f64,
    /// The suspects that stand in the hole, the one that fills most first. A gap has none.
    pub suspects: Vec<u32>,
    /// The sides of sealing brushes around the hole, the one along most of its rim first.
    pub rim: Vec<Source>,
}

/// One portal of the cut, facing in.
struct CutPortal {
    portal: Portal,
    area: f64,
    suspect: Option<u32>,
    rim: Vec<RimSide>,
}

/// A side of a sealing brush that runs along an edge of a portal.
struct RimSide {
    side: Source,
    length: f64,
}

impl CutPortal {
    fn bounds(&self) -> Bounds {
        self.portal.winding.bounds()
    }

    fn touches(&self, other: &Self) -> bool {
        self.portal.winding.touches(&self.portal.plane, &other.portal.winding, TOUCH_DISTANCE)
    }

    fn cause(&self, cells: &Cells) -> Cause {
        self.suspect.map_or(Cause::Gap, |suspect| cells.suspects[suspect as usize].cause())
    }

    /// The sides that this portal is a long, narrow crack along.
    fn cracked_sides(&self) -> impl Iterator<Item = Source> {
        let longest = self.rim.iter().map(|rim| rim.length).fold(0.0, f64::max);
        self.rim
            .iter()
            .filter(move |rim| rim.length > longest / 2.0 && self.area < rim.length * MAX_SIDE_CRACK_WIDTH)
            .map(|rim| rim.side)
    }
}

impl Hole {
    pub fn is_flat(&self) -> bool {
        self.outline.iter().all(|(plane, _)| *plane == self.mouth.plane)
    }

    /// The planes of the brushes around a gap that no portal lies straight across. Brushes that
    /// miss each other edge to edge leave such a gap.
    pub fn extra_splitters(&self, cells: &Cells) -> Vec<BrushSide> {
        if !self.suspects.is_empty() || self.is_flat() {
            return Vec::new();
        }
        let near = self.bounds().grown(SAME_WALL_DISTANCE);
        let rim: BTreeSet<_> = self.rim.iter().take(MAX_RIM_SIDES).map(|side| side.brush()).collect();
        let brushes = cells.first_pass.layout.world().brushes.iter();
        let sides =
            brushes.filter(|brush| rim.contains(&brush.source.brush())).flat_map(|brush| &brush.sides);
        let across_gap = |side: &BrushSide| {
            let winding = Winding::bounded(&side.plane, near.planes(), tolerance::ROUNDING)?;
            Some(BrushSide { winding, ..*side })
        };
        sides.filter_map(across_gap).collect()
    }

    pub fn bounds(&self) -> Bounds {
        self.outline.iter().map(|(_, winding)| winding.bounds()).collect()
    }
}

/// The holes, the largest first.
pub fn find(cells: &Cells, inside: &[bool]) -> Vec<Hole> {
    let mut cuts = cut_portals(cells, inside);
    blame_suspects(cells, &mut cuts);
    clear_suspects_beside_gaps(&mut cuts);
    let mut holes = Vec::new();
    for members in group(cells, &cuts) {
        holes.push(hole(members.into_iter().map(|member| &cuts[member]).collect()));
    }
    holes.sort_by(|a, b| b.area.total_cmp(&a.area));
    holes
}

/// Portals are one hole if they touch and have one cause, have one suspect, or are cracks along one side.
fn group(cells: &Cells, cuts: &[CutPortal]) -> Vec<Vec<usize>> {
    let mut groups = Groups::new(cuts.len());
    let boxes = BoxTree::new(cuts.iter().map(CutPortal::bounds));
    let mut first_with_suspect = BTreeMap::new();
    let mut cracks_by_side: BTreeMap<Source, Vec<usize>> = BTreeMap::new();
    for (index, cut) in cuts.iter().enumerate() {
        boxes.overlapping(cut.bounds().grown(TOUCH_DISTANCE), |other| {
            if cut.cause(cells) == cuts[other].cause(cells) && cut.touches(&cuts[other]) {
                groups.join(index, other);
            }
        });
        if let Some(suspect) = cut.suspect {
            groups.join(index, *first_with_suspect.entry(suspect).or_insert(index));
            continue;
        }
        // A side that was dragged too short leaves a crack that other brushes can interrupt.
        for side in cut.cracked_sides() {
            let earlier = cracks_by_side.entry(side).or_default();
            for &other in earlier.iter() {
                if cut.portal.plane.distance(cuts[other].portal.winding.center()).abs() < SAME_WALL_DISTANCE {
                    groups.join(index, other);
                }
            }
            earlier.push(index);
        }
    }
    groups.into_lists()
}

fn cut_portals(cells: &Cells, inside: &[bool]) -> Vec<CutPortal> {
    let walls: Vec<&Brush> =
        cells.first_pass.layout.world().brushes.iter().filter(|brush| brush.seals()).collect();
    let boxes = BoxTree::new(walls.iter().map(|brush| brush.bounds));
    let mut cuts = Vec::new();
    for portal in cells.space.portals.iter().filter(|portal| portal.is_open(&cells.space.tree)) {
        let portal = match portal.leaves.map(|leaf| inside[leaf as usize]) {
            [true, false] => portal.clone(),
            [false, true] => portal.flipped(),
            _ => continue,
        };
        let mut rim = Vec::new();
        boxes.overlapping(portal.winding.bounds().grown(TOUCH_DISTANCE), |wall| {
            rim.extend(
                portal.winding.edges().filter_map(|(from, to)| rim_side(walls[wall], &portal, from, to)),
            );
        });
        cuts.push(CutPortal { area: portal.winding.area(), portal, suspect: None, rim });
    }
    cuts
}

/// The side of a wall that faces into the hole along one edge of a portal, if the edge touches the wall.
fn rim_side(wall: &Brush, portal: &Portal, from: DVec3, to: DVec3) -> Option<RimSide> {
    let Range { start, end } = wall.span_of(from, to, 2.0 * tolerance::ON_PLANE)?;
    let in_hole =
        from.lerp(to, (start + end) / 2.0).move_towards(portal.winding.center(), 2.0 * TOUCH_DISTANCE);
    let side = wall
        .sides
        .iter()
        .filter(|side| side.plane.normal.dot(portal.plane.normal).abs() < PARALLEL_COSINE)
        .max_by(|a, b| a.plane.distance(in_hole).total_cmp(&b.plane.distance(in_hole)))?;
    Some(RimSide { side: side.source, length: from.distance(to) * (end - start) })
}

/// Blames as few suspects as will do: first the one that fills most, for all that it fills.
fn blame_suspects(cells: &Cells, cuts: &mut [CutPortal]) {
    let near = |cut: &CutPortal| cut.portal.leaves.into_iter().flat_map(|leaf| cells.outermost_in(leaf));
    let mut plausible = BTreeSet::new();
    for cut in cuts.iter() {
        for suspect in near(cut) {
            // A thick brush that only lies across a crack did not make the crack.
            if cut.portal.width() >= CRACK_WIDTH || cells.suspects[suspect as usize].is_thin() {
                plausible.insert(suspect);
            }
        }
    }
    let candidates = |cut: &CutPortal| near(cut).filter(|suspect| plausible.contains(suspect));
    let areas = cuts.iter().flat_map(|cut| candidates(cut).map(|suspect| (suspect, cut.area)));
    let rank: BTreeMap<u32, usize> = ranked(areas).into_iter().zip(0..).collect();
    for cut in cuts {
        cut.suspect = candidates(cut).min_by_key(|suspect| rank[suspect]);
    }
}

/// A door or a pillar that stands at the edge of a missing wall is not a second leak.
fn clear_suspects_beside_gaps(cuts: &mut [CutPortal]) {
    let gaps: Vec<&CutPortal> =
        cuts.iter().filter(|cut| cut.suspect.is_none() && cut.portal.width() >= 2.0 * CRACK_WIDTH).collect();
    let boxes = BoxTree::new(gaps.iter().map(|gap| gap.bounds()));
    let gap_area: f64 = gaps.iter().map(|gap| gap.area).sum();
    let mut areas = BTreeMap::new();
    let mut beside_gap = BTreeSet::new();
    for cut in cuts.iter() {
        let Some(suspect) = cut.suspect else { continue };
        *areas.entry(suspect).or_insert(0.0) += cut.area;
        boxes.overlapping(cut.bounds().grown(TOUCH_DISTANCE), |gap| {
            if cut.touches(gaps[gap]) {
                beside_gap.insert(suspect);
            }
        });
    }
    for cut in cuts {
        if cut
            .suspect
            .is_some_and(|suspect| beside_gap.contains(&suspect) && areas[&suspect] < gap_area / 2.0)
        {
            cut.suspect = None;
        }
    }
}

/// Each key once, the one whose weights add up to most first.
pub fn ranked<K: Ord + Copy>(weights: impl Iterator<Item = (K, f64)>) -> Vec<K> {
    let mut totals = BTreeMap::new();
    for (key, weight) in weights {
        *totals.entry(key).or_insert(0.0) += weight;
    }
    let mut keys: Vec<K> = totals.keys().copied().collect();
    keys.sort_by(|a, b| totals[b].total_cmp(&totals[a]));
    keys
}

/// The portals' polygons, merged within each plane, the largest first.
fn outline(cuts: &[&CutPortal]) -> Vec<(Plane, Winding)> {
    let mut by_plane = BTreeMap::new();
    for CutPortal { portal, .. } in cuts {
        let (_, pieces) = by_plane.entry(portal.plane.key()).or_insert((portal.plane, Vec::new()));
        pieces.push(portal.winding.clone());
    }
    let mut outline = Vec::new();
    for (plane, pieces) in by_plane.into_values() {
        outline.extend(Winding::merge(pieces, plane.normal).into_iter().map(|winding| (plane, winding)));
    }
    outline.sort_by(|(_, a), (_, b)| b.area().total_cmp(&a.area()));
    outline
}

fn hole(mut cuts: Vec<&CutPortal>) -> Hole {
    cuts.sort_by(|a, b| b.area.total_cmp(&a.area));
    let outline = outline(&cuts);
    let (plane, largest) = &outline[0];
    let center = largest.center();
    let off_center = |cut: &CutPortal| cut.portal.winding.nearest_point(center, plane).distance(center);
    let central = cuts
        .iter()
        .filter(|cut| cut.portal.plane == *plane)
        .min_by(|a, b| off_center(a).total_cmp(&off_center(b)))
        .unwrap_or(&cuts[0]);
    Hole {
        mouth: Portal { winding: largest.clone(), ..central.portal },
        outline,
        area: cuts.iter().map(|cut| cut.area).sum(),
        suspects: ranked(cuts.iter().filter_map(|cut| Some((cut.suspect?, cut.area)))),
        rim: ranked(cuts.iter().flat_map(|cut| &cut.rim).map(|rim| (rim.side, rim.length))),
    }
}
