//! IDs made inside Redis, by the contract of redis-id-generator.

mod builder;
mod generator;
mod server;
mod share;

pub use builder::RedisScriptBuilder;
pub use generator::RedisScript;
pub use server::ServerStatus;
pub use share::Share;
