//! Runs a stage so that a cancel need not wait for it.
//!
//! Some steps, such as building a tree of boxes, are one call that takes a third of a second on a huge map.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::mpsc::channel;
use std::time::Duration;

use crate::progress::{Cancelled, Progress};

const POLL: Duration = Duration::from_millis(5);

/// A stage that is cancelled goes on by itself as far as its next check.
pub fn aside<T: Send + 'static>(
    progress: &Arc<Progress>,
    stage: impl FnOnce(&Progress) -> Result<T, Cancelled> + Send + 'static,
) -> Result<T, Cancelled> {
    let ((sender, receiver), own) = (channel(), progress.clone());
    std::thread::spawn(move || sender.send(catch_unwind(AssertUnwindSafe(|| stage(&own)))).ok());
    loop {
        match receiver.recv_timeout(POLL) {
            Ok(outcome) => return outcome.unwrap_or_else(|fault| resume_unwind(fault)),
            Err(_) => progress.check()?,
        }
    }
}
