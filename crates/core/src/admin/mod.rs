//! Creating, inspecting, recovering and moving a store. Each generator's own records are reached
//! through its builder's `admin`.
//!
//! ```
//! # let directory = tempfile::tempdir().unwrap();
//! let store = nivid::FileStore::open(directory.path())?;
//! let store_id = nivid::admin::init(store.clone())?;
//! let users = nivid::Counter::builder("users").store_id(&store_id).open(store)?;
//! # Ok::<(), nivid::Error>(())
//! ```

mod copy;
mod inspect;
mod recover;
mod skip;
mod store;
mod suggested_skip;

pub use copy::Copied;
pub use inspect::{StoreStatus, inspect};
pub use recover::{Recovered, Recovery};
pub use store::{StoreAdmin, init};

pub use crate::kinds::blocks::{CountStatus, KeyCount};
pub use crate::kinds::counter::CounterAdmin;
pub use crate::kinds::operating::holder::Holder;
pub use crate::kinds::serial::{Pruned, SerialAdmin};
pub use crate::kinds::snowflake::{PoolStatus, SnowflakeAdmin};
pub use crate::reserve::Survey;
