//! Errors, spelt for JavaScript.

use nivid_bridge::nivid::{Error, Result};
use nivid_bridge::{Spelling, without_panic};

const JAVASCRIPT: Spelling = Spelling {
    parameter: option_of,
    language: "JavaScript",
    methods: [
        "ids.init()",
        "ids.status()",
        "ids.recover(options)",
        "ids.raise(name, options)",
    ],
    // Not `npx nivid`, which asks the registry wherever the package is not installed.
    command: "node_modules/.bin/nivid",
};

/// The error as JSON.
pub(crate) fn describe(error: Error) -> String {
    JAVASCRIPT.describe(error).to_string()
}

/// Runs `call`. Its error is thrown with the description as the message.
#[inline]
pub(crate) fn throwing<T>(call: impl FnOnce() -> Result<T>) -> napi::Result<T> {
    without_panic(call).map_err(|error| napi::Error::from_reason(describe(error)))
}

/// The parameters that are not listed are settings, which keep the file's spelling.
fn option_of(parameter: &str) -> String {
    match parameter {
        "above" => "{ above: id }",
        "above_all" => "{ aboveAll: ids }",
        "all_new" => "{ allNew: true }",
        "force" => "{ force: true }",
        "from" | "to" => return format!("the time `{parameter}`"),
        "gone" => "{ gone: [holder] }",
        "new" => "{ new: name }",
        "new_keys" => "{ newKeys: name }",
        "nothing_lost" => "{ nothingLost: true }",
        "skip" => "{ skip: count }",
        _ => return format!("`{parameter}`"),
    }
    .to_owned()
}
