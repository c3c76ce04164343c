//! Numbers the open leaves as clusters, and groups them into areas.

use rustc_hash::FxHashMap;

use super::layout::{Layout, Occupant};
use super::space::{Space, splitting_sides};
use crate::assets::Level;
use crate::geometry::{Plane, PlaneKey, tolerance};
use crate::problem::{Code, Problem, Severity, Source};
use crate::world::{BrushSide, CutKind, LeafId, OUTSIDE, Portal, PortalKind, Routes, Seal, Tree, World};

/// A world that has its tree and its entities, and no models yet.
pub fn number(
    level: &Level,
    mut space: Space,
    layout: &Layout,
    seal: Seal,
    problems: &mut Vec<Problem>,
) -> World {
    let clusters: Vec<LeafId> =
        space.tree.leaves_in_order().filter(|&leaf| !space.tree.leaf(leaf).opaque).collect();
    for (cluster, &leaf) in (0..).zip(&clusters) {
        space.tree.leaf_mut(leaf).cluster = Some(cluster);
    }
    let areaportals = mark_dividers(level, layout, &mut space);
    let areas = flood_areas(&mut space, &clusters);
    if seal.has_inside() {
        problems.extend(
            areaportals.iter().filter_map(|(side, portals)| useless_areaportal(&space, side, portals)),
        );
    }
    problems.extend(entities_in_solid(level, layout, &space.tree));

    let Space { mut tree, mut portals, mut slivers, .. } = space;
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
    World {
        materials: level.materials.clone(),
        entities: Vec::new(),
        models: Vec::new(),
        brushes: Vec::new(),
        surfaces: Vec::new(),
        instances: Vec::new(),
        fogs: Vec::new(),
        lighting: None,
        tree,
        portals,
        slivers,
        walls,
        clusters,
        areas,
        seal,
    }
}

/// Marks the portals that areaportal and antiportal faces overlap, whatever made their planes.
/// Returns each areaportal face with the indices of its portals.
fn mark_dividers<'a>(
    level: &Level,
    layout: &'a Layout,
    space: &mut Space,
) -> Vec<(&'a BrushSide, Vec<usize>)> {
    let mut dividers = Vec::new();
    for brush in &layout.models[0].brushes {
        dividers.extend(splitting_sides(level, brush).filter_map(|(side, kind)| match kind {
            CutKind::Areaportal => Some((&brush.sides[side], PortalKind::Areaportal)),
            CutKind::Antiportal => Some((&brush.sides[side], PortalKind::Antiportal)),
            _ => None,
        }));
    }
    let key = |plane: Plane| plane.positive().key();
    let mut on_plane: FxHashMap<PlaneKey, Vec<usize>> =
        dividers.iter().map(|(side, _)| (key(side.plane), Vec::new())).collect();
    for (index, portal) in space.portals.iter().enumerate() {
        let between_clusters = portal.leaves.iter().all(|&leaf| space.tree.leaf(leaf).cluster.is_some());
        if let Some(portals) = on_plane.get_mut(&key(portal.plane)).filter(|_| between_clusters) {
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
        covered.iter().for_each(|&index| space.portals[index].kind = kind);
        if kind == PortalKind::Areaportal {
            areaportals.push((side, covered));
        }
    }
    areaportals
}

fn flood_areas(space: &mut Space, clusters: &[LeafId]) -> usize {
    let mut areas = 0;
    for &start in clusters {
        if space.tree.leaf(start).area.is_some() {
            continue;
        }
        let mut waiting = vec![start];
        while let Some(leaf) = waiting.pop() {
            if space.tree.leaf(leaf).area.is_none() && space.tree.leaf(leaf).cluster.is_some() {
                space.tree.leaf_mut(leaf).area = Some(areas);
                waiting.extend(
                    space
                        .exits
                        .of(leaf)
                        .map(|portal| &space.portals[portal])
                        .filter(|portal| !portal.divides_areas())
                        .map(|portal| portal.beyond(leaf)),
                );
            }
        }
        areas += 1;
    }
    areas as usize
}

fn useless_areaportal(space: &Space, side: &BrushSide, portals: &[usize]) -> Option<Problem> {
    let areas = |&portal: &usize| space.portals[portal].leaves.map(|leaf| space.tree.leaf(leaf).area);
    let problem = if portals.is_empty() {
        Problem::warning(Code::Areaportal, "This areaportal is not in open space, so it does nothing")
            .fix("Move it into its doorway, or delete it.")
    } else if portals.iter().map(areas).all(|[front, back]| front == back) {
        let problem =
            Problem::warning(Code::Areaportal, "This areaportal separates nothing: there is a way round it");
        let (portal, toll) =
            (&space.portals[portals[0]], |portal: &Portal, _| (!portal.divides_areas()).then_some(1.0));
        let [from, to] = [0.5, -0.5].map(|off| portal.winding.center() + portal.plane.normal * off);
        let path = Routes::spread(&space.portals, &space.exits, [(portal.leaves[0], from)], toll)
            .path_to(portal.leaves[1], to);
        Problem {
            path: path.unwrap_or_default(),
            ..problem.fix("Make it fill its doorway, and shut the way that the path shows.")
        }
    } else {
        return None;
    };
    Some(problem.blame(side.source).at(side.winding.center()))
}

fn entities_in_solid(level: &Level, layout: &Layout, tree: &Tree) -> impl Iterator<Item = Problem> {
    layout.occupants.iter().filter(|occupant| occupant.open_leaf(tree).is_none()).filter_map(
        |&Occupant { entity, origin }| {
            let keys = &level.map.entity(entity).keys;
            let severity = match keys {
                // Its origin is only a handle, and is often sunk into the floor.
                _ if keys.is("misc_model") => return None,
                _ if keys.is_spawn() || keys.is_pickup() => Severity::Warning,
                _ => Severity::Note,
            };
            let problem = Problem::new(
                severity,
                Code::EntityInSolid,
                format!("{} (entity {entity}) is inside a solid", keys.classname()),
            );
            Some(problem.fix("Move it into open space.").blame(Source::Entity(entity)).at(origin))
        },
    )
}
