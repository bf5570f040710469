//! What a listener needs of an adapter.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use tokio_util::sync::CancellationToken;

use crate::catalog::Catalog;
use crate::hub::Hub;
use crate::stream::Stream;

pub(crate) trait Protocol: Send + Sync + 'static {
    /// The names that TLS negotiates, the preferred first.
    fn alpn(&self) -> &'static [&'static [u8]] {
        &[]
    }

    /// What a client past the connection limit is sent before it is disconnected.
    fn busy_reply(&self) -> &'static [u8];

    /// Refuses reloaded settings under which it could serve no call.
    fn check(&self, _catalog: &Catalog) -> nivid::Result<()> {
        Ok(())
    }

    /// Serves one connection. Once `drain` is cancelled, it answers what it has begun and ends.
    fn serve(self: Arc<Self>, stream: Stream, drain: CancellationToken) -> BoxFuture<'static, ()>;
}

/// A listener that the settings or flags can turn on.
pub(crate) struct Kind {
    /// As in the settings and the flags.
    pub(crate) name: &'static str,
    /// The port on 127.0.0.1 that it has unless told otherwise; `None` if it is off then.
    pub(crate) default_port: Option<u16>,
    pub(crate) adapter: fn(&Arc<Hub>) -> nivid::Result<Arc<dyn Protocol>>,
}

pub(crate) const KINDS: &[Kind] = &[
    Kind {
        name: "http",
        default_port: Some(7680),
        adapter: crate::http::adapter,
    },
    Kind {
        name: "grpc",
        default_port: Some(7681),
        adapter: crate::grpc::adapter,
    },
    // One line for each adapter.
    crate::resp::KIND,
    crate::thrift::KIND,
];
