//! A real compile, recorded, as a list of steps.
//!
//! Each node, leaf and portal knows after how many steps it appears. So any moment can be shown
//! without playing those before it.

mod pass;
mod sentences;
mod sight;

use std::ops::Range;
use std::sync::Arc;

use glam::DVec3;
use serde::Serialize;

pub use self::pass::{LeafState, Pass};
pub use self::sight::Sight;
use super::leaks;
use crate::assets::Level;
use crate::compile::vis::{self, Graph};
use crate::compile::{self, Compiled};
use crate::geometry::Winding;
use crate::problem::Code;
use crate::progress::{Cancelled, Progress};
use crate::world::{Brush, NodeId, Pvs, Seal, World};

/// Leaves, portals and detail brushes are each shown in no more steps than this.
const MOST_STEPS: usize = 24;

pub struct Replay {
    pub level: Arc<Level>,
    pub world: World,
    pub pvs: Option<Arc<Pvs>>,
    /// The first tree, and the one that is built again if there is one.
    pub passes: Vec<Pass>,
    pub steps: Vec<Step>,
    /// The world's own, each with the part of each side that faces open space.
    pub structure: Vec<Solid>,
    pub detail: Vec<Solid>,
    /// Where the flood starts.
    pub entities: Vec<DVec3>,
    /// The eye of the first player.
    pub start: Option<DVec3>,
    /// The height at which a slice shows most: a little above that eye, and off the grid that floors are built on.
    pub height: f64,
    /// From an entity to the void.
    pub leak: Vec<DVec3>,
    pub sight: Option<Sight>,
}

pub type Solid = (Brush, Vec<Option<Winding>>);

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// Its place in [`Replay::passes`].
    pub pass: usize,
    pub deed: Deed,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Deed {
    Split(NodeId),
    /// Some of [`Pass::leaves`].
    Fill(Range<usize>),
    /// Some of [`Pass::portals`].
    Portals(Range<usize>),
    /// Some of [`Pass::waves`].
    Flood(Range<usize>),
    /// The flood has stopped, or escaped.
    Verdict,
    Cull,
    /// Some of [`Replay::detail`].
    Detail(Range<usize>),
    /// Through this many portals of the chain, and then one more.
    Beam(usize),
    Pvs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    Split,
    Fill,
    Portal,
    Flood,
    Cull,
    Rebuild,
    Detail,
    Vis,
}

impl Deed {
    pub fn phase(&self) -> Phase {
        match self {
            Self::Split(_) => Phase::Split,
            Self::Fill(_) => Phase::Fill,
            Self::Portals(_) => Phase::Portal,
            Self::Flood(_) | Self::Verdict => Phase::Flood,
            Self::Cull => Phase::Cull,
            Self::Detail(_) => Phase::Detail,
            Self::Beam(_) | Self::Pvs => Phase::Vis,
        }
    }
}

impl Step {
    pub fn phase(&self) -> Phase {
        Some(self.deed.phase()).filter(|&own| self.pass == 0 || own > Phase::Cull).unwrap_or(Phase::Rebuild)
    }
}

/// Cuts a count into at most `most` runs. There is always one.
fn runs(count: usize, most: usize) -> impl Iterator<Item = Range<usize>> {
    let size = count.div_ceil(most).max(1);
    (0..count.max(1)).step_by(size).map(move |start| start..count.min(start + size))
}

impl Replay {
    /// Vis is not run again if a `known` world has the same portals.
    pub fn record(
        level: Arc<Level>,
        known: Option<(&World, &Arc<Pvs>)>,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let survey = compile::recorded_survey(&level, progress)?;
        let solids = survey.layout.world().brushes.iter().cloned().zip(survey.visible_parts());
        let (mut detail, structure): (Vec<Solid>, _) = solids.partition(|(brush, _)| brush.is_detail());
        detail.retain(|(_, faces)| faces.iter().any(Option::is_some));
        let mut entities: Vec<DVec3> = survey.layout.occupants.iter().map(|own| own.probe()).collect();
        let (first, seal) = (survey.space.clone(), survey.seal);
        let Compiled { world, problems, recorded } = leaks::finish(survey, progress)?;
        let leak =
            problems.into_iter().find(|own| own.code == Code::Leak).map(|own| own.path).unwrap_or_default();

        let mut steps = Vec::new();
        let mut passes = vec![Pass::new(first, seal, &entities, (0, MOST_STEPS), &mut steps)];
        entities.retain(|&at| passes[0].is_air(passes[0].space.tree.leaf_at(at)));
        steps.push(Step { pass: 0, deed: Deed::Cull });
        if let Some(space) = recorded.filter(|_| world.seal.has_inside()) {
            let inside: Vec<DVec3> =
                entities.iter().copied().filter(|&at| world.cluster_at(at).is_some()).collect();
            passes.push(Pass::new(space, Seal::Sealed, &inside, (1, 1), &mut steps));
        }

        let graph = Graph::of(&world);
        let pvs = match known {
            _ if !world.seal.has_inside() || world.clusters.len() > vis::MAX_CLUSTERS => None,
            Some((known, pvs)) if Graph::of(known) == graph => Some(pvs.clone()),
            _ => Some(Arc::new(vis::solve(&graph, progress)?)),
        };
        let start = world.viewpoints().first().copied();
        let bounds = passes[0].space.tree.bounds;
        let height =
            start.map_or(bounds.center().z, |eye| (eye.z + 40.0).min(bounds.max.z - 40.0)).floor() + 0.3;
        let sight = pvs.as_ref().and_then(|pvs| Sight::choose(&world, &graph, pvs, start?, height));
        let beams = (0..sight.as_ref().map_or(0, Sight::steps)).map(Deed::Beam);
        let last = runs(detail.len(), MOST_STEPS).map(Deed::Detail).chain(beams).chain([Deed::Pvs]);
        steps.extend(last.map(|deed| Step { pass: passes.len() - 1, deed }));
        Ok(Self { level, world, pvs, passes, steps, structure, detail, entities, start, height, leak, sight })
    }

    /// The last of so many steps.
    pub fn step(&self, done: usize) -> Option<&Step> {
        self.steps.get(done.checked_sub(1)?)
    }

    pub fn pass(&self, done: usize) -> &Pass {
        &self.passes[self.step(done).map_or(0, |step| step.pass)]
    }

    /// How many steps are done after each of a phase's. It is empty if that has none.
    pub fn span(&self, phase: Phase) -> Range<usize> {
        self.steps.partition_point(|step| step.phase() < phase) + 1
            ..self.steps.partition_point(|step| step.phase() <= phase) + 1
    }

    /// The detail that is in after so many steps.
    pub fn detail_in(&self, done: usize) -> &[Solid] {
        match self.step(done) {
            Some(Step { deed: Deed::Detail(run), .. }) => &self.detail[..run.end],
            Some(step) if step.phase() == Phase::Vis => &self.detail,
            _ => &[],
        }
    }
}
