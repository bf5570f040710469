//! The signals that stop a server, and the one that reloads it.

use nivid::{Error, ErrorKind, Result};
use tokio_util::sync::CancellationToken;

pub(crate) struct Signals {
    /// Cancelled by SIGTERM or SIGINT.
    pub(crate) stop: CancellationToken,
    pub(crate) reload: Reloads,
}

pub(crate) struct Reloads(#[cfg(unix)] tokio::signal::unix::Signal);

impl Signals {
    #[cfg(unix)]
    pub(crate) fn listen() -> Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};

        let listen = |kind| {
            signal(kind).map_err(|error| {
                Error::new(ErrorKind::System, format!("cannot handle signals: {error}"))
            })
        };
        let stop = CancellationToken::new();
        for kind in [SignalKind::terminate(), SignalKind::interrupt()] {
            let (mut signal, stop) = (listen(kind)?, stop.clone());
            tokio::spawn(async move {
                signal.recv().await;
                stop.cancel();
            });
        }
        Ok(Self {
            stop,
            reload: Reloads(listen(SignalKind::hangup())?),
        })
    }

    #[cfg(not(unix))]
    pub(crate) fn listen() -> Result<Self> {
        let stop = CancellationToken::new();
        let stopper = stop.clone();
        tokio::spawn(async move { tokio::signal::ctrl_c().await.map(|()| stopper.cancel()) });
        Ok(Self {
            stop,
            reload: Reloads(),
        })
    }
}

impl Reloads {
    pub(crate) async fn next(&mut self) {
        #[cfg(unix)]
        if self.0.recv().await.is_some() {
            return;
        }
        std::future::pending().await
    }
}
