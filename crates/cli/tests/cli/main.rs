//! Tests that run the `nivid` binary.

mod audit;
mod backfill;
mod counters;
#[cfg(unix)]
mod exports;
mod files;
mod formats;
mod generate;
#[cfg(target_os = "linux")]
mod key_repair;
mod ksuids;
mod layouts;
mod links;
mod manual;
#[cfg(unix)]
mod output;
#[cfg(target_os = "linux")]
mod public;
mod recovery;
mod redis_ids;
mod repair;
#[cfg(unix)]
mod reshard;
mod route;
mod sandbox;
mod serials;
mod settings;
mod status;
mod storeless;
#[cfg(unix)]
mod stores;
#[cfg(unix)]
mod tenants;
mod transcripts;
mod typeids;
mod usage;
mod uuids;
mod xids;
