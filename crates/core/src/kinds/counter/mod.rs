//! Counters: dense rising integers, in place of AUTO_INCREMENT.

mod admin;
mod builder;
mod generator;
mod issuer;
mod per_key;
mod plan;
mod renewer;

pub use admin::CounterAdmin;
pub use builder::CounterBuilder;
pub use generator::Counter;
