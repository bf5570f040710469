//! Buffered stdout.

use std::fmt::Display;
use std::io::{self, BufWriter, StdoutLock, Write};

use serde::Serialize;

use crate::log::printable;

/// What a pipe holds on Linux.
const BUFFER_BYTES: usize = 64 * 1024;

/// Where a command writes its data. `main` flushes it.
pub(crate) struct Output(BufWriter<StdoutLock<'static>>);

impl Output {
    pub(crate) fn stdout() -> Self {
        Self(BufWriter::with_capacity(BUFFER_BYTES, io::stdout().lock()))
    }

    /// Writes a line of a report for people. `value` may come from a store, so it is escaped.
    pub(crate) fn row(&mut self, label: &str, value: impl Display) -> io::Result<()> {
        let value = printable(&value.to_string()).replace('\n', "\\n");
        writeln!(self.0, "{label:<11} {value}")
    }

    /// Writes `value` as one line of JSON.
    pub(crate) fn json_line(&mut self, value: &impl Serialize) -> io::Result<()> {
        serde_json::to_writer(&mut self.0, value)?;
        self.0.write_all(b"\n")
    }
}

impl Write for Output {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
