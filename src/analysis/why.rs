//! Why one cluster draws another, or does not.

use glam::DVec3;
use serde::Serialize;

use crate::compile::vis::{self, Beam, Graph};
use crate::geometry::{Winding, tolerance};
use crate::world::{ClusterId, Geometry, Portal, PortalKind, Pvs};

/// How many lines are tried before the PVS is said to be only conservative.
const MAX_LINES_TRIED: usize = 6000;
/// How far a sight line's ends are moved from the portals into their clusters, in units. The first that fits is used.
const END_DEPTHS: [f64; 4] = [24.0, 4.0, 0.5, 0.05];
/// The two steps of the R2 low-discrepancy sequence, which spreads points evenly over a square.
const R2_STEPS: [f64; 2] = [0.754_877_666, 0.569_840_291];
/// A sampled point is at least this share of the way from a polygon's edge to its middle.
const MIN_INSET: f64 = 1e-3;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Why {
    pub visible: bool,
    /// From the eye's cluster to the other one, or to where the beam dies.
    pub clusters: Vec<ClusterId>,
    /// A clear segment from the one cluster to the other.
    pub sight_line: Option<[DVec3; 2]>,
    /// The portal between each two of `clusters`.
    pub portals: Vec<Winding>,
    /// What is left of the view in each of `portals`.
    pub beams: Vec<Winding>,
    /// For what is not drawn, the portal that the beam cannot get through.
    pub missed: Option<Winding>,
    /// Whether it is the beam from the far end that dies. Both must arrive.
    pub is_from_far_end: bool,
}

/// `None` if either end is in no cluster.
pub fn explain(geometry: &Geometry, graph: &Graph, pvs: &Pvs, ends: [DVec3; 2]) -> Option<Why> {
    let from = geometry.cluster_at(ends[0])?;
    let to = geometry.cluster_at(ends[1])?;
    let pair = ClusterPair { geometry, graph, from, to };
    Some(if pvs.sees(from, to) { pair.why_drawn(ends) } else { pair.why_not_drawn(ends) })
}

/// The beams by which one source portal first gets to a cluster.
fn chain(beams: &[Beam], to: ClusterId) -> Option<Vec<Beam>> {
    let first_into = |cluster, before| beams[..before].iter().position(|beam: &Beam| beam.to == cluster);
    let last = first_into(to, beams.len())?;
    let steps = std::iter::successors(Some(last), |&later| first_into(beams[later].from, later));
    let mut chain: Vec<Beam> = steps.map(|step| beams[step].clone()).collect();
    chain.reverse();
    Some(chain)
}

/// The chain to a cluster from the first source portal that has one.
fn first_chain(sources: &[Vec<Beam>], to: ClusterId) -> Option<Vec<Beam>> {
    sources.iter().find_map(|beams| chain(beams, to))
}

/// Points spread over a polygon, the same on every run. Many lie near its corners, where grazing lines pass.
fn point_on(polygon: &Winding, seed: usize) -> DVec3 {
    let [along, inward] = R2_STEPS.map(|step| (seed as f64 * step).fract());
    let corner = seed % polygon.len();
    let on_edge = polygon[corner].lerp(polygon[(corner + 1) % polygon.len()], along.powi(2));
    on_edge.lerp(polygon.center(), inward.powi(3).max(MIN_INSET))
}

#[derive(Clone, Copy)]
struct ClusterPair<'a> {
    geometry: &'a Geometry,
    graph: &'a Graph,
    from: ClusterId,
    to: ClusterId,
}

