//! Reads exports of IDs as people save them, and checks them.
//!
//! This crate is a part of the `nivid` command, and has no stable API.

#![doc(hidden)]

pub mod analysis;
pub mod read;
