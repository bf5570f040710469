//! Accepts one protocol's connections, within the limits.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use arc_swap::ArcSwapOption;
use futures_util::future::{AbortHandle, Abortable};
use nivid::{Error, ErrorKind, Result};
use rustls::ServerConfig;
use tokio::io::{AsyncWriteExt, copy, sink};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::budget::Account;
use crate::protocol::Adapter;
use crate::refusal::Refusal;
use crate::state::ServerState;
use crate::stream::{Socket, Stream};
use crate::turning_away::Place;

const BACKLOG: u32 = 4096;
const HANDSHAKE_TIME: Duration = Duration::from_secs(10);
const ACCEPT_RETRY: Duration = Duration::from_millis(100);

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub(crate) max_connections: usize,
    pub(crate) idle_timeout: Duration,
}

pub(crate) struct Listener {
    pub(crate) name: &'static str,
    pub(crate) address: SocketAddr,
    pub(crate) adapter: Arc<dyn Adapter>,
    tls: ArcSwapOption<ServerConfig>,
}

impl Listener {
    pub(crate) fn bind(
        name: &'static str,
        address: SocketAddr,
        adapter: Arc<dyn Adapter>,
    ) -> Result<(Arc<Self>, TcpListener)> {
        let listen = || -> io::Result<_> {
            let socket = if address.is_ipv4() {
                TcpSocket::new_v4()
            } else {
                TcpSocket::new_v6()
            }?;
            socket.set_reuseaddr(cfg!(unix))?;
            socket.bind(address)?;
            Ok((socket.local_addr()?, socket.listen(BACKLOG)?))
        };
        let (address, socket) = listen().map_err(|error| {
            let message = format!("cannot listen for {name} on {address}: {error}; give --{name} another address, or off");
            Error::new(ErrorKind::System, message)
        })?;
        let listener = Self {
            name,
            address,
            adapter,
            tls: ArcSwapOption::empty(),
        };
        Ok((Arc::new(listener), socket))
    }

    /// For new connections.
    pub(crate) fn set_tls(&self, config: Option<&ServerConfig>) {
        self.tls.store(config.map(|config| {
            let mut config = config.clone();
            config.alpn_protocols = self
                .adapter
                .alpn()
                .iter()
                .map(|name| name.to_vec())
                .collect();
            Arc::new(config)
        }));
    }

    pub(crate) async fn accept(
        self: Arc<Self>,
        socket: TcpListener,
        state: Arc<ServerState>,
        limits: Limits,
        drain: CancellationToken,
        tasks: TaskTracker,
    ) {
        let own_seats = self.adapter.most_connections(limits.max_connections);
        let own_seats = Arc::new(Semaphore::new(own_seats));
        while let Some(accepted) = drain.run_until_cancelled(socket.accept()).await {
            let client = match accepted {
                Ok((client, _)) => client,
                Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => continue,
                Err(error) => {
                    tracing::warn!(protocol = self.name, "cannot accept a connection: {error}");
                    sleep(ACCEPT_RETRY).await;
                    continue;
                }
            };
            let listener = Arc::clone(&self);
            if let Ok(own_seat) = Arc::clone(&own_seats).try_acquire_owned()
                && let Some(seat) = Seat::take(&state, limits.max_connections)
            {
                let drain = drain.child_token();
                let (connection, registration) = AbortHandle::new_pair();
                let budget = Arc::clone(&state.budget);
                let serving = async move {
                    let _seats = (seat, own_seat);
                    // A silent client must not hold up a drain with its handshake.
                    if let Some(Ok(socket)) =
                        drain.run_until_cancelled(listener.secure(client)).await
                    {
                        let account = Account { budget, connection };
                        let stream = Stream::new(socket, limits.idle_timeout, account);
                        Arc::clone(&listener.adapter).serve(stream, drain).await;
                    }
                };
                tasks.spawn(Abortable::new(serving, registration));
                continue;
            }
            let (place, state) = (Place::take().await, Arc::clone(&state));
            tasks.spawn(async move { place.keep_for(listener.refuse(client, &state)).await });
        }
    }

    async fn secure(&self, client: TcpStream) -> io::Result<Socket> {
        client.set_nodelay(true)?;
        let Some(config) = self.tls.load_full() else {
            return Ok(Socket::Left(client));
        };
        // Boxed, so that plain connections do not carry a handshake's state.
        let handshake = Box::pin(timeout(
            HANDSHAKE_TIME,
            TlsAcceptor::from(config).accept(client),
        ));
        Ok(Socket::Right(Box::new(handshake.await??)))
    }

    async fn refuse(&self, client: TcpStream, state: &ServerState) -> io::Result<u64> {
        let mut socket = self.secure(client).await?;
        let reply = self.adapter.answer_probe(&mut socket).await;
        let reply = reply.unwrap_or_else(|| {
            state.refusals.count(Refusal::too_many_connections());
            self.adapter.busy_reply()
        });
        socket.write_all(reply).await?;
        socket.shutdown().await?;
        // Closing with its request unread would reset the connection, and lose the reply.
        copy(&mut socket, &mut sink()).await
    }
}

/// One open connection's place within `max_connections`.
struct Seat(Arc<ServerState>);

impl Seat {
    fn take(state: &Arc<ServerState>, seats: usize) -> Option<Self> {
        let one_more = |taken| (taken < seats).then_some(taken + 1);
        state
            .connections
            .try_update(Relaxed, Relaxed, one_more)
            .ok()?;
        Some(Self(Arc::clone(state)))
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.0.connections.fetch_sub(1, Relaxed);
    }
}
