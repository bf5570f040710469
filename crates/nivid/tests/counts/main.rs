//! Counters and serials, mostly on simulated clocks.

#[path = "../support/mod.rs"]
mod support;

mod counters;
mod keys;
mod late_writes;
mod losses;
mod many_keys;
mod moves;
mod pruning;
mod public;
mod serials;
mod waste;
