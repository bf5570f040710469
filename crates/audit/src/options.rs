//! What to audit for.

use std::path::PathBuf;
use std::sync::Arc;

use nivid::format::TextFormat;
use nivid::{Encoding, Layout, Shards, Template};

/// The memory budget in bytes, unless one is given. It holds ten million integers.
pub const DEFAULT_MEMORY: usize = 160 << 20;

/// A layout, and the generator in the settings that has it.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub(crate) layout: Layout,
    pub(crate) generator: Option<String>,
}

impl Candidate {
    /// `layout`, with the name of a Snowflake generator that can take over in it.
    pub fn new(layout: Layout, generator: Option<String>) -> Self {
        Self { layout, generator }
    }
}

/// What the IDs are said to be.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Expected {
    /// Anything. For integers, these layouts are candidates beside the presets.
    Anything(Vec<Candidate>),
    /// Integers of one layout.
    Layout(Candidate),
    /// The integers of the counter with this name.
    Counter(String),
    /// IDs of one text format, such as UUIDs.
    Text(Arc<dyn TextFormat>),
    /// The text of the serial generator with this name and template.
    Serial(String, Template),
}

impl Default for Expected {
    fn default() -> Self {
        Self::Anything(Vec::new())
    }
}

/// What to audit for. Start from the default.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// What the IDs are.
    pub expected: Expected,
    /// How integers are written.
    pub encoding: Encoding,
    /// The shards to spread them over.
    pub shards: Option<Shards>,
    /// The settings file that the `raise` command should name.
    pub config: Option<PathBuf>,
    /// Whether to show the whole rows of duplicates.
    pub rows: bool,
    /// How many bytes the IDs and rows may take before they go to temporary files.
    pub memory: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            expected: Expected::default(),
            encoding: Encoding::default(),
            shards: None,
            config: None,
            rows: false,
            memory: DEFAULT_MEMORY,
        }
    }
}
