//! What the statuses of many generators share, so that it is read once.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use crate::sync::{Mutex, lock};

type Readings = HashMap<(TypeId, String), Arc<dyn Any + Send + Sync>>;

/// One look at the generators of one store. Pass it to each `status_in`, and what they share, such
/// as a pool of node IDs, is read only once. It never reads that again, so make a new one each time.
#[derive(Clone, Default)]
pub struct Survey(Arc<Mutex<Readings>>);

impl Survey {
    pub(super) fn find<T: Any + Send + Sync>(&self, name: &str) -> Option<Arc<T>> {
        let found = (lock(&self.0).get(&(TypeId::of::<T>(), name.to_owned()))).cloned();
        found?.downcast().ok()
    }

    pub(super) fn keep<T: Any + Send + Sync>(&self, name: &str, reading: Arc<T>) {
        lock(&self.0).insert((TypeId::of::<T>(), name.to_owned()), reading);
    }
}

impl fmt::Debug for Survey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Survey").finish_non_exhaustive()
    }
}
