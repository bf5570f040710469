//! One column of a file, row by row, in bounded memory.

mod cell;
mod charset;
mod columns;
mod json;
mod lines;
mod row;
mod source;
mod split;
mod survey;
mod table;
mod workbook;

use std::path::Path;

use nivid::Result;

use json::{Json, is_json};
use lines::{Lines, cannot_read};
pub use row::{Options, Row, Unreadable, Wanted};
pub use source::Progress;
use table::Table;

/// Reads one column of a file.
pub struct Reader {
    lines: Lines,
    format: Format,
    progress: Progress,
}

enum Format {
    Table(Box<Table>),
    Json(Json),
}

impl Reader {
    /// Opens the file at `path`, or stdin for `None` or `-`, and reads up to its first row.
    pub fn open(path: Option<&Path>, options: &Options) -> Result<Self> {
        let path = path.filter(|&path| path != Path::new("-"));
        let name = path.map_or("stdin".to_owned(), |path| path.display().to_string());
        let (bytes, progress) = source::open(path).map_err(|error| cannot_read(&name, error))?;
        let mut lines = Lines::new(name, bytes);
        let is_enough = |text: &str| is_json(text) || survey::is_enough(text, options.wanted);
        while !is_enough(lines.unread()) && lines.fill()? {}
        let format = if is_json(lines.unread()) {
            Format::Json(Json::start(&mut lines, options)?)
        } else {
            Format::Table(Box::new(Table::start(&mut lines, options)?))
        };
        Ok(Self {
            lines,
            format,
            progress,
        })
    }

    /// The file's path, or `stdin`.
    pub fn name(&self) -> &str {
        &self.lines.name
    }

    /// A view of how much has been read.
    pub fn progress(&self) -> Progress {
        self.progress.clone()
    }

    /// Whether the next row may have to be waited for: the moment to flush the answers so far.
    pub fn may_block(&self) -> bool {
        let mut arrived = self.lines.unread().split_inclusive('\n');
        match self.format {
            Format::Table(_) => {
                !arrived.any(|line| line.ends_with('\n') && !cell::is_decoration(line))
            }
            // A whole array may be on one line, which must not be searched for each row.
            Format::Json(_) => self.lines.unread().len() < 4096,
        }
    }

    /// The next row, or `None` at the end. An error names the file and line, and ends the reading.
    #[inline]
    pub fn next_row(&mut self) -> Result<Option<Row<'_>>> {
        match &mut self.format {
            Format::Table(table) => table.next_row(&mut self.lines),
            Format::Json(json) => json.next_row(&mut self.lines),
        }
    }
}
