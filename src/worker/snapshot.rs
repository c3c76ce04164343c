//! The stages in order, each giving a result that never changes again.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use serde::Serialize;

use super::relight::relit_entities;
use crate::analysis::{self, Marks, leaks, limits, unsupported};
use crate::assets::{Kind, Level, MapFile};
use crate::compile::{self, Compiled, light, vis};
use crate::formats::bsp::LumpSize;
use crate::geometry::Bounds;
use crate::problem::{Code, Fallible, Problem};
use crate::progress::{Cancelled, Progress, Stage};
use crate::world::{Pvs, Seal, World};

/// All that is known about one save of a map. It is cheap to clone.
#[derive(Clone)]
pub struct Snapshot {
    pub level: Arc<Level>,
    pub world: Arc<World>,
    pub pvs: Option<Arc<Pvs>>,
    /// The worst first, with their files and lines.
    pub problems: Arc<[Problem]>,
    pub seconds: Seconds,
    /// The problems that compiling and checking came on, as yet without lines.
    found: Arc<[Problem]>,
}

/// Wall-clock time of each stage. It is zero for one that has not run.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Seconds {
    pub load: f64,
    pub bsp: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<f64>,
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

/// A level, and how long it took to read.
pub struct Loaded {
    pub level: Level,
    pub seconds: f64,
}

impl Loaded {
    pub fn new(map: &MapFile, games: &[PathBuf], progress: &Progress) -> Fallible<Self> {
        progress.begin(Stage::Load, 1);
        let start = Instant::now();
        Ok(Self { level: Level::load(map, games)?, seconds: start.elapsed().as_secs_f64() })
    }
}

impl Snapshot {
    /// Loads a map and runs the BSP stage. A compiled map is taken as it is, with its PVS.
    pub fn compile(map: &MapFile, games: &[PathBuf], progress: &Progress) -> Result<Self, Stopped> {
        Ok(Self::of(Loaded::new(map, games, progress)?, drop, progress)?)
    }

    pub fn of(
        Loaded { level, seconds: load }: Loaded,
        on_verdict: impl FnOnce(Seal),
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let start = Instant::now();
        let (world, pvs, problems) = match &level.kind {
            Kind::Compiled(bsp) => {
                let world = World::from_bsp(bsp, &level);
                let pvs = Pvs::from_bsp(bsp, world.clusters.len());
                (world, pvs.map(Arc::new), Vec::new())
            }
            // It has no brushes to seal it or to give it a size.
            Kind::Model => {
                let mut world = leaks::finish(compile::survey(&level, progress)?, progress)?.world;
                let bounds: Bounds = world.surfaces.iter().map(|surface| surface.mesh.bounds()).collect();
                world.models[0].bounds = if bounds.is_empty() { world.models[0].bounds } else { bounds };
                (world, None, Vec::new())
            }
            Kind::Source => {
                let survey = compile::survey(&level, progress)?;
                on_verdict(survey.seal);
                let Compiled { world, problems, .. } = leaks::finish(survey, progress)?;
                (world, None, problems)
            }
        };
        let (level, world) = (level.into(), world.into());
        let seconds = Seconds { load, bsp: start.elapsed().as_secs_f64(), ..Seconds::default() };
        Ok(Self { level, world, pvs, problems: Arc::default(), seconds, found: Arc::default() }
            .with_problems(problems))
    }

    /// The same result for a later save in which only lights differ. Any other save is given back.
    pub fn with_lights_of(&self, loaded: Loaded) -> Result<Self, Box<Loaded>> {
        let Some(entities) = relit_entities(&self.level, &self.world, &loaded.level) else {
            return Err(loaded.into());
        };
        let world = World { entities, ..World::clone(&self.world) }.into();
        Ok(Self { world, ..self.clone() }.with_text_of(loaded))
    }

    /// The same result for a later save that compiles alike, and may have other lines or marks.
    pub fn with_text_of(self, loaded: Loaded) -> Self {
        let seconds = Seconds { load: loaded.seconds, check: Some(0.0), ..Seconds::default() };
        Self { level: loaded.level.into(), seconds, ..self }.with_problems(Vec::new())
    }

