//! What the Java, Python and Node bindings share, so that they cannot drift apart.
//!
//! Taking an ID has typed calls on an [`Issuer`], which never wait. Every other call is JSON in and
//! JSON out, with IDs as strings. A call that may wait gives a [`Pending`], which each language
//! waits for in its own way. No rule about IDs is here: those are all in `nivid`.

mod engine;
mod exit;
mod health;
mod issuer;
mod json;
mod logs;
mod origin;
mod pending;
mod routing;
mod spelling;
mod vesta;

pub use nivid;

pub use self::engine::Engine;
pub use self::exit::Closing;
pub use self::issuer::{Issued, Issuer};
pub use self::logs::{LogRecord, next_log};
pub use self::pending::{Pending, without_panic};
pub use self::spelling::Spelling;
