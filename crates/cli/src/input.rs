//! The rows of stdin or a file, for commands that stop at the first bad one.

mod answers;
mod trial;

use std::io::{self, IsTerminal};
use std::path::Path;

use nivid::{Error, Result};
use nivid_rows::{Options, Reader, Row, Summary, Wanted};

pub(crate) use self::answers::AppendFlag;
pub(crate) use self::trial::Bookmark;
use crate::failure::Outcome;
use crate::global::Global;
use crate::log;
use crate::output::Output;

#[derive(clap::Args)]
pub(crate) struct ColumnFlags {
    /// The column to read in a table: its header, or its number from 1 [default: the one called id,
    /// or the only one that could be meant]
    #[arg(long, value_name = "C")]
    column: Option<String>,

    /// The sheet to read in a workbook [default: the only one that could be meant]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,

    /// The list to read in JSON, such as data.orders [default: the only one that could be meant]
    #[arg(long, value_name = "NAME")]
    list: Option<String>,

    /// The input's encoding, such as gbk or windows-1252 [default: UTF-8, or what a byte-order
    /// mark says]
    #[arg(long, value_name = "NAME")]
    charset: Option<String>,
}

impl ColumnFlags {
    pub(crate) fn options(&self) -> Options {
        let mut options = Options::default();
        options.column.clone_from(&self.column);
        options.sheet.clone_from(&self.sheet);
        options.list.clone_from(&self.list);
        options.charset.clone_from(&self.charset);
        options
    }

    /// Reads the IDs on stdin.
    pub(crate) fn ids_on_stdin(&self) -> Result<Rows> {
        prompt_on_a_terminal();
        Rows::open(None, self.options())
    }

    /// Answers each of `arguments`, or if there are none, each row of stdin.
    pub(crate) fn for_each_id(
        &self,
        arguments: &[String],
        global: &Global,
        out: &mut Output,
        mut answer: impl FnMut(&str, &mut Output) -> Outcome,
    ) -> Outcome {
        if !means_stdin(arguments) {
            return arguments.iter().try_for_each(|text| answer(text, out));
        }
        (self.ids_on_stdin()?).answer_each(global, out, |text, _, out| answer(text, out))
    }

    /// Reads the times on stdin. With `keys`, each has a key, perhaps in a named column.
    pub(crate) fn times_on_stdin(&self, keys: Option<Option<&str>>) -> Result<Rows> {
        let mut options = self.options();
        options.wanted = keys.map_or(Wanted::Times, |_| Wanted::KeyedTimes);
        options.key_column = keys.flatten().map(str::to_owned);
        Rows::open(None, options)
    }
}

pub(crate) fn means_stdin(arguments: &[String]) -> bool {
    arguments.is_empty() || arguments == ["-"]
}

pub(crate) struct Rows {
    reader: Reader,
    name: String,
    /// That of the row which `read_row` gave last.
    pub(crate) last_key: Option<String>,
}

impl Rows {
    /// Reads the file at `path`, where `-` is stdin. With none, each row of stdin is due an answer
    /// as soon as it has come.
    pub(crate) fn open(path: Option<&Path>, mut options: Options) -> Result<Self> {
        options.streaming = path.is_none();
        let reader = Reader::open(path, &options)?;
        let name = reader.name().to_owned();
        Ok(Self {
            reader,
            name,
            last_key: None,
        })
    }

    pub(crate) fn summary(&self) -> Summary {
        self.reader.summary()
    }

    /// Gives `read` the next row's value, and says whether there was one.
    pub(crate) fn read_row(&mut self, read: impl FnOnce(&str) -> Result<()>) -> Result<bool> {
        let Some(row) = self.reader.next_row()? else {
            return Ok(false);
        };
        self.last_key = row.key.map(str::to_owned);
        value(&row)
            .and_then(read)
            .map_err(|error| blame(&self.name, &row, error))?;
        Ok(true)
    }

    /// Shows `read` the value and key of each row that has arrived, and leaves them to be read.
    pub(crate) fn preview(
        &self,
        mut read: impl FnMut(&str, Option<&str>) -> Result<()>,
    ) -> Result<()> {
        self.reader.preview(|row| {
            let outcome = value(&row).and_then(|text| read(text, row.key));
            outcome.map_err(|error| blame(&self.name, &row, error))
        })
    }
}

fn value<'a>(row: &Row<'a>) -> Result<&'a str> {
    row.cell.map_err(|why| Error::invalid(why.to_string()))
}

/// Puts the row's place before the message of `error`.
fn blame(file: &str, row: &Row<'_>, error: Error) -> Error {
    error.context(format_args!("{file}, line {}", row.line))
}

/// Says why the command waits, to someone who has piped nothing in.
pub(crate) fn prompt_on_a_terminal() {
    if io::stdin().is_terminal() {
        log::line("note", "reading IDs, one a line; end with Ctrl-D");
    }
}
