//! Sorts cells into the kinds of ID, and keeps them within the memory budget.

use std::io;

use nivid::Encoding;
use nivid::layout::unwrapped;

use crate::bad_rows::BadRows;
use crate::cell::{self, Value};
use crate::column::{Column, Origin};
use crate::formatted::Formatted;
use crate::options::{Expected, Options};
use crate::rounding;
use crate::strays::{self, Census};
use crate::tape::BLOCK_WEIGHT;
use crate::times::FUTURE_AFTER_MS;

const PROSE: &str = "is a word, not an ID; to compare such text, name its column with --column";

pub(crate) struct Columns {
    pub(crate) integers: Column<u64>,
    pub(crate) formatted: Formatted,
    pub(crate) texts: Column<Box<str>>,
    pub(crate) unreadable: BadRows,
    /// The first of the serials that are numbers, which a float can spoil too.
    pub(crate) numeric_serials: Vec<u64>,
    pub(crate) has_future_serial: bool,
    census: Census,
    reads_plain_integers: bool,
    now_unix_ms: i64,
    /// The weight that may stay in memory.
    allowance: usize,
    has_spilled: bool,
}

impl Columns {
    pub(crate) fn new(options: &Options, now_unix_ms: i64) -> Self {
        let named = match &options.expected {
            Expected::Text(format) => Some(format.clone()),
            _ => None,
        };
        let is_text = matches!(options.expected, Expected::Text(_) | Expected::Serial(..));
        Self {
            integers: Column::new(),
            formatted: Formatted::new(named, now_unix_ms),
            texts: Column::new(),
            unreadable: BadRows::default(),
            numeric_serials: Vec::new(),
            has_future_serial: false,
            census: Census::default(),
            reads_plain_integers: options.encoding == Encoding::Decimal && !is_text,
            now_unix_ms,
            allowance: options.memory,
            has_spilled: false,
        }
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, text: &str, origin: Origin, options: &Options) -> io::Result<()> {
        match cell::plain_integer(text.as_bytes()).filter(|_| self.reads_plain_integers) {
            Some(id) => self.integers.push(id, origin),
            None => self.add_other(text, origin, options),
        }
        self.keep_within_budget()
    }

    #[inline(never)]
    fn add_other(&mut self, text: &str, origin: Origin, options: &Options) {
        // A link or a bracket would hide a repeat. The parser of a named kind takes them off itself.
        let text = match options.expected {
            Expected::Anything(_) => unwrapped(text),
            _ => text,
        };
        match cell::value(text, &options.expected, options.encoding) {
            Ok(Value::Integer(id)) => self.integers.push(id, origin),
            Ok(Value::Formatted(id)) => self.formatted.push_named(id, origin),
            Ok(Value::Serial { unix_ms }) => {
                self.has_future_serial |= unix_ms > Some(self.now_unix_ms + FUTURE_AFTER_MS);
                if self.numeric_serials.len() < rounding::SAMPLES {
                    self.numeric_serials.extend(text.parse::<u64>());
                }
                self.texts.push(text.into(), origin);
            }
            Ok(Value::Digits) => self.add_text(text, origin),
            Ok(Value::Unknown) => match self.formatted.recognize(text) {
                Some(id) => self.formatted.push(id, origin),
                None if text.contains(['?', '&']) && text.contains('=') => {
                    self.refuse(text, "is a query, not one ID; cut the ID out", &origin);
                }
                None => self.add_text(text, origin),
            },
            Err(error) => {
                // Hexadecimal and base-32 IDs may have no digit.
                let may_hide_id = options.encoding != Encoding::Decimal || has_digit(text);
                let reason = || error.message().to_owned();
                self.unreadable.add(origin.place, may_hide_id, reason);
            }
        }
    }

    fn add_text(&mut self, text: &str, origin: Origin) {
        self.census.add(text);
        self.texts.push(text.into(), origin);
    }

    fn refuse(&mut self, text: &str, problem: &str, origin: &Origin) {
        let reason = || format!("{:?} {problem}", format!("{text:.60}"));
        self.unreadable.add(origin.place, has_digit(text), reason);
    }

    #[inline]
    fn keep_within_budget(&mut self) -> io::Result<()> {
        let weight = self.integers.weight() + self.formatted.column.weight() + self.texts.weight();
        match weight > self.allowance {
            true => self.spill(),
            false => Ok(()),
        }
    }

    /// Once anything is on disk, nothing is gained by holding much of the rest.
    #[cold]
    fn spill(&mut self) -> io::Result<()> {
        (self.has_spilled, self.allowance) = (true, self.allowance.min(BLOCK_WEIGHT));
        self.integers.spill()?;
        self.formatted.column.spill()?;
        self.texts.spill()
    }

    /// Decides what only the whole input can tell, and gives notes on that.
    pub(crate) fn settle(&mut self, are_words_wanted: bool) -> io::Result<Vec<String>> {
        self.settle_texts(are_words_wanted)?;
        let notes = self.formatted.twin_notes();
        if !notes.is_empty() {
            self.formatted.restart().replay(|id, origin| {
                self.formatted.push(self.formatted.as_twin(id), origin);
                self.keep_within_budget()
            })?;
        }
        if self.has_spilled {
            self.spill()?;
        }
        self.integers.ids.shrink();
        self.formatted.column.ids.shrink();
        self.texts.ids.shrink();
        Ok(notes)
    }

    /// Words and damaged numbers could be serials, but not among IDs that mostly are none. Nor is
    /// `1,000` a serial beside `999`. Among UUIDs, 32 digits are one more.
    fn settle_texts(&mut self, are_words_wanted: bool) -> io::Result<()> {
        let others = self.integers.len() + self.formatted.column.len();
        let refuses_prose = self.census.has_words() && !are_words_wanted;
        if others == 0 && !refuses_prose {
            return Ok(());
        }
        let are_few = self.texts.len() <= others;
        let has_uuids = self.formatted.kinds().any(|(family, ..)| family == "uuid");
        let texts = std::mem::replace(&mut self.texts, Column::new());
        texts.replay(|text, origin| {
            let may_be_uuid = has_uuids && text.len() == 32;
            if let Some(id) = may_be_uuid
                .then(|| self.formatted.recognize(&text))
                .flatten()
            {
                self.formatted.push(id, origin);
            } else if others > 0 && strays::is_formatted(&text) {
                self.refuse(&text, "is a formatted number; export it as digits", &origin);
            } else if are_few && strays::is_stray(&text) {
                self.refuse(&text, "is not an ID like the others", &origin);
            } else if refuses_prose && self.census.is_prose(&text) {
                self.refuse(&text, PROSE, &origin);
            } else {
                self.texts.push(text, origin);
            }
            self.keep_within_budget()
        })
    }
}

fn has_digit(text: &str) -> bool {
    text.contains(char::is_numeric)
}
