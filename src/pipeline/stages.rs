//! What each stage is made from, and so when its last product can be used again.
//!
//! A stage's inputs are of two kinds. Those that are known beforehand are a struct, which is compared. Those that
//! the stage looks up as it runs, which are images and the reach of floods, are recorded in its product and are
//! looked up again.

use std::sync::Arc;

use super::cache::Cache;
use super::driver::{Clock, Update};
use super::recipe::Recipe;
use super::snapshot::{Seconds, Snapshot};
use crate::analysis::{self, leaks, limits};
use crate::assets::{BspInput, FileLog, GameKeys, Level, LevelKind};
use crate::compile::bsp::{self, BestTree, Compiled, Flood};
use crate::compile::light::{self, LightInput, Quality};
use crate::compile::vis::{self, Graph};
use crate::formats::bsp::Bsp;
use crate::geometry::Bounds;
use crate::problem::{Code, EntityId, Problem};
use crate::progress::{Cancelled, Progress};
use crate::same::Same;
use crate::world::{EncodedLight, Entity, Geometry, Lighting, Model, Partition, Pvs};

/// Light that takes fewer seconds than this needs no rough result first.
const QUICK_LIGHT_SECONDS: f64 = 0.3;

/// Each run of the BSP stage makes a new [`Partition`], so one stands for all the brushes and surfaces made with it.
type BspIdentity = Same<Partition>;

#[derive(Default)]
pub(super) struct Products {
    bsp: Cache<BspInputs, BspProduct>,
    checks: Cache<CheckInputs, CheckProduct>,
    vis: Cache<Graph, Pvs>,
    best_tree: Cache<BspIdentity, BestTree>,
    light: Cache<LightInputs, LightProduct>,
}

#[derive(PartialEq)]
struct BspInputs {
    source: Arc<BspInput>,
    compiled: Option<Same<Bsp>>,
}

struct BspProduct {
    geometry: Geometry,
    problems: Vec<Problem>,
    strays: Vec<EntityId>,
    floods: Vec<Flood>,
    /// Leaks are explained by where each entity is, so only a sealed map can do without these.
    entities: Arc<[GameKeys]>,
    /// What a compiled map brings with it.
    stored_pvs: Option<Arc<Pvs>>,
    stored_light: Option<Arc<EncodedLight>>,
}

#[derive(PartialEq)]
struct CheckInputs {
    bsp: BspIdentity,
    entities: Vec<Entity>,
    codes: Vec<Code>,
}

struct CheckProduct {
    problems: Vec<Problem>,
    images: FileLog,
}

#[derive(PartialEq)]
struct LightInputs {
    bsp: BspIdentity,
    /// Entities' keys say where these are.
    models: Vec<Model>,
    pvs: Option<Same<Pvs>>,
    keys: LightInput,
    quality: Quality,
}

struct LightProduct {
    lighting: Arc<Lighting>,
    encoded: Arc<EncodedLight>,
    images: FileLog,
    seconds: f64,
}

/// One pass through the stages.
pub(super) struct Run<'a, 'listener> {
    pub recipe: &'a Recipe,
    pub progress: &'a Progress,
    pub seconds: Seconds,
    products: &'a Products,
    on_update: Option<&'listener mut dyn FnMut(Update)>,
    /// What the stages have come across, as yet without lines.
    found: Vec<Problem>,
    clock: Clock,
    lap_start: f64,
}

impl<'a, 'listener> Run<'a, 'listener> {
    pub fn new(
        products: &'a Products,
        recipe: &'a Recipe,
        progress: &'a Progress,
        clock: Clock,
        on_update: Option<&'listener mut dyn FnMut(Update)>,
    ) -> Self {
        let seconds = Seconds::default();
        Self { recipe, progress, seconds, products, on_update, found: Vec::new(), clock, lap_start: clock() }
    }

