//! Tests that run the `nivid` binary.

mod layouts;
#[allow(dead_code)]
mod sandbox;
#[cfg(unix)]
mod transcripts;
mod usage;
