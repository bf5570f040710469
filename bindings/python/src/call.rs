//! Calls that may wait, and the wait of a thread.

use std::cell::{Cell, RefCell};
use std::future::ready;
use std::pin::Pin;
use std::rc::{Rc, Weak};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::Duration;

use nivid_bridge::Pending;
use nivid_bridge::nivid::Result;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::error::raised;
use crate::wakes;

/// A signal does not unpark a thread, so this is how late Ctrl-C can be.
const BETWEEN_SIGNAL_CHECKS: Duration = Duration::from_millis(50);

/// Makes a call's value into Python's.
type Answer = Box<dyn FnOnce(Python<'_>) -> PyResult<Py<PyAny>> + Send>;
type Answering = Pin<Box<dyn Future<Output = Result<Answer>> + Send>>;

/// A call that may have to wait.
#[pyclass(frozen, generic, module = "nivid._native")]
pub(crate) struct Call(Mutex<Option<Answering>>);

impl Call {
    pub(crate) fn new<T>(pending: Pending<T>) -> Self
    where
        T: for<'py> IntoPyObject<'py> + Send + 'static,
    {
        Self::converting(pending, |value, py| value.into_py_any(py))
    }

    pub(crate) fn converting<T: Send + 'static>(
        pending: Pending<T>,
        convert: impl FnOnce(T, Python<'_>) -> PyResult<Py<PyAny>> + Send + 'static,
    ) -> Self {
        Self(Mutex::new(Some(Box::pin(async {
            let value = pending.await?;
            Ok(Box::new(|py: Python<'_>| convert(value, py)) as Answer)
        }))))
    }

    fn future(&self) -> MutexGuard<'_, Option<Answering>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl Call {
    /// Returns the call's value, as soon as it has one.
    fn wait(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        let future = self.future().take();
        let future = future.ok_or_else(|| PyRuntimeError::new_err("the call has ended"))?;
        wait(py, future)?(py)
    }

    /// Whether `wait` would return at once. If not, `woken` gives `number` when that may change.
    fn poll(&self, number: u64) -> bool {
        let waker = wakes::waker(number);
        if let Some(future) = &mut *self.future() {
            match future.as_mut().poll(&mut Context::from_waker(&waker)) {
                Poll::Ready(answer) => *future = Box::pin(ready(answer)),
                Poll::Pending => return false,
            }
        }
        true
    }

    /// Ends the call. The IDs that it has taken become a gap.
    fn cancel(&self) {
        *self.future() = None;
    }
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

/// Polls one call, unless that has ended.
type Advance = RefCell<dyn FnMut(&mut Context<'_>)>;

thread_local! {
    /// The calls that this thread waits for. It has several when a signal's handler makes one.
    static WAITS: RefCell<Vec<Weak<Advance>>> = const { RefCell::new(Vec::new()) };
}

/// Releases the GIL while `future` is pending. An exception from a signal's handler cancels it.
///
/// A handler's own call also advances the one that it has interrupted, which may hold a lock.
pub(crate) fn wait<T: 'static>(
    py: Python<'_>,
    future: impl Future<Output = Result<T>> + Unpin + 'static,
) -> PyResult<T> {
    let outcome = Rc::new(Cell::new(None));
    let (mut future, answer) = (Some(future), Rc::clone(&outcome));
    let own: Rc<Advance> = Rc::new(RefCell::new(move |context: &mut Context<'_>| {
        if let Some(Poll::Ready(value)) = future.as_mut().map(|it| Pin::new(it).poll(context)) {
            future = None;
            answer.set(Some(value));
        }
    }));
    WAITS.with_borrow_mut(|waits| {
        waits.retain(|it| it.strong_count() > 0);
        waits.push(Rc::downgrade(&own));
    });
    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    loop {
        WAITS.with_borrow(|waits| {
            for advance in waits.iter().filter_map(Weak::upgrade) {
                advance.borrow_mut()(&mut Context::from_waker(&waker));
            }
        });
        if let Some(outcome) = outcome.take() {
            return outcome.map_err(raised);
        }
        py.detach(|| thread::park_timeout(BETWEEN_SIGNAL_CHECKS));
        py.check_signals()?;
    }
}

/// Takes the level and the message of the oldest record in Nivid's log, if it has any.
#[pyfunction]
pub(crate) fn next_log() -> Option<(&'static str, String)> {
    let mut context = Context::from_waker(Waker::noop());
    match Pin::new(&mut nivid_bridge::next_log()).poll(&mut context) {
        Poll::Ready(Ok(record)) => Some((record.level, record.message)),
        _ => None,
    }
}
