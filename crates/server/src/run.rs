//! The life of a server: listen, open, serve, reload on SIGHUP, drain on SIGTERM.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use futures_util::future::join;
use nivid::config::Settings;
use nivid::{Error, ErrorKind, Result};
use tokio::runtime;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::config::ServerSettings;
use crate::listener::{Limits, Listener};
use crate::preparation::{
    Options, Preparation, check_exposure, check_store, load_tls, prepare, server_settings,
};
use crate::signals::{Reloads, Signals};
use crate::state::ServerState;
use crate::turning_away::REFUSALS_AT_ONCE;
use crate::{allocator, announce, opening, reload};

/// How long requests that have begun get to finish.
const DRAIN_TIME: Duration = Duration::from_secs(10);
/// Files kept for the store, the listeners and the logs.
const SPARE_FILES: usize = 128 + REFUSALS_AT_ONCE;
const MAX_BLOCKING_THREADS: usize = 16;

/// Serves until SIGTERM or SIGINT, and then gives its ranges back. `load` reads the settings, at
/// the start and again on each SIGHUP.
pub fn run(options: &Options, load: impl Fn() -> Result<Settings>) -> Result<()> {
    allocator::return_large_blocks();
    // On one core, a scheduler that shares work between threads only costs time.
    let mut builder = match std::thread::available_parallelism().map_or(1, usize::from) {
        1 => runtime::Builder::new_current_thread(),
        _ => runtime::Builder::new_multi_thread(),
    };
    let runtime = builder
        .enable_all()
        .max_blocking_threads(MAX_BLOCKING_THREADS)
        .thread_name("nivid-server")
        .build();
    let runtime = runtime
        .map_err(|error| Error::new(ErrorKind::System, format!("cannot start threads: {error}")))?;
    let result = runtime.block_on(async {
        let mut signals = Signals::listen()?;
        let server = Server::start(options, load()?).await?;
        let outcome = signals
            .stop
            .run_until_cancelled(server.serve(&mut signals.reload, &load))
            .await;
        let closed = server.drain().await;
        outcome.unwrap_or(Ok(())).and(closed)
    });
    runtime.shutdown_background();
    result
}

struct Server<'a> {
    options: &'a Options,
    state: Arc<ServerState>,
    listeners: Vec<Arc<Listener>>,
    uses_tls: bool,
    drain: CancellationToken,
    tasks: TaskTracker,
    deregister: CancellationToken,
    registrations: TaskTracker,
}

impl<'a> Server<'a> {
    async fn start(options: &'a Options, settings: Settings) -> Result<Self> {
        let Preparation {
            addresses,
            tls,
            catalog,
        } = prepare(options, settings).await?;
        let limits = limits_of(&catalog.server);
        let mut server = Self {
            options,
            state: Arc::new(ServerState::new(catalog, options.dropped_log_lines)),
            listeners: Vec::new(),
            uses_tls: tls.is_some(),
            drain: CancellationToken::new(),
            tasks: TaskTracker::new(),
            deregister: CancellationToken::new(),
            registrations: TaskTracker::new(),
        };
        for (protocol, address) in addresses {
            let (listener, socket) =
                Listener::bind(protocol.name, address, (protocol.adapter)(&server.state)?)?;
            listener.set_tls(tls.as_ref());
            tracing::info!(
                protocol = protocol.name,
                address = listener.address.to_string(),
                tls = server.uses_tls,
                "listening"
            );
            let (state, drain, tasks) = (
                Arc::clone(&server.state),
                server.drain.clone(),
                server.tasks.clone(),
            );
            server
                .tasks
                .spawn(Arc::clone(&listener).accept(socket, state, limits, drain, tasks));
            server.listeners.push(listener);
        }
        Ok(server)
    }

