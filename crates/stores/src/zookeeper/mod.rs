//! ZooKeeper: a persistent node for each record, compared by value and then set by version.

mod durability;
mod history;
mod paths;
mod session;
mod tree;
mod wire;

use std::sync::Arc;
use std::time::SystemTime;

use nivid_core::store::{Durability, History, Page};
use nivid_core::{Result, Store};

use crate::address::{Address, Endpoint};
use crate::remote::{self, Answer, Connector, Failure, Records};
use session::Session;
use tree::Tree;
use wire::{Code, Error};

const DEFAULT_PORT: u16 = 2181;

pub(crate) fn open(address: Address) -> Result<Arc<dyn Store>> {
    let has_file = ["tls_ca", "tls_cert", "tls_key"]
        .iter()
        .any(|key| address.parameter(key).is_some());
    if has_file || address.parameter("tls").is_some_and(|tls| tls != "false") {
        return Err(address.invalid(
            "the ZooKeeper store has no TLS; remove the tls parameters, and connect through a TLS tunnel on this host",
        ));
    }
    address.allow_only(&[&["tls"]])?;
    let digest = match (&address.user, &address.password) {
        (Some(user), Some(password)) if !user.contains(':') => Some(format!("{user}:{password}")),
        (None, None) => None,
        _ => {
            return Err(address
                .invalid("a user (with no `:`) and a password go together; write USER:PASSWORD@"));
        }
    };
    let is_name = |name: &str| {
        let is_refused =
            |c: char| c.is_control() || matches!(c, '\u{E000}'..='\u{F8FF}' | '\u{FFF0}'..);
        !matches!(name, "" | "." | "..") && !name.contains(is_refused)
    };
    let root = match address.path.trim_end_matches('/') {
        "" => format!("/nivid-{}", address.namespace),
        chroot if chroot.split('/').all(is_name) => {
            format!("/{chroot}/nivid-{}", address.namespace)
        }
        _ => {
            return Err(
                address.invalid("the path is not valid in ZooKeeper; write one like /apps/ids")
            );
        }
    };
    Ok(remote::store(
        address,
        DEFAULT_PORT,
        ZooKeeper { digest, root },
    ))
}

struct ZooKeeper {
    /// `USER:PASSWORD`.
    digest: Option<String>,
    root: String,
}

impl Connector for ZooKeeper {
    type Connection = Connection;

    async fn connect(&self, endpoint: &Endpoint) -> Answer<Connection> {
        let session = Session::start(endpoint, self.digest.as_deref()).await;
        Ok(Connection {
            tree: Tree {
                session: session.map_err(|error| explain(&error, &self.root))?,
                root: self.root.clone(),
                is_private: self.digest.is_some(),
            },
            server: endpoint.clone(),
        })
    }

    fn is_closed(connection: &Connection) -> bool {
        connection.tree.session.is_closed()
    }
}

fn explain(error: &Error, root: &str) -> Failure {
    let remedy = match error {
        Error::Server(Code::NO_AUTH) => &format!(
            "check the user and password, and that the user may read, write, create and delete in {root}, or create it"
        ),
        Error::Server(Code::AUTH_FAILED | Code::AUTH_REQUIRED | Code::INVALID_ACL) => {
            "check that the server accepts digest passwords, and that the URL has one"
        }
        Error::Server(Code::QUOTA_EXCEEDED) => &format!("raise the quota on {root} with setquota"),
        Error::Server(Code::BAD_ARGUMENTS | Code::EPHEMERAL_PARENT) => "check the path",
        Error::Server(Code::UNIMPLEMENTED) => "use ZooKeeper 3.5 or later",
        _ => return Failure::passing(error.to_string()),
    };
    Failure::lasting(format!("{error}; {remedy}"))
}

struct Connection {
    tree: Tree,
    server: Endpoint,
}

impl Connection {
    fn explained<T>(&self, outcome: Result<T, Error>) -> Answer<T> {
        outcome.map_err(|error| explain(&error, &self.tree.root))
    }

    fn texts(&self, found: Vec<(String, Vec<u8>)>) -> Answer<Vec<(String, String)>> {
        let record = |(key, data): (String, _)| self.text(&key, data).map(|value| (key, value));
        found.into_iter().map(record).collect()
    }

    fn text(&self, key: &str, data: Vec<u8>) -> Answer<String> {
        String::from_utf8(data).map_err(|_| {
            let path = paths::record(&self.tree.root, key);
            Failure::lasting(format!(
                "{path} is not text; if it never was a record, move it elsewhere, and if it was, \
                 see `nivid recover`, since an older value would repeat IDs"
            ))
        })
    }
}

impl Records for Connection {
    async fn get(&mut self, key: &str) -> Answer<Option<String>> {
        let found = self.tree.get(key).await;
        let found = self.explained(found)?;
        found.map(|data| self.text(key, data)).transpose()
    }

    async fn get_with_history(&mut self, key: &str) -> Answer<(Option<String>, Option<History>)> {
        let read = self.tree.get_with_history(key).await;
        let (found, history) = self.explained(read)?;
        let value = found.map(|data| self.text(key, data)).transpose()?;
        Ok((value, Some(history)))
    }

    async fn list(&mut self, prefix: &str) -> Answer<Vec<(String, String)>> {
        let found = self.tree.list(prefix).await;
        self.texts(self.explained(found)?)
    }

    async fn list_page(&mut self, prefix: &str, cursor: Option<&str>) -> Answer<Page> {
        let page = self.tree.page(prefix, cursor).await;
        let (found, next) = self.explained(page)?;
        Ok(Page {
            records: self.texts(found)?,
            next,
        })
    }

    async fn delete(&mut self, key: &str, expected: &str) -> Answer<bool> {
        let deleted = self.tree.replace(key, expected.as_bytes(), None).await;
        self.explained(deleted)
    }

    async fn swap(&mut self, key: &str, expected: Option<&str>, new: &str) -> Answer<bool> {
        let swapped = match expected.map(str::as_bytes) {
            Some(expected) => self.tree.replace(key, expected, Some(new.as_bytes())).await,
            None => self.tree.create(key, new.as_bytes()).await,
        };
        self.explained(swapped)
    }

    async fn durability(&mut self) -> Answer<Durability> {
        let written = self.tree.catch_up().await;
        self.explained(written)?;
        Ok(durability::after_a_write(&self.server).await)
    }

    async fn clock(&mut self) -> Answer<Option<SystemTime>> {
        Ok(None)
    }
}
