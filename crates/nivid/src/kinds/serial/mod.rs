//! Serials: numbers for people to read, such as `ORD-20261225-48301927`.

#![allow(dead_code)]

mod damm;
mod date;
mod decode;
mod ff1;
mod permutation;
mod stamp;
mod template;

pub use decode::DecodedSerial;
pub use template::Template;
