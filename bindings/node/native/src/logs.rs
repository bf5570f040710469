//! Hands the process's one log to its threads. Those that have set a logger get all of it.

use std::future::pending;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use event_listener::Event;
use futures_lite::future::or;
use nivid_bridge::next_log;
use nivid_bridge::nivid::Result;
use serde_json::json;

use crate::call::{Answer, Call};
use crate::methods::Methods;

static LOGGERS: AtomicUsize = AtomicUsize::new(0);
static LOGGERS_CHANGED: Event = Event::new();

/// It counts as a logger while it exists.
struct Logger;

impl Logger {
    fn new() -> Self {
        LOGGERS.fetch_add(1, SeqCst);
        LOGGERS_CHANGED.notify(usize::MAX);
        Self
    }
}

impl Drop for Logger {
    fn drop(&mut self) {
        LOGGERS.fetch_sub(1, SeqCst);
        LOGGERS_CHANGED.notify(usize::MAX);
    }
}

pub(crate) fn export(exports: &mut Methods) -> napi::Result<()> {
    // A call that never ends. Its thread has a logger until it cancels the call, or ends.
    exports.add("claimLog", |_| {
        let logger = Logger::new();
        Call::start(async move {
            let _logger = logger;
            pending().await
        })
    })?;
    exports.add("nextLog", |given| Call::start(next_record(given.get(0)?)))
}

async fn next_record(has_logger: bool) -> Result<Answer> {
    loop {
        let changed = LOGGERS_CHANGED.listen();
        let changed = async {
            changed.await;
            None
        };
        let record = async {
            match has_logger || LOGGERS.load(SeqCst) == 0 {
                true => Some(next_log().await),
                false => pending().await,
            }
        };
        if let Some(record) = or(changed, record).await {
            return record.map(|it| Answer::Json(json!([it.level, it.message]).to_string()));
        }
    }
}
