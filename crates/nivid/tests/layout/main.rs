//! Layouts, encodings and times, through the public API.

mod bits;
mod ids;
mod layouts;
mod properties;
mod public;
mod published;
mod routes;
mod shards;
mod standard;
mod templates;
mod times;
mod vesta;

use std::fmt::Debug;

use nivid::{ErrorKind, Layout};

fn preset(name: &str) -> Layout {
    Layout::preset(name).unwrap()
}

fn at(time: &str) -> i64 {
    nivid::time::parse_time(time, None).unwrap()
}

/// Checks that the input was refused, with a message that holds each of `parts`.
#[track_caller]
fn assert_refused<T: Debug>(result: nivid::Result<T>, parts: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidInput);
    for part in parts {
        assert!(error.message().contains(part), "no {part:?} in: {error}");
    }
}
