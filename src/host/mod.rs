//! All that needs an operating system: the disk, the clock, threads and watching.
//!
//! Nothing else in `src/` touches these, so the rest builds for the browser.

mod atomic;
mod clock;
mod compiled;
mod disk;
mod edits;
mod output;
mod threads;
mod watch;
mod worker;

pub use atomic::write_file;
pub use clock::now;
pub use compiled::{Written, check_bsp_output, write_compiled};
pub use disk::{disk, map_at, sources};
pub use edits::{save_changes, save_containers, set_intended, write_shadow_kit};
pub use output::{Output, OutputKind, Overwrite, write_png, write_text};
pub use threads::{spawn, start_pool};
pub use worker::{Event, Task, Worker};

use crate::pipeline::Driver;

/// A driver that times its stages by this machine's clock.
pub fn driver() -> Driver {
    Driver::new(now)
}
