//! Comparing shared values by identity.

use std::sync::Arc;

/// Equal only to another handle on the very same value.
///
/// A bare address will not do as the key of a cache: once its value is freed, a new value can be given that
/// address. This keeps the value alive for as long as it is a key.
pub struct Same<T: ?Sized>(pub Arc<T>);

impl<T: ?Sized> Clone for Same<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: ?Sized> PartialEq for Same<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
