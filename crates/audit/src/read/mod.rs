//! One column of a file, row by row, in bounded memory.

mod charset;
mod lines;
mod row;
mod source;

use std::path::Path;

use nivid::Result;

use lines::{Lines, cannot_read};
pub use row::{Options, Row, Unreadable, Wanted};
pub use source::Progress;

/// Reads one column of a file.
pub struct Reader {
    lines: Lines,
    progress: Progress,
}

impl Reader {
    /// Opens the file at `path`, or stdin for `None` or `-`.
    pub fn open(path: Option<&Path>, _options: &Options) -> Result<Self> {
        let path = path.filter(|&path| path != Path::new("-"));
        let name = path.map_or("stdin".to_owned(), |path| path.display().to_string());
        let (bytes, progress) = source::open(path).map_err(|error| cannot_read(&name, error))?;
        let lines = Lines::new(name, bytes);
        Ok(Self { lines, progress })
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
        !self.lines.unread().trim_start().contains('\n')
    }

    /// The next row, or `None` at the end. An error names the file and line, and ends the reading.
    pub fn next_row(&mut self) -> Result<Option<Row<'_>>> {
        while let Some(range) = self.lines.next()? {
            if !self.lines.get(range.clone()).trim().is_empty() {
                let (line, cell) = (self.lines.number, Ok(self.lines.get(range).trim()));
                return Ok(Some(Row {
                    line,
                    cell,
                    key: None,
                }));
            }
        }
        Ok(None)
    }
}
