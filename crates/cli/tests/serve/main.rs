//! `nivid serve`, the real binary, against clients that we did not write.

#![cfg(unix)]
#![allow(dead_code)]

mod grpc;
mod http;
mod server;
mod tools;
