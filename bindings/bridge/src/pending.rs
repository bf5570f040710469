//! Calls that may wait, and the guard that keeps a panic out of the host.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use async_lock::Semaphore;
use futures_channel::oneshot;
use nivid::raw::{PerProcess, spawn_thread};
use nivid::store::ForkGuard;
use nivid::{Error, ErrorKind, Result};
use once_cell::race::OnceBox;

/// Further calls that block wait for one of these threads.
const MAX_THREADS: usize = 16;

/// A call that may have to wait. Polling it never blocks or panics, and dropping it cancels it. In
/// a forked child, one that the parent began gives `forked`.
///
/// Its waker is called on Nivid's own threads, so it must not block or enter the host's runtime.
#[must_use = "it does nothing until it is polled"]
pub struct Pending<T>(Pin<Box<dyn Future<Output = Result<T>> + Send>>);

impl<T: Send + 'static> Pending<T> {
    /// Wraps `call`.
    pub fn new(call: impl Future<Output = Result<T>> + Send + 'static) -> Self {
        let call = ForkGuard::new().confine(call);
        Self(Box::pin(async { call.await? }))
    }

    /// Runs `call`, which blocks, on a thread of its own. Once that has begun, it runs to its end.
    pub fn on_thread(call: impl FnOnce() -> Result<T> + Send + 'static) -> Self {
        static THREADS: OnceBox<PerProcess<Arc<Semaphore>>> = OnceBox::new();
        Self::new(async {
            let threads = PerProcess::in_static(&THREADS, || Semaphore::new(MAX_THREADS).into());
            let turn = threads.acquire_arc().await;
            let (sender, outcome) = oneshot::channel();
            let work = move || drop((sender.send(without_panic(call)), turn));
            spawn_thread(c"nivid-admin", work).map_err(|error| {
                Error::new(ErrorKind::System, format!("cannot start a thread: {error}"))
            })?;
            outcome.await.expect("the thread always answers")
        })
    }
}

impl<T> Future for Pending<T> {
    type Output = Result<T>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        without_panic(|| Ok(self.0.as_mut().poll(context))).unwrap_or_else(|it| Err(it).into())
    }
}

/// Runs `call`, and gives an error of kind `system` in place of a panic.
#[inline(always)]
pub fn without_panic<T>(call: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|panic| Err(bug(panic)))
}

#[cold]
fn bug(panic: Box<dyn Any + Send>) -> Error {
    let cause = panic.downcast_ref::<String>().map(String::as_str);
    let cause = cause.or_else(|| panic.downcast_ref().copied());
    let cause = cause.unwrap_or("no cause given");
    let message = format!("Nivid has a bug ({cause}); please report it");
    Error::new(ErrorKind::System, message)
}
