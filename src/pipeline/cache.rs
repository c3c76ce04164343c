//! The last product of one stage, and the inputs that it was made from.

use std::sync::{Arc, Mutex};

use crate::sync::lock;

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
        lock(&self.0).as_ref().map(|(inputs, product)| look(inputs, product))
    }

    pub fn store(&self, inputs: Inputs, product: Product) -> Arc<Product> {
        let product = Arc::new(product);
        *lock(&self.0) = Some((inputs, product.clone()));
        product
    }
}