    async fn serve(
        &self,
        reloads: &mut Reloads,
        load: &impl Fn() -> Result<Settings>,
    ) -> Result<()> {
        let catalog = self.state.catalog.load_full();
        opening::at_the_start(&catalog).await?;
        self.state.started.store(true, Relaxed);
        for listener in &self.listeners {
            let (adapter, stop) = (Arc::clone(&listener.adapter), self.deregister.clone());
            (self.registrations).spawn(adapter.register(listener.address, stop));
        }
        let has_any_open = (catalog.principal().iter()).any(|named| named.opened().is_some());
        announce::headroom(catalog, None).await;
        match has_any_open {
            true => tracing::info!("ready"),
            false => tracing::warn!("started, and not ready until the store's pause ends"),
        }
        join(
            opening::keep_trying(&self.state),
            self.follow(reloads, load),
        )
        .await;
        Ok(())
    }

    async fn follow(&self, reloads: &mut Reloads, load: &impl Fn() -> Result<Settings>) {
        loop {
            reloads.next().await;
            let outcome = async { self.reload(load()?).await }.await;
            self.state.reload_failed.store(outcome.is_err(), Relaxed);
            match outcome {
                Ok(()) => tracing::info!("reloaded the settings"),
                Err(error) => tracing::error!("kept the old settings: {error}"),
            }
        }
    }

    /// Changes nothing unless all of it works.
    async fn reload(&self, settings: Settings) -> Result<()> {
        let own = server_settings(&settings)?;
        check_exposure(
            self.options,
            &own,
            self.listeners.iter().map(|each| (each.name, each.address)),
        )?;
        let tls = load_tls(&own)?;
        if tls.is_some() != self.uses_tls {
            return Err(Error::invalid(
                "TLS was turned on or off; restart the server for that",
            ));
        }
        let old = self.state.catalog.load_full();
        let new = Arc::new(reload::next_catalog(&old, settings, own)?);
        for listener in &self.listeners {
            listener.adapter.check(&new)?;
        }
        if old.store.is_none() {
            check_store(&new, self.listeners.iter().map(|each| each.address)).await?;
        }
        if let Err(error) = opening::on_a_reload(&new, &old).await {
            let _ = new.close_except(Some(&old)).await;
            return Err(error);
        }
        self.listeners
            .iter()
            .for_each(|listener| listener.set_tls(tls.as_ref()));
        self.state.replace_catalog(Arc::clone(&new));
        if let Err(error) = old.close_except(Some(&new)).await {
            tracing::warn!("{error}");
        }
        announce::headroom(new, Some(old)).await;
        Ok(())
    }

    async fn drain(&self) -> Result<()> {
        self.state.draining.store(true, Relaxed);
        if self.state.started.load(Relaxed) {
            tracing::info!("draining");
            self.deregister.cancel();
            self.registrations.close();
            self.registrations.wait().await;
            // Still serving, while load balancers learn from the readiness check.
            let delay = self.state.catalog.load().server.drain_delay;
            tokio::time::sleep(delay).await;
        }
        self.drain.cancel();
        self.tasks.close();
        if tokio::time::timeout(DRAIN_TIME, self.tasks.wait())
            .await
            .is_err()
        {
            tracing::warn!(
                connections = self.tasks.len(),
                "gave up waiting for clients"
            );
        }
        self.state.catalog.load_full().close_except(None).await
    }
}

/// A process with no file descriptor left cannot renew its ranges. So some are kept spare, and
/// `max_connections` is lowered to what remains.
fn limits_of(own: &ServerSettings) -> Limits {
    let wanted = own.max_connections + SPARE_FILES;
    let allowed = rlimit::increase_nofile_limit(wanted as u64)
        .map_or(wanted, |files| (files as usize).min(wanted));
    let max_connections = allowed.saturating_sub(SPARE_FILES).max(1);
    if allowed < wanted {
        tracing::warn!(
            "only {allowed} open files are allowed, so max_connections is {max_connections}; raise `ulimit -n`"
        );
    }
    Limits {
        max_connections,
        idle_timeout: own.idle_timeout,
    }
}
