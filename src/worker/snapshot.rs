//! The stages in order, each giving a result that never changes again.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use glam::DVec3;
use serde::Serialize;

use crate::assets::{Level, MapFile};
use crate::compile::{self, vis};
use crate::problem::Problem;
use crate::progress::{Cancelled, Progress, Stage};
use crate::world::{Pvs, World};

/// All that is known about one save of a map. It is cheap to clone.
#[derive(Clone)]
pub struct Snapshot {
    pub level: Arc<Level>,
    pub world: Arc<World>,
    pub pvs: Option<Arc<Pvs>>,
    /// The worst first, with their files and lines.
    pub problems: Arc<[Problem]>,
    pub seconds: Seconds,
}

/// Wall-clock time of each stage. It is zero for one that has not run.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Seconds {
    pub load: f64,
    pub bsp: f64,
    pub vis: f64,
    pub light: f64,
}

#[derive(Debug)]
pub enum Stopped {
    Cancelled,
    /// The map cannot be read at all.
    Failed(Box<Problem>),
}

impl From<Cancelled> for Stopped {
    fn from(Cancelled: Cancelled) -> Self {
        Self::Cancelled
    }
}

impl From<Box<Problem>> for Stopped {
    fn from(problem: Box<Problem>) -> Self {
        Self::Failed(problem)
    }
}

/// The last result of vis. An edit that leaves the portals alone gets it back at once.
#[derive(Default)]
pub struct VisCache(Option<(vis::Graph, Arc<Pvs>)>);

impl Snapshot {
    /// Loads a map and runs the BSP stage.
    pub fn compile(map: &MapFile, games: &[PathBuf], progress: &Progress) -> Result<Self, Stopped> {
        progress.begin(Stage::Load, 1);
        let start = Instant::now();
        let level = Level::load(map, games)?;
        let load = start.elapsed().as_secs_f64();

        let compiled = compile::bsp(&level, progress)?;
        let problems = level.problems.iter().cloned().chain(compiled.problems);
        let mut problems: Vec<Problem> = problems.map(|problem| level.locate(problem)).collect();
        problems.sort_by_key(|problem| (problem.severity, problem.code));
        let seconds = Seconds { load, bsp: start.elapsed().as_secs_f64() - load, ..Seconds::default() };
        Ok(Self {
            level: level.into(),
            world: compiled.world.into(),
            pvs: None,
            problems: problems.into(),
            seconds,
        })
    }

    /// How long a stage took, if it has run.
    pub fn seconds_of(&self, stage: Stage) -> Option<f64> {
        match stage {
            Stage::Load => Some(self.seconds.load),
            Stage::Bsp => Some(self.seconds.bsp),
            Stage::Vis => self.pvs.as_ref().map(|_| self.seconds.vis),
        }
    }

    /// Whether vis has anything to work on.
    pub fn can_run_vis(&self) -> bool {
        self.world.sealed && self.world.clusters.len() <= vis::MOST_CLUSTERS
    }

    /// Adds the PVS, if the map can have one.
    pub fn with_vis(mut self, cache: &mut VisCache, progress: &Progress) -> Result<Self, Cancelled> {
        if self.can_run_vis() {
            let start = Instant::now();
            let graph = vis::Graph::of(&self.world);
            let pvs = match &cache.0 {
                Some((known, pvs)) if *known == graph => pvs.clone(),
                _ => Arc::new(vis::solve(&graph, progress)?),
            };
            cache.0 = Some((graph, pvs.clone()));
            (self.pvs, self.seconds.vis) = (Some(pvs), start.elapsed().as_secs_f64());
        }
        Ok(self)
    }

    /// The way from an entity to the void, for each leak.
    pub fn leak_paths(&self) -> impl Iterator<Item = &[DVec3]> {
        self.problems.iter().map(|problem| &problem.path[..]).filter(|path| !path.is_empty())
    }
}
