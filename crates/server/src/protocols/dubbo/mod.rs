//! Vesta's `IdService` over Dubbo 2, for the clients of its central server.

mod advertised;
mod call;
#[cfg(test)]
mod codec_tests;
mod frame;
mod hessian;
mod registry;
mod service;

use std::net::SocketAddr;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use tokio_util::sync::CancellationToken;

use crate::catalog::Catalog;
use crate::framed;
use crate::protocol::{Adapter, Protocol};
use crate::state::ServerState;
use crate::stream::Stream;
use service::{NAME, Session};

pub(super) const PROTOCOL: Protocol = Protocol {
    name: NAME,
    title: "Vesta's Dubbo service",
    default_port: None,
    tokenless: &[NAME],
    adapter: |state| {
        service::check(&state.catalog.load())?;
        Ok(Arc::new(Dubbo(Arc::clone(state))))
    },
};

struct Dubbo(Arc<ServerState>);

impl Adapter for Dubbo {
    fn check(&self, catalog: &Catalog) -> nivid::Result<()> {
        service::check(catalog)
    }

    /// A consumer drops a reply that names no call, but this makes it choose another server.
    fn busy_reply(&self) -> &'static [u8] {
        frame::READ_ONLY
    }

    fn register(
        self: Arc<Self>,
        address: SocketAddr,
        stop: CancellationToken,
    ) -> BoxFuture<'static, ()> {
        Box::pin(async move { registry::keep_registered(&self.0, address, &stop).await })
    }

    fn serve(
        self: Arc<Self>,
        mut stream: Stream,
        drain: CancellationToken,
    ) -> BoxFuture<'static, ()> {
        Box::pin(
            async move { framed::serve(&mut Session::new(&self.0), &mut stream, &drain).await },
        )
    }
}
