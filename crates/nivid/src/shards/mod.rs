//! A generator's `shards` setting: which database and table hold each of its rows.
//!
//! ```
//! let nivid = nivid::Nivid::from_text(
//!     r#"[generators.orders]
//!     layout = "sharded"
//!     shards = { count = "4x8", interleave = true, database = "shop_{database}", table = "orders_{table}" }"#,
//! )?;
//! let place = nivid.shards("orders")?.route_key("1001")?;
//! assert_eq!(place.database_name.as_deref(), Some("shop_1"));
//! assert_eq!(place.table_name.as_deref(), Some("orders_2"));
//! # Ok::<(), nivid::Error>(())
//! ```

pub(crate) mod by_count;
pub(crate) mod by_time;
mod destination;
mod floor;
mod pattern;
pub(crate) mod plan;
pub(crate) mod setting;

pub use self::destination::Destination;
pub use self::plan::{ShardPlan, percent};
