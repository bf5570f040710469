//! Reads exports of IDs as people save them, and checks them.

pub mod read;
