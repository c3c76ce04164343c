//! The BSP stage: from a level's brushes, patches and models to its [`Geometry`].
//!
//! It has two halves. [`first_pass`] finds out whether the map is sealed, and [`finish`] builds the geometry.
//! Between them, the holes of a map that leaks can be found and plugged.
//!
//! The steps in this folder see only the level's [`BspInput`](crate::assets::BspInput), and the places that
//! floods start from. That is what lets a later save reuse their result.

mod best_tree;
mod brushes;
mod clusters;
mod flood;
mod hulls;
mod layout;
mod occupants;
mod space;
mod surfaces;
mod tree;

use glam::DVec3;

pub use self::best_tree::{BestTree, best_tree};
pub use self::flood::Flood;
use self::hulls::Hulls;
pub use self::layout::Layout;
pub use self::occupants::{Occupant, entities_in_solid, occupants};
pub use self::space::DividedSpace;
use self::tree::SplitRule;
pub use self::tree::{HINT_PRIORITY, SCORE_UNIT, SplitCandidate, SplitScores};
use crate::assets::Level;
use crate::geometry::{Plane, Winding};
use crate::problem::{EntityId, Problem};
use crate::progress::{Cancelled, Progress, Stage};
use crate::world::{Geometry, Partition, Seal};

/// How often the stage reports progress.
const STEPS: usize = 6;

/// A map's solids, and a first tree that tells inside from outside.
pub struct FirstPass<'a> {
    pub level: &'a Level,
    pub layout: Layout<'a>,
    pub space: DividedSpace,
    pub seal: Seal,
    rule: SplitRule,
    floods: Vec<Flood>,
    problems: Vec<Problem>,
}

/// What would seal a map that leaks.
#[derive(Default)]
pub struct LeakRepair {
    /// Polygons across the holes, facing in.
    pub plugs: Vec<(Plane, Winding)>,
    /// Entities out in the void.
    pub strays: Vec<EntityId>,
}

pub struct Compiled {
    pub geometry: Geometry,
    /// They blame parts of the map, and have no lines until [`Level::locate`] gives them some.
    pub problems: Vec<Problem>,
    /// Each flood that shaped it.
    pub floods: Vec<Flood>,
    /// The entities that were taken to be in the void.
    pub strays: Vec<EntityId>,
    /// The space that became its partition, if the first pass was recorded.
    pub recorded: Option<DividedSpace>,
}

/// Both halves, for a map whose leaks need no explaining.
pub fn compile(level: &Level, progress: &Progress) -> Result<Compiled, Cancelled> {
    finish(first_pass(level, progress)?, &LeakRepair::default(), progress)
}

pub fn first_pass<'a>(level: &'a Level, progress: &Progress) -> Result<FirstPass<'a>, Cancelled> {
    first_pass_by(level, |block_size| SplitRule { block_size, ..SplitRule::default() }, progress)
}

/// The same, keeping why each plane won.
pub fn recorded_first_pass<'a>(level: &'a Level, progress: &Progress) -> Result<FirstPass<'a>, Cancelled> {
    first_pass_by(
        level,
        |block_size| SplitRule { block_size, is_recorded: true, ..SplitRule::default() },
        progress,
    )
}

/// `rule` is given the block size that the map asks for.
fn first_pass_by<'a>(
    level: &'a Level,
    rule: impl FnOnce(DVec3) -> SplitRule,
    progress: &Progress,
) -> Result<FirstPass<'a>, Cancelled> {
    progress.begin(Stage::Bsp, STEPS);
    let input = &*level.bsp_input;
    let mut problems = Vec::new();
    let layout = Layout::of(input, occupants(level), &mut problems);
    let rule = rule(tree::block_size(input.block_size, layout.world().bounds, &mut problems));
    progress.step()?;

    let mut space = DividedSpace::divide(input, &layout, rule, None, progress)?;
    let mut floods = Vec::new();
    let seal = flood::fill_outside(&mut space, &layout, &mut floods, &mut problems);
    progress.step()?;
    Ok(FirstPass { level, layout, space, seal, rule, floods, problems })
}

/// A broken map gives partial geometry and problems, never nothing.
pub fn finish(
    mut first_pass: FirstPass,
    repair: &LeakRepair,
    progress: &Progress,
) -> Result<Compiled, Cancelled> {
    // Only the part of a side that faces open space is drawn, or needs to split anything.
    let visible = first_pass.visible_parts();
    first_pass.rebuild_tree(&visible, repair, progress)?;

    let FirstPass { level, layout, space, seal, rule, floods, mut problems } = first_pass;
    let recorded = rule.is_recorded.then(|| space.clone());
    let mut partition = clusters::partition(&level.bsp_input, space, &layout, seal, &mut problems);
    progress.step()?;

    let solids = surfaces::build(&level.bsp_input, &mut partition, layout, visible, progress)?;
    let geometry = Geometry::new(level, partition, solids);
    Ok(Compiled { geometry, problems, floods, strays: repair.strays.clone(), recorded })
}

/// All that vis needs, for much less work than [`finish`].
pub fn partition_alone(mut first_pass: FirstPass, progress: &Progress) -> Result<Partition, Cancelled> {
    first_pass.rebuild_tree(&first_pass.visible_parts(), &LeakRepair::default(), progress)?;
    Ok(clusters::partition(
        &first_pass.level.bsp_input,
        first_pass.space,
        &first_pass.layout,
        first_pass.seal,
        &mut Vec::new(),
    ))
}

impl FirstPass<'_> {
    /// For each side of each of the world's brushes, the part that faces open space.
    pub fn visible_parts(&self) -> Hulls {
        hulls::visible(&self.level.bsp_input, &self.layout.world().brushes, &self.space.tree)
    }

    /// Takes a second tree, built from the visible parts of sides alone, which has far fewer clusters.
    fn rebuild_tree(
        &mut self,
        visible: &Hulls,
        repair: &LeakRepair,
        progress: &Progress,
    ) -> Result<(), Cancelled> {
        progress.step()?;
        // Plugs shape the clusters, and no more: a map that leaks is still drawn whole.
        let brushes_without_plugs = self.layout.world().brushes.len();
        let mut visible_when_plugged = None;
        if self.seal == Seal::Leaks {
            self.layout.repair_leaks(&self.level.bsp_input, repair);
            if let Some(plugged) = self.sealed_space(None, progress)? {
                self.space = plugged;
                self.seal = Seal::Plugged;
                visible_when_plugged = Some(self.visible_parts());
            }
        }
        if self.seal.has_inside() {
            let visible = visible_when_plugged.as_ref().unwrap_or(visible);
            // Slivers can open the second tree where the first was shut, or shut it where it was open.
            let tighter = self.sealed_space(Some(visible), progress)?;
            if let Some(tighter) = tighter.filter(|tighter| tighter.keeps_open(&self.space)) {
                self.space = tighter;
            }
        }
        self.layout.models[0].brushes.truncate(brushes_without_plugs);
        progress.step()
    }

    /// Divides space again, and fills its outside. `None` if it has no outside to fill.
    fn sealed_space(
        &mut self,
        hulls: Option<&Hulls>,
        progress: &Progress,
    ) -> Result<Option<DividedSpace>, Cancelled> {
        let mut space =
            DividedSpace::divide(&self.level.bsp_input, &self.layout, self.rule, hulls, progress)?;
        let seal = flood::fill_outside(&mut space, &self.layout, &mut self.floods, &mut Vec::new());
        Ok((seal == Seal::Sealed).then_some(space))
    }
}
