//! `nivid serve`, the real binary, against clients that we did not write.

#![cfg(unix)]
#![allow(dead_code)]

mod grpc;
mod server;
mod tools;
