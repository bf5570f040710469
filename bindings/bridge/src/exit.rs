//! Gives ranges back when the process exits.
//!
//! C's exit handlers run after the application's own hooks, which may still take IDs.

use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError, Weak, mpsc};
use std::thread;
use std::time::Duration;

use futures_lite::future::block_on;
use futures_util::future::join_all;
use nivid::Nivid;
use nivid::raw::PerProcess;
use once_cell::race::OnceBox;

/// A store that does not answer must not keep the process from ending.
const PATIENCE: Duration = Duration::from_secs(3);

fn enlisted() -> MutexGuard<'static, Vec<Weak<Nivid>>> {
    static ENLISTED: OnceBox<PerProcess<Mutex<Vec<Weak<Nivid>>>>> = OnceBox::new();
    let enlisted = PerProcess::in_static(&ENLISTED, Mutex::default);
    enlisted.lock().unwrap_or_else(PoisonError::into_inner)
}

#[allow(unsafe_code, reason = "`std` has no exit handlers")]
pub(crate) fn enlist(nivid: &Arc<Nivid>) {
    static REGISTERED: Once = Once::new();
    // Windows ends every other thread before it runs a library's handlers.
    if cfg!(unix) {
        // SAFETY: the handler never unwinds, and C runs it before this library can be unmapped.
        REGISTERED.call_once(|| _ = unsafe { libc::atexit(close_all) });
        let mut enlisted = enlisted();
        enlisted.retain(|it| it.strong_count() > 0);
        enlisted.push(Arc::downgrade(nivid));
    }
}

extern "C" fn close_all() {
    let (closed, all_closed) = mpsc::channel();
    // On another thread, since this one's thread-local values have been destroyed.
    let close = move || {
        let alive = Vec::from_iter(enlisted().iter().filter_map(Weak::upgrade));
        block_on(join_all(alive.iter().map(|it| it.close_async())));
        closed.send(())
    };
    if thread::Builder::new().spawn(close).is_ok() {
        let _ = all_closed.recv_timeout(PATIENCE);
    }
}
