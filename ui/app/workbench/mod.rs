//! The LOD workbench: one container at a time, tuned while its levels switch.

mod edits;
mod levels;
mod range_bar;

use std::path::PathBuf;
use std::sync::Arc;

use self::edits::Edits;
use super::job::Job;
use crate::analysis::lod::Pop;
use crate::assets::{Asset, Container};
use crate::formats::lod::Block;
use crate::problem::EntityId;
use crate::scene::{Focus, LodSelector, Vantage};
use crate::world::{Instance, Moment, World};

pub struct Workbench {
    pub tints_levels: bool,
    edits: Edits,
    /// An instance, and one of its model's containers if that has any.
    chosen: Option<(EntityId, usize)>,
    /// Levels, counted from the nearest: one that shows at any distance, and one that is shown beside it.
    forced: Option<usize>,
    compared: Option<usize>,
    /// For the picture and the one beside it. `None` when they need making again.
    boards: Option<Vec<LodSelector>>,
    pops: Job<(String, Block), (Block, Vec<Pop>)>,
    most_pixels: f64,
    /// The bar's length, which holds still during a drag.
    held_span: Option<f64>,
    outcome: Option<Result<PathBuf, String>>,
}

impl Default for Workbench {
    fn default() -> Self {
        Self {
            tints_levels: true,
            edits: Edits::default(),
            chosen: None,
            forced: None,
            compared: None,
            boards: None,
            pops: Job::default(),
            most_pixels: 200.0,
            held_span: None,
            outcome: None,
        }
    }
}

impl Workbench {
    pub fn world_changed(&mut self, world: &World) {
        self.edits.apply(world);
        self.chosen.take_if(|(entity, _)| world.instance(*entity).is_none());
        (self.boards, self.pops) = (None, Job::default());
    }

    pub fn has_unsaved_changes(&self) -> bool {
        !self.edits.is_empty()
    }

    /// Turns to an instance, and to the container that has one of its nodes.
    pub fn choose(&mut self, world: &World, entity: EntityId, node: Option<usize>) {
        let Some(instance) = world.instance(entity) else { return };
        let has_it = |own: &Container| {
            own.node == node || own.members.iter().flatten().any(|member| Some(member.node) == node)
        };
        self.turn_to((entity, self.edits.containers(&instance.asset).iter().position(has_it).unwrap_or(0)));
    }

    fn turn_to(&mut self, chosen: (EntityId, usize)) {
        if self.chosen.replace(chosen) != Some(chosen) {
            (self.forced, self.compared, self.boards, self.outcome) = (None, None, None, None);
        }
    }

    pub fn step(&mut self, world: &World, back: bool) {
        self.edits.step(world, back);
        self.boards = None;
    }

    /// To be called every frame. Returns whether the picture needs drawing again.
    pub fn update(&mut self, world: &World, is_open: bool, vantage: &Vantage, moment: Moment) -> bool {
        if !is_open && self.forced.take().or(self.compared.take()).is_some() {
            self.boards = None;
        }
        let is_stale = self.boards.is_none();
        let boards = self.boards.get_or_insert_with(|| {
            let board = |forced: Option<usize>| {
                let mut board = LodSelector::with(world, |instance| self.edits.containers(&instance.asset));
                self.chosen.zip(forced).into_iter().for_each(|(chosen, level)| board.force(chosen, level));
                board
            };
            [Some(board(self.forced)), self.compared.map(|level| board(Some(level)))]
                .into_iter()
                .flatten()
                .collect()
        });
        if is_open && self.chosen.is_none() {
            self.chosen = boards[0]
                .nearest_to_view(world, vantage, moment)
                .or(world.instances.first().map(|own| (own.entity, 0)));
        }
        is_stale
    }

    /// One for each picture, from the left.
    pub fn boards(&self) -> &[LodSelector] {
        self.boards.as_deref().unwrap_or_default()
    }

    pub fn chosen(&self) -> Option<(EntityId, usize)> {
        self.chosen
    }

    /// What each picture is held at, if it is.
    pub fn held_levels(&self) -> [Option<usize>; 2] {
        [self.forced, self.compared]
    }

    pub fn focus(&self, world: &World, moment: Moment) -> Option<Focus> {
        self.boards().first()?.focus(world, self.chosen?, moment)
    }

    fn instance<'a>(&self, world: &'a World) -> Option<&'a Instance> {
        world.instance(self.chosen?.0)
    }

    fn container(&self, asset: &Arc<Asset>) -> Option<Container> {
        self.edits.containers(asset).get(self.chosen?.1).cloned()
    }

    /// `is_new_step` is false while a drag goes on.
    fn change(&mut self, world: &World, asset: &Asset, dummy: &str, block: Block, is_new_step: bool) {
        if is_new_step {
            self.edits.begin();
        }
        self.edits.set(world, asset, dummy, block);
        (self.boards, self.outcome) = (None, None);
    }
}
