//! Threads.

use std::num::NonZeroUsize;

use crate::problem::{Code, Error, Problem};

/// More would only use up memory.
const MAX_THREADS: usize = 1024;

/// Starts the threads that stages share their work among. The default is one for each core.
///
/// A command's own thread may join in. The window's must not.
pub fn start_pool(threads: Option<NonZeroUsize>, with_this_thread: bool) -> Result<(), Error> {
    let mut pool =
        rayon::ThreadPoolBuilder::new().num_threads(threads.map_or(0, |count| count.get().min(MAX_THREADS)));
    if with_this_thread {
        pool = pool.use_current_thread();
    }
    let failed =
        |cause| Problem::error(Code::Limit, format!("The threads cannot be started: {cause}")).into();
    pool.build_global().map_err(failed)
}

/// Runs work on a thread that nobody waits for.
pub fn spawn(work: impl FnOnce() + Send + 'static) {
    std::thread::spawn(work);
}
