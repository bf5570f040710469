//! What a store indexes if it can list a prefix only by going through all of its keys. Most of those
//! are past periods of serials, which no usual command wants.

/// The prefixes that commands list.
pub const INDEXED_PREFIXES: [&str; 4] = ["definition/", "floor/node/", "node/", "process/"];

/// Which of [`INDEXED_PREFIXES`] a key or a prefix starts with.
pub fn indexed_prefix(key: &str) -> Option<&'static str> {
    (INDEXED_PREFIXES.into_iter()).find(|prefix| key.starts_with(prefix))
}

/// Whether processes of the first release, which keep no index, may still have been adding records
/// while the root was `root`.
pub fn admits_first_release(root: &str) -> bool {
    root.contains(r#""upgrading":true"#)
}
