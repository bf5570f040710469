//! One thread for the calls that must not depend on an event loop.
//!
//! Opening a store reads files. Opening and closing a generator hold a lock that the exit waits for,
//! when no loop runs any more.

use std::sync::OnceLock;
use std::thread;

use futures_channel::mpsc::{UnboundedSender, unbounded};
use futures_lite::future::{Boxed, block_on};
use futures_util::{FutureExt, StreamExt};
use nivid_bridge::Pending;
use nivid_bridge::nivid::{Error, ErrorKind, Result};

/// Runs `task` to its end.
pub(crate) fn spawn(task: impl Future<Output = ()> + Send + 'static) -> Result<()> {
    static TASKS: OnceLock<UnboundedSender<Boxed<()>>> = OnceLock::new();
    let tasks = match TASKS.get() {
        Some(tasks) => tasks,
        None => {
            // If two race here, the loser's thread ends with its sender.
            let started = start()?;
            TASKS.get_or_init(|| started)
        }
    };
    (tasks.unbounded_send(Box::pin(task))).expect("the thread never ends");
    Ok(())
}

fn start() -> Result<UnboundedSender<Boxed<()>>> {
    let (sender, tasks) = unbounded();
    let run = || block_on(tasks.for_each_concurrent(None, |task| task));
    let thread = thread::Builder::new().name("nivid-node".to_owned());
    thread
        .spawn(run)
        .map(|_| sender)
        .map_err(|error| Error::new(ErrorKind::System, format!("cannot start a thread: {error}")))
}

/// Runs `call` on the thread. Dropping the result cancels it.
pub(crate) async fn run<T: Send + 'static>(
    call: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    let (task, outcome) = Pending::new(call).remote_handle();
    spawn(task)?;
    outcome.await
}
