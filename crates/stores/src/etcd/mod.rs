//! etcd: a key for each record, read by `Range` and swapped by `Txn`.

mod history;
mod session;
mod wire;

use std::sync::Arc;
use std::time::SystemTime;

use nivid_core::store::{Durability, History, MAX_LISTED, Page};
use nivid_core::{Result, Store};
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Identity};

use crate::address::{Address, Endpoint};
use crate::remote::{self, Answer, Connector, Failure, Records, describe};
use crate::tls::{self, Tls};
use session::{PAGE, Session};
use wire::{Authenticate, KeyValue, Range, Txn};

const DEFAULT_PORT: u16 = 2379;

pub(crate) fn open(address: Address) -> Result<Arc<dyn Store>> {
    address.allow_only(&[tls::PARAMETERS])?;
    let credentials = match (address.user.clone(), address.password.clone()) {
        (Some(name), Some(password)) => Some(Authenticate { name, password }),
        (None, None) => None,
        _ => return Err(address.invalid("a user and a password go together; write USER:PASSWORD@")),
    };
    let connector = Etcd {
        tls: Tls::of(&address, false)?.map(tls_config),
        credentials,
        root: match address.path.trim_end_matches('/') {
            "" => format!("/nivid/{}/", address.namespace),
            path => format!("/{path}/nivid/{}/", address.namespace),
        },
    };
    Ok(remote::store(address, DEFAULT_PORT, connector))
}

fn tls_config(tls: Tls) -> ClientTlsConfig {
    let config = match tls.authorities {
        Some(pem) => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem)),
        None => ClientTlsConfig::new().with_native_roots(),
    };
    match tls.identity {
        Some((chain, key)) => config.identity(Identity::from_pem(chain, key)),
        None => config,
    }
}

struct Etcd {
    tls: Option<ClientTlsConfig>,
    credentials: Option<Authenticate>,
    root: String,
}

impl Connector for Etcd {
    type Connection = Session;

    async fn connect(&self, endpoint: &Endpoint) -> Answer<Session> {
        let unusable = |error: &(dyn std::error::Error + 'static)| {
            Failure::lasting(format!("{}; check the host name", describe(error)))
        };
        let scheme = if self.tls.is_some() { "https" } else { "http" };
        let mut member = Channel::from_shared(format!("{scheme}://{endpoint}"))
            .map_err(|error| unusable(&error))?;
        if let Some(tls) = &self.tls {
            let tls = tls.clone().domain_name(&endpoint.host);
            member = member.tls_config(tls).map_err(|error| unusable(&error))?;
        }
        let channel = member
            .connect()
            .await
            .map_err(|error| session::broken(&error))?;
        let mut session =
            Session::start(channel, self.credentials.clone(), self.root.clone()).await?;
        // Only a member that reaches a quorum answers a read.
        session.get("").await?;
        Ok(session)
    }

    async fn identity(session: &mut Session) -> Answer<Option<String>> {
        let reply = session.call(Txn::read([session.root.clone()])).await?;
        Ok(Some(reply.header.cluster_id.to_string()))
    }
}

impl Session {
    fn record(&self, pair: KeyValue) -> Answer<(String, String)> {
        let key = String::from_utf8_lossy(&pair.key);
        match (key.strip_prefix(&self.root), String::from_utf8(pair.value)) {
            (Some(key), Ok(value)) => Ok((key.to_owned(), value)),
            _ => Err(Failure::lasting(format!(
                "{key:?} is not a record of Nivid's; if it never was, move it elsewhere, and if it \
                 was, see `nivid recover`, since an older value would repeat IDs"
            ))),
        }
    }
}

impl Records for Session {
    async fn get(&mut self, key: &str) -> Answer<Option<String>> {
        let range = Range {
            key: format!("{}{key}", self.root).into_bytes(),
            ..Range::default()
        };
        let found = self.call(range).await?.kvs.pop();
        found.map(|pair| Ok(self.record(pair)?.1)).transpose()
    }

    async fn get_with_history(&mut self, key: &str) -> Answer<(Option<String>, Option<History>)> {
        let (found, history) = self.read_with_history(key).await?;
        let record = found.map(|pair| self.record(pair)).transpose()?;
        Ok((record.map(|(_, value)| value), Some(history)))
    }

    async fn list(&mut self, prefix: &str) -> Answer<Vec<(String, String)>> {
        let Page {
            mut records,
            mut next,
        } = self.list_page(prefix, None).await?;
        // Each page is as new as the list's start, so they need no common revision.
        while next.is_some() && records.len() <= MAX_LISTED {
            let page = self.list_page(prefix, next.as_deref()).await?;
            records.extend(page.records);
            next = page.next;
        }
        Ok(records)
    }

    async fn list_page(&mut self, prefix: &str, cursor: Option<&str>) -> Answer<Page> {
        let mut range_end = format!("{}{prefix}", self.root).into_bytes();
        if let Some(last) = range_end.last_mut() {
            // UTF-8 has no 0xFF.
            *last += 1;
        }
        let start = cursor.map_or_else(|| prefix.to_owned(), |last| format!("{last}\0"));
        let range = Range {
            key: format!("{}{start}", self.root).into_bytes(),
            range_end,
            limit: PAGE,
        };
        let reply = self.call(range).await?;
        let records = reply.kvs.into_iter().map(|pair| self.record(pair));
        let mut records = records.collect::<Answer<Vec<_>>>()?;
        let next = records
            .last()
            .filter(|_| reply.more)
            .map(|(key, _)| key.clone());
        records.retain(|(key, _)| key != history::MARK);
        Ok(Page { records, next })
    }

    async fn delete(&mut self, key: &str, expected: &str) -> Answer<bool> {
        let delete = Txn::delete(format!("{}{key}", self.root), expected);
        Ok(self.call(delete).await?.succeeded)
    }

    async fn swap(&mut self, key: &str, expected: Option<&str>, new: &str) -> Answer<bool> {
        let swap = Txn::swap(format!("{}{key}", self.root), expected, new);
        Ok(self.call(swap).await?.succeeded)
    }

    async fn durability(&mut self) -> Answer<Durability> {
        let why = "etcd syncs each write on a majority of members, unless they run with --unsafe-no-fsync";
        Ok(Durability::Durable(why.to_owned()))
    }

    async fn clock(&mut self) -> Answer<Option<SystemTime>> {
        Ok(None)
    }
}