    /// Adds the problems that take searching for. Work that no `wanted` code needs is skipped.
    pub fn with_checks(
        mut self,
        wanted: impl Fn(Code) -> bool + Sync,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let start = Instant::now();
        let problems = analysis::check(&self.level, &self.world, wanted, progress)?;
        self.seconds.check = Some(start.elapsed().as_secs_f64());
        Ok(self.with_problems(problems))
    }

    fn with_problems(self, more: Vec<Problem>) -> Self {
        let marks = Marks::new(&self.level, &self.world);
        let found: Arc<[Problem]> = self.found.iter().cloned().chain(more).collect();
        let cheap = [unsupported::check(&self.level), limits::check(&self.world)].concat();
        let all = self.level.problems.iter().chain(&*found).chain(&cheap);
        let mut problems: Vec<_> = all.map(|own| self.level.locate(marks.apply(own.clone()))).collect();
        problems.sort_by_key(|problem| (problem.severity, problem.code));
        Self { problems: problems.into(), found, ..self }
    }

    /// How long a stage took, if it has run.
    pub fn seconds_of(&self, stage: Stage) -> Option<f64> {
        match stage {
            Stage::Load => Some(self.seconds.load),
            Stage::Bsp => Some(self.seconds.bsp),
            Stage::Check => self.seconds.check,
            Stage::Vis => self.pvs.as_ref().map(|_| self.seconds.vis),
            Stage::Light => self.world.lighting.as_ref().map(|_| self.seconds.light),
            Stage::Advice => None,
        }
    }

    /// Whether it is a `.map`.
    pub fn has_source(&self) -> bool {
        matches!(self.level.kind, Kind::Source)
    }

    /// Whether it is a source that cannot be made into a `.bsp`.
    pub fn is_unsealed(&self) -> bool {
        self.has_source() && !self.world.is_sealed()
    }

    pub fn lump_table(&self) -> Vec<LumpSize> {
        match &self.level.kind {
            Kind::Compiled(bsp) => bsp.lump_table(),
            Kind::Source | Kind::Model => self.world.to_bsp(self.pvs.as_deref()).lump_table(),
        }
    }

    /// Whether vis has anything to work on.
    pub fn can_run_vis(&self) -> bool {
        self.has_source() && self.world.seal.has_inside() && self.world.clusters.len() <= vis::MAX_CLUSTERS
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

    /// With the tree that draws least, if vis has run and there is a better one than q3map2's.
    pub fn with_best_tree(self, progress: &Progress) -> Result<Self, Cancelled> {
        let Some(pvs) = self.pvs.as_ref().filter(|_| self.has_source() && self.world.is_sealed()) else {
            return Ok(self);
        };
        let start = Instant::now();
        let best = compile::best_tree(&self.level, &self.world, pvs, progress)?;
        let seconds = Seconds { vis: self.seconds.vis + start.elapsed().as_secs_f64(), ..self.seconds };
        Ok(match best {
            Some((Compiled { world, .. }, pvs)) => {
                Self { world: world.into(), pvs: Some(pvs.into()), seconds, ..self }
            }
            None => Self { seconds, ..self },
        })
    }

    /// Whether it is a source with an inside, and something that would light that.
    pub fn can_be_lit(&self) -> bool {
        self.has_source() && self.world.seal.has_inside() && light::has_light(&self.world)
    }

    /// Adds lightmaps, vertex light and the grid, if the map can have them.
    pub fn with_light(mut self, quality: light::Quality, progress: &Progress) -> Result<Self, Cancelled> {
        if self.can_be_lit() {
            let start = Instant::now();
            self.world = light::light(
                &self.level,
                Arc::unwrap_or_clone(self.world),
                self.pvs.as_deref(),
                quality,
                progress,
            )?
            .into();
            self.seconds.light = start.elapsed().as_secs_f64();
        }
        Ok(self)
    }

    /// The largest hole first.
    pub fn leaks(&self) -> impl Iterator<Item = &Problem> {
        self.problems.iter().filter(|problem| problem.code == Code::Leak)
    }
}
