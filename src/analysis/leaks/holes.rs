//! Gathers the portals of the cut into holes, one for each thing that the mapper must mend.

use std::collections::{BTreeMap, BTreeSet};

use super::cells::{CRACK, Cells};
use crate::geometry::{Bounds, BoxTree, Groups, Plane, Winding, tolerance};
use crate::problem::{Cause, Source};
use crate::world::{Brush, BrushSide, Portal};

/// Polygons this close to each other touch.
const TOUCH: f64 = 0.5;
/// Cracks along one brush side are one hole if they are about as far in as each other.
const SAME_WALL: f64 = 32.0;
/// How many of the brushes around a gap are looked at to find its narrowest place.
const MOST_KNIVES: usize = 16;

pub struct Hole {
    /// Its largest polygon, facing in, with the leaves at the middle of that.
    pub mouth: Portal,
    /// Facing in, the largest first.
    pub outline: Vec<(Plane, Winding)>,
    pub area: f64,
    /// The suspects that stand in it, the one that fills most first. A gap has none.
    pub suspects: Vec<u32>,
    /// The sides of sealing brushes around it, the one along most of its rim first.
    pub rim: Vec<Source>,
}

/// One portal of the cut.
struct Pane {
    portal: Portal,
    area: f64,
    suspect: Option<u32>,
    /// The sides along its edges, and how far each runs.
    rim: Vec<(Source, f64)>,
}

impl Hole {
    pub fn is_flat(&self) -> bool {
        self.outline.iter().all(|(plane, _)| *plane == self.mouth.plane)
    }

    /// The planes of the brushes around a gap that no portal lies straight across. Brushes that
    /// miss each other edge to edge leave such a gap.
    pub fn knives(&self, cells: &Cells) -> Vec<BrushSide> {
        if !self.suspects.is_empty() || self.is_flat() {
            return Vec::new();
        }
        let near =
            self.outline.iter().map(|(_, winding)| winding.bounds()).collect::<Bounds>().grown(SAME_WALL);
        let rim: BTreeSet<_> = self.rim.iter().take(MOST_KNIVES).map(|side| side.brush()).collect();
        let sides = cells
            .survey
            .layout
            .world()
            .brushes
            .iter()
            .filter(|brush| rim.contains(&brush.source.brush()))
            .flat_map(|brush| &brush.sides);
        sides
            .filter_map(|side| {
                Some(BrushSide {
                    winding: Winding::bounded(&side.plane, near.planes(), tolerance::ROUNDING)?,
                    ..*side
                })
            })
            .collect()
    }
}

/// The largest first.
pub fn find(cells: &Cells, inside: &[bool]) -> Vec<Hole> {
    let mut panes = panes(cells, inside);
    blame_suspects(cells, &mut panes);

    acquit_bystanders(&mut panes);

    let mut groups = Groups::new(panes.len());
    let cause =
        |pane: &Pane| pane.suspect.map_or(Cause::Gap, |suspect| cells.suspects[suspect as usize].cause());
    let boxes = BoxTree::new(panes.iter().map(|pane| pane.portal.winding.bounds()));
    let (mut first_with_suspect, mut along_side) = (BTreeMap::new(), BTreeMap::<Source, Vec<usize>>::new());
    for (index, pane) in panes.iter().enumerate() {
        boxes.overlapping(pane.portal.winding.bounds().grown(TOUCH), |other| {
            let near = &panes[other].portal;
            if cause(pane) == cause(&panes[other])
                && pane.portal.winding.touches(&pane.portal.plane, &near.winding, TOUCH)
            {
                groups.join(index, other);
            }
        });
        if let Some(suspect) = pane.suspect {
            groups.join(index, *first_with_suspect.entry(suspect).or_insert(index));
            continue;
        }
        // A side that was dragged too short leaves a crack that other brushes can interrupt.
        let longest = pane.rim.iter().map(|(_, length)| *length).fold(0.0, f64::max);
        for (side, _) in
            pane.rim.iter().filter(|(_, length)| *length > longest / 2.0 && pane.area < *length * 8.0)
        {
            let earlier = along_side.entry(*side).or_default();
            let level = |other: &&usize| {
                pane.portal.plane.distance(panes[**other].portal.winding.center()).abs() < SAME_WALL
            };
            earlier.iter().filter(level).for_each(|&other| groups.join(index, other));
            earlier.push(index);
        }
    }
    let mut holes: Vec<Hole> = groups
        .into_lists()
        .iter()
        .map(|members| hole(members.iter().map(|&pane| &panes[pane]).collect()))
        .collect();
    holes.sort_by(|a, b| b.area.total_cmp(&a.area));
    holes
}

