//! Reserve, then issue: an ID comes only out of a range that the store has acknowledged as this
//! process's own. Every kind of generator that needs a store is built from these parts.
//!
//! Callers draw from a [`Supply`]. A [`Keeper`] fills it by extending a [`Claim`] in the
//! [`Ledger`]; it runs on the store's [`Driver`], and a [`Link`] lets each side wait for the other.

mod claim;
mod driver;
mod handle;
mod keeper;
mod ledger;
mod link;
mod opening;
mod record;
mod signal;
mod stock;
mod supply;
mod window;

pub(crate) use claim::{Claim, Claimant, Extension};
pub(crate) use driver::Driver;
pub(crate) use handle::{Handle, Issuer};
pub(crate) use keeper::{Keeper, Next, spawn_keeper};
pub(crate) use ledger::{Ledger, StoreTime};
pub(crate) use link::{Link, Refusal};
pub(crate) use opening::{Identity, Opened, check_name, check_span};
pub(crate) use record::{Definition, Floor, Reservation, Root, Stored, keys};
pub(crate) use signal::Signal;
pub(crate) use stock::Stock;
pub(crate) use supply::{Locked, Supply};
pub(crate) use window::{MAX_WINDOW, Refused, Run};
