//! Reserve, then issue: an ID comes only out of a range that the store has acknowledged as this
//! process's own. Every kind of generator that needs a store is built from these parts.
//!
//! What is reserved is a range of *positions*: plain numbers that each kind turns into its IDs. A
//! record's *ceiling* is above every position that was reserved from it. A *floor* is the lowest
//! position that an operator still allows.
//!
//! A generator has two sides. Its [`Issuer`] serves callers from a [`Supply`], and never calls the
//! store. Its [`Renewer`] is a background task on the store's [`Driver`], which fills the supply by
//! extending a [`Claim`] in the [`RecordStore`]. [`Waiters`] lets each side wait for the other.
//! Start with `claim.rs`, which has the protocol, and `window.rs`, which has the hot path.
//!
//! That is enough on a store that keeps its writes. To notice one that has not, the [`Root`] record
//! has a *stamp*, which is replaced whenever writes may have been lost. [`trust`] checks the stamp,
//! and *pauses* such a store, so that it gives no new range. Each process has one [`Watch`] on the
//! root, which wakes the renewers when it changes.

mod answers;
mod claim;
mod driver;
mod handle;
mod limits;
mod observations;
mod past_registrations;
pub(crate) mod presence;
mod ranges;
mod record;
mod record_store;
mod renewer;
mod root;
mod signal;
mod supply;
mod survey;
pub(crate) mod trust;
mod turns;
mod verdict;
mod waiters;
mod watch;
mod window;

pub(crate) use claim::{Claim, Claimant, Extension};
pub(crate) use driver::Driver;
pub(crate) use handle::{Handle, Issuer};
pub use limits::check_name;
pub(crate) use limits::{DEFAULT_MAX_AHEAD, DEFAULT_MAX_SKEW, check_span, longest_default_lease};
pub(crate) use ranges::ReservedRanges;
pub(crate) use record::{AnyRecord, Definition, Floor, Reservation, Settings, Stored, keys};
pub(crate) use record_store::RecordStore;
pub(crate) use renewer::{Next, Renewer, spawn_renewer};
pub(crate) use root::{Move, MoveStage, Notice, Pause, Root};
pub(crate) use signal::Signal;
pub(crate) use supply::{Locked, Supply};
pub use survey::Survey;
pub(crate) use verdict::Loss;
pub(crate) use waiters::{Refusal, Waiters};
pub(crate) use watch::{WATCH_PERIOD, Watch};
pub(crate) use window::{MAX_WINDOW, MissedTicket, Run};
