//! Each backend against its real server.

#![cfg(unix)]

#[cfg(feature = "mysql")]
mod mysql;

#[cfg(feature = "postgres")]
mod postgres;
