//! Nivid's log, kept in a queue for the host to drain. A host's logger may block, and the threads
//! that log also renew reservations.

use std::collections::VecDeque;
use std::fmt::{Debug, Write};
use std::mem::take;
use std::sync::{Mutex, MutexGuard, PoisonError};

use event_listener::Event;
use nivid::raw::PerProcess;
use once_cell::race::OnceBox;
use tracing::field::Field;
use tracing::level_filters::LevelFilter;
use tracing::{Level, Metadata, Subscriber, span};

use crate::Pending;

const MAX_RECORDS: usize = 1024;

/// One line of the log.
#[derive(Debug)]
pub struct LogRecord {
    /// `error`, `warn` or `info`.
    pub level: &'static str,
    /// The message, followed by its fields as `name=value`.
    pub message: String,
}

#[derive(Default)]
struct Queue {
    backlog: Mutex<Backlog>,
    grew: Event,
}

#[derive(Default)]
struct Backlog {
    records: VecDeque<LogRecord>,
    dropped: u64,
}

impl Queue {
    fn of_this_process() -> &'static Self {
        static QUEUE: OnceBox<PerProcess<Queue>> = OnceBox::new();
        PerProcess::in_static(&QUEUE, Self::default)
    }

    fn backlog(&self) -> MutexGuard<'_, Backlog> {
        self.backlog.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn push(&self, record: LogRecord) {
        match &mut *self.backlog() {
            backlog if backlog.records.len() < MAX_RECORDS => backlog.records.push_back(record),
            backlog => backlog.dropped += 1,
        }
        self.grew.notify(1);
    }

    fn pop(&self) -> Option<LogRecord> {
        let mut backlog = self.backlog();
        backlog.records.pop_front().or_else(|| {
            let dropped = take(&mut backlog.dropped);
            (dropped > 0).then(|| LogRecord {
                level: "warn",
                message: format!("the logger was too slow, so {dropped} records were dropped"),
            })
        })
    }
}

/// The oldest record that nobody has taken in this process. Cancelling the call loses none.
pub fn next_log() -> Pending<LogRecord> {
    Pending::new(async {
        let queue = Queue::of_this_process();
        loop {
            let grew = queue.grew.listen();
            match queue.pop() {
                Some(record) => return Ok(record),
                None => grew.await,
            }
        }
    })
}

/// Sends events to the queue from now on. Each native library has its own `tracing`, so this takes
/// nothing from the host.
pub(crate) fn collect() {
    if !tracing::dispatcher::has_been_set() {
        let _ = tracing::subscriber::set_global_default(Collector);
    }
}

/// A subscriber without spans, and so without a lock that a fork could copy while it is held.
struct Collector;

impl Subscriber for Collector {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        // The drivers' own events may quote what they send.
        metadata.is_event()
            && *metadata.level() <= Level::INFO
            && metadata.target().starts_with("nivid")
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(LevelFilter::INFO)
    }

    fn event(&self, event: &tracing::Event<'_>) {
        let (mut message, mut fields) = (String::new(), String::new());
        event.record(&mut |field: &Field, value: &dyn Debug| {
            let _ = match field.name() {
                "message" => write!(message, "{value:?}"),
                name => write!(fields, " {name}={value:?}"),
            };
        });
        let level = match *event.metadata().level() {
            Level::ERROR => "error",
            Level::WARN => "warn",
            _ => "info",
        };
        // A line break in a store's text must not pass for the start of another record.
        let message = (message + &fields).replace(char::is_control, " ");
        Queue::of_this_process().push(LogRecord { level, message });
    }

    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_queue_keeps_its_oldest_records_and_counts_the_rest() {
        let queue = Queue::default();
        for number in 0..MAX_RECORDS + 3 {
            let (level, message) = ("info", number.to_string());
            queue.push(LogRecord { level, message });
        }
        let messages = Vec::from_iter(std::iter::from_fn(|| Some(queue.pop()?.message)));
        assert_eq!((messages.len(), &*messages[0]), (MAX_RECORDS + 1, "0"));
        assert!(messages[MAX_RECORDS].contains(" 3 records were dropped"));
    }
}
