//! Runs the stages in order. It is synchronous, and knows no thread, clock or disk.
//!
//! One rule decides what is reused: a product is kept for as long as its inputs are equal. `stages.rs` says
//! what each stage's inputs are.

use std::sync::Arc;

use super::cache::Cache;
use super::recipe::{Recipe, TreeRule};
use super::snapshot::Snapshot;
use super::stages::{Products, Run};
use crate::assets::{Level, Sources};
use crate::game::Game;
use crate::problem::Error;
use crate::progress::{Cancelled, Progress, Stage};
use crate::world::Seal;

/// Gives the seconds since any fixed moment.
pub type Clock = fn() -> f64;

/// What a compile has to show before it ends.
pub enum Update {
    /// Whether a source is sealed. It comes before any hole is looked for.
    Verdict(Seal),
    /// All that is known so far. One comes before each stage that has work to do.
    Partial(Snapshot),
}

pub struct Driver {
    clock: Clock,
    level: Cache<(Sources, Arc<Game>), Level>,
    products: Products,
}

impl Driver {
    pub fn new(clock: Clock) -> Self {
        Self { clock, level: Cache::default(), products: Products::default() }
    }

    pub fn compile(
        &self,
        sources: &Sources,
        recipe: &Recipe,
        progress: &Progress,
    ) -> Result<Snapshot, Error> {
        self.load_and_run(sources, Run::new(&self.products, recipe, progress, self.clock, None))
    }

    /// The same, for someone who is watching. Light that will take long is done roughly first.
    pub fn compile_live(
        &self,
        sources: &Sources,
        recipe: &Recipe,
        progress: &Progress,
        on_update: &mut dyn FnMut(Update),
    ) -> Result<Snapshot, Error> {
        self.load_and_run(sources, Run::new(&self.products, recipe, progress, self.clock, Some(on_update)))
    }

    /// For a level that is loaded already. The recipe's game and trial play no part.
    pub fn compile_level(
        &self,
        level: Arc<Level>,
        recipe: &Recipe,
        progress: &Progress,
    ) -> Result<Snapshot, Cancelled> {
        run_stages(level, Run::new(&self.products, recipe, progress, self.clock, None))
    }

    fn load_and_run(&self, sources: &Sources, mut run: Run) -> Result<Snapshot, Error> {
        run.progress.begin(Stage::Load, 1);
        let inputs = (sources.clone(), run.recipe.game.clone());
        let mut level = match self.level.get(&inputs) {
            Some(level) => level,
            None => self.level.store(inputs, sources.load(&run.recipe.game)?),
        };
        if let Some(trial) = run.recipe.trial.as_ref().filter(|trial| trial.text.0.bytes == level.file.bytes)
        {
            level = level.changed(&trial.changes.0).into();
        }
        run.seconds.load = run.lap();
        Ok(run_stages(level, run)?)
    }
}

/// The whole pipeline.
fn run_stages(level: Arc<Level>, mut run: Run) -> Result<Snapshot, Cancelled> {
    let recipe = run.recipe;
    let wants_best_tree = recipe.tree == TreeRule::Best;

    let mut snapshot = run.geometry(level)?;
    if !recipe.checks.is_empty() {
        run.check(&mut snapshot)?;
    }
    if snapshot.can_run_vis() && (recipe.vis || wants_best_tree) {
        run.vis(&mut snapshot)?;
        if wants_best_tree && snapshot.geometry.is_sealed() {
            run.best_tree(&mut snapshot)?;
        }
        if !recipe.vis {
            // It served only to compare the trees.
            snapshot.pvs = None;
        }
    }
    if let Some(quality) = recipe.light.filter(|_| snapshot.can_be_lit()) {
        run.light(&mut snapshot, quality)?;
    }
    Ok(run.finish(snapshot))
}
