//! The Redis protocol, so that any Redis client is a client.

mod command;
mod identity;
mod parser;
#[cfg(test)]
mod parser_tests;
mod pieces;
mod precision;
mod replies;
mod session;
mod transaction;

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use futures_util::future::BoxFuture;
use tokio_util::sync::CancellationToken;

use crate::framed;
use crate::protocol::{Adapter, Protocol};
use crate::state::ServerState;
use crate::stream::Stream;
use session::Session;

pub(super) const PROTOCOL: Protocol = Protocol {
    name: "resp",
    title: "the Redis protocol",
    default_port: Some(7679),
    tokenless: &[],
    adapter: |state| {
        Ok(Arc::new(Resp {
            state: Arc::clone(state),
            last_client_id: AtomicI64::new(0),
        }))
    },
};

struct Resp {
    state: Arc<ServerState>,
    last_client_id: AtomicI64,
}

impl Adapter for Resp {
    /// These are Redis's own words, which clients recognise.
    fn busy_reply(&self) -> &'static [u8] {
        b"-ERR max number of clients reached\r\n"
    }

    fn serve(
        self: Arc<Self>,
        mut stream: Stream,
        drain: CancellationToken,
    ) -> BoxFuture<'static, ()> {
        Box::pin(async move {
            let id = self.last_client_id.fetch_add(1, Relaxed) + 1;
            framed::serve(&mut Session::new(&self.state, id), &mut stream, &drain).await;
        })
    }
}
