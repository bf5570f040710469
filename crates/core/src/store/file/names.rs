//! File names for keys. They stay distinct on file systems that ignore letter case.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, io};

pub(super) const RECORD: &str = ".record";
pub(super) const LOCK: &str = ".lock";
pub(super) const DRAFT: &str = ".draft";

/// The name of a key's files, without a suffix. A prefix of a key gives a prefix of its stem.
pub(super) fn stem(key: &str) -> String {
    let mut stem = String::with_capacity(key.len());
    for byte in key.bytes() {
        match byte {
            b'/' => stem.push('+'),
            b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_' | b'.' | b'%' => stem.push(char::from(byte)),
            b'A'..=b'Z' => stem.extend(['^', char::from(byte.to_ascii_lowercase())]),
            b':' => stem.push('='),
            _ => stem.push_str(&format!("~{byte:02x}")),
        }
    }
    stem
}

/// The keys with one of `prefixes`. Some may have no record.
pub(super) fn scan(directory: &Path, prefixes: &[&str]) -> io::Result<BTreeSet<String>> {
    let mut keys = BTreeSet::new();
    visit(directory, prefixes, |key| keys.extend([key]))?;
    Ok(keys)
}

/// The first `limit` keys that start with `prefix`, and come after `after`.
pub(super) fn first_keys(
    directory: &Path,
    prefix: &str,
    after: Option<&str>,
    limit: usize,
) -> io::Result<BTreeSet<String>> {
    let mut keys = BTreeSet::new();
    visit(directory, &[prefix], |key| {
        if Some(key.as_str()) > after && keys.insert(key) && keys.len() > limit {
            keys.pop_last();
        }
    })?;
    Ok(keys)
}

/// Goes through the whole directory. A file that is replaced meanwhile may show twice, or on Btrfs
/// not at all. Its writer's lock file is never replaced, so that shows the key too.
fn visit(directory: &Path, prefixes: &[&str], mut found: impl FnMut(String)) -> io::Result<()> {
    let entries = match fs::read_dir(directory) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        entries => entries?,
    };
    let starts = Vec::from_iter(prefixes.iter().map(|it| stem(it)));
    for entry in entries {
        let name = entry?.file_name();
        if let Some(name) = name.to_str()
            && starts.iter().any(|start| name.starts_with(start))
            && let Some(key) = [RECORD, LOCK]
                .iter()
                .find_map(|it| key_of(name.strip_suffix(it)?))
        {
            found(key);
        }
    }
    Ok(())
}

/// The key whose stem is `given`, if there is one.
fn key_of(given: &str) -> Option<String> {
    let mut key = Vec::with_capacity(given.len());
    let mut bytes = given.bytes();
    while let Some(byte) = bytes.next() {
        key.push(match byte {
            b'+' => b'/',
            b'=' => b':',
            b'^' => bytes.next()?.to_ascii_uppercase(),
            b'~' => {
                let mut digit = || char::from(bytes.next()?).to_digit(16);
                (digit()? * 16 + digit()?) as u8
            }
            other => other,
        });
    }
    String::from_utf8(key).ok().filter(|key| stem(key) == given)
}
