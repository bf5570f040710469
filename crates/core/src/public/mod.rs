//! Public IDs: integer IDs as text that shows no order, time or volume.

mod codec;
mod key;

pub use codec::PublicCodec;
pub(crate) use key::PUBLIC_KEYS;
pub use key::{KeyUse, PublicKeyRecord};
