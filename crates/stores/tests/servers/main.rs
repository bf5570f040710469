//! Each backend against its real server.

#![cfg(unix)]
