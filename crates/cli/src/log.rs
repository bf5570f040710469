//! Everything that goes to stderr: errors, and the `tracing` events of every crate.

use std::fmt::{self, Write as _};
use std::io::{self, Write as _};
use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::{Map, Value};
use tracing::field::{Field, Visit};
use tracing::level_filters::LevelFilter;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

/// Shows warnings from now on, and with `verbose` also claims and give-backs.
pub(crate) fn to_stderr(verbose: bool) {
    let level = if verbose {
        LevelFilter::INFO
    } else {
        LevelFilter::WARN
    };
    let subscriber = tracing_subscriber::registry().with(level).with(Lines);
    // This fails only if there is a subscriber already, which then serves as well.
    let _ = tracing::subscriber::set_global_default(subscriber);
}

/// Logs each event with its time and fields: as text, or with `json` as one object a line.
pub(crate) fn for_a_server(json: bool) {
    // The drivers' own notes are about connections, and would drown ours.
    let filter = Targets::new()
        .with_target("nivid", Level::INFO)
        .with_default(Level::WARN);
    let subscriber = tracing_subscriber::registry()
        .with(filter)
        .with(Records { json });
    let _ = tracing::subscriber::set_global_default(subscriber);
}

/// Writes `label: text` to stderr.
pub(crate) fn line(label: &str, text: &str) {
    let line = format!("{label}: {}\n", printable(text));
    // With stderr gone there is nobody left to tell.
    let _ = io::stderr().write_all(line.as_bytes());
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

struct Lines;

impl<S: Subscriber> Layer<S> for Lines {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut text = String::new();
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            let _ = match field.name() {
                "message" => write!(text, " {value:?}"),
                name => write!(text, " {name}={value:?}"),
            };
        });
        let label = match *event.metadata().level() {
            Level::ERROR => "error",
            Level::WARN => "warning",
            _ => "note",
        };
        line(label, text.trim_start());
    }
}

struct Records {
    json: bool,
}

/// An event's fields, in their order.
#[derive(Default)]
struct Fields {
    message: String,
    named: Vec<(&'static str, Value)>,
}

impl Visit for Fields {
    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        match field.name() {
            "message" => self.message = format!("{value:?}"),
            name => self.named.push((name, format!("{value:?}").into())),
        }
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.named.push((field.name(), value.into()));
    }

    fn record_bool(&mut self, field: &Field, value: bool) {
        self.named.push((field.name(), value.into()));
    }

    // A reader that takes numbers as doubles would round a larger one.
    fn record_u64(&mut self, field: &Field, value: u64) {
        let value = if value < 1 << 53 {
            value.into()
        } else {
            value.to_string().into()
        };
        self.named.push((field.name(), value));
    }
}

impl<S: Subscriber> Layer<S> for Records {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut fields = Fields::default();
        event.record(&mut fields);
        let since_1970 = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default();
        let time = nivid::time::format_time(since_1970.as_millis() as i64);
        let level = event.metadata().level().as_str();
        let line = if self.json {
            let common = [
                ("time", time.into()),
                ("level", level.into()),
                ("message", fields.message.into()),
            ];
            let all = common.into_iter().chain(fields.named);
            Value::Object(Map::from_iter(
                all.map(|(name, value)| (name.to_owned(), value)),
            ))
            .to_string()
        } else {
            let named: String = fields
                .named
                .iter()
                .map(|(name, value)| format!(" {name}={value}"))
                .collect();
            printable(&format!("{time} {level:5} {}{named}", fields.message)).replace('\n', "\\n")
        };
        let _ = io::stderr().write_all((line + "\n").as_bytes());
    }
}
