//! The native methods of the Java package `nivid`.
//!
//! Only the method that waits for wakes blocks. None throws: a hot call gives a value that means
//! "ask the slow way", and every other call answers with a `reply`. Nivid's own threads never
//! enter the JVM, and no lock is held during a call into it, which may never return at an exit.

#![allow(unsafe_code, reason = "JNI is a C interface")]

mod call;
mod generator;
mod jvm;
mod reply;
mod session;
mod wakes;

use std::sync::{Mutex, MutexGuard, PoisonError};

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
