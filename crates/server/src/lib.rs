//! Nivid's ID service. Servers are equal, and share only their store.
//!
//! Each protocol has an adapter, which parses a request, gets a `NamedGenerator` from the
//! `ServerState`, and formats the answer. No adapter reserves or makes unique IDs itself. Its rules
//! are about its own clients, such as which of them would round a large integer.
//!
//! This crate is a part of the `nivid` command, and has no stable API.

mod access;
mod allocator;
mod announce;
mod budget;
mod catalog;
mod check;
mod compat;
mod config;
mod departure;
mod dubbo_settings;
mod framed;
mod listener;
mod named_generator;
mod opening;
mod preparation;
mod protocol;
mod protocols;
mod refusal;
mod reload;
mod run;
mod signals;
mod state;
mod status;
mod stream;
mod tags;
mod tls;
mod tokens;
mod turning_away;
mod usage;
mod web;

pub use check::check;
pub use preparation::{Options, check_settings};
pub use protocol::Protocol;
pub use protocols::PROTOCOLS;
pub use run::run;
