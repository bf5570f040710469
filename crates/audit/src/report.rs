//! The findings. They serialize as `nivid audit --json`.

use std::fmt;

use nivid_rows::Summary;
use serde::Serialize;

/// How many duplicates a report lists.
pub(crate) const MAX_DUPLICATES: usize = 100;
/// How many lines it gives for one ID, and how many unreadable rows it lists.
pub(crate) const MAX_LINES: usize = 20;
/// How much it shows of a row.
pub(crate) const MAX_ROW_BYTES: usize = 2000;

/// All that an audit found. Times, nodes and shards count each repeated ID once.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// How many IDs were read.
    pub count: u64,
    /// How many of them differ.
    pub distinct: u64,
    /// What was read of each file.
    pub read: Vec<Summary>,
    /// The smallest of the IDs that repeat.
    pub duplicates: Vec<Duplicate>,
    /// How many IDs repeat, listed or not.
    pub duplicate_count: u64,
    /// The smallest ID. Among mixed kinds, integers come first and text last.
    pub min: Option<String>,
    /// The largest, likewise.
    pub max: Option<String>,
    /// The kinds of ID that were read.
    pub kinds: Vec<KindCount>,
    /// The layout that the integers were read in.
    pub layout: Option<LayoutUsed>,
    /// The layouts that the integers could have, if there are several and none was named.
    pub candidates: Vec<Plausible>,
    /// When the IDs were made.
    pub times: Option<Times>,
    /// Who made them.
    pub nodes: Option<Nodes>,
    /// The busiest tick of any node.
    pub peak: Option<Peak>,
    /// How many IDs each shard gets.
    pub shards: Option<Vec<u64>>,
    /// Signs of lost digits.
    pub rounded: Option<Rounded>,
    /// How Nivid can go on from these IDs.
    pub take_over: Option<TakeOver>,
    /// What else needs attention.
    pub notes: Vec<String>,
    /// The first of the rows that hold no ID.
    pub unreadable: Vec<BadRow>,
    /// How many such rows there are.
    pub unreadable_count: u64,
}

/// An ID that occurs more than once.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Duplicate {
    /// The ID, in its usual spelling.
    pub id: String,
    /// Its first lines.
    pub lines: Vec<u64>,
    /// The file of each line, if several were read.
    pub files: Option<Vec<String>>,
    /// The row on each line, if rows were asked for. A long one ends in `…`.
    pub rows: Option<Vec<String>>,
    /// How often it occurs.
    pub count: u64,
    /// What probably happened.
    pub likely_cause: Option<String>,
}

/// The IDs of one kind.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct KindCount {
    /// `integer`, `text`, or a text format such as `uuid`.
    pub kind: &'static str,
    /// How many there are.
    pub count: u64,
    /// The file of the first.
    pub first_file: String,
    /// Its line.
    pub first_line: u64,
}

/// A layout that was named, or is the only plausible one.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LayoutUsed {
    /// A preset's name, or a list of fields.
    pub name: String,
    /// The generator that it was taken from.
    pub generator: Option<String>,
    /// Whether nobody named it.
    pub guessed: bool,
}

/// One of several layouts in which the integers have plausible times.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Plausible {
    /// A preset's name, or a list of fields.
    pub name: String,
    /// The generator that has it.
    pub generator: Option<String>,
    /// What names it, for a shell.
    pub flags: String,
    /// The earliest time that it gives to the smallest ID, the largest and a sample, in RFC 3339.
    pub first: String,
    /// The latest.
    pub last: String,
}

/// The times in the IDs, in RFC 3339.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Times {
    /// The earliest.
    pub first: String,
    /// The latest.
    pub last: String,
    /// How many IDs lie in the future.
    pub future: u64,
    /// The length of each period of the traffic, such as `5 minutes` or `1 month`.
    pub period: Option<String>,
    /// The IDs that do not lie in the future, in periods that start at round times in UTC.
    pub traffic: Vec<Period>,
}

/// A stretch of time.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Period {
    /// When it starts.
    pub from: String,
    /// How many IDs it has.
    pub count: u64,
}

/// The node IDs. One that is not seen may still be in use.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Nodes {
    /// The fields that make a node ID, read as one number from high bits to low.
    pub fields: Vec<String>,
    /// How many there can be.
    pub possible: u64,
    /// How many were seen.
    pub count: u64,
    /// Those, as ranges with both ends included.
    pub seen: Vec<[u64; 2]>,
    /// The others.
    pub not_seen: Vec<[u64; 2]>,
}

/// The most IDs that one node made in one tick.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Peak {
    /// How many.
    pub count: u64,
    /// How many the sequence holds.
    pub capacity: u64,
    /// The length of a tick.
    pub tick: String,
    /// When.
    pub time: String,
}

/// More IDs look rounded than chance explains.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Rounded {
    /// What rounds so.
    pub by: RoundedBy,
    /// How many look so.
    pub count: u64,
    /// How many were looked at: an even sample, if there are many.
    pub examined: u64,
    /// One of them.
    pub example: String,
}

/// What has rounded IDs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum RoundedBy {
    /// It keeps 53 bits of a number.
    Float,
    /// It keeps a float, and prints the fewest digits that tell it from others.
    JavaScript,
    /// It keeps 15 digits.
    Spreadsheet,
}

impl fmt::Display for RoundedBy {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Float => "a float",
            Self::JavaScript => "JavaScript",
            Self::Spreadsheet => "a spreadsheet",
        })
    }
}

/// What makes new IDs differ from the old.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TakeOver {
    /// What to add to the settings, unless they have the generator.
    pub settings: Option<String>,
    /// What to run then.
    pub command: String,
}

/// A row that holds no ID.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BadRow {
    /// Its file.
    pub file: String,
    /// Its line.
    pub line: u64,
    /// What is wrong.
    pub reason: String,
}
