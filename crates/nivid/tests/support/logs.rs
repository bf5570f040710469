//! What the library logs on the calling thread, which is where a simulated process runs.

use std::cell::RefCell;
use std::io::{self, Write};
use std::sync::Once;

thread_local! {
    static LOGGED: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

struct ThreadLog;

impl Write for ThreadLog {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        LOGGED.with_borrow_mut(|logged| logged.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Empties this thread's log, and records from now on.
pub(crate) fn record() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        tracing_subscriber::fmt()
            .with_ansi(false)
            .with_writer(|| ThreadLog)
            .init()
    });
    LOGGED.take();
}

/// Checks that one line has all of `words`.
#[track_caller]
pub(crate) fn assert_logged(words: &[&str]) {
    let log = LOGGED.with_borrow(|logged| String::from_utf8_lossy(logged).into_owned());
    let has_all = |line: &str| words.iter().all(|word| line.contains(word));
    assert!(log.lines().any(has_all), "no {words:?} in:\n{log}");
}
