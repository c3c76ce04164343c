//! Questions about LOD containers that their text alone does not answer.

mod pop;
mod vanish;

pub use pop::{Pop, SCREEN_WIDTH, pops, propose};
pub(super) use vanish::check;