    pub fn geometry(&mut self, level: Arc<Level>) -> Result<Snapshot, Cancelled> {
        self.progress.check()?;
        let compiled =
            if let LevelKind::Compiled(bsp) = &level.kind { Some(Same(bsp.clone())) } else { None };
        let inputs = BspInputs { source: level.bsp_input.clone(), compiled };
        let still_holds = |product: &Arc<BspProduct>| {
            (product.geometry.is_sealed() || product.entities == level.entities)
                && floods_hold(&product.floods, &level)
        };
        let product = match self.products.bsp.get(&inputs).filter(still_holds) {
            Some(product) => product,
            None => {
                let mut product = self.make_geometry(&level)?;
                product.problems.extend(limits::check_patches(&product.geometry));
                self.products.bsp.store(inputs, product)
            }
        };

        let geometry = product.geometry.clone().with_entities_of(&level);
        self.found.extend(product.problems.iter().cloned());
        if level.has_source() {
            self.found.extend(bsp::entities_in_solid(&level, &geometry.tree, &product.strays));
        }
        if !matches!(level.kind, LevelKind::Model) {
            self.found.extend(limits::check_loading(&level, &geometry));
        }
        self.seconds.bsp = self.lap();
        Ok(Snapshot::new(level, geometry, product.stored_pvs.clone(), product.stored_light.clone()))
    }

    fn make_geometry(&mut self, level: &Level) -> Result<BspProduct, Cancelled> {
        let from_source = |Compiled { geometry, problems, floods, strays, .. }| BspProduct {
            geometry,
            problems,
            strays,
            floods,
            entities: level.entities.clone(),
            stored_pvs: None,
            stored_light: None,
        };
        Ok(match &level.kind {
            LevelKind::Source => {
                let first_pass = bsp::first_pass(level, self.progress)?;
                self.send(|| Update::Verdict(first_pass.seal));
                from_source(leaks::finish(first_pass, self.progress)?)
            }
            // It has no brushes to seal it or to give it a size, and that is no fault.
            LevelKind::Model => {
                let mut compiled = Compiled { problems: Vec::new(), ..bsp::compile(level, self.progress)? };
                let bounds: Bounds =
                    compiled.geometry.surfaces.iter().map(|surface| surface.mesh.bounds()).collect();
                if !bounds.is_empty() {
                    compiled.geometry.models[0].bounds = bounds;
                }
                from_source(compiled)
            }
            LevelKind::Compiled(bsp) => {
                let geometry = Geometry::from_bsp(bsp, level);
                BspProduct {
                    stored_pvs: Pvs::from_bsp(bsp, geometry.clusters.len()).map(Arc::new),
                    stored_light: Some(EncodedLight::from_bsp(bsp, level, &geometry).into()),
                    geometry,
                    problems: Vec::new(),
                    strays: Vec::new(),
                    floods: Vec::new(),
                    entities: level.entities.clone(),
                }
            }
        })
    }

    pub fn check(&mut self, snapshot: &mut Snapshot) -> Result<(), Cancelled> {
        let level = snapshot.level.clone();
        let geometry = snapshot.geometry.for_play();
        let codes = &self.recipe.checks;
        let inputs = CheckInputs {
            bsp: identity(&geometry),
            entities: geometry.entities.clone(),
            codes: codes.clone(),
        };
        let product = match self
            .products
            .checks
            .get(&inputs)
            .filter(|product| product.images.holds_for(&level.files))
        {
            Some(product) => product,
            None => {
                self.before_work(snapshot)?;
                let is_wanted = |code| codes.contains(&code);
                let (problems, images) = level.files.logged(|files| {
                    analysis::check(&geometry, files, level.has_source(), is_wanted, self.progress)
                });
                self.products.checks.store(inputs, CheckProduct { problems: problems?, images })
            }
        };
        self.found.extend(product.problems.iter().cloned());
        self.seconds.check = Some(self.lap());
        Ok(())
    }

    pub fn vis(&mut self, snapshot: &mut Snapshot) -> Result<(), Cancelled> {
        let graph = Graph::of(&snapshot.geometry);
        let pvs = match self.products.vis.get(&graph) {
            Some(pvs) => pvs,
            None => {
                self.before_work(snapshot)?;
                let pvs = vis::solve(&graph, self.progress)?;
                self.products.vis.store(graph, pvs)
            }
        };
        snapshot.pvs = Some(pvs);
        self.seconds.vis = self.lap();
        Ok(())
    }

