//! Text, a buffer at a time, taken in parts of one line or several.

use std::fmt::Display;
use std::io::{self, Read};
use std::ops::Range;

use memchr::memchr;
use nivid::{Error, ErrorKind, Result};

/// The longest line or row.
const MAX_PART_BYTES: usize = 512 * 1024;
pub(super) const READ_BYTES: usize = 64 * 1024;

pub(super) type Bytes = Box<dyn Read + Send>;

pub(super) struct Lines {
    pub(super) name: String,
    /// How many line ends have been taken.
    pub(super) number: u64,
    /// Each read gives whole characters of UTF-8. A preview has no source.
    source: Option<Bytes>,
    chunk: Vec<u8>,
    text: String,
    /// The present part is `text[start..end]`.
    start: usize,
    end: usize,
    pub(super) ended: bool,
    /// Whether a carriage return alone ends a line, once the first line has shown it.
    ends_with_return: Option<bool>,
}

impl Lines {
    pub(super) fn new(name: String, source: Bytes) -> Self {
        Self {
            source: Some(source),
            chunk: vec![0; READ_BYTES],
            ..Self::preview_of(name, "")
        }
    }

    /// The start of a file. Reading past it gives an error of the kind `Closed`.
    pub(super) fn preview_of(name: String, text: &str) -> Self {
        Self {
            name,
            number: 0,
            source: None,
            chunk: Vec::new(),
            text: text.to_owned(),
            start: 0,
            end: 0,
            ended: false,
            ends_with_return: None,
        }
    }

    pub(super) fn preview(&self) -> Self {
        Self {
            number: self.number,
            ended: self.ended,
            ..Self::preview_of(self.name.clone(), self.unread())
        }
    }

    /// The text that has arrived and is not yet taken.
    #[inline]
    pub(super) fn unread(&self) -> &str {
        &self.text[self.end..]
    }

    /// Starts a new part.
    pub(super) fn begin(&mut self) {
        self.start = self.end;
    }

    /// The present part, and its line end.
    pub(super) fn taken_and_end(&self) -> (&str, &str) {
        let part = &self.text[self.start..self.end];
        part.split_at(part.trim_end_matches(['\r', '\n']).len())
    }

    pub(super) fn taken(&self) -> &str {
        self.taken_and_end().0
    }

    /// Adds the first `length` bytes of the unread text to the part.
    pub(super) fn take(&mut self, length: usize) {
        let taken = &self.unread().as_bytes()[..length];
        self.number += memchr::memchr_iter(b'\n', taken).count() as u64;
        self.end += length;
    }

    /// The text of a range, until the next read.
    #[inline]
    pub(super) fn get(&self, range: Range<usize>) -> &str {
        &self.text[range]
    }

    /// Takes the next line as a new part, if it has arrived and passes `test`.
    #[inline]
    pub(super) fn take_line_if(&mut self, test: impl Fn(&str) -> bool) -> Option<Range<usize>> {
        let unread = self.unread();
        let length = memchr(b'\n', unread.as_bytes())?;
        let line = unread[..length]
            .strip_suffix('\r')
            .unwrap_or(&unread[..length]);
        let range = test(line).then_some(self.end..self.end + line.len())?;
        (self.start, self.end) = (self.end, self.end + length + 1);
        self.number += 1;
        Some(range)
    }

    /// Waits for the next line, and leaves it unread. The range ends before its line feed.
    pub(super) fn peek_line(&mut self) -> Result<Option<Range<usize>>> {
        loop {
            if let Some(length) = memchr(b'\n', self.unread().as_bytes()) {
                return Ok(Some(self.end..self.end + length));
            }
            if !self.fill()? {
                return Ok(None);
            }
        }
    }

    /// Adds a line to the part, and gives it without its end.
    pub(super) fn take_line(&mut self) -> Result<Option<&str>> {
        let Some(range) = self.peek_line()? else {
            return Ok(None);
        };
        (self.end, self.number) = (range.end + 1, self.number + 1);
        Ok(Some(self.text[range].trim_end_matches('\r')))
    }

    /// Waits for more text; false at the end. The last line gets its end.
    #[cold]
    pub(super) fn fill(&mut self) -> Result<bool> {
        if self.ended {
            return Ok(false);
        }
        self.text.drain(..self.start);
        (self.start, self.end) = (0, self.end - self.start);
        if self.text.len() > MAX_PART_BYTES {
            let problem = format!(
                "the line is longer than {MAX_PART_BYTES} bytes; give one row a line, or JSON with \
                 nothing around it, as from psql -At"
            );
            return Err(match self.end {
                0 => self.refuse(self.number + 1, problem),
                _ => self.unclosed(),
            });
        }
        let Some(source) = &mut self.source else {
            return Err(Error::new(ErrorKind::Closed, "the preview ends here"));
        };
        let length = loop {
            match source.read(&mut self.chunk) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                read => break read.map_err(|error| cannot_read(&self.name, error))?,
            }
        };
        let text = str::from_utf8(&self.chunk[..length]);
        self.text += text.map_err(|error| cannot_read(&self.name, error))?;
        self.ended = length == 0;
        if self.ends_with_return.is_none() {
            if self.text.contains('\n') {
                self.ends_with_return = Some(false);
            } else if self.text.trim_end().contains('\r') {
                self.ends_with_return = Some(true);
            }
        }
        if self.ends_with_return == Some(true) {
            self.text = self.text.replace('\r', "\n");
        }
        if self.ended && !self.unread().is_empty() && !self.text.ends_with('\n') {
            self.text.push('\n');
        }
        Ok(true)
    }

    pub(super) fn refuse(&self, line: u64, problem: impl Display) -> Error {
        Error::invalid(format!("{}, line {line}: {problem}", self.name))
    }

    pub(super) fn unclosed(&self) -> Error {
        let lines = self.text[self.start..self.end].matches('\n').count() as u64;
        let problem = format!(
            "a quote or a drawn row is not closed within {MAX_PART_BYTES} bytes; close or remove it"
        );
        self.refuse(self.number + 1 - lines, problem)
    }
}

pub(super) fn cannot_read(name: &str, why: impl Display) -> Error {
    Error::invalid(format!("cannot read {name}: {why}"))
}
