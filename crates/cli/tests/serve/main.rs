//! `nivid serve`, the real binary, against clients that we did not write.

#![cfg(unix)]
#![allow(dead_code)]

mod server;
mod tools;
