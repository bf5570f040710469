//! Lines on their way to stderr. Only one thread writes them, so a full pipe stops no other.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

/// Past this the oldest lines are dropped, so that the reason for an exit is always kept.
const MOST_BYTES: usize = 1 << 20;
/// A write that has taken this long shows that nobody reads.
const STUCK: Duration = Duration::from_secs(1);
/// How long a slow reader can delay a flush.
const LONGEST_FLUSH: Duration = Duration::from_secs(3);
const FULL_PIPE_POLL: Duration = Duration::from_millis(10);

pub(super) struct Queue {
    state: Mutex<State>,
    filled: Condvar,
    emptied: Condvar,
    dropped: AtomicU64,
    /// Makes the line that says how many were dropped.
    notice: Box<dyn Fn(u64) -> String + Send + Sync>,
}

#[derive(Default)]
struct State {
    lines: VecDeque<String>,
    bytes: usize,
    has_writer: bool,
    writing_since: Option<Instant>,
}

impl Queue {
    pub(super) fn new(notice: impl Fn(u64) -> String + Send + Sync + 'static) -> Self {
        Self {
            state: Mutex::default(),
            filled: Condvar::new(),
            emptied: Condvar::new(),
            dropped: AtomicU64::new(0),
            notice: Box::new(notice),
        }
    }

    pub(super) fn dropped(&self) -> u64 {
        self.dropped.load(Relaxed)
    }

    /// Never waits for stderr.
    pub(super) fn push(&'static self, line: String) {
        let mut state = self.lock();
        while state.bytes + line.len() > MOST_BYTES
            && let Some(oldest) = state.lines.pop_front()
        {
            state.bytes -= oldest.len();
            self.dropped.fetch_add(1, Relaxed);
        }
        state.bytes += line.len();
        state.lines.push_back(line);
        // Most runs of a command log nothing, and so need no thread.
        if !state.has_writer {
            let writer = thread::Builder::new().name("nivid-log".to_owned());
            state.has_writer = writer.spawn(|| self.keep_writing()).is_ok();
        }
        self.filled.notify_one();
    }

    /// Waits until every line is written, unless stderr is stuck or too slow.
    pub(super) fn flush(&self) {
        let deadline = Instant::now() + LONGEST_FLUSH;
        let mut state = self.lock();
        if !state.has_writer {
            // No thread could be started, which may be the very error to tell.
            let lines = std::mem::take(&mut *state).lines;
            drop(state);
            let _ = write(&String::from_iter(lines));
            return;
        }
        while state.writing_since.is_some() || !state.lines.is_empty() {
            let now = Instant::now();
            let give_up = deadline.min(state.writing_since.unwrap_or(now) + STUCK);
            if now >= give_up {
                return;
            }
            let waited = self.emptied.wait_timeout(state, give_up - now);
            state = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    fn keep_writing(&self) {
        let mut told = 0;
        loop {
            let (line, dropped) = self.next_line();
            // The lines that were dropped came just before this one.
            if dropped > told && write(&(self.notice)(dropped - told)).is_ok() {
                told = dropped;
            }
            if write(&line).is_err() {
                self.dropped.fetch_add(1, Relaxed);
            }
        }
    }

    /// Waits for a line. It also gives how many were dropped before that.
    fn next_line(&self) -> (String, u64) {
        let mut state = self.lock();
        loop {
            if let Some(line) = state.lines.pop_front() {
                state.bytes -= line.len();
                state.writing_since = Some(Instant::now());
                return (line, self.dropped());
            }
            state.writing_since = None;
            self.emptied.notify_all();
            state = (self.filled.wait(state)).unwrap_or_else(PoisonError::into_inner);
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// As `write_all`, but it also waits for a pipe that the parent has made non-blocking.
fn write(line: &str) -> io::Result<()> {
    let mut rest = line.as_bytes();
    while !rest.is_empty() {
        match io::stderr().write(rest) {
            Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
            Ok(count) => rest = &rest[count..],
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                thread::sleep(FULL_PIPE_POLL);
            }
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
