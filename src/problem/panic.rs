//! Surviving a panic.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// Makes a panic cost one piece of work, and not the program. The error is the panic's message.
pub fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let literal = payload.downcast_ref::<&str>().copied();
        let formatted = payload.downcast_ref::<String>().map(String::as_str);
        literal.or(formatted).unwrap_or("a panic with no message").to_owned()
    })
}
