//! The graph of another compiler's `.bsp` and `.prt`.

use super::graph::{Graph, Opening, Reach};
use crate::formats::bsp::Bsp;
use crate::formats::portal_file::PortalFile;
use crate::geometry::Plane;
use crate::problem::{Code, Fallible, Problem};
use crate::world::{Child, NodeId, Tree};

/// A portal this far from the plane between its clusters was made for another tree.
const STRAY: f64 = 1.0;

impl Graph {
    pub fn of_files(bsp: &Bsp, file: &PortalFile) -> Fallible<Self> {
        let stale = |reason: String| {
            let problem = Problem::error(Code::File, format!("The portal file is not this .bsp's: {reason}"));
            problem.fix("Run the BSP stage again, which writes both.")
        };
        let tree = Tree::from_bsp(bsp);
        // Each cluster's place in the tree: its parent, and which side of that it is on.
        let mut places: Vec<(u32, (NodeId, usize))> = Vec::new();
        for (node, side) in (0..tree.nodes.len() as NodeId).flat_map(|node| [(node, 0), (node, 1)]) {
            if let Child::Leaf(leaf) = tree.node(node).children[side] {
                places.extend(tree.leaf(leaf).cluster.map(|cluster| (cluster, (node, side))));
            }
        }
        // A cluster can be a whole branch, and then any of its leaves will do.
        places.sort_unstable();
        places.dedup_by_key(|place| place.0);
        if !places.iter().map(|place| place.0 as usize).eq(0..file.clusters) {
            return Err(stale(format!(
                "it has {} clusters, and the tree has {}",
                file.clusters,
                places.len()
            ))
            .into());
        }
        let openings = file.portals.iter().map(|portal| {
            let (node, side) = fork_between(&tree, portal.clusters.map(|cluster| places[cluster as usize].1));
            let plane: Plane = tree.node(node).plane;
            if portal.winding.iter().any(|&corner| plane.distance(corner).abs() > STRAY) {
                return Err(stale("a portal is not between its two clusters".into())
                    .on_line(portal.line)
                    .into());
            }
            // The tree says which way it faces, since a winding with a very short edge can be written backward.
            let plane = if side == 0 { plane } else { plane.flipped() };
            let is_backward = portal.winding.normal().dot(plane.normal) < 0.0;
            let winding = if is_backward { portal.winding.reversed() } else { portal.winding.clone() };
            Ok(Opening { winding, plane, clusters: portal.clusters, is_sky: portal.sky })
        });
        let openings: Vec<Opening> = openings.collect::<Fallible<_>>()?;
        Ok(Self::new(&tree, file.clusters, &openings, Reach::of(&bsp.entity_keys()[0])))
    }
}

/// The node at which the ways to two places part, and the side that the first is on.
fn fork_between(tree: &Tree, [mut a, mut b]: [(NodeId, usize); 2]) -> (NodeId, usize) {
    // Parents come before their children, so the later node is not the fork.
    while a.0 != b.0 {
        let deeper = if a.0 > b.0 { &mut a } else { &mut b };
        let parent = tree.node(deeper.0).parent.unwrap_or(0);
        *deeper = (parent, usize::from(tree.node(parent).children[1] == Child::Node(deeper.0)));
    }
    a
}
