//! Connections to a set of servers.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures_lite::future::block_on;
use nivid_core::raw::runtime;
use nivid_core::{Error, Result};

use crate::endpoint::{Credentials, Endpoint};
use crate::fleet::Fleet;
use crate::remote::RemoteBuilder;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
const LONGEST_TIMEOUT: Duration = Duration::from_hours(24);

/// Connections to servers that share a store. Clones share them.
///
/// It keeps working after a `fork`, and so do its generators. The child makes connections of its
/// own, and gets no ID that its parent has fetched or asked for.
#[derive(Clone)]
pub struct Client(pub(crate) Arc<Fleet>);

impl Client {
    /// Settings for a client of `servers`, which are tried in this order. Each is `HOST:PORT`,
    /// `http://HOST:PORT` or `https://HOST:PORT`; the port is 7681 if left out.
    pub fn builder(servers: impl IntoIterator<Item = impl AsRef<str>>) -> ClientBuilder {
        ClientBuilder {
            servers: servers
                .into_iter()
                .map(|server| server.as_ref().to_owned())
                .collect(),
            credentials: Credentials::default(),
            timeout: DEFAULT_TIMEOUT,
            store_id: None,
        }
    }

    /// Settings for the servers' generator called `name`. An empty name means their default one.
    pub fn generator(&self, name: impl Into<String>) -> RemoteBuilder {
        RemoteBuilder::new(self.0.clone(), name.into())
    }

    /// Stops its generators and those of its clones, and ends the connections. The generators'
    /// calls then give `closed`.
    pub fn close(&self) {
        self.0.close();
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").finish_non_exhaustive()
    }
}

/// Settings for a [`Client`].
#[derive(Clone)]
#[must_use]
pub struct ClientBuilder {
    servers: Vec<String>,
    credentials: Credentials,
    timeout: Duration,
    store_id: Option<String>,
}

impl ClientBuilder {
    /// One of the tokens in the servers' settings.
    pub fn token(mut self, token: impl Into<String>) -> Self {
        self.credentials.token = Some(token.into());
        self
    }

    /// Uses TLS, and trusts the authorities in this PEM file in place of the system's.
    pub fn tls_ca(mut self, path: impl Into<PathBuf>) -> Self {
        self.credentials.authorities = Some(path.into());
        self
    }

    /// Uses TLS, with the client certificate and the key in these PEM files.
    pub fn tls_identity(mut self, cert: impl Into<PathBuf>, key: impl Into<PathBuf>) -> Self {
        self.credentials.identity = Some((cert.into(), key.into()));
        self
    }

    /// How long a request may take, with all its retries. The default is 10 s.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Refuses servers on any other store. Without it, the first store to be reported is the one.
    pub fn store_id(mut self, store_id: &str) -> Self {
        self.store_id = Some(store_id.to_owned());
        self
    }

    /// Connects, and gives [`WrongStore`](nivid_core::ErrorKind::WrongStore) if the servers are on
    /// different stores. It waits half a second at most for a server, and succeeds with all down.
    pub fn connect(self) -> Result<Client> {
        block_on(self.connect_async())
    }

    /// [`connect`](Self::connect), on any executor and without blocking it.
    pub async fn connect_async(self) -> Result<Client> {
        let Self {
            servers,
            credentials,
            timeout,
            store_id,
        } = self;
        if servers.is_empty() {
            return Err(Error::invalid(
                "the client has no server; give at least one address",
            ));
        }
        if timeout.is_zero() || timeout > LONGEST_TIMEOUT {
            return Err(Error::invalid(format!(
                "the time-out {timeout:?} is out of range; use more than 0, and a day at most"
            )));
        }
        runtime::run(async move {
            let endpoints = servers.iter().map(|it| Endpoint::new(it, &credentials));
            let fleet = Fleet::new(endpoints.collect::<Result<_>>()?, timeout, store_id);
            fleet.compare_stores().await?;
            Ok(Client(Arc::new(fleet)))
        })
        .await?
    }
}

impl fmt::Debug for ClientBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientBuilder")
            .field("timeout", &self.timeout)
            .finish_non_exhaustive()
    }
}
