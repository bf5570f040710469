//! Flags as a POSIX shell reads them.

use std::ffi::OsStr;

/// A flag and its value, on one line and with no control character.
pub(crate) fn flag(name: &str, value: impl AsRef<OsStr>) -> String {
    let bytes = value.as_ref().as_encoded_bytes();
    let gap = if bytes.starts_with(b"-") { '=' } else { ' ' };
    let is_plain = |c: char| c.is_alphanumeric() || "./_-:".contains(c);
    let word = match value.as_ref().to_str() {
        Some(text) if !text.is_empty() && text.chars().all(is_plain) => text.to_owned(),
        Some(text) if !text.contains(char::is_control) => {
            format!("'{}'", text.replace('\'', r"'\''"))
        }
        _ => {
            let escape = |&byte: &u8| match byte.is_ascii_alphanumeric() || byte == b'.' {
                true => char::from(byte).to_string(),
                false => format!("\\{byte:03o}"),
            };
            let escaped: String = bytes.iter().map(escape).collect();
            format!("\"$(printf '{escaped}')\"")
        }
    };
    format!("--{name}{gap}{word}")
}
