//! Serials: numbers for people to read, such as `ORD-20261225-48301927`.

mod admin;
mod builder;
mod calendar;
mod closing;
mod damm;
mod date;
mod dated;
mod decode;
mod generator;
mod intent;
mod issuer;
mod key;
mod outlook;
mod overlap;
mod per_key;
mod period_span;
mod periods;
mod permutation;
mod plan;
mod prune;
mod renewer;
mod template;

pub use admin::SerialAdmin;
pub use builder::SerialBuilder;
pub use decode::DecodedSerial;
pub use generator::Serial;
pub(crate) use plan::CLAIM_MARGIN_S;
pub use prune::Pruned;
pub use template::Template;
