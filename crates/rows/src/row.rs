//! What a reader is asked for, and what it gives.

use std::fmt;

use serde::Serialize;

/// What to read, and how. Start from the default. What is not named must have no rival.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// A header in any letter case, or a number from 1.
    pub column: Option<String>,
    /// The same for a key beside each value. [`Wanted::KeyedTimes`] looks for one without it.
    pub key_column: Option<String>,
    /// In a workbook, a sheet's name in any letter case.
    pub sheet: Option<String>,
    /// In JSON, a list such as `data.orders`. `.` is the outermost values, and `[]` their elements.
    pub list: Option<String>,
    /// The encoding of a file that has no byte-order mark and is not UTF-8, such as `gbk`.
    pub charset: Option<String>,
    /// What the column holds.
    pub wanted: Wanted,
    /// Whether to choose the column as soon as a pipe has sent a row, and not wait for a sample.
    pub streaming: bool,
}

/// What a column holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Wanted {
    /// IDs of any kind.
    #[default]
    Ids,
    /// Dates and times.
    Times,
    /// The same, each with a shard key in another column.
    KeyedTimes,
}

/// A stretch of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// A row of data.
    Row,
    /// The names of the columns.
    Header,
    /// A title, a blank row, a footer, the rest of a wrapped value, or a row of another list.
    Other,
}

/// A row of data: not a title, header, footer or blank row.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Row<'a> {
    /// The line on which the row starts, from 1.
    pub line: u64,
    /// The chosen column's text, without the spaces, quotes and guards around it.
    pub cell: Result<&'a str, Unreadable>,
    /// The key, if a column of keys is read.
    pub key: Option<&'a str>,
}

/// A row as its format gives it, in buffers that the next one reuses.
#[derive(Default)]
pub(super) struct Found {
    pub(super) line: u64,
    pub(super) cell: String,
    pub(super) key: String,
    pub(super) flaw: Option<Unreadable>,
}

impl Found {
    pub(super) fn set(&mut self, line: u64, cell: Result<&str, Unreadable>, key: Option<&str>) {
        (self.line, self.flaw) = (line, cell.err());
        cell.unwrap_or_default().clone_into(&mut self.cell);
        key.unwrap_or_default().clone_into(&mut self.key);
    }
}

/// Why a row has no value. The rows after it can still be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unreadable {
    /// The row ends before the column.
    Missing,
    /// The cell is empty.
    Empty,
    /// The cell is a database's NULL.
    Null,
    /// The cell is not text in the file's encoding.
    BadBytes,
    /// The row has more cells than the others, so they may have moved.
    ExtraCells,
    /// The row has fewer, so it may be a piece of another.
    FewCells,
    /// The cell holds words, or several values.
    Prose,
    /// The row is not JSON, in a file that is.
    BadJson,
}

impl fmt::Display for Unreadable {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Missing => "the row lacks the column",
            Self::Empty => "the cell is empty",
            Self::Null => "the cell is NULL",
            Self::BadBytes => {
                "the cell has bytes that are not text; save the file as UTF-8, or name its \
                 encoding with --charset, such as gbk, big5 or windows-1252"
            }
            Self::ExtraCells => {
                "the row has more cells than the header or the other rows; \
                 quote the cells that hold the separator"
            }
            Self::FewCells => {
                "the row has fewer cells than the others, as when a cell spans lines; \
                 export the table as CSV"
            }
            Self::Prose => "the cell holds words or several values, not one ID",
            Self::BadJson => {
                "the row is not valid JSON; if it holds NaN or Infinity, export those as null"
            }
        })
    }
}

/// What was read.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The file's path, or `stdin`.
    pub file: String,
    /// Such as `list`, `CSV` or `JSON Lines`.
    pub format: &'static str,
    /// The column's header, or its number from 1. Bare values have none.
    pub column: Option<String>,
    /// The list in JSON.
    pub list: Option<String>,
    /// The sheet in a workbook.
    pub sheet: Option<String>,
    /// The column of the keys.
    pub key_column: Option<String>,
    /// The rows that gave a value.
    pub rows_used: u64,
    /// Titles, headers, blank rows, rules, footers, and the rows of other lists.
    pub rows_passed_over: u64,
}

impl Summary {
    /// Whether the file had only values, so that nothing was chosen.
    pub fn is_plain(&self) -> bool {
        self.column.is_none() && self.list.is_none() && self.sheet.is_none()
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} as {}", self.file, self.format)?;
        for (what, name) in [
            ("sheet", &self.sheet),
            ("list", &self.list),
            ("column", &self.column),
            ("key column", &self.key_column),
        ] {
            if let Some(name) = name {
                write!(formatter, ", {what} {name:?}")?;
            }
        }
        let (used, passed) = (self.rows_used, self.rows_passed_over);
        let rows = if used == 1 { "row" } else { "rows" };
        write!(formatter, ": {used} {rows} used, {passed} passed over")
    }
}
