//! Why one cluster draws another, or does not.

use glam::DVec3;
use serde::Serialize;

use crate::compile::vis::{self, Beam, Graph};
use crate::geometry::{Winding, tolerance};
use crate::world::{ClusterId, Portal, PortalKind, Pvs, World};

/// How many lines are tried before the PVS is said to be only careful.
const TRIES: usize = 6000;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Why {
    pub visible: bool,
    /// From the eye's cluster to the other one, or to where the beam dies.
    pub clusters: Vec<ClusterId>,
    /// A clear segment from the one cluster to the other.
    pub sight_line: Option<[DVec3; 2]>,
    /// The portal between each two of `clusters`.
    pub portals: Vec<Winding>,
    /// What is left of the view in each of those.
    pub beams: Vec<Winding>,
    /// For what is not drawn, the portal that the beam cannot get through.
    pub missed: Option<Winding>,
    /// Whether it is the beam from the far end that dies. Both must arrive.
    pub is_from_far_end: bool,
}

/// `None` if either end is in no cluster.
pub fn explain(world: &World, graph: &Graph, pvs: &Pvs, ends: [DVec3; 2]) -> Option<Why> {
    let (from, to) = (world.cluster_at(ends[0])?, world.cluster_at(ends[1])?);
    let asked = Question { world, graph, from, to };
    let (sources, visible) = (std::cell::LazyCell::new(|| vis::beams_from(graph, from)), pvs.sees(from, to));
    let sight_line = visible
        .then(|| asked.is_clear(ends).then_some(ends).or_else(|| asked.find_line(&sources, ends)))
        .flatten();
    let (mut missed, mut is_from_far_end) = (None, false);
    let beams = match sight_line {
        Some(line) => asked.beams_along(line),
        None if visible => sources.iter().find_map(|beams| chain(beams, to)).unwrap_or_default(),
        None => {
            is_from_far_end = sources.iter().flatten().any(|beam| beam.to == to);
            let back = Question { from: to, to: from, ..asked };
            let beams;
            (beams, missed) = if is_from_far_end {
                back.dead_end(&vis::beams_from(graph, to), [ends[1], ends[0]])
            } else {
                asked.dead_end(&sources, ends)
            };
            beams
        }
    };
    let clusters = match sight_line {
        Some(line) => asked.clusters_along(line),
        None => [if is_from_far_end { to } else { from }]
            .into_iter()
            .chain(beams.iter().map(|beam| beam.to))
            .collect(),
    };
    let (portals, beams) = beams.into_iter().map(|beam| (beam.portal, beam.polygon)).unzip();
    Some(Why { visible, clusters, sight_line, portals, beams, missed, is_from_far_end })
}

/// The beams by which one source first gets to a cluster.
fn chain(beams: &[Beam], to: ClusterId) -> Option<Vec<Beam>> {
    let into = |cluster, before| beams[..before].iter().position(|beam: &Beam| beam.to == cluster);
    let steps = std::iter::successors(Some(into(to, beams.len())?), |&later| into(beams[later].from, later));
    let mut chain: Vec<Beam> = steps.map(|step| beams[step].clone()).collect();
    chain.reverse();
    Some(chain)
}

/// Points spread over a polygon, the same on every run. Many lie near its corners, where the last lines are.
fn point_on(polygon: &Winding, seed: usize) -> DVec3 {
    let share = |step: f64| (seed as f64 * step).fract();
    let corner = seed % polygon.len();
    let on_rim = polygon[corner].lerp(polygon[(corner + 1) % polygon.len()], share(0.754_877_666).powi(2));
    on_rim.lerp(polygon.center(), share(0.569_840_291).powi(3).max(1e-3))
}

#[derive(Clone, Copy)]
struct Question<'a> {
    world: &'a World,
    graph: &'a Graph,
    from: ClusterId,
    to: ClusterId,
}

