//! What a call answers: a JSON object with its `value`, its `error`, or after a partial batch both.

use nivid_bridge::nivid::{Error, Result};
use nivid_bridge::without_panic;
use serde_json::{Value, json};

use crate::jvm::{Env, Text};

/// The `nivid` commands that the jar can run, and the methods that do the same.
const COMMANDS: [(&str, &str); 4] = [
    ("`nivid init", "Nivid.init()"),
    ("`nivid status", "Nivid.status()"),
    ("`nivid recover", "Nivid.storeAdmin()"),
    ("`nivid raise", "Nivid.generatorAdmin(name)"),
];

/// The reply to `call`, which gives JSON.
pub(crate) fn to(env: Env, call: impl FnOnce() -> Result<String>) -> Text {
    match without_panic(call) {
        Ok(value) => with(env, &value, None),
        Err(error) => with(env, "null", Some(error)),
    }
}

pub(crate) fn with(env: Env, value: &str, error: Option<Error>) -> Text {
    env.text(&match error.map(describe) {
        None => format!(r#"{{"value":{value}}}"#),
        Some(error) => format!(r#"{{"value":{value},"error":{error}}}"#),
    })
}

fn describe(error: Error) -> Value {
    let error = error.spelt(in_java);
    let own_remedy = error.remedy().map(|remedy| {
        let alone = Error::invalid("").with_remedy(remedy).spelt(in_java);
        alone.message().trim_start_matches("; ").to_owned()
    });
    let without_command = without_the_command(error.message());
    json!({
        "kind": error.kind().code(),
        "message": match &without_command {
            Some(way) => format!("{} ({way})", error.message()),
            None => error.message().to_owned(),
        },
        "remedy": own_remedy.or(without_command),
        "retry_after_us": error.retry_after().map(|wait| wait.as_micros() as u64),
        "filled": error.filled(),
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

/// Someone who has only the jar cannot run the commands that a message names.
fn without_the_command(message: &str) -> Option<String> {
    let named = COMMANDS.iter().filter(|it| message.contains(it.0));
    let methods = Vec::from_iter(named.map(|it| it.1)).join(" and ");
    (!methods.is_empty()).then(|| {
        let jar = concat!("nivid-", env!("CARGO_PKG_VERSION"), ".jar");
        format!("in Java, use {methods}, or run `java -jar {jar}` in place of `nivid`")
    })
}
