//! The HTTP adapter. Requests for IDs are answered straight from hyper; the rest go to a router.

mod bits;
mod connection;
mod console;
mod generators;
mod health;
mod ids;
mod metrics;
mod openapi;
mod probe;
mod public;
mod queries;
mod routes;
mod schemas;
mod shared;
mod status;
mod wire;

use std::sync::{Arc, OnceLock};

use futures_util::future::BoxFuture;
use hyper_util::service::TowerToHyperService;
use tokio_util::sync::CancellationToken;

use crate::compat::{leaf, vesta};
use crate::protocol::{Adapter, Protocol};
use crate::refusal::Refusal;
use crate::stream::{Socket, Stream};
use crate::web::refusal::HttpRefusal;
use shared::Http;

pub(super) const PROTOCOL: Protocol = Protocol {
    name: "http",
    title: "HTTP",
    default_port: Some(7680),
    tokenless: &[vesta::NAME, leaf::NAME],
    adapter: |state| {
        let busy = HttpRefusal::from(Refusal::too_many_connections());
        Ok(Arc::new(Http {
            state: Arc::clone(state),
            router: TowerToHyperService::new(routes::all(state)),
            busy_reply: busy.into_closing_response().leak(),
            store_id: OnceLock::new(),
        }))
    },
};

impl Adapter for Http {
    fn alpn(&self) -> &'static [&'static [u8]] {
        &[b"http/1.1"]
    }

    fn busy_reply(&self) -> &'static [u8] {
        self.busy_reply
    }

    fn answer_probe<'a>(&self, socket: &'a mut Socket) -> BoxFuture<'a, Option<&'static [u8]>> {
        Box::pin(probe::answer(socket))
    }

    fn serve(self: Arc<Self>, stream: Stream, drain: CancellationToken) -> BoxFuture<'static, ()> {
        Box::pin(async move { connection::serve(&self, stream, drain).await })
    }
}