    pub fn best_tree(&mut self, snapshot: &mut Snapshot) -> Result<(), Cancelled> {
        let Some(pvs) = snapshot.pvs.clone() else { return Ok(()) };
        let level = snapshot.level.clone();
        let inputs = identity(&snapshot.geometry);
        let best = match self.products.best_tree.get(&inputs).filter(|best| floods_hold(&best.floods, &level))
        {
            Some(best) => best,
            None => {
                self.before_work(snapshot)?;
                self.products
                    .best_tree
                    .store(inputs, bsp::best_tree(&level, &snapshot.geometry, &pvs, self.progress)?)
            }
        };
        if let Some((geometry, pvs)) = &best.better {
            snapshot.geometry = geometry.clone().with_entities_of(&level).into();
            snapshot.pvs = Some(pvs.clone());
        }
        self.seconds.vis += self.lap();
        Ok(())
    }

    pub fn light(&mut self, snapshot: &mut Snapshot, quality: Quality) -> Result<(), Cancelled> {
        let inputs = LightInputs {
            bsp: identity(&snapshot.geometry),
            models: snapshot.geometry.models.clone(),
            pvs: snapshot.pvs.clone().map(Same),
            keys: LightInput::new(&snapshot.level, &snapshot.geometry),
            quality,
        };
        let product = match self
            .products
            .light
            .get(&inputs)
            .filter(|product| product.images.holds_for(&snapshot.level.files))
        {
            Some(product) => product,
            None => {
                self.before_work(snapshot)?;
                if self.wants_rough_light(&inputs) {
                    snapshot.light = Some(self.make_light(snapshot, &inputs.keys, Quality::ROUGH)?.encoded);
                    self.before_work(snapshot)?;
                    self.lap();
                }
                let product = self.make_light(snapshot, &inputs.keys, quality)?;
                self.products.light.store(inputs, product)
            }
        };
        snapshot.lighting = Some(product.lighting.clone());
        snapshot.light = Some(product.encoded.clone());
        self.seconds.light = self.lap();
        Ok(())
    }

    /// Where only walls have moved, or the quality has changed, the last light is a better stand-in than a rough one.
    fn wants_rough_light(&self, inputs: &LightInputs) -> bool {
        let is_slow_relight = |last: &LightInputs, product: &Arc<LightProduct>| {
            last.bsp == inputs.bsp && last.keys != inputs.keys && product.seconds > QUICK_LIGHT_SECONDS
        };
        self.on_update.is_some() && self.products.light.inspect(is_slow_relight).unwrap_or(true)
    }

    fn make_light(
        &self,
        snapshot: &Snapshot,
        keys: &LightInput,
        quality: Quality,
    ) -> Result<LightProduct, Cancelled> {
        let start = (self.clock)();
        let Snapshot { level, geometry, pvs, .. } = snapshot;
        let progress = self.progress;
        let (lighting, images) = level
            .files
            .logged(|files| light::light(keys, geometry, pvs.as_deref(), files, quality, progress));
        let lighting = lighting?;
        let encoded = EncodedLight::new(&lighting, geometry).into();
        Ok(LightProduct { lighting: lighting.into(), encoded, images, seconds: (self.clock)() - start })
    }

    pub fn finish(self, mut snapshot: Snapshot) -> Snapshot {
        snapshot.bring_up_to_date(&self.found, self.seconds);
        snapshot.is_final = true;
        snapshot
    }

    /// Shows what there is, since the next result will take a while.
    fn before_work(&mut self, snapshot: &mut Snapshot) -> Result<(), Cancelled> {
        self.progress.check()?;
        if self.on_update.is_some() {
            snapshot.bring_up_to_date(&self.found, self.seconds);
            self.send(|| Update::Partial(snapshot.clone()));
        }
        self.progress.check()
    }

    /// The time that the listener takes belongs to no stage.
    fn send(&mut self, update: impl FnOnce() -> Update) {
        let Some(on_update) = &mut self.on_update else { return };
        let start = (self.clock)();
        on_update(update());
        self.lap_start += (self.clock)() - start;
    }

    /// The seconds since the last lap ended.
    pub fn lap(&mut self) -> f64 {
        let now = (self.clock)();
        now - std::mem::replace(&mut self.lap_start, now)
    }
}

fn identity(geometry: &Geometry) -> BspIdentity {
    Same(geometry.partition.clone())
}

fn floods_hold(floods: &[Flood], level: &Level) -> bool {
    let occupants = bsp::occupants(level);
    floods.iter().all(|flood| flood.is_same_from(&occupants))
}
