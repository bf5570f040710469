//! The findings. They serialize as `nivid audit --json`.

use serde::Serialize;

/// All that an audit found. Times, nodes and shards count each repeated ID once.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// How many IDs were read.
    pub count: u64,
    /// How many of them differ.
    pub distinct: u64,
    /// The smallest of the IDs that repeat.
    pub duplicates: Vec<Duplicate>,
    /// How many IDs repeat, listed or not.
    pub duplicate_count: u64,
    /// The smallest ID. Among mixed kinds, that of the first of [`kinds`](Self::kinds).
    pub min: Option<String>,
    /// The largest, likewise.
    pub max: Option<String>,
    /// The kinds of ID that were read.
    pub kinds: Vec<KindCount>,
    /// The layout that the integers were read in.
    pub layout: Option<LayoutUsed>,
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
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Duplicate {
    /// The ID, in its usual spelling.
    pub id: String,
    /// Its first lines.
    pub lines: Vec<u64>,
    /// The file of each line, if several were read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// How often it occurs.
    pub count: u64,
    /// What probably happened.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub likely_cause: Option<String>,
}

/// The IDs of one kind.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct KindCount {
    /// `integer`, `standard` (UUIDs, ULIDs and ObjectIds) or `text`.
    pub kind: &'static str,
    /// How many there are.
    pub count: u64,
    /// The file of the first.
    pub first_file: String,
    /// Its line.
    pub first_line: u64,
}

/// A layout that was named or guessed.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct LayoutUsed {
    /// A preset's name, or a list of fields.
    pub name: String,
    /// The generator that it was taken from.
    pub generator: Option<String>,
    /// Whether nobody named it.
    pub guessed: bool,
    /// Other plausible presets.
    pub alternatives: Vec<String>,
}

/// The times in the IDs, in RFC 3339.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Times {
    /// The earliest.
    pub first: String,
    /// The latest.
    pub last: String,
    /// How many IDs lie in the future.
    pub future: u64,
    /// The others, in periods of equal length.
    pub traffic: Vec<Period>,
}

/// A stretch of time.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Period {
    /// When it starts.
    pub from: String,
    /// How many IDs it has.
    pub count: u64,
}

/// The node IDs. One that is not seen may still be in use.
#[derive(Debug, Serialize)]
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
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Peak {
    /// How many.
    pub ids: u64,
    /// How many the sequence holds.
    pub capacity: u64,
    /// The length of a tick.
    pub tick: String,
    /// When.
    pub time: String,
}

/// More IDs look rounded than chance explains.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Rounded {
    /// `JavaScript` or `a spreadsheet`.
    pub by: &'static str,
    /// How many look so.
    pub count: u64,
    /// How many were looked at: an even sample, if there are many.
    pub examined: u64,
    /// One of them.
    pub example: String,
}

/// What makes new IDs differ from the old.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct TakeOver {
    /// What to add to `nivid.toml`, unless it has the generator.
    pub settings: Option<String>,
    /// What to run then.
    pub command: String,
}

/// A row that holds no ID.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct BadRow {
    /// Its file.
    pub file: String,
    /// Its line.
    pub line: u64,
    /// What is wrong.
    pub reason: String,
}
