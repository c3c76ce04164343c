//! The last product of one stage, and the inputs that it was made from.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// It is locked only to look and to store, so a cancelled compile that is still running holds up no other.
pub(super) struct Cache<Inputs, Product>(Mutex<Option<(Inputs, Arc<Product>)>>);

impl<Inputs, Product> Default for Cache<Inputs, Product> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<Inputs: PartialEq, Product> Cache<Inputs, Product> {
    /// The product, if it was made from equal inputs.
    pub fn get(&self, inputs: &Inputs) -> Option<Arc<Product>> {
        self.inspect(|last_inputs, product| (last_inputs == inputs).then(|| product.clone())).flatten()
    }

    pub fn inspect<T>(&self, look: impl FnOnce(&Inputs, &Arc<Product>) -> T) -> Option<T> {
        self.lock().as_ref().map(|(inputs, product)| look(inputs, product))
    }

    pub fn store(&self, inputs: Inputs, product: Product) -> Arc<Product> {
        let product = Arc::new(product);
        *self.lock() = Some((inputs, product.clone()));
        product
    }

    fn lock(&self) -> MutexGuard<'_, Option<(Inputs, Arc<Product>)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
