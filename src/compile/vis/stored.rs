//! The graph of another compiler's `.bsp` and `.prt`.

use super::graph::{Graph, InputPortal};
use crate::assets::WorldKeys;
use crate::formats::bsp::Bsp;
use crate::formats::portal_file::PortalFile;
use crate::geometry::Plane;
use crate::problem::{Code, Fallible, Problem};
use crate::world::{Child, NodeId, Tree};

/// A portal this many world units from the plane between its clusters was made for another tree.
const MAX_PORTAL_OFFSET: f64 = 1.0;

/// One of a node's two children.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Branch {
    node: NodeId,
    /// 0 is the front.
    side: usize,
}

impl Graph {
    pub fn of_files(bsp: &Bsp, file: &PortalFile) -> Fallible<Self> {
        let stale = |reason: String| {
            let problem = Problem::error(Code::File, format!("The portal file is not this .bsp's: {reason}"));
            problem.fix("Run the BSP stage again, which writes both.")
        };
        let tree = Tree::from_bsp(bsp);
        let branches = cluster_branches(&tree);
        if !branches.iter().map(|&(cluster, _)| cluster as usize).eq(0..file.clusters) {
            let reason = format!("it has {} clusters, and the tree has {}", file.clusters, branches.len());
            return Err(stale(reason).into());
        }
        let portals = file.portals.iter().map(|portal| {
            let Branch { node, side } =
                fork_between(&tree, portal.clusters.map(|cluster| branches[cluster as usize].1));
            let plane: Plane = tree.node(node).plane;
            if portal.winding.iter().any(|&corner| plane.distance(corner).abs() > MAX_PORTAL_OFFSET) {
                return Err(stale("a portal is not between its two clusters".into())
                    .on_line(portal.line)
                    .into());
            }
            // The tree says which way it faces, since a winding with a very short edge can be written backward.
            let plane = if side == 0 { plane } else { plane.flipped() };
            let is_backward = portal.winding.normal().dot(plane.normal) < 0.0;
            let winding = if is_backward { portal.winding.reversed() } else { portal.winding.clone() };
            Ok(InputPortal { winding, plane, clusters: portal.clusters, is_sky: portal.sky })
        });
        let portals: Vec<InputPortal> = portals.collect::<Fallible<_>>()?;
        Ok(Self::new(&tree, file.clusters, &portals, WorldKeys::of(&bsp.entity_keys()[0]).far_plane))
    }
}

/// Each cluster with the branch that leads to it, in order of cluster.
fn cluster_branches(tree: &Tree) -> Vec<(u32, Branch)> {
    let mut branches = Vec::new();
    for node in 0..tree.nodes.len() as NodeId {
        for (side, child) in tree.node(node).children.into_iter().enumerate() {
            if let Child::Leaf(leaf) = child
                && let Some(cluster) = tree.leaf(leaf).cluster
            {
                branches.push((cluster, Branch { node, side }));
            }
        }
    }
    // A cluster can be a whole subtree, and then any of its leaves will do.
    branches.sort_unstable();
    branches.dedup_by_key(|(cluster, _)| *cluster);
    branches
}

/// The branch toward `a`, at the node where the paths from the root to `a` and `b` part.
fn fork_between(tree: &Tree, [mut a, mut b]: [Branch; 2]) -> Branch {
    // Parents come before their children, so the later node is not the fork.
    while a.node != b.node {
        let deeper = if a.node > b.node { &mut a } else { &mut b };
        let parent = tree.node(deeper.node).parent.unwrap_or(0);
        let side = usize::from(tree.node(parent).children[1] == Child::Node(deeper.node));
        *deeper = Branch { node: parent, side };
    }
    a
}
