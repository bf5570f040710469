//! The input again, with more columns.

use encoding_rs::{Encoding, UTF_8};
use nivid::{Error, Result};
use serde_json::Value;

use super::columns::same_name;
use super::cut::Separator;
use super::reader::{Format, Reader};
use super::row::{Part, Unreadable};
use super::source;

/// Writes each part of a reader's file again, with cells added to its rows.
#[derive(Debug)]
pub struct Appender {
    names: Vec<String>,
    /// None for JSON Lines.
    separator: Option<char>,
    encoding: &'static Encoding,
    /// A spreadsheet needs the byte-order mark to know UTF-8.
    mark: &'static str,
}

impl Appender {
    /// Refuses a format that cannot carry more columns. A name that is taken gets a prefix.
    pub fn new(reader: &Reader, mut names: Vec<String>) -> Result<Self> {
        let summary = reader.summary();
        let (separator, taken) = match &reader.format {
            Format::Json(json) if json.has_row_a_line() => (None, &json.names),
            Format::Table(table) if summary.sheet.is_none() => match table.cutter.separator {
                Separator::Byte(byte) => (Some(char::from(byte)), &table.names),
                Separator::None if table.rules == 0 => (Some(','), &table.names),
                _ => return Err(cannot_carry(reader.name(), "a table drawn for the screen")),
            },
            Format::Table(_) => return Err(cannot_carry(reader.name(), "a workbook")),
            Format::Json(_) => return Err(cannot_carry(reader.name(), "a JSON document")),
        };
        for name in &mut names {
            while taken.iter().any(|other| same_name(other, name)) {
                name.insert_str(0, "nivid_");
            }
        }
        let charset =
            source::charset(reader.options()).map_err(|error| Error::invalid(error.to_string()))?;
        Ok(Self {
            names,
            separator,
            encoding: reader.marked.unwrap_or(charset),
            mark: if reader.marked.is_some() {
                "\u{feff}"
            } else {
                ""
            },
        })
    }

    /// The bytes of the part that `reader` has just taken. A row gets `cells`.
    pub fn extend(&mut self, reader: &Reader, part: Part, cells: &[Value]) -> Result<Vec<u8>> {
        let (text, end) = reader.lines.taken_and_end();
        let refuse = |problem: &str| reader.lines.refuse(reader.lines.number, problem);
        // Only Unicode has this character of its own.
        let is_unicode = self.encoding.output_encoding() == UTF_8;
        if text.contains('\u{fffd}') && !(is_unicode && reader.options().charset.is_some()) {
            return Err(refuse(&Unreadable::BadBytes.to_string()));
        }
        let mut line = std::mem::take(&mut self.mark).to_owned();
        match (&reader.format, self.separator) {
            _ if part == Part::Other => line += text,
            (Format::Table(table), _) if table.cutter.is_announced => {
                return Err(refuse(
                    "a cell ends in a backslash or has an open quote, so it would swallow the \
                     new ones; export the rows as CSV, or leave out --append",
                ));
            }
            (Format::Json(json), _) if self.names.iter().any(|name| json.row_has(name)) => {
                return Err(refuse(
                    "unlike the first rows, this one has a member that --append would add; \
                     rename it",
                ));
            }
            (Format::Table(table), Some(separator)) => {
                let Some(missing) = table.cutter.width.max(1).checked_sub(table.cutter.len())
                else {
                    return Err(refuse(&Unreadable::ExtraCells.to_string()));
                };
                line += text;
                line.extend(std::iter::repeat_n(separator, missing));
                let names = self.names.iter().filter(|_| part == Part::Header).cloned();
                let texts = cells.iter().map(|cell| match cell {
                    Value::String(text) => text.clone(),
                    Value::Null => String::new(),
                    other => other.to_string(),
                });
                for text in names.chain(texts) {
                    line.push(separator);
                    line += &as_cell(text, separator);
                }
            }
            _ => {
                let members = text.trim_end_matches([' ', '\t', ',']).strip_suffix('}');
                line += members.ok_or_else(|| refuse("--append needs each row to be an object"))?;
                for (name, cell) in self.names.iter().zip(cells) {
                    line += &format!(",{}:{cell}", Value::from(name.as_str()));
                }
                line.push('}');
            }
        }
        line += end;
        // UTF-16 comes out as UTF-8.
        Ok(self.encoding.encode(&line).0.into_owned())
    }
}

/// Text that a spreadsheet takes neither for a formula nor for two cells.
fn as_cell(mut text: String, separator: char) -> String {
    if text.starts_with(['=', '+', '-', '@']) && text.parse::<i128>().is_err() {
        text.insert(0, '\'');
    }
    if text.contains([separator, '"', '\n', '\r']) {
        text = format!("\"{}\"", text.replace('"', "\"\""));
    }
    text
}

fn cannot_carry(file: &str, what: &str) -> Error {
    Error::invalid(format!(
        "{file} is {what}, to which --append cannot add columns; export it as CSV or JSON Lines, \
         or leave out --append"
    ))
}
