//! Taking IDs from Nivid's servers, by `servers` and `[client]` in the settings.

use std::path::PathBuf;
use std::sync::Arc;

use nivid_core::{Error, Generator, Id, Result};
use serde::Deserialize;

use crate::config::GeneratorSettings;
use crate::config::section::Section;
use crate::config::values::{OneOrMany, Span};
use crate::config::variables::variable;

/// Which servers to take IDs from, and how. Not `Debug`, since it has the token.
#[derive(Clone, Default, Deserialize)]
#[non_exhaustive]
pub struct ClientSettings {
    /// The servers' gRPC listeners. With none, IDs are made in this process.
    #[serde(skip)]
    pub servers: Vec<String>,
    /// One of the servers' tokens. The default is `NIVID_TOKEN`.
    pub token: Option<String>,
    /// Uses TLS, and trusts these authorities in place of the system's.
    pub tls_ca: Option<PathBuf>,
    /// Uses TLS, with this client certificate.
    pub tls_cert: Option<PathBuf>,
    /// The certificate's private key.
    pub tls_key: Option<PathBuf>,
    /// How long a request may take, with all its retries.
    pub timeout: Option<Span>,
    /// How many IDs each generator fetches ahead.
    pub prefetch: Option<u64>,
    /// How long those may be kept.
    pub prefetch_age: Option<Span>,
}

impl ClientSettings {
    pub(crate) fn read(servers: Option<Section<'_>>, table: Option<Section<'_>>) -> Result<Self> {
        let mut settings = Self::default();
        if let Some(table) = table {
            settings = table.read()?;
            if settings.tls_cert.is_some() != settings.tls_key.is_some() {
                let message =
                    "a client certificate needs both tls_cert and tls_key; give the missing one";
                return Err(table.blame(Error::invalid(message)));
            }
            let paths = [
                &mut settings.tls_ca,
                &mut settings.tls_cert,
                &mut settings.tls_key,
            ];
            for path in paths.into_iter().flatten() {
                *path = table.directory().join(&*path);
            }
        }
        if let Some(entry) = servers {
            settings.servers = match entry.read()? {
                // So that one variable can hold them all.
                OneOrMany::One(text) => text.split(',').map(|it| it.trim().to_owned()).collect(),
                OneOrMany::Many(list) => list,
            };
            settings.servers.retain(|server| !server.is_empty());
            if settings.servers.is_empty() {
                let message = "there is no server in it; give an address, or leave the key out";
                return Err(entry.blame(Error::invalid(message)));
            }
        }
        let inherited = || variable("NIVID_TOKEN")?.into_string().ok();
        settings.token = settings.token.or_else(inherited);
        Ok(settings)
    }
}

/// The servers that generators take their IDs from.
pub(crate) struct Servers {
    settings: ClientSettings,
    /// A forked child keeps it, and so is held to the store that its parent's IDs came from.
    #[cfg(feature = "client")]
    client: once_cell::race::OnceBox<nivid_client::Client>,
    /// Shared, so that prefetched IDs are too. The lock is also held while the client connects.
    #[cfg(feature = "client")]
    generators: nivid_core::raw::PerProcess<
        async_lock::Mutex<std::collections::BTreeMap<String, Generator>>,
    >,
}

impl Servers {
    /// `None` if `settings` name no server.
    pub(crate) fn new(settings: ClientSettings) -> Option<Arc<Self>> {
        (!settings.servers.is_empty()).then_some(Arc::new(Self {
            settings,
            #[cfg(feature = "client")]
            client: Default::default(),
            #[cfg(feature = "client")]
            generators: nivid_core::raw::PerProcess::new(async_lock::Mutex::default()),
        }))
    }
}

#[cfg(not(feature = "client"))]
impl Servers {
    pub(crate) async fn generator<'a>(
        &self,
        _: &str,
        _: Option<&str>,
        _: impl FnOnce() -> Option<&'a GeneratorSettings>,
    ) -> Result<Generator> {
        Err(self.no_client())
    }

    pub(crate) async fn encode_public(
        &self,
        _: &str,
        _: Option<&str>,
        _: &[Id],
    ) -> Result<Vec<String>> {
        Err(self.no_client())
    }

    pub(crate) async fn decode_public(
        &self,
        _: &str,
        _: Option<&str>,
        _: &[&str],
    ) -> Result<Vec<Id>> {
        Err(self.no_client())
    }

    pub(crate) fn close(&self) {}

    fn no_client(&self) -> Error {
        Error::invalid(format!(
            "the settings name {} server(s), and this build has no client; turn on the feature \
             `client` of the crate nivid",
            self.settings.servers.len()
        ))
    }
}

#[cfg(feature = "client")]
impl Servers {
    pub(crate) async fn generator<'a>(
        &self,
        name: &str,
        store_id: Option<&str>,
        table: impl FnOnce() -> Option<&'a GeneratorSettings>,
    ) -> Result<Generator> {
        const MAX_SHARED: usize = 10_000;
        const DEFAULT_PREFETCH_AGE: Span = Span(std::time::Duration::from_secs(1));

        let client = self.client(store_id).await?;
        let mut generators = self.generators.get_or_make(Default::default).lock().await;
        if let Some(generator) = generators.get(name) {
            return Ok(generator.clone());
        }
        let mut builder = client.generator(name);
        if let Some(table) = table() {
            builder = (builder.format(table.format().clone())).needs_key(table.needs_key());
        }
        if let Some(count) = self.settings.prefetch {
            let Span(age) = self.settings.prefetch_age.unwrap_or(DEFAULT_PREFETCH_AGE);
            builder = builder.prefetch(count.try_into().unwrap_or(usize::MAX), age);
        }
        let generator = builder.open()?;
        if generators.len() < MAX_SHARED {
            generators.insert(name.to_owned(), generator.clone());
        }
        Ok(generator)
    }

    pub(crate) async fn encode_public(
        &self,
        name: &str,
        store_id: Option<&str>,
        ids: &[Id],
    ) -> Result<Vec<String>> {
        self.client(store_id).await?.encode_public(name, ids).await
    }

    pub(crate) async fn decode_public(
        &self,
        name: &str,
        store_id: Option<&str>,
        texts: &[&str],
    ) -> Result<Vec<Id>> {
        let client = self.client(store_id).await?;
        client.decode_public(name, texts).await
    }

    pub(crate) fn close(&self) {
        self.client.get().inspect(|client| client.close());
    }

    async fn client(&self, store_id: Option<&str>) -> Result<&nivid_client::Client> {
        if let Some(client) = self.client.get() {
            return Ok(client);
        }
        let _turn = self.generators.get_or_make(Default::default).lock().await;
        if let Some(client) = self.client.get() {
            return Ok(client);
        }
        let client = self.client_builder(store_id).connect_async().await?;
        Ok(self.client.get_or_init(|| Box::new(client)))
    }

    fn client_builder(&self, store_id: Option<&str>) -> nivid_client::ClientBuilder {
        use nivid_client::{Client, ClientBuilder};

        let settings = &self.settings;
        let builder = Client::builder(&settings.servers);
        let builder = store_id.into_iter().fold(builder, ClientBuilder::store_id);
        let builder = settings.token.iter().fold(builder, ClientBuilder::token);
        let builder = settings.tls_ca.iter().fold(builder, ClientBuilder::tls_ca);
        let identity = settings.tls_cert.iter().zip(&settings.tls_key);
        let builder = identity.fold(builder, |it, (cert, key)| it.tls_identity(cert, key));
        (settings.timeout.iter()).fold(builder, |it, span| it.timeout(span.0))
    }
}
