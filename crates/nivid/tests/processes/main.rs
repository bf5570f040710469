//! Real processes on one file store: killed, stopped, forked, and with their clocks stepped.

#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod clocks;
mod counts;
mod crashes;
mod forks;
mod keys;
mod standard;
mod subject;
mod worker;

use nivid::Layout;
use nivid::layout::Decoded;

/// Takes apart a Snowflake ID of the default layout.
fn decode(id: &str) -> Decoded {
    Layout::default().decode(id.parse().unwrap()).unwrap()
}

fn node_of(id: &str) -> u64 {
    decode(id).field("node").unwrap()
}
