//! Lines of text from stdin or a file, in bounded memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Read, Write};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use nivid::{Error, Result};

use crate::failure::{Failure, Outcome};
use crate::log;
use crate::output::Output;

const MAX_LINE_BYTES: usize = 4096;
const BUFFER_BYTES: usize = 64 * 1024;

/// Reads UTF-8, or UTF-16 with a byte order mark as PowerShell writes it.
pub(crate) struct Lines {
    reader: BufReader<Box<dyn Read>>,
    source: String,
    line: Vec<u8>,
    number: u64,
}

/// A line that is not blank, without the white space around it.
pub(crate) struct Line<'a> {
    pub(crate) text: &'a str,
    /// Counted from 1, blank lines included.
    pub(crate) number: u64,
    source: &'a str,
}

impl Line<'_> {
    /// Puts this line's place before the message of `error`.
    pub(crate) fn blame(&self, error: Error) -> Error {
        error.context(format_args!("{}, line {}", self.source, self.number))
    }
}

impl Lines {
    pub(crate) fn stdin() -> Self {
        Self::new(io::stdin(), "stdin".to_owned())
    }

    /// Reads the file at `path`, or stdin for `-`.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return Ok(Self::stdin());
        }
        let source = path.display().to_string();
        let file = File::open(path).map_err(|error| unreadable(&source, &error))?;
        Ok(Self::new(file, source))
    }

    fn new(bytes: impl Read + 'static, source: String) -> Self {
        let decoded = DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(bytes);
        Self {
            reader: BufReader::with_capacity(BUFFER_BYTES, Box::new(decoded)),
            source,
            line: Vec::new(),
            number: 0,
        }
    }

    /// Whether the next line may have to be waited for: the moment to flush the answers so far.
    pub(crate) fn may_block(&self) -> bool {
        !self.reader.buffer().trim_ascii_start().contains(&b'\n')
    }

    /// The next line that is not blank, or `None` at the end.
    pub(crate) fn next_line(&mut self) -> Result<Option<Line<'_>>> {
        loop {
            self.line.clear();
            self.number += 1;
            let length = (&mut self.reader)
                .take(MAX_LINE_BYTES as u64 + 1)
                .read_until(b'\n', &mut self.line)
                .map_err(|error| unreadable(&self.source, &error))?;
            if length == 0 {
                return Ok(None);
            }
            if length > MAX_LINE_BYTES {
                return Err(self.refuse(&format!(
                    "the line is longer than {MAX_LINE_BYTES} bytes; give one value a line"
                )));
            }
            if !self.line.trim_ascii().is_empty() {
                break;
            }
        }
        match str::from_utf8(&self.line) {
            Ok(text) => Ok(Some(self.current(text.trim()))),
            Err(_) => Err(self.refuse("the line is not UTF-8 text; save the file as UTF-8")),
        }
    }

    fn current<'a>(&'a self, text: &'a str) -> Line<'a> {
        Line {
            text,
            source: &self.source,
            number: self.number,
        }
    }

    fn refuse(&self, problem: &str) -> Error {
        self.current("").blame(Error::invalid(problem))
    }
}

/// Answers each of `arguments`, or with none, or only `-`, each line of stdin.
pub(crate) fn for_each_id(
    arguments: &[String],
    out: &mut Output,
    mut answer: impl FnMut(&str, &mut Output) -> Outcome,
) -> Outcome {
    if !arguments.is_empty() && arguments != ["-"] {
        return arguments.iter().try_for_each(|text| answer(text, out));
    }
    if io::stdin().is_terminal() {
        log::line("note", "reading IDs, one a line; end with Ctrl-D");
    }
    let mut lines = Lines::stdin();
    while let Some(line) = lines.next_line()? {
        answer(line.text, out).map_err(|failure| match failure {
            Failure::Error(error) => line.blame(error).into(),
            other => other,
        })?;
        if lines.may_block() {
            out.flush()?;
        }
    }
    Ok(())
}

fn unreadable(source: &str, error: &io::Error) -> Error {
    Error::invalid(format!("cannot read {source}: {error}"))
}
