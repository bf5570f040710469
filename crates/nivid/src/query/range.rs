//! From a span of time to its smallest and largest ID.

use std::time::Duration;

use nivid_core::format::{Form, Format};
use nivid_core::time::{TimeParser, format_duration};
use nivid_core::{Encoding, Layout, Result};
use serde::Serialize;

use super::arguments::parse_encoding;
use super::choice::LayoutChoice;
use super::span::{ReadSpan, TimeSpan, between, widened};
use crate::config::Scope;

/// Finds the smallest and the largest ID of a span of time.
#[derive(Clone, Debug, Default)]
pub struct Range {
    /// The span.
    pub span: TimeSpan,
    /// How IDs are written: `decimal` (the default), `hex` or `base32`.
    pub encoding: Option<String>,
    /// The layout; if it names none, that of the default generator.
    pub choice: LayoutChoice,
}

/// The IDs at the ends of a span of time, both included.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Bounds {
    /// The smallest.
    pub min: String,
    /// The largest.
    pub max: String,
    /// The condition, if a column was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sql: Option<String>,
    /// What was assumed or rounded, for people.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

impl Range {
    /// The bounds.
    pub fn run(&self, scope: Scope<'_>) -> Result<Bounds> {
        self.run_spelt(scope, str::to_owned)
    }

    /// As [`run`](Self::run), with the parameters in the notes [spelt](crate::Error::spelt) by
    /// `spell`.
    pub fn run_spelt(&self, scope: Scope<'_>, spell: fn(&str) -> String) -> Result<Bounds> {
        let encoding = parse_encoding(self.encoding.as_deref())?;
        let format = self.choice.format_or_default(scope)?;
        let ReadSpan {
            from,
            to,
            column,
            fields,
        } = self.span.read(&TimeParser::new(None)?)?;
        // The span as it was given must be valid, widened or not.
        let mut range = format.range(from, to, &fields, encoding)?;
        if self.span.widen {
            range = format.range(from, widened(&format, to)?, &fields, encoding)?;
        }
        let (min, max) = range.into_inner();
        Ok(Bounds {
            sql: column.map(|column| between(&format, encoding, column, &min, &max)),
            notes: self.notes(&format, &fields, [from, to], &spell("widen")),
            min,
            max,
        })
    }

    fn notes(
        &self,
        format: &Format,
        fields: &[(&str, u64)],
        ends: [i64; 2],
        widen: &str,
    ) -> Vec<String> {
        let bits = match &format.form {
            Form::Bits(bits) => bits,
            Form::Text(text) => {
                let start = |unix_ms| format.make(unix_ms, &[], Encoding::Decimal).ok()?.unix_ms;
                return Vec::from_iter(partial_ticks(text.tick().unwrap_or_default(), ends, start));
            }
            _ => return Vec::new(),
        };
        let layout = &bits.layout;
        // A generator's settings are the whole truth about its constants; a layout alone is not.
        let mut notes = match format.generator {
            Some(_) => Vec::new(),
            None => assumed_constants(layout, fields),
        };
        notes.extend(partial_ticks(layout.tick(), ends, |unix_ms| {
            Some(layout.unix_ms_of_tick(layout.tick_at(unix_ms).ok()?))
        }));
        if !self.span.widen && !bits.max_ahead.is_zero() {
            notes.push(format!(
                "this goes by the time in the IDs, which a burst puts up to {} ahead; {widen} includes those",
                format_duration(bits.max_ahead)
            ));
        }
        notes
    }
}

fn assumed_constants(layout: &Layout, given: &[(&str, u64)]) -> Vec<String> {
    let assumed = layout.fields().iter().filter(|field| {
        let is_open = field.fixed().is_none() && field.max_issued() > 0;
        let is_above = field.shift() > layout.time_field().shift();
        is_open && is_above && given.iter().all(|&(given, _)| given != field.name())
    });
    let note = |name| format!("this is the range of {name}=0; each other value has its own");
    assumed.map(|field| note(field.name())).collect()
}

fn partial_ticks(
    tick: Duration,
    ends: [i64; 2],
    start_of_tick: impl Fn(i64) -> Option<i64>,
) -> Option<String> {
    let splits_a_tick = |unix_ms| start_of_tick(unix_ms).is_some_and(|start| start != unix_ms);
    ends.into_iter().any(splits_a_tick).then(|| {
        let tick = format_duration(tick);
        format!("the range is widened to whole ticks of {tick}")
    })
}