fn panes(cells: &Cells, inside: &[bool]) -> Vec<Pane> {
    let walls: Vec<&Brush> =
        cells.survey.layout.world().brushes.iter().filter(|brush| brush.seals()).collect();
    let boxes = BoxTree::new(walls.iter().map(|brush| brush.bounds));
    let open = cells.space.portals.iter().filter(|portal| portal.is_open(&cells.space.tree));
    let cut = open.filter_map(|portal| match portal.leaves.map(|leaf| inside[leaf as usize]) {
        [true, false] => Some(portal.clone()),
        [false, true] => Some(portal.flipped()),
        _ => None,
    });
    let pane = |portal: Portal| {
        let mut rim = Vec::new();
        boxes.overlapping(portal.winding.bounds().grown(TOUCH), |wall| {
            for (from, to) in portal.winding.edges() {
                let Some((start, end)) = walls[wall].span_of(from, to, 2.0 * tolerance::ON_PLANE) else {
                    continue;
                };
                // The side that faces into the hole.
                let middle =
                    from.lerp(to, (start + end) / 2.0).move_towards(portal.winding.center(), 2.0 * TOUCH);
                let side = walls[wall]
                    .sides
                    .iter()
                    .filter(|side| side.plane.normal.dot(portal.plane.normal).abs() < 0.99);
                let side = side.max_by(|a, b| a.plane.distance(middle).total_cmp(&b.plane.distance(middle)));
                rim.extend(side.map(|side| (side.source, from.distance(to) * (end - start))));
            }
        });
        Pane { area: portal.winding.area(), portal, suspect: None, rim }
    };
    cut.map(pane).collect()
}

/// Blames as few suspects as will do: first the one that fills most, for all that it fills.
fn blame_suspects(cells: &Cells, panes: &mut [Pane]) {
    let near = |pane: &Pane| pane.portal.leaves.into_iter().flat_map(|leaf| cells.outermost_in(leaf));
    // A thick brush that only lies across a crack did not make the crack.
    let is_wide = |pane: &Pane| pane.portal.width() >= CRACK;
    let walls: BTreeSet<u32> = panes
        .iter()
        .flat_map(|pane| {
            near(pane).filter(|&suspect| is_wide(pane) || cells.suspects[suspect as usize].is_thin())
        })
        .collect();
    let choices = |pane: &Pane| near(pane).filter(|suspect| walls.contains(suspect));
    let ranked = ranked(panes.iter().flat_map(|pane| choices(pane).map(|suspect| (suspect, pane.area))));
    let rank: BTreeMap<u32, usize> = ranked.into_iter().zip(0..).collect();
    for pane in panes {
        pane.suspect = choices(pane).min_by_key(|suspect| rank[suspect]);
    }
}

/// A door or a pillar that stands at the edge of a missing wall is not a second leak.
fn acquit_bystanders(panes: &mut [Pane]) {
    let is_wide = |pane: &&Pane| pane.portal.width() >= 2.0 * CRACK;
    let gaps: Vec<&Pane> = panes.iter().filter(|pane| pane.suspect.is_none()).filter(is_wide).collect();
    let (boxes, gap_area) = (
        BoxTree::new(gaps.iter().map(|gap| gap.portal.winding.bounds())),
        gaps.iter().map(|gap| gap.area).sum::<f64>(),
    );
    let (mut areas, mut beside_gap) = (BTreeMap::new(), BTreeSet::new());
    for (pane, suspect) in panes.iter().filter_map(|pane| Some((pane, pane.suspect?))) {
        *areas.entry(suspect).or_insert(0.0) += pane.area;
        boxes.overlapping(pane.portal.winding.bounds().grown(TOUCH), |gap| {
            beside_gap.extend(
                pane.portal
                    .winding
                    .touches(&pane.portal.plane, &gaps[gap].portal.winding, TOUCH)
                    .then_some(suspect),
            );
        });
    }
    for pane in panes {
        pane.suspect.take_if(|suspect| beside_gap.contains(suspect) && areas[suspect] < gap_area / 2.0);
    }
}

/// Each key once, the one whose weights add up to most first.
pub fn ranked<K: Ord + Copy>(weights: impl Iterator<Item = (K, f64)>) -> Vec<K> {
    let mut totals = BTreeMap::new();
    weights.for_each(|(key, weight)| *totals.entry(key).or_insert(0.0) += weight);
    let mut keys: Vec<K> = totals.keys().copied().collect();
    keys.sort_by(|a, b| totals[b].total_cmp(&totals[a]));
    keys
}

fn hole(mut panes: Vec<&Pane>) -> Hole {
    panes.sort_by(|a, b| b.area.total_cmp(&a.area));
    let mut by_plane: BTreeMap<_, (Plane, Vec<Winding>)> = BTreeMap::new();
    for Pane { portal, .. } in &panes {
        by_plane
            .entry(portal.plane.key())
            .or_insert((portal.plane, Vec::new()))
            .1
            .push(portal.winding.clone());
    }
    let merged = by_plane.into_values().flat_map(|(plane, pieces)| {
        Winding::merge(pieces, plane.normal).into_iter().map(move |winding| (plane, winding))
    });
    let mut outline: Vec<(Plane, Winding)> = merged.collect();
    outline.sort_by(|a, b| b.1.area().total_cmp(&a.1.area()));
    let ((plane, largest), center) = (&outline[0], outline[0].1.center());
    let off_center = |pane: &&&Pane| pane.portal.winding.nearest_point(center, plane).distance(center);
    let mouth = panes
        .iter()
        .filter(|pane| pane.portal.plane == *plane)
        .min_by(|a, b| off_center(a).total_cmp(&off_center(b)))
        .unwrap_or(&panes[0]);
    Hole {
        mouth: Portal { winding: largest.clone(), ..mouth.portal },
        outline,
        area: panes.iter().map(|pane| pane.area).sum(),
        suspects: ranked(panes.iter().filter_map(|pane| Some((pane.suspect?, pane.area)))),
        rim: ranked(panes.iter().flat_map(|pane| pane.rim.iter().copied())),
    }
}
