//! What Nivid's front ends share: the settings, named generators of any kind behind one call, and
//! the status of a store.

mod generator;
mod nearest;
mod settings;
mod status;
mod store;

pub use generator::{Batch, Generator};
pub use settings::{
    CounterSettings, GeneratorSettings, Kind, Overrides, SerialSettings, Settings,
    SnowflakeSettings,
};
pub use status::{GeneratorReport, HolderReport, Status, StoreReport};
pub use store::StoreAddress;
