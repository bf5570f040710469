//! The rules of the Vesta ID generator, for programs that stand in for it.
//!
//! ```
//! use nivid::Layout;
//! use nivid::vesta::Vesta;
//!
//! let vesta = Vesta::new(&Layout::preset("vesta-2018-seconds")?.into());
//! let id = vesta.make(&vesta.arguments(&[86_400, 5, 1021])?)?;
//! let parts = vesta.explain(id)?;
//! assert_eq!((parts.seq, parts.machine), (5, 1021));
//! assert_eq!(vesta.unix_ms(parts.time)?, 1_514_822_400_000);
//! # Ok::<(), nivid::Error>(())
//! ```

mod embedded;
mod fields;
mod generation;
mod rules;

pub use embedded::{Embedded, Replacement};
pub use generation::{Generation, rivals};
pub use rules::{MakeId, Parts, Vesta};
