//! Lines to the cells of a row.

use csv_core::{ReadRecordResult, ReaderBuilder, Terminator};
use nivid::Result;
use unicode_width::UnicodeWidthChar;

use super::cell::{clean, is_decoration, is_rule};
use super::lines::Lines;

pub(super) const BARS: [char; 2] = ['|', '│'];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Separator {
    /// Each line is one cell.
    None,
    /// CSV, with quotes.
    Byte(u8),
    /// A table drawn with bars between its columns.
    Bars,
    /// One with bars at its edges too.
    Boxed,
    /// Columns lined up with two spaces or more.
    Spaces,
    /// Single spaces.
    Words,
    /// A field a line, with this after its name: `\x` in `psql`, `\G` in `mysql`, and `-line` in `sqlite3`.
    Expanded(char),
}

/// The cells of one row, in buffers that the next one reuses.
pub(super) struct Cutter {
    pub(super) separator: Separator,
    /// How many cells a row has, as far as that is known.
    pub(super) width: usize,
    /// The names of expanded fields.
    pub(super) names: Vec<String>,
    /// Whether the line before announced that one of its values goes on in this one.
    pub(super) is_continuation: bool,
    /// Whether this line does so.
    pub(super) is_announced: bool,
    /// Whether it did so with an open quote.
    is_in_quote: bool,
    csv: csv_core::Reader,
    bytes: Vec<u8>,
    ends: Vec<usize>,
    /// In a drawn table, the last line whose bars all stood between cells. Between spaces, the rule.
    line_above: String,
}

// A clone of the CSV parser loses its tables.
impl Clone for Cutter {
    fn clone(&self) -> Self {
        Self {
            names: self.names.clone(),
            ..Self::new(self.separator, self.width)
        }
    }
}

impl Cutter {
    pub(super) fn new(separator: Separator, width: usize) -> Self {
        let mut csv = ReaderBuilder::new();
        if let Separator::Byte(byte) = separator {
            csv.delimiter(byte).terminator(Terminator::Any(b'\n'));
        }
        Self {
            separator,
            width,
            names: Vec::new(),
            is_continuation: false,
            is_announced: false,
            is_in_quote: false,
            csv: csv.build(),
            bytes: Vec::new(),
            ends: Vec::new(),
            line_above: String::new(),
        }
    }

    /// Takes a row, or decoration, which has no cells. False at the end.
    pub(super) fn take(&mut self, lines: &mut Lines) -> Result<bool> {
        self.clear();
        self.is_continuation = std::mem::take(&mut self.is_announced);
        lines.begin();
        let Some(line) = lines.take_line()? else {
            return Ok(false);
        };
        match self.separator {
            Separator::Expanded(mark) => self.take_fields(mark, lines)?,
            Separator::Spaces if is_rule(line) => line.clone_into(&mut self.line_above),
            _ if is_decoration(line) => {}
            Separator::None => {
                let mut is_open = line.starts_with('"') && line.matches('"').count() == 1;
                while is_open {
                    match lines.take_line()? {
                        Some(line) => is_open = line.matches('"').count().is_multiple_of(2),
                        None => return Err(lines.unclosed()),
                    }
                }
                self.push([lines.taken()]);
            }
            Separator::Byte(byte) => self.take_delimited(byte, lines)?,
            Separator::Bars => self.push_drawn(line),
            Separator::Boxed => {
                // `mysql` prints the line ends in a value as they are.
                while lines.taken().starts_with(BARS) && unboxed(lines.taken()).is_none() {
                    if lines.take_line()?.is_none() {
                        return Err(lines.unclosed());
                    }
                }
                self.push_drawn(unboxed(lines.taken()).unwrap_or(lines.taken()));
            }
            Separator::Spaces => self.push_spaced(line),
            Separator::Words => self.push(line.split_whitespace()),
        }
        Ok(true)
    }

