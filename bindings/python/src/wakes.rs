//! The async calls that can go on. Nivid's threads leave their numbers here, since they must not
//! wait for the GIL.

use std::collections::BTreeSet;
use std::mem::take;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::task::{Wake, Waker};

use nivid_bridge::nivid::raw::PerProcess;
use once_cell::race::OnceBox;
use pyo3::prelude::*;

#[derive(Default)]
struct Woken {
    numbers: Mutex<BTreeSet<u64>>,
    grew: Condvar,
}

impl Woken {
    fn of_this_process() -> &'static Self {
        static WOKEN: OnceBox<PerProcess<Woken>> = OnceBox::new();
        PerProcess::in_static(&WOKEN, Self::default)
    }
}

struct Number(u64);

impl Wake for Number {
    fn wake(self: Arc<Self>) {
        let Woken { numbers, grew } = Woken::of_this_process();
        (numbers.lock().unwrap_or_else(PoisonError::into_inner)).insert(self.0);
        grew.notify_one();
    }
}

pub(crate) fn waker(number: u64) -> Waker {
    Arc::new(Number(number)).into()
}

/// Waits until some calls can go on, and returns the numbers that they were polled with.
#[pyfunction]
pub(crate) fn woken(py: Python<'_>) -> Vec<u64> {
    py.detach(|| {
        let Woken { numbers, grew } = Woken::of_this_process();
        let numbers = numbers.lock().unwrap_or_else(PoisonError::into_inner);
        let numbers = grew.wait_while(numbers, |numbers| numbers.is_empty());
        Vec::from_iter(take(&mut *numbers.unwrap_or_else(PoisonError::into_inner)))
    })
}
