//! Gives ranges back when nobody has called `close`.
//!
//! C's exit handlers run after the application's own hooks, which may still take IDs.

use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError, Weak, mpsc};
use std::time::Duration;

use futures_lite::future::block_on;
use futures_util::future::join_all;
use nivid::Nivid;
use nivid::raw::spawn_thread;

/// A store that does not answer must not keep the process from ending.
const PATIENCE: Duration = Duration::from_secs(3);

/// A forked child keeps the list, since it goes on using them, and closes only its own ranges.
/// Python, the one host that forks, holds its GIL both here and at a fork.
fn enlisted() -> MutexGuard<'static, Vec<Weak<Nivid>>> {
    static ENLISTED: Mutex<Vec<Weak<Nivid>>> = Mutex::new(Vec::new());
    ENLISTED.lock().unwrap_or_else(PoisonError::into_inner)
}

#[allow(unsafe_code, reason = "`std` has no exit handlers")]
pub(crate) fn enlist(nivid: &Arc<Nivid>) {
    extern "C" fn at_exit() {
        Closing::of_all().wait();
    }
    static REGISTERED: Once = Once::new();
    // Windows ends every other thread before it runs a library's handlers.
    if cfg!(unix) {
        // SAFETY: the handler never unwinds, and C runs it before this library can be unmapped.
        REGISTERED.call_once(|| _ = unsafe { libc::atexit(at_exit) });
        let mut enlisted = enlisted();
        enlisted.retain(|it| it.strong_count() > 0);
        enlisted.push(Arc::downgrade(nivid));
    }
}

/// A close that goes on in the background, and reports no failure.
pub struct Closing(mpsc::Receiver<()>);

impl Closing {
    /// Does now what the exit would, for a process that will end without its exit handlers.
    pub fn of_all() -> Self {
        Self::of(Vec::from_iter(enlisted().iter().filter_map(Weak::upgrade)))
    }

    pub(crate) fn of(nivids: Vec<Arc<Nivid>>) -> Self {
        let (closed, all_closed) = mpsc::channel();
        // On another thread, since an exiting one's thread-local values have been destroyed.
        let _ = spawn_thread(c"nivid-exit", move || {
            block_on(join_all(nivids.iter().map(|it| it.close_async())));
            let _ = closed.send(());
        });
        Self(all_closed)
    }

    /// Waits for it, but only for 3 s.
    pub fn wait(self) {
        let _ = self.0.recv_timeout(PATIENCE);
    }
}
