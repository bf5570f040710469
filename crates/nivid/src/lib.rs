//! Unique IDs that never repeat: not after a crash, a restart, a fork or a step of the clock.
//!
//! An ID comes only out of a range that a [`Store`] has durably acknowledged as this process's
//! own. The clock decides how truthful a timestamp is, never whether an ID is unique.
//!
//! [`Nivid`] opens generators by name, from the same settings as the `nivid` command and its
//! server. Each is a [`Generator`], whatever its kind.
//!
//! ```
//! # let directory = tempfile::tempdir().unwrap();
//! # let path = directory.path().join("nivid.toml");
//! # std::fs::write(&path, "store = 'ids'\n[generators.orders]").unwrap();
//! # nivid::Nivid::from_file(&path)?.init()?;
//! let nivid = nivid::Nivid::from_file(path)?;
//! let orders = nivid.generator("orders")?;
//!
//! let id = orders.next_id()?;
//! println!("{id} was made at {:?}", orders.decode(id)?.time);
//! nivid.close()?;
//! # Ok::<(), nivid::Error>(())
//! ```
//!
//! A program that needs one kind and no settings can build it directly: see [`Snowflake`],
//! [`Counter`], [`Serial`] and [`uuid7`].
//!
//! # Features
//!
//! By default the only store is a directory, and there is no async runtime and no database driver.
//!
//! - `postgres`, `mysql`, `redis`, `etcd` and `zookeeper`: that kind of store. `redis` also has the
//!   kind `redis-script`, and a serial's `redis_set`.
//! - `client`: IDs from the `servers` in the settings.
//! - `full`: all of the above.
//! - `serde`: `Serialize` and `Deserialize` for [`Uuid`]. Nivid's own ID types always have them.
//! - `testing`: a conformance suite for stores.

pub mod config;
mod generator_admin;
mod kinds;
mod nearest;
mod nivid;
mod opening;
mod public_ids;
pub mod query;
pub mod recover;
mod repair;
pub mod report;
mod servers;
pub mod shards;
mod status;
pub mod vesta;

pub use nivid_core::*;

pub use self::generator_admin::GeneratorAdmin;
pub use self::nivid::Nivid;
pub use self::public_ids::PublicIds;
pub use self::repair::{Forget, IdList, Raised};
