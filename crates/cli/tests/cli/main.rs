//! Tests that run the `nivid` binary.

#[allow(dead_code)]
mod sandbox;
#[cfg(unix)]
mod transcripts;
mod usage;