    fn take_delimited(&mut self, byte: u8, lines: &mut Lines) -> Result<()> {
        let (separator, is_dump) = (char::from(byte), matches!(byte, b'\t' | b'|'));
        let count = |lines: &Lines| lines.taken().split(separator).count();
        if self.is_continuation && count(lines) < self.width {
            let line = lines.taken();
            self.is_announced = line.ends_with('\\') || self.is_in_quote && !line.contains('"');
            return Ok(());
        }
        self.is_continuation = false;
        // `INTO OUTFILE` puts a backslash before a line end in a value.
        while is_dump && lines.taken().ends_with('\\') {
            if count(lines) >= self.width || lines.take_line()?.is_none() {
                (self.is_announced, self.is_in_quote) = (true, false);
                break;
            }
        }
        if !lines.taken().contains('"') {
            self.push(lines.taken().split(separator));
            return Ok(());
        }
        let mut is_open = self.push_quoted(lines.taken());
        // Databases write tabs and bars without quoting, so an open quote may be mere text. It
        // must not swallow the lines after it that have all their cells.
        if is_open && is_dump && self.width > 1 && count(lines) == self.width {
            self.csv.reset();
            self.clear();
            self.push(lines.taken().split(separator));
            (is_open, self.is_announced, self.is_in_quote) = (false, true, true);
        }
        while is_open {
            match lines.take_line()? {
                Some(line) => is_open = self.push_quoted(line),
                None => return Err(lines.unclosed()),
            }
        }
        Ok(())
    }

    /// Gives whether a quote is still open.
    fn push_quoted(&mut self, line: &str) -> bool {
        let mut is_open = true;
        // To the parser, no input is the end of the file.
        for input in [line, "\n"].into_iter().filter(|input| !input.is_empty()) {
            let (size, count) = (self.bytes.len(), self.ends.len());
            self.bytes.resize(size + input.len() + 1, 0);
            self.ends.resize(count + input.len() + 1, 0);
            let (bytes, ends) = (&mut self.bytes[size..], &mut self.ends[count..]);
            let (result, _, written, ended) = self.csv.read_record(input.as_bytes(), bytes, ends);
            self.bytes.truncate(size + written);
            self.ends.truncate(count + ended);
            is_open = result != ReadRecordResult::Record;
        }
        is_open
    }

    /// Nothing protects a bar in a value, but it does not stand below a bar of the line above.
    fn push_drawn(&mut self, line: &str) {
        // `psql` marks a value that goes on in the next line.
        self.is_announced = line.split(BARS).any(|cell| cell.ends_with(['+', '↵']));
        let has_extra = self.width > 1 && line.split(BARS).count() > self.width;
        match has_extra
            .then(|| cut_below(line, &self.line_above))
            .flatten()
        {
            Some(cells) if cells.len() == self.width => self.push(cells),
            _ => {
                self.push(line.split(BARS));
                line.clone_into(&mut self.line_above);
            }
        }
    }

    /// An empty cell leaves no trace between spaces, but the rule shows where each column starts.
    fn push_spaced(&mut self, line: &str) {
        let pieces = line.split("  ").filter(|it| !it.trim().is_empty());
        let is_whole = pieces.clone().count() == self.line_above.split_whitespace().count();
        match (!is_whole).then(|| cut_at_gaps(line, &self.line_above)) {
            Some(Some(cells)) if cells.len() > 1 => self.push(cells),
            _ => self.push(pieces),
        }
    }

    /// Takes the lines up to the next record. The first record names the fields.
    fn take_fields(&mut self, mark: char, lines: &mut Lines) -> Result<()> {
        let is_first = self.names.is_empty();
        let mut line = lines.taken().to_owned();
        // Titles come before the first numbered record.
        let is_title = is_first && mark == ':' && !starts_record(&line, mark);
        loop {
            if let Some((name, value)) = field(&line, mark).filter(|_| !is_title) {
                self.names.extend(is_first.then(|| name.to_owned()));
                if self.names.get(self.len()).is_some_and(|next| next == name) {
                    self.push([value]);
                }
            }
            match lines.peek_line()? {
                Some(next) if !starts_record(lines.get(next.clone()), mark) => {
                    lines.take_line()?.unwrap_or_default().clone_into(&mut line);
                }
                _ => return Ok(()),
            }
        }
    }

