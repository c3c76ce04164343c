//! Numbers the open leaves as clusters, and groups them into areas.

use glam::DVec3;
use rustc_hash::FxHashMap;

use super::layout::Layout;
use super::space::{DividedSpace, splitting_sides};
use crate::assets::BspInput;
use crate::geometry::{Plane, PlaneKey, tolerance};
use crate::problem::{Code, Problem};
use crate::world::{BrushSide, CutKind, LeafId, OUTSIDE, Partition, Portal, PortalKind, Routes, Seal, Tree};

/// The path round a useless areaportal starts and ends this far from the portal, in world units.
const PATH_OFFSET: f64 = 0.5;

/// A brush side that divides areas, and the portals that it overlaps.
struct AreaportalFace<'a> {
    side: &'a BrushSide,
    /// Indices into the space's portals.
    portals: Vec<usize>,
}

/// The partition's leaves list no brushes or surfaces yet.
pub fn partition(
    input: &BspInput,
    mut space: DividedSpace,
    layout: &Layout,
    seal: Seal,
    problems: &mut Vec<Problem>,
) -> Partition {
    let clusters: Vec<LeafId> =
        space.tree.leaves_in_order().filter(|&leaf| !space.tree.leaf(leaf).opaque).collect();
    for (cluster, &leaf) in (0..).zip(&clusters) {
        space.tree.leaf_mut(leaf).cluster = Some(cluster);
    }
    let areaportals = mark_area_dividers(input, layout, &mut space);
    let areas = flood_areas(&mut space, &clusters);
    if seal.has_inside() {
        problems.extend(areaportals.iter().filter_map(|face| useless_areaportal(&space, face)));
    }

    let DividedSpace { mut tree, mut portals, mut slivers, .. } = space;
    let cluster_sides = |tree: &Tree, portal: &Portal| {
        portal.leaves.iter().filter(|&&leaf| tree.leaf(leaf).cluster.is_some()).count()
    };
    portals.retain(|portal| cluster_sides(&tree, portal) > 0);
    slivers.retain(|portal| cluster_sides(&tree, portal) == 2);
    for portal in &portals {
        let bounds = portal.winding.bounds();
        for leaf in portal.leaves.into_iter().filter(|&leaf| leaf != OUTSIDE) {
            tree.leaf_mut(leaf).bounds = tree.leaf(leaf).bounds.union(bounds);
        }
    }
    let walls = portals.extract_if(.., |portal| cluster_sides(&tree, portal) == 1).collect();
    Partition { tree, portals, slivers, walls, clusters, areas, seal, far_plane: input.far_plane }
}

/// Marks the portals that areaportal and antiportal faces overlap, whatever made their planes.
fn mark_area_dividers<'a>(
    input: &BspInput,
    layout: &'a Layout,
    space: &mut DividedSpace,
) -> Vec<AreaportalFace<'a>> {
    let mut dividers = Vec::new();
    for brush in &layout.world().brushes {
        for (side, cut_kind) in splitting_sides(input, brush) {
            match cut_kind {
                CutKind::Areaportal => dividers.push((&brush.sides[side], PortalKind::Areaportal)),
                CutKind::Antiportal => dividers.push((&brush.sides[side], PortalKind::Antiportal)),
                _ => {}
            }
        }
    }
    let key = |plane: Plane| plane.positive().key();
    let mut on_plane: FxHashMap<PlaneKey, Vec<usize>> =
        dividers.iter().map(|(side, _)| (key(side.plane), Vec::new())).collect();
    for (index, portal) in space.portals.iter().enumerate() {
        let between_clusters = portal.leaves.iter().all(|&leaf| space.tree.leaf(leaf).cluster.is_some());
        if between_clusters && let Some(portals) = on_plane.get_mut(&key(portal.plane)) {
            portals.push(index);
        }
    }

    let mut areaportals = Vec::new();
    for (side, kind) in dividers {
        let edges = side.winding.edge_planes(side.plane.normal);
        let overlaps = |&index: &usize| {
            space.portals[index].winding.clone().behind_all(edges.clone(), tolerance::ON_PLANE).is_some()
        };
        let covered: Vec<usize> = on_plane[&key(side.plane)].iter().copied().filter(overlaps).collect();
        for &index in &covered {
            space.portals[index].kind = kind;
        }
        if kind == PortalKind::Areaportal {
            areaportals.push(AreaportalFace { side, portals: covered });
        }
    }
    areaportals
}

/// Gives each cluster an area, and returns the number of areas.
fn flood_areas(space: &mut DividedSpace, clusters: &[LeafId]) -> usize {
    let mut areas = 0;
    for &start in clusters {
        if space.tree.leaf(start).area.is_some() {
            continue;
        }
        let mut waiting = vec![start];
        while let Some(leaf) = waiting.pop() {
            if space.tree.leaf(leaf).area.is_none() && space.tree.leaf(leaf).cluster.is_some() {
                space.tree.leaf_mut(leaf).area = Some(areas);
                for index in space.exits.of(leaf) {
                    let portal = &space.portals[index];
                    if !portal.divides_areas() {
                        waiting.push(portal.beyond(leaf));
                    }
                }
            }
        }
        areas += 1;
    }
    areas as usize
}

fn useless_areaportal(space: &DividedSpace, face: &AreaportalFace) -> Option<Problem> {
    let AreaportalFace { side, portals } = face;
    let areas = |&portal: &usize| space.portals[portal].leaves.map(|leaf| space.tree.leaf(leaf).area);
    let problem = if portals.is_empty() {
        Problem::warning(Code::Areaportal, "This areaportal is not in open space, so it does nothing")
            .fix("Move it into its doorway, or delete it.")
    } else if portals.iter().map(areas).all(|[front, back]| front == back) {
        let problem =
            Problem::warning(Code::Areaportal, "This areaportal separates nothing: there is a way round it");
        let path = path_around(space, &space.portals[portals[0]]);
        Problem {
            path: path.unwrap_or_default(),
            ..problem.fix("Make it fill its doorway, and shut the way that the path shows.")
        }
    } else {
        return None;
    };
    Some(problem.blame(side.source).at(side.winding.center()))
}

/// A path from the front of a portal to its back that stays in one area.
fn path_around(space: &DividedSpace, portal: &Portal) -> Option<Vec<DVec3>> {
    let [front, back] = portal.leaves;
    let center = portal.winding.center();
    let offset = portal.plane.normal * PATH_OFFSET;
    let cost_factor = |portal: &Portal, _| (!portal.divides_areas()).then_some(1.0);
    let routes = Routes::spread(&space.portals, &space.exits, [(front, center + offset)], cost_factor);
    routes.path_to(back, center - offset)
}
