//! The one private thread that every driver runs on.

use std::sync::OnceLock;
use std::time::Instant;

use nivid::store::ForkGuard;
use nivid::{Error, ErrorKind, Result};
use tokio::runtime::{Builder, Handle};
use tokio::task::JoinHandle;

/// Name lookups block, so they get threads of their own.
const MAX_LOOKUP_THREADS: usize = 4;

/// A process's runtime. A forked child adds its own to the chain, and leaves its parent's alone.
struct Link {
    owner: ForkGuard,
    runtime: Result<Handle>,
    descendant: OnceLock<Box<Link>>,
}

impl Link {
    fn start() -> Self {
        let started = Builder::new_current_thread()
            .enable_all()
            .max_blocking_threads(MAX_LOOKUP_THREADS)
            .build()
            .and_then(|runtime| {
                let handle = runtime.handle().clone();
                let run = move || runtime.block_on(std::future::pending::<()>());
                std::thread::Builder::new()
                    .name("nivid-stores".to_owned())
                    .spawn(run)?;
                Ok(handle)
            });
        Self {
            owner: ForkGuard::new(),
            runtime: started.map_err(|error| {
                let message = format!("cannot start the stores' thread ({error}); raise the limits on threads and files");
                Error::new(ErrorKind::System, message)
            }),
            descendant: OnceLock::new(),
        }
    }
}

fn handle() -> Result<&'static Handle> {
    static FIRST: OnceLock<Box<Link>> = OnceLock::new();
    let mut slot = &FIRST;
    loop {
        let link = slot.get_or_init(|| Box::new(Link::start()));
        if !link.owner.forked() {
            return link.runtime.as_ref().map_err(Error::clone);
        }
        slot = &link.descendant;
    }
}

/// Runs `work` on the private thread, for a caller on any executor. `None` means that `deadline`
/// came first. The work is dropped then, but not when the caller is: a request that is cut short
/// costs its connection.
pub(crate) async fn run<T: Send + 'static>(
    deadline: Instant,
    work: impl Future<Output = T> + Send + 'static,
) -> Result<Option<T>> {
    let task: JoinHandle<_> =
        handle()?.spawn(async move { tokio::time::timeout_at(deadline.into(), work).await });
    match task.await {
        Ok(output) => Ok(output.ok()),
        Err(_) => Err(Error::new(
            ErrorKind::System,
            "a store's driver panicked; please report it",
        )),
    }
}
