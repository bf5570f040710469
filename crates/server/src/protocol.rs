//! What the server needs to know of a protocol.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use futures_util::future::BoxFuture;
use tokio_util::sync::CancellationToken;

use crate::catalog::Catalog;
use crate::state::ServerState;
use crate::stream::{Socket, Stream};

/// A protocol that the settings or a flag can turn on.
pub struct Protocol {
    /// Its key under `[server]`, and its flag without the dashes.
    pub name: &'static str,
    /// How the help completes "Where to listen for".
    pub title: &'static str,
    pub(crate) default_port: Option<u16>,
    /// The names that it adds to those which `tokenless` may list.
    pub(crate) tokenless: &'static [&'static str],
    pub(crate) adapter: fn(&Arc<ServerState>) -> nivid::Result<Arc<dyn Adapter>>,
}

impl Protocol {
    /// Where it listens unless it is given an address. With `None` it is off by default.
    pub fn default_address(&self) -> Option<SocketAddr> {
        Some((Ipv4Addr::LOCALHOST, self.default_port?).into())
    }
}

/// Serves the connections of one protocol.
pub(crate) trait Adapter: Send + Sync + 'static {
    /// The names that TLS negotiates, the preferred first.
    fn alpn(&self) -> &'static [&'static [u8]] {
        &[]
    }

    /// How many of the server's `max_connections` it may have.
    fn most_connections(&self, max_connections: usize) -> usize {
        max_connections
    }

    /// What a client past the connection limit is sent before it is disconnected.
    fn busy_reply(&self) -> &'static [u8];

    /// The reply for a client past the limit, if it only asks whether the server is alive.
    fn answer_probe<'a>(&self, _socket: &'a mut Socket) -> BoxFuture<'a, Option<&'static [u8]>> {
        Box::pin(std::future::ready(None))
    }

    /// Refuses reloaded settings under which it could serve no call.
    fn check(&self, _catalog: &Catalog) -> nivid::Result<()> {
        Ok(())
    }

    /// Keeps the listener at `address` in a registry of servers. Once `stop` is cancelled, it
    /// leaves the registry and ends within a few seconds.
    fn register(
        self: Arc<Self>,
        _address: SocketAddr,
        _stop: CancellationToken,
    ) -> BoxFuture<'static, ()> {
        Box::pin(std::future::ready(()))
    }

    /// Serves one connection. Once `drain` is cancelled, it answers what it has begun and ends.
    fn serve(self: Arc<Self>, stream: Stream, drain: CancellationToken) -> BoxFuture<'static, ()>;
}
