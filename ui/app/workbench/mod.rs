//! The LOD workbench: one container at a time, tuned while its levels switch.

mod edits;
mod levels;
mod panel;
mod range_bar;

use std::path::PathBuf;

use self::edits::Edits;
use super::job::Job;
use crate::analysis::lod::Pop;
use crate::assets::{Container, ModelAsset};
use crate::formats::lod::Block;
use crate::problem::{EntityId, Error};
use crate::scene::{Focus, LodSelector, Vantage};
use crate::world::{Geometry, Instance, Moment};

/// A list shows no more nodes, so that a frame costs the same however many there are.
const MAX_LISTED_NODES: usize = 48;
const DEFAULT_MAX_POP_PIXELS: f64 = 200.0;

pub struct Workbench {
    pub tints_levels: bool,
    edits: Edits,
    /// An instance, and the index of one of its model's containers if that has any.
    chosen: Option<(EntityId, usize)>,
    /// The level that shows at any distance. Levels are counted from the nearest.
    forced_level: Option<usize>,
    /// The level that shows in a second picture, beside the first.
    compared_level: Option<usize>,
    /// One for each picture. It is `None` when they need making again.
    selectors: Option<Vec<LodSelector>>,
    /// By a model's path and a container's block.
    pops: Job<(String, Block), MeasuredPops>,
    max_pop_pixels: f64,
    /// The length of the range bar's axis, which holds still during a drag.
    span_during_drag: Option<f64>,
    last_save: Option<Result<PathBuf, Error>>,
}

struct MeasuredPops {
    /// What was measured. The container may have been edited since.
    block: Block,
    pops: Vec<Pop>,
}

impl Default for Workbench {
    fn default() -> Self {
        Self {
            tints_levels: true,
            edits: Edits::default(),
            chosen: None,
            forced_level: None,
            compared_level: None,
            selectors: None,
            pops: Job::default(),
            max_pop_pixels: DEFAULT_MAX_POP_PIXELS,
            span_during_drag: None,
            last_save: None,
        }
    }
}

impl Workbench {
    pub fn world_changed(&mut self, geometry: &Geometry) {
        self.edits.apply(geometry);
        if self.instance(geometry).is_none() {
            self.chosen = None;
        }
        self.selectors = None;
        self.pops = Job::default();
    }

    pub fn has_unsaved_changes(&self) -> bool {
        !self.edits.is_empty()
    }

    /// Chooses an instance's container that has a node as its dummy or as a mesh, or else its first container.
    pub fn choose_by_node(&mut self, geometry: &Geometry, entity: EntityId, node: Option<usize>) {
        let Some(instance) = geometry.instance(entity) else { return };
        let has_node = |container: &Container| {
            container.node == node
                || container.members.iter().flatten().any(|member| Some(member.node) == node)
        };
        let index = self.edits.containers(&instance.asset).iter().position(has_node);
        self.choose(entity, index.unwrap_or(0));
    }

    fn choose(&mut self, entity: EntityId, container: usize) {
        if self.chosen != Some((entity, container)) {
            self.chosen = Some((entity, container));
            self.release_levels();
            self.last_save = None;
        }
    }

    /// Goes back to one picture, whose level is chosen by distance.
    fn release_levels(&mut self) {
        self.forced_level = None;
        self.compared_level = None;
        self.selectors = None;
    }

    pub fn undo(&mut self, geometry: &Geometry) {
        self.edits.undo(geometry);
        self.selectors = None;
    }

    pub fn redo(&mut self, geometry: &Geometry) {
        self.edits.redo(geometry);
        self.selectors = None;
    }

    /// To be called every frame. Returns whether the picture needs drawing again.
    pub fn update(&mut self, geometry: &Geometry, is_open: bool, vantage: &Vantage, moment: Moment) -> bool {
        if !is_open && (self.forced_level.is_some() || self.compared_level.is_some()) {
            self.release_levels();
        }
        let is_stale = self.selectors.is_none();
        if is_stale {
            let mut selectors = vec![self.selector(geometry, self.forced_level)];
            if self.compared_level.is_some() {
                selectors.push(self.selector(geometry, self.compared_level));
            }
            self.selectors = Some(selectors);
        }
        if is_open && self.chosen.is_none() {
            let first = geometry.instances.first().map(|instance| (instance.entity, 0));
            self.chosen = self.selectors()[0].nearest_to_view(geometry, vantage, moment).or(first);
        }
        is_stale
    }

    fn selector(&self, geometry: &Geometry, forced_level: Option<usize>) -> LodSelector {
        let mut selector = LodSelector::with(geometry, |instance| self.edits.containers(&instance.asset));
        if let Some(chosen) = self.chosen
            && let Some(level) = forced_level
        {
            selector.force(chosen, level);
        }
        selector
    }

    /// One for each picture, from the left.
    pub fn selectors(&self) -> &[LodSelector] {
        self.selectors.as_deref().unwrap_or_default()
    }

    pub fn chosen(&self) -> Option<(EntityId, usize)> {
        self.chosen
    }

    /// For each picture, the level that it shows at any distance.
    pub fn forced_levels(&self) -> [Option<usize>; 2] {
        [self.forced_level, self.compared_level]
    }

    pub fn focus(&self, geometry: &Geometry, moment: Moment) -> Option<Focus> {
        self.selectors().first()?.focus(geometry, self.chosen?, moment)
    }

    fn instance<'a>(&self, geometry: &'a Geometry) -> Option<&'a Instance> {
        let (entity, _) = self.chosen?;
        geometry.instance(entity)
    }

    fn container(&self, asset: &ModelAsset) -> Option<Container> {
        let (_, index) = self.chosen?;
        self.edits.containers(asset).get(index).cloned()
    }

    /// The caller begins an undo step first, unless this is a further move of a drag.
    fn set_block(&mut self, geometry: &Geometry, asset: &ModelAsset, dummy: &str, block: Block) {
        self.edits.set(geometry, asset, dummy, block);
        self.selectors = None;
        self.last_save = None;
    }
}
