//! Answers that stay beside their rows: line for line, or as more columns.

use std::io::Write;

use nivid::{Error, Result};
use nivid_rows::{Appender, Part};
use serde_json::Value;

use super::{Rows, blame, value};
use crate::failure::{Failure, Outcome};
use crate::global::Global;
use crate::log;
use crate::output::Output;

#[derive(clap::Args)]
pub(crate) struct AppendFlag {
    /// Print the rows of stdin with the answers as more columns: for lists, CSV and JSON Lines
    #[arg(long)]
    append: bool,
}

impl AppendFlag {
    /// Whether it is given. It is refused where no rows would come out as they went in.
    pub(crate) fn is_on(&self, reads_stdin: bool, global: &Global) -> Result<bool> {
        if self.append && (global.json || !reads_stdin) {
            return Err(Error::invalid(
                "--append prints the rows of stdin in their own format; \
                 pipe the rows in, and leave out --json",
            ));
        }
        Ok(self.append)
    }
}

impl Rows {
    /// Lets `answer` write one line for each row's value and key. Every other line gets an empty
    /// one, so that line N of the output belongs to line N of the input.
    pub(crate) fn answer_each(
        mut self,
        global: &Global,
        out: &mut Output,
        mut answer: impl FnMut(&str, Option<&str>, &mut Output) -> Outcome,
    ) -> Outcome {
        let empty = if global.json { "{\"id\":null}\n" } else { "\n" };
        let mut written = 0;
        while let Some(part) = self.reader.next_part()? {
            if part == Part::Row {
                let row = self.reader.row();
                let text = value(&row).map_err(Failure::from);
                let answered = text.and_then(|text| answer(text, row.key, out));
                answered.map_err(|failure| match failure {
                    Failure::Error(error) => blame(&self.name, &row, error).into(),
                    other => other,
                })?;
                written += 1;
            }
            while self
                .reader
                .lines_taken()
                .is_some_and(|taken| written < taken)
            {
                out.write_all(empty.as_bytes())?;
                written += 1;
            }
            self.flush_before_a_wait(out)?;
        }
        self.say_what_was_read(out)
    }

    pub(crate) fn appender(&self, names: &[&str]) -> Result<Appender> {
        Appender::new(
            &self.reader,
            names.iter().map(|&name| name.to_owned()).collect(),
        )
    }

    /// Prints the input with the cells that `answer` gives for each row's value and key.
    pub(crate) fn append_to_each(
        mut self,
        mut appender: Appender,
        out: &mut Output,
        mut answer: impl FnMut(&str, Option<&str>) -> Result<Vec<Value>>,
    ) -> Outcome {
        while let Some(part) = self.reader.next_part()? {
            let mut cells = Vec::new();
            if part == Part::Row {
                let row = self.reader.row();
                let answered = value(&row).and_then(|text| answer(text, row.key));
                cells = answered.map_err(|error| blame(&self.name, &row, error))?;
            }
            out.write_all(&appender.extend(&self.reader, part, &cells)?)?;
            self.flush_before_a_wait(out)?;
        }
        self.say_what_was_read(out)
    }

    fn flush_before_a_wait(&self, out: &mut Output) -> Outcome {
        if self.reader.may_block() {
            out.flush()?;
        }
        Ok(())
    }

    fn say_what_was_read(&self, out: &mut Output) -> Outcome {
        let summary = self.summary();
        if !summary.is_plain() {
            out.flush()?;
            log::line("note", &format!("read {summary}"));
        }
        Ok(())
    }
}
