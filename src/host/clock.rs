//! The clock that stages are timed by.

use std::sync::LazyLock;
use std::time::Instant;

/// The seconds since it was first asked.
pub fn now() -> f64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_secs_f64()
}
