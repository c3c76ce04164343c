//! What each step does, in plain words and with the numbers of this compile.

use std::ops::Range;

use super::{Phase, Replay, ShownBrush, Step, StepKind, TreePass};
use crate::compile::bsp::{HINT_PRIORITY, SCORE_UNIT, SplitCandidate};
use crate::problem::{Source, counted, grouped, sentence};
use crate::world::{Cost, CostCounter, CutKind, NodeId, Seal};

impl Phase {
    pub const ALL: [Self; 8] = [
        Self::Split,
        Self::Fill,
        Self::Portal,
        Self::Flood,
        Self::Cull,
        Self::Rebuild,
        Self::Detail,
        Self::Vis,
    ];

    pub fn title(self) -> &'static str {
        match self {
            Self::Split => "Cut",
            Self::Fill => "Solid or air",
            Self::Portal => "Portals",
            Self::Flood => "Flood",
            Self::Cull => "Drop faces",
            Self::Rebuild => "Rebuild",
            Self::Detail => "Detail",
            Self::Vis => "Vis",
        }
    }
}

impl Replay {
    /// What the last step did, when `done` steps are done.
    pub fn sentence(&self, done: usize) -> String {
        let Some(step @ Step { pass, kind }) = self.step(done) else {
            return format!(
                "Nothing is cut yet: all of space is one cell. The compiler starts from the {} of {}.",
                counted(self.face_count(), "face"),
                counted(self.structure.len(), "brush")
            );
        };
        let tree_pass = &self.passes[*pass];
        let text = match kind {
            StepKind::Split(node) => split(tree_pass, *node),
            StepKind::Fill(run) => fill(tree_pass, run),
            StepKind::Portals(run) => portals(tree_pass, run),
            StepKind::Flood(run) => self.flood(tree_pass, run),
            StepKind::Verdict => self.verdict(*pass),
            StepKind::Cull => self.cull(),
            StepKind::Detail(run) => self.detail(run),
            StepKind::Beam(portal) => self.beam(*portal),
            StepKind::Pvs => self.pvs_sentence(),
        };
        match step.phase() {
            Phase::Rebuild if done == self.span(Phase::Rebuild).start => {
                let from = if self.geometry.is_sealed() {
                    "from only the faces that are left"
                } else {
                    "with the holes plugged"
                };
                format!("Rebuild: the tree is thrown away and built again, {from}. {text}")
            }
            Phase::Rebuild => format!("Rebuild. {}", sentence(text)),
            _ => text,
        }
    }

    fn face_count(&self) -> usize {
        self.structure.iter().map(|shown| shown.visible_parts.len()).sum()
    }

    fn flood(&self, pass: &TreePass, run: &Range<usize>) -> String {
        let flooded = |waves: Range<usize>| pass.waves[waves].iter().map(Vec::len).sum();
        match (run.start, run.len()) {
            (_, 0) => "No entity stands in the air, so there is nowhere for the flood to start.".into(),
            (0, 1) => format!(
                "The flood starts wherever an entity stands, such as a player or a light: in {}.",
                counted(flooded(0..1), "leaf")
            ),
            (0, _) => format!(
                "The flood starts where entities stand, and runs through the portals into {}.",
                counted(flooded(run.clone()), "leaf")
            ),
            _ => format!(
                "The flood runs on through portals into {} more. It now fills {}.",
                grouped(flooded(run.clone())),
                counted(flooded(0..run.end), "leaf")
            ),
        }
    }

    fn verdict(&self, number: usize) -> String {
        let pass = &self.passes[number];
        match pass.seal {
            Seal::Sealed if number > 0 => format!(
                "each flooded leaf is now a cluster: {}, joined by {}. This tree took {}, and the first took {}.",
                counted(self.geometry.clusters.len(), "cluster"),
                counted(self.geometry.portals.len(), "portal"),
                counted(pass.cuts.len(), "cut"),
                grouped(self.passes[0].cuts.len())
            ),
            Seal::Sealed => format!(
                "The flood has stopped without getting out, so the map is sealed. The air that stayed dry is outside, and is made solid: {}.",
                counted(pass.space.unreached.len().saturating_sub(1), "leaf")
            ),
            Seal::Leaks | Seal::Plugged => "The flood has got out into the void: a leak. Inside can no longer be told from outside. The red line shows the way out.".into(),
            Seal::Unknown => "With no walls, or no entity between them, inside cannot be told from outside.".into(),
        }
    }

    fn cull(&self) -> String {
        let all = self.face_count();
        let kept = self.structure.iter().flat_map(|shown| &shown.visible_parts).flatten().count();
        let dropped = all - kept;
        if self.passes[0].seal == Seal::Sealed {
            format!(
                "No player can see a face that has only solid in front of it, so {} of the {} drop away.",
                grouped(dropped),
                counted(all, "face")
            )
        } else {
            format!(
                "With no inside, the backs of the walls must be kept too. Only the {} of {} that are buried drop away.",
                grouped(dropped),
                counted(all, "face")
            )
        }
    }

    fn detail(&self, run: &Range<usize>) -> String {
        let still = format!(
            "It cuts nothing, so the count stays at {}.",
            counted(self.geometry.clusters.len(), "cluster")
        );
        match &self.detail[run.clone()] {
            [] => "Detail brushes would go in now, without making any cluster. This map has none.".into(),
            [ShownBrush { brush, .. }] => {
                let geometry = &self.geometry;
                let index = geometry
                    .brushes
                    .iter()
                    .position(|other| other.source == brush.source)
                    .unwrap_or_default() as u32;
                let touched = geometry
                    .clusters
                    .iter()
                    .filter(|&&leaf| geometry.tree.leaf(leaf).brushes.contains(&index));
                sentence(format!(
                    "{} is detail, and is only listed in the {} that it touches. {still}",
                    brush.source,
                    counted(touched.count(), "cluster")
                ))
            }
            some => format!(
                "Detail goes in: {} more, each only listed in the clusters that it touches. {still}",
                counted(some.len(), "brush")
            ),
        }
    }