impl Question<'_> {
    fn is_clear(&self, [start, end]: [DVec3; 2]) -> bool {
        let world = self.world;
        let are_ends =
            || [start, end].map(|point| world.cluster_at(point)) == [Some(self.from), Some(self.to)];
        let crosses = |portal: &Portal| {
            let [before, after] = [start, end].map(|point| portal.plane.distance(point));
            let at = start.lerp(end, before / (before - after));
            before * after < 0.0
                && portal.winding.nearest_point(at, &portal.plane).distance(at) < tolerance::DISTANCE
        };
        world.tree.is_clear(start, end)
            && are_ends()
            && !world.portals.iter().any(|portal| portal.kind == PortalKind::Antiportal && crosses(portal))
    }

    /// Aims from each source through the beams that arrive, and then keeps the ends as far inside as it can.
    fn find_line(&self, sources: &[Vec<Beam>], wanted: [DVec3; 2]) -> Option<[DVec3; 2]> {
        let aims = sources.iter().flat_map(|beams| {
            let starts = beams.iter().filter(|beam| beam.from == self.from);
            starts
                .flat_map(|start| beams.iter().filter(|beam| beam.to == self.to).map(move |end| (start, end)))
        });
        let aims: Vec<_> = aims.collect();
        let line = (0..TRIES).zip(aims.iter().cycle()).find_map(|(turn, (first, last))| {
            let seed = turn / aims.len();
            let (start, end) =
                (point_on(&first.polygon, seed), point_on(&last.polygon, seed * 7 + seed / 5 + 1));
            // Neighbours share their one portal.
            let along = if first.to == self.to { first.normal } else { (end - start).try_normalize()? };
            let end = if first.to == self.to { start } else { end };
            let reaches = [24.0, 4.0, 0.5, 0.05].map(|by| along * by);
            let start = reaches
                .into_iter()
                .map(|by| start - by)
                .find(|&point| self.world.cluster_at(point) == Some(self.from))?;
            let end = reaches
                .into_iter()
                .map(|by| end + by)
                .find(|&point| self.world.cluster_at(point) == Some(self.to))?;
            self.is_clear([start, end]).then_some([start, end])
        })?;
        [[wanted[0], line[1]], [line[0], wanted[1]]]
            .into_iter()
            .find(|&nearer| self.is_clear(nearer))
            .or(Some(line))
    }

    fn clusters_along(&self, [start, end]: [DVec3; 2]) -> Vec<ClusterId> {
        let tree = &self.world.tree;
        let mut clusters: Vec<ClusterId> =
            tree.leaves_along(start, end).filter_map(|(leaf, _)| tree.leaf(leaf).cluster).collect();
        clusters.dedup();
        clusters
    }

    /// How the view narrows through just the portals that a line passes.
    fn beams_along(&self, line: [DVec3; 2]) -> Vec<Beam> {
        let (world, clusters) = (self.world, self.clusters_along(line));
        let is_step = |portal: &&Portal| {
            let [a, b] = world.clusters_of(portal);
            clusters.array_windows().any(|step| *step == [a, b] || *step == [b, a])
        };
        let sources = vis::beams_from(
            &Graph::through(world, world.portals.iter().chain(&world.slivers).filter(is_step)),
            self.from,
        );
        // A line that runs through an edge skips a portal, and then the whole flow has to do.
        let own = sources.iter().find_map(|beams| chain(beams, self.to));
        let any = || vis::beams_from(self.graph, self.from).iter().find_map(|beams| chain(beams, self.to));
        if self.from == self.to { Vec::new() } else { own.or_else(any).unwrap_or_default() }
    }

    /// The beams that get furthest along the shortest way to a place, and the next portal of that way.
    fn dead_end(&self, sources: &[Vec<Beam>], [start, goal]: [DVec3; 2]) -> (Vec<Beam>, Option<Winding>) {
        let world = self.world;
        let way = world.portals_between(start, goal, false).unwrap_or_default();
        let is_reached =
            |cluster| cluster == self.from || sources.iter().flatten().any(|beam| beam.to == cluster);
        let Some(portal) =
            way.into_iter().rev().find(|portal| world.clusters_of(portal).into_iter().any(is_reached))
        else {
            return Default::default();
        };
        let last =
            world.clusters_of(portal).into_iter().find(|&cluster| is_reached(cluster)).unwrap_or(self.from);
        let beams = sources
            .iter()
            .filter(|_| last != self.from)
            .filter_map(|beams| chain(beams, last))
            .min_by_key(Vec::len);
        (beams.unwrap_or_default(), Some(portal.winding.clone()))
    }
}

impl Why {
    /// The answer in a sentence or two.
    pub fn verdict(&self) -> String {
        let portals = crate::problem::counted(self.clusters.len() - 1, "portal");
        match (self.visible, self.sight_line, &self.missed) {
            (true, ..) if self.clusters.len() == 1 && self.sight_line.is_some() => {
                "It is drawn: both are in the same cluster.".into()
            }
            (true, Some(_), _) => format!(
                "It is drawn: a sight line joins the two clusters, through {portals}. Vis counts every place in a cluster, and looks through detail."
            ),
            (true, None, _) => {
                "It is drawn, but no sight line was found. The PVS is only being careful.".into()
            }
            (false, _, Some(_)) => {
                let end = if self.is_from_far_end {
                    "from there back to the eye"
                } else {
                    "from the eye's cluster"
                };
                format!(
                    "It is not drawn: the beam {end} dies after {portals}, in cluster {}.",
                    self.clusters[self.clusters.len() - 1]
                )
            }
            (false, _, None) => "It is not drawn: no portals lead there.".into(),
        }
    }
}
