//! What a call answers: a JSON object with its `value`, its `error`, or after a partial batch both.

use nivid_bridge::nivid::{Error, Result};
use nivid_bridge::{Spelling, without_panic};

use crate::jvm::{Env, Text};

const JAVA: Spelling = Spelling {
    parameter: in_java,
    language: "Java",
    methods: [
        "Nivid.init()",
        "Nivid.status()",
        "Nivid.storeAdmin()",
        "Nivid.generatorAdmin(name)",
    ],
    command: concat!("java -jar nivid-", env!("CARGO_PKG_VERSION"), ".jar"),
};

/// The reply to `call`, which gives JSON.
pub(crate) fn to(env: Env, call: impl FnOnce() -> Result<String>) -> Text {
    match without_panic(call) {
        Ok(value) => with(env, &value, None),
        Err(error) => with(env, "null", Some(error)),
    }
}

pub(crate) fn with(env: Env, value: &str, error: Option<Error>) -> Text {
    env.text(&match error.map(|it| JAVA.describe(it)) {
        None => format!(r#"{{"value":{value}}}"#),
        Some(error) => format!(r#"{{"value":{value},"error":{error}}}"#),
    })
}

fn in_java(parameter: &str) -> String {
    match parameter {
        "above" => "raise(latest)",
        "above_all" => "raiseAll(ids)",
        "all_new" => "declareAllNew()",
        "force" => "force()",
        "from" | "to" => return format!("the time `{parameter}`"),
        "gone" => "gone(holder)",
        "new" => "declareNew(name)",
        "new_keys" => "declareNewKeys(name)",
        "nothing_lost" => "nothingLost()",
        "skip" => "skip(numbers)",
        _ => return format!("`{parameter}`"),
    }
    .to_owned()
}
