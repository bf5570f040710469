//! Everything that goes to stderr: errors, and the `tracing` events of every crate.

use std::fmt::{self, Write as _};
use std::io::{self, Write as _};

use tracing::field::Field;
use tracing::level_filters::LevelFilter;
use tracing::{Event, Level, Subscriber};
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
