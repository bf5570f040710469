//! `nivid serve`, the real binary, against clients that we did not write.

#![cfg(unix)]

mod grpc;
mod http;
mod server;
mod tools;
