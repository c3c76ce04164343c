//! The one driver, which runs the stages in order for the window, the commands, exports and advice alike.

mod advice;
mod cache;
mod driver;
mod recipe;
mod snapshot;
mod stages;

pub use driver::{Clock, Driver, Update};
pub use recipe::{Recipe, TreeRule, Trial};
pub use snapshot::{Seconds, Snapshot};
