//! What an export of IDs shows: duplicates, times, nodes, shards, and how to take over.

mod cause;
mod cell;
mod column;
mod duplicates;
mod guess;
mod integers;
mod nodes;
mod report;
mod rounding;
mod shape;
mod sort;
mod take_over;
mod times;

use nivid::{Encoding, Error, Layout, Result, Shards, StandardId, StandardKind};

use self::cell::Value;
use self::column::{Column, Place};
pub use self::report::*;
use crate::read::Reader;

/// How many duplicates a report lists.
const MAX_DUPLICATES: usize = 100;
/// How many lines it gives for one ID, and how many unreadable rows it lists.
const MAX_LINES: usize = 20;
const MAX_SHARDS: u64 = 65_536;
const ROWS_PER_PROGRESS: u64 = 1 << 16;

/// A layout, and the generator in the settings that has it.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// The layout.
    pub layout: Layout,
    /// A Snowflake generator that can take over.
    pub generator: Option<String>,
}

/// What the IDs are said to be.
#[derive(Clone, Debug)]
pub enum Expected {
    /// Anything. For integers, these layouts are tried before the presets.
    Anything(Vec<Candidate>),
    /// Integers of one layout.
    Layout(Candidate),
    /// The integers of the counter with this name.
    Counter(String),
    /// UUIDs, ULIDs or ObjectIds.
    Standard(StandardKind),
    /// The text of the serial generator with this name.
    Serial(String),
}

/// Gathers the IDs of any number of files.
pub struct Audit {
    expected: Expected,
    encoding: Encoding,
    shards: Option<Shards>,
    files: Vec<String>,
    integers: Column<u64>,
    standard: Column<StandardId>,
    texts: Column<Box<str>>,
    unreadable_count: u64,
    unreadable: Vec<BadRow>,
}

impl Audit {
    /// An audit of IDs whose integers are written in `encoding`, to be spread over `shards`.
    pub fn new(expected: Expected, encoding: Encoding, shards: Option<Shards>) -> Result<Self> {
        if let Some(shards) = shards.filter(|shards| shards.count() > MAX_SHARDS) {
            return Err(Error::invalid(format!(
                "{shards} shards are too many to count; give at most {MAX_SHARDS}"
            )));
        }
        if let Expected::Layout(named) = &expected {
            integers::router(Some(&named.layout), shards)?;
        }
        Ok(Self {
            expected,
            encoding,
            shards,
            files: Vec::new(),
            integers: Column::new(),
            standard: Column::new(),
            texts: Column::new(),
            unreadable_count: 0,
            unreadable: Vec::new(),
        })
    }

    /// Reads every row, and calls `on_progress` now and then.
    pub fn read(
        &mut self,
        reader: &mut Reader,
        mut on_progress: impl FnMut(&Reader),
    ) -> Result<()> {
        let file = self.files.len();
        self.files.push(reader.name().to_string());
        let mut rows = 0_u64;
        while let Some(row) = reader.next_row()? {
            let place = Place {
                file,
                line: row.line,
            };
            match row.cell {
                Ok(text) => self.add(text, place),
                Err(why) => self.refuse(place, || why.to_string()),
            }
            rows += 1;
            if rows.is_multiple_of(ROWS_PER_PROGRESS) {
                on_progress(reader);
            }
        }
        Ok(())
    }

    #[inline]
    fn add(&mut self, text: &str, place: Place) {
        if self.encoding == Encoding::Decimal
            && !matches!(self.expected, Expected::Standard(_) | Expected::Serial(_))
            && let Some(id) = cell::plain_integer(text.as_bytes())
        {
            return self.integers.push(id, place);
        }
        self.add_other(text, place);
    }

    #[inline(never)]
    fn add_other(&mut self, text: &str, place: Place) {
        match cell::value(text, &self.expected, self.encoding) {
            Ok(Value::Integer(id)) => self.integers.push(id, place),
            Ok(Value::Standard(id)) => self.standard.push(id, place),
            Ok(Value::Text) => self.texts.push(text.into(), place),
            Err(error) => self.refuse(place, || error.message().to_owned()),
        }
    }

    #[cold]
    fn refuse(&mut self, place: Place, reason: impl FnOnce() -> String) {
        self.unreadable_count += 1;
        if self.unreadable.len() < MAX_LINES {
            self.unreadable.push(BadRow {
                file: self.files[place.file].clone(),
                line: place.line,
                reason: reason(),
            });
        }
    }

    /// Analyses what was read.
    pub fn report(self, now_unix_ms: i64) -> Result<Report> {
        let kinds = [
            self.kind("integer", &self.integers),
            self.kind("standard", &self.standard),
            self.kind("text", &self.texts),
        ];
        let mut report = Report {
            kinds: kinds.into_iter().flatten().collect(),
            ..Report::default()
        };
        report.count = report.kinds.iter().map(|kind| kind.count).sum();

        integers::analyse(&self, now_unix_ms, &mut report)?;
        let standard = duplicates::of_any(&self.standard, &self.files, &mut report);
        let texts = duplicates::of_any(&self.texts, &self.files, &mut report);
        if self.integers.ids.is_empty() {
            (report.min, report.max) = standard.or(texts).unzip();
            let times = self.standard.ids.iter().filter_map(|id| id.unix_ms());
            report.times = times::of_unix_ms(times, now_unix_ms);
            if self.shards.is_some() {
                report
                    .notes
                    .push("only integers have a shard, so --shards shows nothing".into());
            }
        }
        if let Expected::Serial(name) = &self.expected {
            report.take_over = Some(take_over::serial(name, &self.files));
        }
        report.unreadable_count = self.unreadable_count;
        report.unreadable = self.unreadable;
        Ok(report)
    }

    fn kind<T>(&self, kind: &'static str, column: &Column<T>) -> Option<KindCount> {
        let first = (!column.ids.is_empty()).then(|| column.place(0))?;
        Some(KindCount {
            kind,
            count: column.ids.len() as u64,
            first_file: self.files[first.file].clone(),
            first_line: first.line,
        })
    }
}

/// At most `limit` of `items`, evenly spaced.
fn sample<T: Copy>(items: &[T], limit: usize) -> impl Iterator<Item = T> + Clone {
    items
        .iter()
        .copied()
        .step_by(items.len().div_ceil(limit).max(1))
}

/// Runs `first` on another thread while `second` runs on this one.
fn both<A: Send, B>(first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B) -> (A, B) {
    std::thread::scope(|scope| {
        let (first, second) = (scope.spawn(first), second());
        let first = first.join();
        (
            first.unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            second,
        )
    })
}
