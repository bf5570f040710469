//! gRPC: tonic's services, on hyper's HTTP/2.

mod drain;
mod health;
mod ids;
mod queries;
mod refusal;

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::TryFutureExt;
use futures_util::future::BoxFuture;
use http_body_util::BodyExt;
use hyper::Request;
use hyper::body::{Frame, Incoming};
use hyper::server::conn::http2;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::service::TowerToHyperService;
use nivid::{Error, ErrorKind};
use nivid_proto::ids_server::IdsServer;
use tokio_util::sync::CancellationToken;
use tonic::service::Routes;
use tonic_health::pb::health_server::HealthServer;

use crate::protocol::{Adapter, Protocol};
use crate::state::ServerState;
use crate::stream::Stream;

/// HTTP/2 keeps about 30 KB for an idle connection, several times what the other protocols do. So
/// past this many, gRPC gets only a quarter of `max_connections`.
const ASSURED_CONNECTIONS: usize = 4096;
const MAX_MESSAGE_BYTES: usize = 16 * 1024;
const MAX_HEADER_BYTES: u32 = 16 * 1024;
const MAX_CALLS_PER_CONNECTION: u32 = 64;
/// What one call may queue for a client that is not reading, besides the message in hand.
const SEND_BUFFER_BYTES: usize = 128 * 1024;
/// HTTP/2's own default. Requests are small, and this bounds what a connection holds unread.
const RECEIVE_WINDOW_BYTES: u32 = 65_535;
/// When draining, how long a client has to read its last replies and hang up.
const GOODBYE_TIME: Duration = Duration::from_secs(5);

/// An empty SETTINGS frame, then GOAWAY with REFUSED_STREAM and the reason.
const BUSY: &[u8] = b"\0\0\0\x04\0\0\0\0\0\
                      \0\0\x1c\x07\0\0\0\0\0\0\0\0\0\0\0\0\x07too-many-connections";

pub(super) const PROTOCOL: Protocol = Protocol {
    name: "grpc",
    title: "gRPC",
    default_port: Some(7681),
    tokenless: &[],
    adapter,
};

struct Grpc(TowerToHyperService<Routes>);

fn adapter(state: &Arc<ServerState>) -> nivid::Result<Arc<dyn Adapter>> {
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(nivid_proto::DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let broken = |error| {
        Error::new(
            ErrorKind::System,
            format!("cannot describe the gRPC services: {error}"),
        )
    };
    let ids = IdsServer::new(ids::Service::new(state));
    let health = HealthServer::new(health::Service(Arc::clone(state)));
    let (v1, v1alpha) = (
        reflection().build_v1().map_err(broken)?,
        reflection().build_v1alpha().map_err(broken)?,
    );
    let routes = Routes::new(ids.max_decoding_message_size(MAX_MESSAGE_BYTES))
        .add_service(health.max_decoding_message_size(MAX_MESSAGE_BYTES))
        .add_service(v1.max_decoding_message_size(MAX_MESSAGE_BYTES))
        .add_service(v1alpha.max_decoding_message_size(MAX_MESSAGE_BYTES));
    Ok(Arc::new(Grpc(TowerToHyperService::new(routes.prepare()))))
}

impl Adapter for Grpc {
    fn alpn(&self) -> &'static [&'static [u8]] {
        &[b"h2"]
    }

    fn most_connections(&self, max_connections: usize) -> usize {
        ASSURED_CONNECTIONS.max(max_connections / 4)
    }

    fn busy_reply(&self) -> &'static [u8] {
        BUSY
    }

    fn serve(self: Arc<Self>, stream: Stream, drain: CancellationToken) -> BoxFuture<'static, ()> {
        let (for_calls, account) = (drain.clone(), stream.account.clone());
        let service = service_fn(move |mut request: Request<Incoming>| {
            request.extensions_mut().insert(for_calls.clone());
            let account = account.clone();
            // HTTP/2 keeps each frame until the client's flow control lets it out.
            let hold = move |frame: Frame<Bytes>| frame.map_data(|data| account.hold(data));
            (self.0.call(request)).map_ok(|reply| reply.map(|body| body.map_frame(hold)))
        });
        let connection = http2::Builder::new(TokioExecutor::new())
            .auto_date_header(false)
            .max_header_list_size(MAX_HEADER_BYTES)
            .max_concurrent_streams(MAX_CALLS_PER_CONNECTION)
            .max_send_buf_size(SEND_BUFFER_BYTES)
            .initial_stream_window_size(RECEIVE_WINDOW_BYTES)
            .initial_connection_window_size(RECEIVE_WINDOW_BYTES)
            .serve_connection(TokioIo::new(stream), service);
        Box::pin(async move {
            let mut connection = pin!(connection);
            if drain
                .run_until_cancelled(connection.as_mut())
                .await
                .is_none()
            {
                connection.as_mut().graceful_shutdown();
                let _ = tokio::time::timeout(GOODBYE_TIME, connection).await;
            }
        })
    }
}
