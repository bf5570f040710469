//! `serve --check`: the steps of a start, on a store that takes no write, and without listening.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use nivid::config::Settings;
use nivid::raw::DryRunStore;
use nivid::{Error, ErrorKind, Result};
use tokio::net::TcpSocket;
use tokio::runtime;

use crate::opening;
use crate::preparation::{Options, prepare_through};
use crate::state::ServerState;

/// Gives the error that a start would, once a server that runs on this host has stopped.
pub fn check(options: &Options, settings: Settings) -> Result<()> {
    let runtime = runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime
        .map_err(|error| Error::new(ErrorKind::System, format!("cannot start threads: {error}")))?;
    let result = runtime.block_on(async {
        let prepared = prepare_through(options, settings, DryRunStore::over).await?;
        let state = Arc::new(ServerState::new(prepared.catalog, None));
        for (place, &(protocol, address)) in prepared.addresses.iter().enumerate() {
            (protocol.adapter)(&state)?;
            let mut earlier = prepared.addresses[..place].iter();
            let tried = match earlier.find(|(_, other)| collide(address, *other)) {
                Some((other, _)) => Err(io::Error::other(format!("{} has that port", other.name))),
                None => try_address(protocol.name, address),
            };
            tried.map_err(|error| {
let name = protocol.name;
let message = format!("cannot listen for {name} on {address}: {error}; give --{name} another address, or off");
Error::new(ErrorKind::System, message)
})?;
        }
        let catalog = state.catalog.load_full();
        let opened = opening::at_the_start(&catalog).await;
        // There is nothing real to give back.
        let _ = catalog.close_except(None).await;
        opened
    });
    runtime.shutdown_background();
    result
}

/// Binds without listening, so that it takes no connection from a server.
fn try_address(name: &str, address: SocketAddr) -> io::Result<()> {
    let socket = match address {
        SocketAddr::V4(_) => TcpSocket::new_v4(),
        SocketAddr::V6(_) => TcpSocket::new_v6(),
    }?;
    socket.set_reuseaddr(cfg!(unix))?;
    match socket.bind(address) {
        Err(error) if error.kind() == io::ErrorKind::AddrInUse => {
            tracing::warn!("{address}, for {name}, is in use; a start needs it free");
            Ok(())
        }
        bound => bound,
    }
}

fn collide(one: SocketAddr, other: SocketAddr) -> bool {
    // `[::]` takes the port for IPv4 too.
    let covers = |wide: SocketAddr, narrow: SocketAddr| {
        wide.ip() == narrow.ip()
            || (wide.ip().is_unspecified() && (wide.is_ipv6() || narrow.is_ipv4()))
    };
    one.port() != 0 && one.port() == other.port() && (covers(one, other) || covers(other, one))
}
