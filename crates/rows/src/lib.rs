//! One column of a file, row by row, in bounded memory. Where the file could mean two things, the
//! reader stops and asks.
//!
//! This crate is a part of the `nivid` command, and has no stable API.

mod append;
mod cell;
mod columns;
mod cut;
mod foreign;
mod json;
mod json_walk;
mod lines;
mod reader;
mod row;
mod source;
mod survey;
mod table;
mod workbook;

pub use append::Appender;
pub use reader::Reader;
pub use row::{Options, Part, Row, Summary, Unreadable, Wanted};
