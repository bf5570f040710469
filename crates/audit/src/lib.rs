//! Reads exports of IDs as people save them, and checks them.

pub mod analysis;
pub mod read;
