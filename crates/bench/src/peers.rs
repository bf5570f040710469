//! Snowflake generators, ours and others', as their manuals set them up.

use std::path::Path;

use anyhow::{Result, bail};
use ferroid::generator::AtomicSnowflakeGenerator;
use ferroid::id::SnowflakeTwitterId;
use ferroid::time::{MonotonicClock, TWITTER_EPOCH};
use nivid::{ClockMode, FileStore, Snowflake, SnowflakeBuilder};

pub const NODE: u16 = 1;
pub const NAMES: [&str; 6] = [
    "ferroid",
    "rs-snowflake",
    "snowflake_me",
    "snowflaked",
    "snowid",
    "sonyflake",
];

pub type Ferroid = AtomicSnowflakeGenerator<SnowflakeTwitterId, MonotonicClock>;

pub fn builder(clock: ClockMode) -> SnowflakeBuilder {
    Snowflake::builder("bench").clock(clock)
}

/// Nivid is always measured on its durable store.
pub fn nivid(builder: SnowflakeBuilder, directory: impl AsRef<Path>) -> Result<Snowflake> {
    Ok(builder.open(FileStore::open(directory)?)?)
}

/// The first call starts a thread that ticks until the process ends.
pub fn ferroid() -> Ferroid {
    Ferroid::new(NODE.into(), MonotonicClock::with_epoch(TWITTER_EPOCH))
}

/// Retries a lost race at once, which is ferroid's fastest way.
#[inline]
pub fn ferroid_id(generator: &Ferroid) -> u64 {
    generator.next_id(|_| {}).to_raw()
}

pub fn snowflake_me() -> Result<snowflake_me::Snowflake> {
    Ok(snowflake_me::Snowflake::builder()
        .machine_id(&|| Ok(NODE))
        .data_center_id(&|| Ok(0))
        .finalize()?)
}

pub fn snowflaked() -> snowflaked::sync::Generator {
    snowflaked::sync::Generator::new(NODE)
}

pub fn snowid() -> Result<snowid::SnowID> {
    Ok(snowid::SnowID::new(NODE)?)
}

pub type Source = Box<dyn FnMut() -> Result<u64>>;

/// Any of [`NAMES`], for where the cost of a call does not matter.
pub fn by_name(name: &str) -> Result<Source> {
    Ok(match name {
        "ferroid" => {
            let ids = ferroid();
            Box::new(move || Ok(ferroid_id(&ids)))
        }
        "rs-snowflake" => {
            let mut ids = snowflake::SnowflakeIdGenerator::new(NODE.into(), 0);
            Box::new(move || Ok(ids.real_time_generate().cast_unsigned()))
        }
        "snowflake_me" => {
            let ids = snowflake_me()?;
            Box::new(move || Ok(ids.next_id()?.as_u64()))
        }
        "snowflaked" => {
            let ids = snowflaked();
            Box::new(move || Ok(ids.generate()))
        }
        "snowid" => {
            let ids = snowid()?;
            Box::new(move || Ok(ids.generate()))
        }
        "sonyflake" => {
            let builder = sonyflake::Sonyflake::builder();
            let ids = builder.machine_id(&|| Ok(NODE)).finalize()?;
            Box::new(move || Ok(ids.next_id()?.to_u64()))
        }
        _ => bail!("there is no peer {name:?}"),
    })
}
