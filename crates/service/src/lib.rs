//! What Nivid's front ends share: the settings, and named generators of any kind behind one call.

mod nearest;
mod settings;
mod store;

pub use settings::{GeneratorSettings, Kind, Overrides, Settings, SnowflakeSettings};
pub use store::StoreAddress;
