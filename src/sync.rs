//! Locking that outlasts a panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A compile's panic is caught and reported, so a mutex that it held must still serve the next one.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
