//! The compiler: functions from values to values, with no globals and no disk.

mod brushes;
mod clusters;
mod flood;
mod hulls;
mod layout;
mod limits;
mod portals;
mod space;
mod surfaces;
mod tree;
mod unsupported;
pub mod vis;

use self::layout::Layout;
use self::space::Space;
use crate::assets::Level;
use crate::problem::Problem;
use crate::progress::{Cancelled, Progress, Stage};
use crate::world::World;

pub struct Compiled {
    pub world: World,
    /// They blame parts of the map, and have no lines until [`Level::locate`] gives them some.
    pub problems: Vec<Problem>,
}

/// The BSP stage. A broken map gives a partial world and problems, never nothing.
pub fn bsp(level: &Level, progress: &Progress) -> Result<Compiled, Cancelled> {
    progress.begin(Stage::Bsp, 7);
    let mut problems = unsupported::keys(level);
    let layout = Layout::of(level, &mut problems);
    let world_brushes = &layout.models[0].brushes;
    let blocks = tree::block_size(level.map.world(), layout.models[0].bounds, &mut problems);
    progress.step()?;

    // A first tree, from every structural side, tells inside from outside.
    let mut space = Space::divide(
        level,
        &layout,
        blocks,
        |brush, side| Some(&world_brushes[brush].sides[side].winding),
        progress,
    )?;
    let sealed = flood::check_seal(&mut space, &layout, &mut problems);
    progress.step()?;

    // Only the part of a side that faces open space is drawn, or needs to split anything. A second
    // tree from those parts has far fewer clusters.
    let hulls = hulls::visible(level, world_brushes, &space.tree);
    progress.step()?;
    if sealed {
        let mut tighter =
            Space::divide(level, &layout, blocks, |brush, side| hulls[brush][side].as_ref(), progress)?;
        // Slivers can open the second tree where the first was shut, or shut it where it was open.
        if flood::check_seal(&mut tighter, &layout, &mut Vec::new()) && tighter.keeps_open(&space) {
            space = tighter;
        }
    }
    progress.step()?;

    let mut world = clusters::number(level, space, &layout, sealed, &mut problems);
    progress.step()?;
    surfaces::add_models(&mut world, level, layout, hulls, progress)?;
    progress.step()?;
    problems.extend(limits::check(&world));
    Ok(Compiled { world, problems })
}