impl ClusterPair<'_> {
    fn why_drawn(&self, ends: [DVec3; 2]) -> Why {
        if self.is_clear(ends) {
            return self.drawn_along(ends);
        }
        let sources = vis::beams_from(self.graph, self.from);
        match self.find_line(&sources, ends) {
            Some(line) => self.drawn_along(line),
            None => Why { visible: true, ..self.through(first_chain(&sources, self.to).unwrap_or_default()) },
        }
    }

    fn drawn_along(&self, line: [DVec3; 2]) -> Why {
        Why {
            visible: true,
            sight_line: Some(line),
            clusters: self.clusters_along(line),
            ..self.through(self.beams_along(line))
        }
    }

    fn why_not_drawn(&self, [start, goal]: [DVec3; 2]) -> Why {
        let sources = vis::beams_from(self.graph, self.from);
        if !sources.iter().flatten().any(|beam| beam.to == self.to) {
            return self.dead_end(&sources, start, goal);
        }
        let reversed = Self { from: self.to, to: self.from, ..*self };
        let far_sources = vis::beams_from(self.graph, self.to);
        Why { is_from_far_end: true, ..reversed.dead_end(&far_sources, goal, start) }
    }

    /// An answer that has only a chain of beams filled in.
    fn through(&self, chain: Vec<Beam>) -> Why {
        let mut clusters = vec![self.from];
        clusters.extend(chain.iter().map(|beam| beam.to));
        let (portals, beams) = chain.into_iter().map(|beam| (beam.portal, beam.polygon)).unzip();
        Why {
            visible: false,
            clusters,
            sight_line: None,
            portals,
            beams,
            missed: None,
            is_from_far_end: false,
        }
    }

    /// Whether a segment joins the two clusters and meets no wall or antiportal.
    fn is_clear(&self, [start, end]: [DVec3; 2]) -> bool {
        let geometry = self.geometry;
        let crosses = |portal: &Portal| {
            let [before, after] = [start, end].map(|point| portal.plane.distance(point));
            let at = start.lerp(end, before / (before - after));
            before * after < 0.0
                && portal.winding.nearest_point(at, &portal.plane).distance(at) < tolerance::DISTANCE
        };
        geometry.tree.is_clear(start, end)
            && geometry.cluster_at(start) == Some(self.from)
            && geometry.cluster_at(end) == Some(self.to)
            && !geometry.portals.iter().any(|portal| portal.kind == PortalKind::Antiportal && crosses(portal))
    }

    /// Aims from each source portal through the beams that arrive. One of the `wanted` ends is kept if it can be.
    fn find_line(&self, sources: &[Vec<Beam>], wanted: [DVec3; 2]) -> Option<[DVec3; 2]> {
        let mut beam_pairs = Vec::new();
        for beams in sources {
            for first in beams.iter().filter(|beam| beam.from == self.from) {
                let arriving = beams.iter().filter(|beam| beam.to == self.to);
                beam_pairs.extend(arriving.map(|last| (first, last)));
            }
        }
        let mut tries = (0..MAX_LINES_TRIED).zip(beam_pairs.iter().cycle());
        let line =
            tries.find_map(|(turn, (first, last))| self.try_line(first, last, turn / beam_pairs.len()))?;
        let with_wanted_end = [[wanted[0], line[1]], [line[0], wanted[1]]];
        Some(with_wanted_end.into_iter().find(|&nearer| self.is_clear(nearer)).unwrap_or(line))
    }

    /// The line through a point of each of two beams, if that line is clear.
    fn try_line(&self, first: &Beam, last: &Beam, seed: usize) -> Option<[DVec3; 2]> {
        let start = point_on(&first.polygon, seed);
        // Neighbours share their one portal.
        let are_neighbours = first.to == self.to;
        // The seed is scrambled, so that the two ends do not go round their polygons in step.
        let end = if are_neighbours { start } else { point_on(&last.polygon, seed * 7 + seed / 5 + 1) };
        let direction = if are_neighbours { first.normal } else { (end - start).try_normalize()? };
        let first_in = |cluster, points: [DVec3; 4]| {
            points.into_iter().find(|&point| self.geometry.cluster_at(point) == Some(cluster))
        };
        let line = [
            first_in(self.from, END_DEPTHS.map(|depth| start - direction * depth))?,
            first_in(self.to, END_DEPTHS.map(|depth| end + direction * depth))?,
        ];
        self.is_clear(line).then_some(line)
    }

    fn clusters_along(&self, [start, end]: [DVec3; 2]) -> Vec<ClusterId> {
        let tree = &self.geometry.tree;
        let mut clusters: Vec<ClusterId> =
            tree.leaves_along(start, end).filter_map(|(leaf, _)| tree.leaf(leaf).cluster).collect();
        clusters.dedup();
        clusters
    }

    /// How the view narrows through just the portals that a line passes.
    fn beams_along(&self, line: [DVec3; 2]) -> Vec<Beam> {
        if self.from == self.to {
            return Vec::new();
        }
        let geometry = self.geometry;
        let clusters = self.clusters_along(line);
        let is_passed = |portal: &&Portal| {
            let [a, b] = geometry.clusters_of(portal);
            clusters.array_windows().any(|step| *step == [a, b] || *step == [b, a])
        };
        let passed =
            Graph::through(geometry, geometry.portals.iter().chain(&geometry.slivers).filter(is_passed));
        let chain_in = |graph: &Graph| first_chain(&vis::beams_from(graph, self.from), self.to);
        // A line that runs through an edge skips a portal, and then the whole graph has to do.
        chain_in(&passed).or_else(|| chain_in(self.graph)).unwrap_or_default()
    }

    /// The beams that get furthest along the shortest way to a place, and the next portal of that way.
    fn dead_end(&self, sources: &[Vec<Beam>], start: DVec3, goal: DVec3) -> Why {
        let is_reached =
            |cluster| cluster == self.from || sources.iter().flatten().any(|beam| beam.to == cluster);
        let way = self.geometry.portals_between(start, goal, false).unwrap_or_default();
        for portal in way.into_iter().rev() {
            let Some(last) =
                self.geometry.clusters_of(portal).into_iter().find(|&cluster| is_reached(cluster))
            else {
                continue;
            };
            let shortest = if last == self.from {
                None
            } else {
                sources.iter().filter_map(|beams| chain(beams, last)).min_by_key(Vec::len)
            };
            return Why {
                missed: Some(portal.winding.clone()),
                ..self.through(shortest.unwrap_or_default())
            };
        }
        self.through(Vec::new())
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
