//! Gives ranges back when the process exits.
//!
//! A shutdown hook would run beside the application's own, which may still take IDs. C's exit
//! handlers run after all of those.

use std::sync::{Once, mpsc};
use std::thread;
use std::time::Duration;

use futures_lite::future::block_on;
use futures_util::future::join_all;

use crate::session;

/// A store that does not answer must not keep the process from ending.
const PATIENCE: Duration = Duration::from_secs(3);

pub(crate) fn give_back_at_exit() {
    static REGISTERED: Once = Once::new();
    // Windows ends every other thread before it runs a library's handlers.
    if cfg!(unix) {
        // SAFETY: the handler never unwinds, and C runs it before this library can be unmapped.
        REGISTERED.call_once(|| _ = unsafe { libc::atexit(close_all) });
    }
}

extern "C" fn close_all() {
    let (closed, all_closed) = mpsc::channel();
    // On another thread, since this one's thread-local values have been destroyed.
    let close = move || {
        let engines = session::engines();
        block_on(join_all(engines.iter().map(|it| it.nivid().close_async())));
        closed.send(())
    };
    if thread::Builder::new().spawn(close).is_ok() {
        let _ = all_closed.recv_timeout(PATIENCE);
    }
}
