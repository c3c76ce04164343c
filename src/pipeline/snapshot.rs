//! All that is known about one save of a map.

use std::sync::Arc;

use serde::Serialize;

use crate::analysis::{Marks, limits};
use crate::assets::{Level, LevelKind};
use crate::compile::light::LightInput;
use crate::compile::vis;
use crate::formats::bsp::{Bsp, LumpSize};
use crate::problem::{Code, Problem};
use crate::progress::Stage;
use crate::world::{self, EncodedLight, Geometry, Lighting, Pvs};

/// It is cheap to clone.
#[derive(Clone)]
pub struct Snapshot {
    pub level: Arc<Level>,
    pub geometry: Arc<Geometry>,
    pub pvs: Option<Arc<Pvs>>,
    /// What the light stage made. A compiled map has only `light`.
    pub lighting: Option<Arc<Lighting>>,
    /// The light as the game gets it.
    pub light: Option<Arc<EncodedLight>>,
    /// The worst first, with their files and lines.
    pub problems: Arc<[Problem]>,
    pub seconds: Seconds,
    /// Whether every stage of the recipe has run.
    pub is_final: bool,
}

/// The wall-clock time of each stage. It is zero for one that has not run, and near zero for one that was reused.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Seconds {
    pub load: f64,
    pub bsp: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<f64>,
    pub vis: f64,
    pub light: f64,
}

impl Snapshot {
    pub(super) fn new(
        level: Arc<Level>,
        geometry: Geometry,
        pvs: Option<Arc<Pvs>>,
        light: Option<Arc<EncodedLight>>,
    ) -> Self {
        Self {
            level,
            geometry: geometry.into(),
            pvs,
            lighting: None,
            light,
            problems: Arc::default(),
            seconds: Seconds::default(),
            is_final: false,
        }
    }

    /// `found` is what the stages have come across so far.
    pub(super) fn bring_up_to_date(&mut self, found: &[Problem], seconds: Seconds) {
        let marks = Marks::new(&self.level, &self.geometry);
        let limits = limits::check_counts(&self.geometry, self.light.as_deref());
        let all = self.level.problems.iter().chain(found).chain(&limits);
        let mut problems: Vec<Problem> =
            all.map(|problem| self.level.locate(marks.apply(problem.clone()))).collect();
        problems.sort_by_key(|problem| (problem.severity, problem.code));
        // Whoever draws the problems can then tell at a glance that they are the same.
        if *problems != *self.problems {
            self.problems = problems.into();
        }
        self.seconds = seconds;
    }

    /// How long a stage took, if it has run.
    pub fn seconds_of(&self, stage: Stage) -> Option<f64> {
        match stage {
            Stage::Load => Some(self.seconds.load),
            Stage::Bsp => Some(self.seconds.bsp),
            Stage::Check => self.seconds.check,
            Stage::Vis => self.pvs.is_some().then_some(self.seconds.vis),
            Stage::Light => self.light.is_some().then_some(self.seconds.light),
            Stage::Advice => None,
        }
    }

    /// Whether it is a `.map`.
    pub fn has_source(&self) -> bool {
        self.level.has_source()
    }

    /// Whether it is a source that cannot be made into a `.bsp`.
    pub fn is_unsealed(&self) -> bool {
        self.has_source() && !self.geometry.is_sealed()
    }

    /// Whether vis has anything to work on.
    pub fn can_run_vis(&self) -> bool {
        self.has_source()
            && self.geometry.seal.has_inside()
            && self.geometry.clusters.len() <= vis::MAX_CLUSTERS
    }

    /// Whether it is a source with an inside, and something that would light that.
    pub fn can_be_lit(&self) -> bool {
        self.has_source()
            && self.geometry.seal.has_inside()
            && LightInput::new(&self.level, &self.geometry).has_light(&self.geometry)
    }

    /// The largest hole first.
    pub fn leaks(&self) -> impl Iterator<Item = &Problem> {
        self.problems.iter().filter(|problem| problem.code == Code::Leak)
    }

    pub fn to_bsp(&self) -> Bsp {
        world::to_bsp(&self.level, &self.geometry, self.pvs.as_deref(), self.light.as_deref())
    }

    pub fn lump_table(&self) -> Vec<LumpSize> {
        match &self.level.kind {
            LevelKind::Compiled(bsp) => bsp.lump_table(),
            LevelKind::Source | LevelKind::Model => self.to_bsp().lump_table(),
        }
    }
}
