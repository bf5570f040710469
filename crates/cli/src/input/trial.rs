//! Going over the rows without answering them, to find a mistake before anything is stored.

use std::fmt::Arguments;
use std::fs::File;
use std::io::{self, Seek, SeekFrom};

use nivid::{Error, ErrorKind, Result};
use nivid_rows::{Appender, Part, Row};

use super::{Rows, blame, value};

/// Takes a row's value, key and place.
type Trial<'a> = dyn FnMut(&str, Option<&str>, Arguments<'_>) -> Result<()> + 'a;

impl Rows {
    /// Shows `trial` the rows that have arrived, and leaves them to be read.
    pub(crate) fn try_arrived(&self, trial: &mut Trial<'_>) -> Result<()> {
        self.reader.preview(|row| try_row(&self.name, &row, trial))
    }

    /// Shows `trial` every row, and checks that `appender` could print it.
    pub(crate) fn try_all(
        &mut self,
        mut appender: Option<Appender>,
        trial: &mut Trial<'_>,
    ) -> Result<()> {
        while let Some(part) = self.reader.next_part()? {
            if part == Part::Row {
                try_row(&self.name, &self.reader.row(), trial)?;
            }
            if let Some(appender) = &mut appender {
                appender.extend(&self.reader, part, &[])?;
            }
        }
        Ok(())
    }
}

fn try_row(file: &str, row: &Row<'_>, trial: &mut Trial<'_>) -> Result<()> {
    value(row)
        .and_then(|text| trial(text, row.key, format_args!("{file}, line {}", row.line)))
        .map_err(|error| blame(file, row, error))
}

/// A place in stdin to come back to.
pub(crate) struct Bookmark {
    stdin: File,
    offset: u64,
}

impl Bookmark {
    /// The start of stdin, if that is a file. Call it before anything is read.
    pub(crate) fn in_stdin() -> Option<Self> {
        #[cfg(unix)]
        let handle = std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned();
        #[cfg(windows)]
        let handle = std::os::windows::io::AsHandle::as_handle(&io::stdin()).try_clone_to_owned();
        let mut stdin = File::from(handle.ok()?);
        let offset = stdin.stream_position().ok()?;
        let is_file = stdin.metadata().ok()?.is_file();
        is_file.then_some(Self { stdin, offset })
    }

    pub(crate) fn go_back(mut self) -> Result<()> {
        // What is left in the buffer of stdin would otherwise come before the first row.
        io::copy(&mut io::stdin(), &mut io::sink())
            .and_then(|_| self.stdin.seek(SeekFrom::Start(self.offset)))
            .map(drop)
            .map_err(|why| Error::new(ErrorKind::System, format!("cannot reread stdin: {why}")))
    }
}
