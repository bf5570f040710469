//! Everything that goes to stderr: errors, and the `tracing` events of every crate.

mod queue;

use std::backtrace::{Backtrace, BacktraceStatus};
use std::io::{self, Write as _};
use std::sync::OnceLock;
use std::{fmt, panic};

use nivid::time::{format_time, now_unix_ms};
use serde_json::{Map, Value};
use tracing::{Event, Level};
use tracing_subscriber::Registry;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::{DefaultFields, JsonFields, Writer};
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::layer::SubscriberExt;

use self::queue::Queue;

/// Only the commands that issue IDs have one. The others wait for stderr as they do for stdout, so
/// that a pager misses nothing.
static QUEUE: OnceLock<Queue> = OnceLock::new();

/// Shows warnings from now on, and with `verbose` also claims and give-backs.
pub(crate) fn to_stderr(verbose: bool) {
    let level = if verbose { Level::INFO } else { Level::WARN };
    install(Targets::new().with_default(level), Style::Labelled);
}

/// As [`to_stderr`], but it never waits for stderr.
pub(crate) fn while_issuing(verbose: bool) {
    start_queue(Style::Labelled);
    to_stderr(verbose);
}

/// Logs each event with its time and fields: as text, or with `json` as one object a line.
pub(crate) fn for_a_server(json: bool) {
    // The drivers' own notes are about connections, and would drown ours.
    let filter = Targets::new()
        .with_target("nivid", Level::INFO)
        // It warns of every attempt, and the server logs their outcome once.
        .with_target("zookeeper_client", Level::ERROR)
        .with_default(Level::WARN);
    let style = if json { Style::Json } else { Style::Timed };
    start_queue(style);
    install(filter, style);
}

/// Waits a short time for the lines that are not written yet. Call it before an exit.
pub(crate) fn flush() {
    QUEUE.get().inspect(|queue| queue.flush());
}

/// How many lines stderr has not taken.
pub(crate) fn dropped_lines() -> u64 {
    QUEUE.get().map_or(0, Queue::dropped)
}

fn start_queue(style: Style) {
    let notice = move |count| {
        let text = format!("dropped {count} lines of the log, which stderr did not take");
        style.message(Level::WARN, &text)
    };
    QUEUE.get_or_init(|| Queue::new(notice));
    // The default hook writes to stderr itself.
    panic::set_hook(Box::new(move |panic| {
        let trace = Backtrace::capture();
        let text = match trace.status() {
            BacktraceStatus::Captured => format!("{panic}\n{trace}"),
            _ => panic.to_string(),
        };
        send(style.message(Level::ERROR, &text));
        flush();
    }));
}

fn send(line: String) {
    match QUEUE.get() {
        Some(queue) => queue.push(line),
        // With stderr gone there is nobody left to tell.
        None => drop(io::stderr().write_all(line.as_bytes())),
    }
}

/// `tracing` gives it each event in one write.
struct Events;

impl io::Write for Events {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        send(String::from_utf8_lossy(line).into_owned());
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn install(filter: Targets, style: Style) {
    let lines = tracing_subscriber::fmt::layer()
        .event_format(style)
        .with_writer(|| Events);
    let subscriber = Registry::default().with(lines).with(filter);
    // This fails only if there is a subscriber already, which then serves as well.
    let _ = tracing::subscriber::set_global_default(subscriber);
}

/// Writes `label: text` to stderr.
pub(crate) fn line(label: &str, text: &str) {
    send(format!("{label}: {}\n", printable(text)));
}

/// Escapes control characters other than line ends, so that quoted input cannot steer a terminal.
pub(crate) fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() && character != '\n' {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    safe
}

/// The library writes an event's fields, and this the line around them. The library's own lines
/// would leave a line feed in a message as it is, and have other keys in JSON.
#[derive(Clone, Copy)]
enum Style {
    Labelled,
    Timed,
    Json,
}

impl FormatEvent<Registry, DefaultFields> for Style {
    fn format_event(
        &self,
        _: &FmtContext<'_, Registry, DefaultFields>,
        mut out: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let mut fields = String::new();
        match self {
            Self::Json => JsonFields::new().format_fields(Writer::new(&mut fields), event),
            _ => DefaultFields::new().format_fields(Writer::new(&mut fields), event),
        }?;
        self.write(&mut out, *event.metadata().level(), &fields)
    }
}

impl Style {
    /// The line for an event that has only a message.
    fn message(self, level: Level, text: &str) -> String {
        let fields = match self {
            Self::Json => serde_json::json!({ "message": text }).to_string(),
            _ => text.to_owned(),
        };
        let mut line = String::new();
        let _ = self.write(&mut line, level, &fields);
        line
    }

    fn write(self, out: &mut impl fmt::Write, level: Level, fields: &str) -> fmt::Result {
        let time = format_time(now_unix_ms());
        match self {
            Self::Labelled => {
                let label = match level {
                    Level::ERROR => "error",
                    Level::WARN => "warning",
                    _ => "note",
                };
                writeln!(out, "{label}: {}", printable(fields))
            }
            Self::Timed => {
                let fields = printable(fields).replace('\n', "\\n");
                writeln!(out, "{time} {level:5} {fields}")
            }
            Self::Json => {
                let mut object: Map<_, _> = serde_json::from_str(fields).map_err(|_| fmt::Error)?;
                for value in object.values_mut() {
                    // A reader that takes numbers as doubles would round a larger one.
                    if value.as_u64().is_some_and(|number| number >= 1 << 53) {
                        *value = value.to_string().into();
                    }
                }
                object.insert("time".to_owned(), time.into());
                object.insert("level".to_owned(), level.as_str().into());
                writeln!(out, "{}", Value::Object(object))
            }
        }
    }
}
