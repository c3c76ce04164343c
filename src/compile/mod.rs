//! The compiler: functions from values to values, with no globals and no disk.
//!
//! The BSP stage has two halves. [`survey`] finds out whether the map is sealed, and [`finish`]
//! builds the world. Between them, the holes of a map that leaks can be found and plugged.

mod best_tree;
mod brushes;
mod clusters;
mod flood;
mod hulls;
mod layout;
pub mod light;
mod space;
mod surfaces;
mod tree;
pub mod vis;

use glam::DVec3;

pub use self::best_tree::best_tree;
pub use self::layout::{Layout, Occupant};
pub use self::space::Space;
use self::tree::Rule;
pub use self::tree::{Ballot, Candidate, POINTS, PRIORITY};
use crate::assets::Level;
use crate::geometry::{Plane, Winding};
use crate::problem::{EntityId, Problem};
use crate::progress::{Cancelled, Progress, Stage};
use crate::world::{Seal, World};

/// A map's solids, and a first tree that tells inside from outside.
pub struct Survey<'a> {
    pub level: &'a Level,
    pub layout: Layout<'a>,
    pub space: Space,
    pub seal: Seal,
    rule: Rule,
    problems: Vec<Problem>,
}

/// What would seal a map that leaks.
#[derive(Default)]
pub struct Mending {
    /// Polygons across the holes, facing in.
    pub plugs: Vec<(Plane, Winding)>,
    /// Entities out in the void.
    pub strays: Vec<EntityId>,
}

pub struct Compiled {
    pub world: World,
    /// They blame parts of the map, and have no lines until [`Level::locate`] gives them some.
    pub problems: Vec<Problem>,
    /// The division that the world has, if the survey was recorded.
    pub recorded: Option<Space>,
}

impl Survey<'_> {
    /// For each side of each of the world's brushes, the part that faces open space.
    pub fn visible_parts(&self) -> Vec<Vec<Option<Winding>>> {
        hulls::visible(self.level, &self.layout.world().brushes, &self.space.tree)
    }
}

pub fn survey<'a>(level: &'a Level, progress: &Progress) -> Result<Survey<'a>, Cancelled> {
    survey_by(level, |block_size| Rule { block_size, ..Rule::default() }, progress)
}

/// The same, keeping why each plane won.
pub fn recorded_survey<'a>(level: &'a Level, progress: &Progress) -> Result<Survey<'a>, Cancelled> {
    survey_by(level, |block_size| Rule { block_size, is_recorded: true, ..Rule::default() }, progress)
}

/// `rule` is given the map's own block size.
fn survey_by<'a>(
    level: &'a Level,
    rule: impl FnOnce(DVec3) -> Rule,
    progress: &Progress,
) -> Result<Survey<'a>, Cancelled> {
    progress.begin(Stage::Bsp, 6);
    let mut problems = Vec::new();
    let layout = Layout::of(level, &mut problems);
    let rule = rule(tree::block_size(level.map.world(), layout.world().bounds, &mut problems));
    progress.step()?;
    let mut space = Space::divide(level, &layout, rule, None, progress)?;
    let seal = flood::fill_outside(&mut space, &layout, &mut problems);
    progress.step()?;
    Ok(Survey { level, layout, space, seal, rule, problems })
}

/// A broken map gives a partial world and problems, never nothing.
pub fn finish(survey: Survey, mending: &Mending, progress: &Progress) -> Result<Compiled, Cancelled> {
    let level = survey.level;
    let (mut compiled, layout, drawn) = cluster(survey, mending, progress)?;
    surfaces::add_models(&mut compiled.world, level, layout, drawn, progress)?;
    Ok(compiled)
}

/// A world with all that vis needs, and no brushes or surfaces.
pub fn clusters_alone(survey: Survey, progress: &Progress) -> Result<World, Cancelled> {
    let (Compiled { world, .. }, Layout { entities, .. }, _) =
        cluster(survey, &Mending::default(), progress)?;
    Ok(World { entities, ..world })
}

/// Also returns what surfaces are made from.
fn cluster<'a>(
    survey: Survey<'a>,
    mending: &Mending,
    progress: &Progress,
) -> Result<(Compiled, Layout<'a>, hulls::Hulls), Cancelled> {
    // Only the part of a side that faces open space is drawn, or needs to split anything.
    let drawn = survey.visible_parts();
    let Survey { level, mut layout, mut space, mut seal, rule, mut problems } = survey;
    progress.step()?;

    // Plugs shape the clusters, and no more: a map that leaks is still drawn whole.
    let (own_brushes, mut plugged_hulls) = (layout.world().brushes.len(), None);
    if seal == Seal::Leaks {
        layout.mend(level, mending);
        let mut plugged = Space::divide(level, &layout, rule, None, progress)?;
        if flood::fill_outside(&mut plugged, &layout, &mut Vec::new()) == Seal::Sealed {
            plugged_hulls = Some(hulls::visible(level, &layout.world().brushes, &plugged.tree));
            (space, seal) = (plugged, Seal::Plugged);
        }
    }

    // A second tree, from the visible parts alone, has far fewer clusters.
    if seal.has_inside() {
        let mut tighter =
            Space::divide(level, &layout, rule, Some(plugged_hulls.as_ref().unwrap_or(&drawn)), progress)?;
        // Slivers can open the second tree where the first was shut, or shut it where it was open.
        if flood::fill_outside(&mut tighter, &layout, &mut Vec::new()) == Seal::Sealed
            && tighter.keeps_open(&space)
        {
            space = tighter;
        }
    }
    layout.models[0].brushes.truncate(own_brushes);
    progress.step()?;

    let recorded = rule.is_recorded.then(|| space.clone());
    let world = clusters::number(level, space, &layout, seal, &mut problems);
    progress.step()?;
    Ok((Compiled { world, problems, recorded }, layout, drawn))
}
