//! The settings that [`Nivid`](crate::Nivid), the command and the server share.

pub(crate) mod document;
pub(crate) mod generator;
pub(crate) mod header;
mod properties;
pub(crate) mod scope;
pub(crate) mod section;
pub(crate) mod settings;
pub(crate) mod store;
pub(crate) mod values;
pub(crate) mod variables;

pub use self::generator::GeneratorSettings;
pub use self::header::table_header;
pub use self::scope::Scope;
pub use self::section::Section;
pub use self::settings::{Overrides, Settings};
pub use self::store::StoreAddress;
pub use self::values::{Deferred, OneOrMany, Span};
pub use self::variables::with_variables;
pub use crate::nearest::suggest;
pub use crate::servers::ClientSettings;
