//! Counters and serials, mostly on simulated clocks.

#[path = "../support/mod.rs"]
mod support;

mod counters;
mod keys;
mod losses;
mod moves;
mod public;
mod serials;
mod waste;
