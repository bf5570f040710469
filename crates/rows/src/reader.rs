//! The reader: it tells the format, and takes the file part by part.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;

use encoding_rs::Encoding;
use nivid::{ErrorKind, Result};

use super::cell::{self, is_scientific};
use super::cut::Separator;
use super::json::{self, Json};
use super::lines::{Lines, cannot_read};
use super::row::{Found, Options, Part, Row, Summary};
use super::source::{self, Progress};
use super::table::Table;
use super::{foreign, survey};

/// Reads one column of a file.
pub struct Reader {
    pub(super) lines: Lines,
    pub(super) format: Format,
    /// The encoding that the file's byte-order mark names.
    pub(super) marked: Option<&'static Encoding>,
    found: Found,
    summary: Summary,
    progress: Progress,
    options: Options,
}

#[derive(Clone)]
pub(super) enum Format {
    Table(Box<Table>),
    Json(Box<Json>),
}

impl fmt::Debug for Reader {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut reader = formatter.debug_struct("Reader");
        reader.field("name", &self.name()).finish_non_exhaustive()
    }
}

impl Reader {
    /// Opens the file at `path`, or stdin for `None` or `-`, and chooses what to read.
    pub fn open(path: Option<&Path>, options: &Options) -> Result<Self> {
        let path = path.filter(|&path| path != Path::new("-"));
        let name = path.map_or("stdin".to_owned(), |path| path.display().to_string());
        let source = source::open(path, options).map_err(|error| cannot_read(&name, error))?;
        let mut lines = Lines::new(name.clone(), source.text);
        // The decoder hands over by themselves the bytes that might have been a byte-order mark.
        while source.arrived > 3 && lines.unread().len() <= 3 && lines.fill()? {}
        let is_enough = |text: &str| match json::is_json(text) {
            true => json::is_enough(text, options),
            false => survey::is_enough(text, options),
        };
        while !is_enough(lines.unread()) && lines.fill()? {}
        let mut summary = Summary {
            file: name,
            sheet: source.sheet,
            ..Summary::default()
        };
        let is_text = summary.sheet.is_none();
        let format = if is_text && let Some(problem) = foreign::by_text(lines.unread()) {
            return Err(cannot_read(&lines.name, problem));
        } else if is_text && json::is_json(lines.unread()) {
            Format::Json(Box::new(Json::start(&mut lines, options, &mut summary)?))
        } else {
            Format::Table(Box::new(Table::start(&lines, options, &mut summary)?))
        };
        Ok(Self {
            lines,
            format,
            marked: source.marked,
            found: Found::default(),
            summary,
            progress: source.progress,
            options: options.clone(),
        })
    }

    /// The file's path, or `stdin`.
    pub fn name(&self) -> &str {
        &self.lines.name
    }

    /// The bytes read so far, as they are stored: before unpacking.
    pub fn read_bytes(&self) -> u64 {
        self.progress.read()
    }

    /// The file's size. Stdin and pipes have none.
    pub fn total_bytes(&self) -> Option<u64> {
        self.progress.total
    }

    /// How it was asked to read.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// What has been read so far.
    pub fn summary(&self) -> Summary {
        self.summary.clone()
    }

    /// The text of the row that was last returned, to show to a person.
    pub fn whole_row(&self) -> Cow<'_, str> {
        Cow::Borrowed(self.lines.taken())
    }

    /// How many lines have been taken, or none for JSON whose rows are not its lines.
    pub fn lines_taken(&self) -> Option<u64> {
        match &self.format {
            Format::Json(json) if !json.has_row_a_line() => None,
            _ => Some(self.lines.number),
        }
    }

    /// Whether the next part may have to be waited for: the moment to flush the answers so far.
    pub fn may_block(&self) -> bool {
        let unread = self.lines.unread();
        match &self.format {
            Format::Table(table) if !matches!(table.cutter.separator, Separator::Expanded(_)) => {
                !unread.contains('\n')
            }
            // A whole array may be on one line, which must not be searched for each row.
            _ => unread.len() < 4096,
        }
    }

    /// The next row, or `None` at the end. An error names the file and line, and ends the reading.
    #[inline]
    pub fn next_row(&mut self) -> Result<Option<Row<'_>>> {
        if let Format::Table(table) = &self.format
            && let Some(value) = table.take_plain(&mut self.lines)
        {
            self.summary.rows_used += 1;
            return Ok(Some(Row {
                line: self.lines.number,
                cell: Ok(self.lines.get(value)),
                key: None,
            }));
        }
        while let Some(part) = self.next_part()? {
            if part == Part::Row {
                return Ok(Some(self.row()));
            }
        }
        Ok(None)
    }

    /// Takes the next row, or the next thing that [`Self::next_row`] would pass over.
    pub fn next_part(&mut self) -> Result<Option<Part>> {
        let (lines, found) = (&mut self.lines, &mut self.found);
        let part = match &mut self.format {
            Format::Table(table) => table.next_part(lines, found)?,
            Format::Json(json) => json.next_part(lines, found)?,
        };
        match part {
            Some(Part::Row) => self.check_row()?,
            Some(_) => self.summary.rows_passed_over += 1,
            None => {}
        }
        Ok(part)
    }

    /// The row that [`Self::next_part`] has taken.
    pub fn row(&self) -> Row<'_> {
        let found = &self.found;
        Row {
            line: found.line,
            cell: found.flaw.map_or(Ok(cell::clean(&found.cell)), Err),
            key: (self.summary.key_column.as_ref())
                .map(|_| cell::clean_key(&found.key, matches!(self.format, Format::Json(_)))),
        }
    }

    /// Lost digits end the reading, since the whole column has lost them. So does a bad key.
    fn check_row(&mut self) -> Result<()> {
        let found = &mut self.found;
        let text = cell::clean(&found.cell);
        found.flaw = found.flaw.or(cell::flaw(text, self.options.wanted));
        let problem = if is_scientific(text) {
            Some(format!(
                "{text:.40} is in scientific notation: a spreadsheet has lost its last digits; \
                 export it again, with the column as text"
            ))
        } else if found.cell.len() > text.len() && cell::is_rounded_float(&found.cell) {
            Some(format!(
                "{text:.40}.0 went through a float, and may have lost its last digits; \
                 export it again, with the column as integers or text"
            ))
        } else if found.flaw.is_none() && self.summary.key_column.is_some() {
            let doubt = match self.summary.format {
                format @ ("CSV" | "TSV") => cell::key_doubt(&found.key, format == "TSV"),
                _ => None,
            };
            cell::key_problem(&found.key).or(doubt.map(str::to_owned))
        } else {
            None
        };
        self.summary.rows_used += u64::from(found.flaw.is_none());
        problem.map_or(Ok(()), |problem| {
            Err(self.lines.refuse(found.line, problem))
        })
    }

    /// Shows `each` the rows that have arrived, and leaves them to be read.
    pub fn preview(&self, mut each: impl FnMut(Row<'_>) -> Result<()>) -> Result<()> {
        let mut copy = Self {
            lines: self.lines.preview(),
            format: self.format.clone(),
            marked: self.marked,
            found: Found::default(),
            summary: self.summary(),
            progress: self.progress.clone(),
            options: self.options.clone(),
        };
        loop {
            match copy.next_row() {
                Ok(Some(row)) => each(row)?,
                Err(error) if error.kind() != ErrorKind::Closed => return Err(error),
                _ => return Ok(()),
            }
        }
    }
}