    fn clear(&mut self) {
        self.bytes.clear();
        self.ends.clear();
    }

    fn push<'a>(&mut self, cells: impl IntoIterator<Item = &'a str>) {
        for cell in cells {
            self.bytes.extend_from_slice(cell.as_bytes());
            self.ends.push(self.bytes.len());
        }
    }

    pub(super) fn get(&self, index: usize) -> Option<&str> {
        let end = *self.ends.get(index)?;
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        str::from_utf8(&self.bytes[start..end]).ok()
    }

    /// The cells from `first` on, cleaned.
    pub(super) fn cells_from(&self, first: usize) -> impl Iterator<Item = &str> {
        (first..self.len()).filter_map(|index| self.get(index).map(clean))
    }

    pub(super) fn len(&self) -> usize {
        self.ends.len()
    }
}

/// `*** 1. row ***` in `mysql`; `-[ RECORD 1 ]-`, a rule or a blank line in the others.
pub(super) fn starts_record(line: &str, mark: char) -> bool {
    match mark {
        ':' => line.starts_with("***") && line.contains(". row *"),
        _ => {
            is_numbered_record(line) || is_decoration(line) && !line.trim_start().starts_with(BARS)
        }
    }
}

pub(super) fn is_numbered_record(line: &str) -> bool {
    let is_rule = |c| matches!(c, '-' | '+' | '─'..='╿');
    line.trim_start_matches(is_rule).starts_with("[ RECORD ")
}

/// A name and its value. The further lines of a long value have no name.
pub(super) fn field(line: &str, mark: char) -> Option<(&str, &str)> {
    let (name, value) = match mark {
        ':' => line.split_once(':').filter(|_| !is_decoration(line))?,
        '=' => line.split_once(" =")?,
        _ => unboxed(line).unwrap_or(line).split_once(BARS)?,
    };
    Some((name.trim(), value)).filter(|(name, _)| !name.is_empty())
}

/// The line without the bars at its edges, if it has both.
pub(super) fn unboxed(line: &str) -> Option<&str> {
    line.strip_prefix(BARS)?.trim_end().strip_suffix(BARS)
}

/// Cuts `line` only at the bars that stand below those of `above`, if it has them all.
fn cut_below<'a>(line: &'a str, above: &str) -> Option<Vec<&'a str>> {
    let (mut own, mut cells, mut start) = (bars(line), Vec::new(), 0);
    for (wanted, ..) in bars(above) {
        let (_, at, bar) = own.find(|&(column, ..)| column == wanted)?;
        cells.push(&line[start..at]);
        start = at + bar.len_utf8();
    }
    cells.push(&line[start..]);
    Some(cells)
}

/// Cuts `line` at the gaps of `rule`, unless a value runs through one.
fn cut_at_gaps<'a>(line: &'a str, rule: &str) -> Option<Vec<&'a str>> {
    let (mut cells, mut start) = (Vec::new(), 0);
    for (gap, _) in rule.match_indices(" -") {
        let at = line.char_indices().nth(gap);
        let (end, _) = Some(at.unwrap_or((line.len(), ' '))).filter(|&(_, c)| c == ' ')?;
        cells.push(&line[start..end]);
        start = end;
    }
    cells.push(&line[start..]);
    Some(cells)
}

/// Each bar, with its column on the screen and its offset.
fn bars(line: &str) -> impl Iterator<Item = (usize, usize, char)> {
    let placed = line.char_indices().scan(0, |column, (at, c)| {
        *column += c.width().unwrap_or(0);
        Some((*column, at, c))
    });
    placed.filter(|(.., c)| BARS.contains(c))
}
