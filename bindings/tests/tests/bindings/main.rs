//! The bindings, run against real stores, servers and frameworks.

#![cfg(unix)]

mod bridge;
mod shardingsphere;
mod spring;