    fn beam(&self, portal: usize) -> String {
        let Some(why) = self.chain.as_ref().map(|chain| &chain.why) else { return String::new() };
        let from = why.clusters[0];
        let to = why.clusters.get(portal + 1).copied().unwrap_or_default();
        match (portal, why.beams.get(portal)) {
            (0, _) => format!("Vis asks what can be seen from anywhere in cluster {from}, where a player starts. It looks out through one portal, into cluster {to}."),
            (1, Some(_)) => format!("Through a second portal it sees cluster {to}. Every line through both portals stays between the dashed separating planes."),
            (_, Some(beam)) => format!(
                "{:.0}% of the next portal is between the planes, so cluster {to} is seen too. New planes are drawn round that part.",
                (100.0 * beam.area() / why.portals[portal].area()).clamp(1.0, 100.0)
            ),
            (_, None) => "The next portal, in red, is wholly outside the view. No straight line gets there, so this chain ends.".into(),
        }
    }

    /// The clusters and the triangles that are drawn from the first spawn point.
    pub fn drawn_from_start(&self) -> Option<Cost> {
        let cluster = self.geometry.cluster_at(self.start?)?;
        let counter = CostCounter::new(&self.geometry);
        Some(counter.cost(cluster, self.pvs.as_ref()?.seen_from(cluster), &mut counter.scratch()))
    }

    fn pvs_sentence(&self) -> String {
        let Some(cost) = self.drawn_from_start() else {
            return "Vis cannot run on this map, so the game would draw all of it from everywhere.".into();
        };
        format!(
            "Vis follows every chain from every cluster, and the result is the PVS. From cluster {} the game draws {} of {}, and {} of {}.",
            cost.cluster,
            grouped(cost.clusters),
            counted(self.geometry.clusters.len(), "cluster"),
            grouped(cost.triangles),
            counted(self.geometry.counts().triangles, "triangle")
        )
    }
}

fn split(pass: &TreePass, id: NodeId) -> String {
    let node = pass.space.tree.node(id);
    let Some((best, rivals)) = pass.space.split_scores[id as usize].candidates.split_first() else {
        return format!(
            "Block cut at {}. The grid that _blocksize sets is cut first, whatever the map looks like.",
            node.plane
        );
    };
    let owner = best.cut.source.brush().map_or(best.cut.source, Source::Brush);
    let SplitCandidate { plane, score, coplanar, crossed, .. } = *best;
    let (what, extra) = match best.cut.kind {
        CutKind::Hint => ("the hint face", format!(", +{HINT_PRIORITY} for being a hint")),
        CutKind::Areaportal | CutKind::Antiportal => {
            ("the portal face", format!(", -{HINT_PRIORITY} so that it waits until last"))
        }
        CutKind::Structural | CutKind::Sky | CutKind::Block => ("a face", String::new()),
    };
    let way = match plane.axis() {
        Some(2) => "Level cut",
        _ => "Cut",
    };
    let mut sum = format!("+{} for {} in the plane", SCORE_UNIT * coplanar as i64, counted(coplanar, "face"));
    if crossed > 0 {
        sum += &format!(", -{} for slicing {}", SCORE_UNIT * crossed as i64, counted(crossed, "face"));
    }
    if plane.axis().is_some() {
        sum += &format!(", +{SCORE_UNIT} for lying along an axis");
    }
    let describe = |rival: &SplitCandidate| format!("{} with {}", rival.plane, rival.score);
    match rivals {
        [] => format!("{way} at {plane}, along {what} of {owner}: the only plane left in this cell."),
        [second, ..] => format!(
            "{way} at {plane}, along {what} of {owner}. It scores {score}: {sum}{extra}. Next best: {}.{}",
            rivals.iter().map(describe).collect::<Vec<_>>().join(", "),
            if second.score == score { " The first in the list wins a tie." } else { "" }
        ),
    }
}

fn fill(pass: &TreePass, run: &Range<usize>) -> String {
    let air = |run: Range<usize>| pass.leaves[run].iter().filter(|&&leaf| pass.is_air(leaf)).count();
    let all = pass.leaves.len();
    if run.end == all {
        let open = air(0..all);
        return format!(
            "Every leaf is wholly in a brush or wholly in the air: {} solid and {} air.",
            grouped(all - open),
            grouped(open)
        );
    }
    let now = match (run.len(), air(run.clone())) {
        (1, 0) => "This leaf is inside a brush, so it is solid.".into(),
        (1, _) => "This leaf is in no brush, so it is air.".into(),
        (count, air) => {
            format!("Of the next {}, solid: {}, air: {}.", grouped(count), grouped(count - air), grouped(air))
        }
    };
    format!(
        "A cell with no face left in it is a leaf. {now} That is {} of {}.",
        grouped(run.end),
        grouped(all)
    )
}

fn portals(pass: &TreePass, run: &Range<usize>) -> String {
    match pass.portals.len() {
        0 => "No two leaves of air touch, so there are no portals.".into(),
        all if run.end == all => format!(
            "Wherever two leaves of air touch there is a portal, an invisible opening: {} in all.",
            grouped(all)
        ),
        all => format!(
            "Wherever two leaves of air touch there is a portal, an invisible opening: {} of {} so far.",
            grouped(run.end),
            grouped(all)
        ),
    }
}
