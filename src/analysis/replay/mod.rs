//! A real compile, recorded, as a list of steps.
//!
//! Each node, leaf and portal knows after how many steps it appears. So any moment can be shown
//! without playing those before it.

mod chain;
mod pass;
mod sentences;

use std::ops::Range;
use std::sync::Arc;

use glam::DVec3;
use serde::Serialize;

pub use self::chain::PortalChain;
pub use self::pass::{LeafState, TreePass};
use super::leaks;
use crate::assets::Level;
use crate::compile::bsp::{self, Compiled};
use crate::compile::vis::{self, Graph};
use crate::geometry::{Bounds, Winding};
use crate::problem::Code;
use crate::progress::{Cancelled, Progress};
use crate::world::{Brush, Geometry, NodeId, Pvs, Seal};

/// Leaves, portals and detail brushes are each shown in no more steps than this.
const MAX_STEPS_PER_PHASE: usize = 24;
/// The slice is this many units above the first player's eye, and at least as far below the top of the map.
const SLICE_ABOVE_EYE: f64 = 40.0;
/// The slice is this far above a whole unit, so that it lies in no floor.
const SLICE_OFF_GRID: f64 = 0.3;

pub struct Replay {
    pub level: Arc<Level>,
    pub geometry: Geometry,
    pub pvs: Option<Arc<Pvs>>,
    /// The first tree, and the one that is built again if there is one.
    pub passes: Vec<TreePass>,
    pub steps: Vec<Step>,
    /// The structural and the detail brushes of worldspawn.
    pub structure: Vec<ShownBrush>,
    pub detail: Vec<ShownBrush>,
    /// Where the flood starts.
    pub entities: Vec<DVec3>,
    /// The eye of the first player.
    pub start: Option<DVec3>,
    /// The height at which a slice shows most: a little above that eye, and off the grid that floors are built on.
    pub height: f64,
    /// From an entity to the void.
    pub leak: Vec<DVec3>,
    /// The chain of portals that vis is shown along.
    pub chain: Option<PortalChain>,
}

pub struct ShownBrush {
    pub brush: Brush,
    /// By side, the part that faces open space.
    pub visible_parts: Vec<Option<Winding>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// An index into [`Replay::passes`].
    pub pass: usize,
    pub kind: StepKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StepKind {
    Split(NodeId),
    /// Some of [`TreePass::leaves`].
    Fill(Range<usize>),
    /// Some of [`TreePass::portals`].
    Portals(Range<usize>),
    /// Some of [`TreePass::waves`].
    Flood(Range<usize>),
    /// The flood has stopped, or escaped.
    Verdict,
    Cull,
    /// Some of [`Replay::detail`].
    Detail(Range<usize>),
    /// The view through the portal of the chain that has this index.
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

impl StepKind {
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
        let phase = self.kind.phase();
        if self.pass > 0 && phase <= Phase::Cull { Phase::Rebuild } else { phase }
    }
}

/// Cuts a count into at most `max_runs` runs. There is always at least one.
fn runs(count: usize, max_runs: usize) -> impl Iterator<Item = Range<usize>> {
    let size = count.div_ceil(max_runs).max(1);
    (0..count.max(1)).step_by(size).map(move |start| start..count.min(start + size))
}

fn slice_height(start: Option<DVec3>, map: Bounds) -> f64 {
    let height = match start {
        Some(eye) => (eye.z + SLICE_ABOVE_EYE).min(map.max.z - SLICE_ABOVE_EYE),
        None => map.center().z,
    };
    height.floor() + SLICE_OFF_GRID
}

impl Replay {
    /// Vis is not run again if the `known` geometry has the same portals.
    pub fn record(
        level: Arc<Level>,
        known: Option<(&Geometry, &Arc<Pvs>)>,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let first_pass = bsp::recorded_first_pass(&level, progress)?;
        let mut structure = Vec::new();
        let mut detail = Vec::new();
        for (brush, visible_parts) in
            first_pass.layout.world().brushes.iter().cloned().zip(first_pass.visible_parts())
        {
            if !brush.is_detail() {
                structure.push(ShownBrush { brush, visible_parts });
            } else if visible_parts.iter().any(Option::is_some) {
                detail.push(ShownBrush { brush, visible_parts });
            }
        }
        let mut entities: Vec<DVec3> =
            first_pass.layout.occupants.iter().map(|occupant| occupant.probe()).collect();
        let first_space = first_pass.space.clone();
        let first_seal = first_pass.seal;
        let Compiled { geometry, problems, recorded, .. } = leaks::finish(first_pass, progress)?;
        let first_leak = problems.into_iter().find(|problem| problem.code == Code::Leak);
        let leak = first_leak.map(|problem| problem.path).unwrap_or_default();

        let mut steps = Vec::new();
        let mut passes = vec![TreePass::new(first_space, first_seal, &entities, 0, &mut steps)];
        entities.retain(|&at| passes[0].is_air(passes[0].space.tree.leaf_at(at)));
        steps.push(Step { pass: 0, kind: StepKind::Cull });
        if let Some(space) = recorded.filter(|_| geometry.seal.has_inside()) {
            let inside: Vec<DVec3> =
                entities.iter().copied().filter(|&at| geometry.cluster_at(at).is_some()).collect();
            passes.push(TreePass::new(space, Seal::Sealed, &inside, 1, &mut steps));
        }

        let graph = Graph::of(&geometry);
        let pvs = match known {
            _ if !geometry.seal.has_inside() || geometry.clusters.len() > vis::MAX_CLUSTERS => None,
            Some((known, pvs)) if Graph::of(known) == graph => Some(pvs.clone()),
            _ => Some(Arc::new(vis::solve(&graph, progress)?)),
        };
        let start = geometry.viewpoints().first().copied();
        let height = slice_height(start, passes[0].space.tree.bounds);
        let chain = pvs.as_ref().and_then(|pvs| PortalChain::choose(&geometry, &graph, pvs, start?, height));

        let detail_steps = runs(detail.len(), MAX_STEPS_PER_PHASE).map(StepKind::Detail);
        let beam_steps = (0..chain.as_ref().map_or(0, PortalChain::steps)).map(StepKind::Beam);
        for kind in detail_steps.chain(beam_steps).chain([StepKind::Pvs]) {
            steps.push(Step { pass: passes.len() - 1, kind });
        }
        Ok(Self {
            level,
            geometry,
            pvs,
            passes,
            steps,
            structure,
            detail,
            entities,
            start,
            height,
            leak,
            chain,
        })
    }

    /// The last step, when `done` steps are done.
    pub fn step(&self, done: usize) -> Option<&Step> {
        self.steps.get(done.checked_sub(1)?)
    }

    pub fn pass(&self, done: usize) -> &TreePass {
        &self.passes[self.step(done).map_or(0, |step| step.pass)]
    }

    /// The values of `done` whose last step is in a phase. The range is empty if the phase has no steps.
    pub fn span(&self, phase: Phase) -> Range<usize> {
        let before = self.steps.partition_point(|step| step.phase() < phase);
        let through = self.steps.partition_point(|step| step.phase() <= phase);
        before + 1..through + 1
    }

    /// The detail brushes that have been added after `done` steps.
    pub fn detail_in(&self, done: usize) -> &[ShownBrush] {
        match self.step(done) {
            Some(Step { kind: StepKind::Detail(run), .. }) => &self.detail[..run.end],
            Some(step) if step.phase() == Phase::Vis => &self.detail,
            _ => &[],
        }
    }
}
