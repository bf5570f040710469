//! Tests that run the `nivid` binary.

mod backfill;
mod generate;
mod layouts;
mod repair;
mod route;
mod sandbox;
mod settings;
mod status;
#[cfg(unix)]
mod transcripts;
mod usage;
mod uuids;
