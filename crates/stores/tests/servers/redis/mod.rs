//! The Redis backend.

mod access;
mod cluster;
mod durability;
mod history;
mod index;
mod scripts;
mod sentinel;
mod server;

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_lite::future::block_on;
use nivid::store::{Durability, History, Swap};
use nivid::{Error, Result, Store};
use nivid_testbed::{Redis, wait_until};

/// The key of the default namespace.
const HASH: &str = "nivid:store:default";

fn deadline() -> Instant {
    Instant::now() + Duration::from_secs(30)
}

struct Client(Arc<dyn Store>);

impl Client {
    fn open(url: &str) -> Self {
        Self(nivid_stores::open(url).unwrap())
    }

    fn get(&self, key: &str) -> Result<Option<String>> {
        block_on(self.0.get(key, deadline()))
    }

    fn list(&self, prefix: &str) -> Vec<(String, String)> {
        block_on(self.0.list(prefix, deadline())).unwrap()
    }

    fn swap(&self, key: &str, expected: Option<&str>, new: &str) -> Result<Swap> {
        block_on(self.0.compare_and_swap(key, expected, new, deadline()))
    }

    #[track_caller]
    fn put(&self, key: &str, expected: Option<&str>, new: &str) {
        assert_eq!(self.swap(key, expected, new).unwrap(), Swap::Done);
    }

    fn history(&self) -> History {
        crate::histories::history_of(&self.0)
    }

    fn durability(&self) -> Durability {
        block_on(self.0.durability(deadline())).unwrap()
    }

    /// The first value that it can read, after failures that all ask for a retry.
    fn get_after_outage(&self, key: &str) -> Option<String> {
        wait_until("the store answers", || match self.get(key) {
            Ok(_) => true,
            Err(error) => {
                assert!(error.retry_after().is_some(), "{error}");
                false
            }
        });
        self.get(key).unwrap()
    }
}

/// Checks that `error` needs someone to act, says `text`, and hides the tests' passwords.
#[track_caller]
fn assert_lasting(error: &Error, text: &str) {
    let message = error.to_string();
    assert!(message.contains(text), "{message}");
    assert!(message.contains("127.0.0.1"), "{message}");
    assert!(!message.contains("hunter"), "{message}");
    assert_eq!(error.retry_after(), None, "{message}");
}

#[track_caller]
fn assert_refused(url: &str, text: &str) {
    assert_lasting(&Client::open(url).get("key").unwrap_err(), text);
}

/// Runs a `command` whose words have spaces between, and whose answer is OK.
#[track_caller]
fn order(server: &Redis, command: &str) {
    assert_eq!(server.cli(&Vec::from_iter(command.split(' '))), "OK");
}
