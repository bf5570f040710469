//! Whether a server keeps what it acknowledged.

use std::collections::HashMap;

use nivid::store::Durability;
use redis::cmd;

use super::node::{Node, read};
use crate::remote::Answer;

const SETTINGS: [&str; 5] = [
    "appendonly",
    "appendfsync",
    "no-appendfsync-on-rewrite",
    "maxmemory",
    "maxmemory-policy",
];

pub(super) async fn of(node: &mut Node) -> Answer<Durability> {
    let mut settings = HashMap::new();
    // One at a time, as Redis 6 requires. Hosted services often refuse CONFIG.
    let queries = SETTINGS.map(|name| cmd("CONFIG").arg("GET").arg(name).clone());
    for reply in node.ask_together(queries.each_ref()).await? {
        settings.extend(read::<HashMap<String, String>>(reply).unwrap_or_default());
    }
    if settings.len() < SETTINGS.len() {
        let info: String = read(node.ask(&cmd("INFO")).await?).unwrap_or_default();
        for (name, value) in info.lines().filter_map(setting_in_info) {
            settings.entry(name.to_owned()).or_insert(value.to_owned());
        }
    }
    Ok(verdict(&settings))
}

fn setting_in_info(line: &str) -> Option<(&str, &str)> {
    match line.split_once(':')? {
        ("aof_enabled", "0") => Some(("appendonly", "no")),
        ("aof_enabled", "1") => Some(("appendonly", "yes")),
        ("maxmemory", bytes) => Some(("maxmemory", bytes)),
        ("maxmemory_policy", policy) => Some(("maxmemory-policy", policy)),
        _ => None,
    }
}

fn verdict(settings: &HashMap<String, String>) -> Durability {
    let values = SETTINGS.map(|name| settings.get(name).map(String::as_str));
    let [appendonly, appendfsync, skips_fsync, limit, policy] = values;
    let mut risks = Vec::new();
    if appendonly == Some("no") {
        risks.push("appendonly is no (set it to yes)".to_owned());
    }
    if let Some(when) = appendfsync.filter(|when| *when != "always") {
        let when = when.escape_debug();
        risks.push(format!("appendfsync is {when} (set it to always)"));
    }
    if skips_fsync == Some("yes") {
        risks.push("no-appendfsync-on-rewrite is yes (set it to no)".to_owned());
    }
    // The volatile policies spare a key without an expiry, and none evicts without a limit.
    if let Some(policy) = policy.filter(|policy| policy.starts_with("allkeys"))
        && limit.is_some_and(|bytes| bytes != "0")
    {
        let policy = policy.escape_debug();
        risks.push(format!(
            "maxmemory-policy is {policy} (set it to noeviction)"
        ));
    }
    let unread: Vec<_> = (SETTINGS.into_iter())
        .filter(|name| !settings.contains_key(*name))
        .collect();
    if !risks.is_empty() {
        Durability::Volatile(risks.join(", "))
    } else if !unread.is_empty() {
        Durability::Unknown(format!("CONFIG GET does not show {}", unread.join(", ")))
    } else {
        Durability::Durable(
            "appendonly is yes, appendfsync is always, and the records cannot be evicted"
                .to_owned(),
        )
    }
}
