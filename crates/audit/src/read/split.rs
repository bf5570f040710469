//! Lines to cells.

use csv_core::{ReadRecordResult, ReaderBuilder, Terminator};

use super::cell::clean;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Separator {
    /// Each line is one cell.
    None,
    /// CSV, with quotes.
    Byte(u8),
    /// A table drawn with bars, perhaps at its edges too.
    Bars,
    /// Columns lined up with two spaces or more.
    Spaces,
}

pub(super) const BARS: [char; 2] = ['|', '│'];

/// The cells of one record, in buffers that the next one reuses.
pub(super) struct Record {
    separator: Separator,
    csv: csv_core::Reader,
    bytes: Vec<u8>,
    ends: Vec<usize>,
    open: bool,
}

impl Record {
    pub(super) fn new(separator: Separator) -> Self {
        let mut csv = ReaderBuilder::new();
        if let Separator::Byte(byte) = separator {
            csv.delimiter(byte).terminator(Terminator::Any(b'\n'));
        }
        Self {
            separator,
            csv: csv.build(),
            bytes: Vec::new(),
            ends: Vec::new(),
            open: false,
        }
    }

    /// Whether a quoted cell goes on in the next line.
    pub(super) fn is_open(&self) -> bool {
        self.open
    }

    pub(super) fn size(&self) -> usize {
        self.bytes.len() + self.ends.len()
    }

    pub(super) fn feed(&mut self, line: &str) {
        if !self.open {
            self.bytes.clear();
            self.ends.clear();
        }
        match self.separator {
            Separator::None => self.push([line].into_iter()),
            Separator::Byte(_) if self.open || line.contains('"') => {
                self.feed_quoted(line.as_bytes());
                self.feed_quoted(b"\n");
            }
            Separator::Byte(byte) => self.push(line.split(char::from(byte))),
            Separator::Bars => {
                let inner = line
                    .strip_prefix(BARS)
                    .and_then(|rest| rest.trim_end().strip_suffix(BARS));
                self.push(inner.unwrap_or(line).split(BARS));
            }
            Separator::Spaces => self.push(line.split("  ").filter(|cell| !cell.trim().is_empty())),
        }
    }

    fn push<'a>(&mut self, cells: impl Iterator<Item = &'a str>) {
        for cell in cells {
            self.bytes.extend_from_slice(cell.as_bytes());
            self.ends.push(self.bytes.len());
        }
    }

    fn feed_quoted(&mut self, input: &[u8]) {
        // To the parser, no input is the end of the file.
        if input.is_empty() {
            return;
        }
        let (size, count) = (self.bytes.len(), self.ends.len());
        self.bytes.resize(size + input.len() + 1, 0);
        self.ends.resize(count + input.len() + 1, 0);
        let (result, _, written, ended) =
            (self.csv).read_record(input, &mut self.bytes[size..], &mut self.ends[count..]);
        self.bytes.truncate(size + written);
        self.ends.truncate(count + ended);
        self.open = result != ReadRecordResult::Record;
    }

    /// A cell, cleaned.
    pub(super) fn get(&self, index: usize) -> Option<&str> {
        let end = *self.ends.get(index)?;
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        str::from_utf8(&self.bytes[start..end]).ok().map(clean)
    }

    pub(super) fn cells_from(&self, first: usize) -> impl Iterator<Item = &str> {
        (first..self.ends.len()).filter_map(|index| self.get(index))
    }

    pub(super) fn width(&self) -> usize {
        self.ends.len()
    }
}
