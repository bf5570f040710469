//! A bounded set of connections to one service.

use std::pin::Pin;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use nivid_core::raw::{PerProcess, runtime};
use nivid_core::{Error, ErrorKind, Result};
use tokio::sync::Semaphore;

use super::connector::Connector;
use super::failure::{Answer, Failure};
use super::rivals;
use crate::address::{Address, Endpoint};

const MAX_CONNECTIONS: usize = 4;
const SILENT: &str = "no answer in time; check that it is up and reachable";
const RETRY_AFTER: Duration = Duration::from_secs(1);
/// The caller's own timer for the same deadline would win with a vaguer message.
const HEAD_START: Duration = Duration::from_millis(2);

/// A request on a connection that it borrows.
pub(crate) type Request<'a, T> = Pin<Box<dyn Future<Output = Answer<T>> + Send + 'a>>;

pub(crate) struct Pool<C: Connector> {
    address: Address,
    default_port: u16,
    connector: Arc<C>,
    /// A forked child makes its own. It neither uses nor closes its copies of the parent's, since
    /// either could end the parent's sessions.
    connections: PerProcess<Arc<Connections<C>>>,
}

/// The connections of one process.
struct Connections<C: Connector> {
    endpoints: Vec<Endpoint>,
    connector: Arc<C>,
    turns: Semaphore,
    /// With the place of each one's endpoint.
    idle: Mutex<Vec<(usize, C::Connection)>>,
    /// The place of the endpoint to try first.
    preferred: AtomicUsize,
    /// The identity that was found to have no rival, until a connection fails.
    settled: Mutex<Option<String>>,
}

impl<C: Connector> Pool<C> {
    pub(crate) fn new(address: Address, default_port: u16, connector: C) -> Self {
        let connector = Arc::new(connector);
        let connections = Connections::new(address.endpoints(default_port), &connector);
        Self {
            address,
            default_port,
            connector,
            connections: PerProcess::new(connections),
        }
    }

    pub(crate) fn location(&self) -> String {
        self.address.to_string()
    }

    /// Makes `request` before `deadline`. One that is `repeatable` is made again on a new
    /// connection if a kept one turns out to be dead.
    pub(crate) async fn call<T, R>(
        &self,
        deadline: Instant,
        repeatable: bool,
        request: R,
    ) -> Result<T>
    where
        T: Send + 'static,
        R: for<'a> Fn(&'a mut C::Connection) -> Request<'a, T> + Send + Sync + 'static,
    {
        let address = &self.address;
        let make = || Connections::new(address.endpoints(self.default_port), &self.connector);
        let connections = Arc::clone(self.connections.get_or_make(make));
        let deadline = deadline.checked_sub(HEAD_START).unwrap_or(deadline);
        // The deadline ends the request, and a caller that is dropped does not: a request that is
        // cut short costs its connection.
        let answer = runtime::run(async move {
            let serving = connections.serve(deadline, repeatable, request);
            tokio::time::timeout_at(deadline.into(), serving).await
        });
        let silent = |_| Err(Failure::passing(SILENT));
        answer.await?.unwrap_or_else(silent).map_err(|failure| {
            let message = format!("the store {address}: {}", address.redact(&failure.message));
            let error = Error::new(ErrorKind::StoreUnavailable, message);
            if failure.lasting {
                error
            } else {
                error.with_retry_after(RETRY_AFTER)
            }
        })
    }

    pub(crate) fn disconnect(&self) {
        let idle = self.connections.get().map(|own| {
            *own.settled() = None;
            std::mem::take(&mut *own.idle())
        });
        if let Some(idle) = idle.filter(|idle| !idle.is_empty()) {
            // Drivers expect to say goodbye on the thread that they run on.
            let _ = runtime::spawn(async move { drop(idle) });
        }
    }
}

impl<C: Connector> Drop for Pool<C> {
    fn drop(&mut self) {
        self.disconnect();
    }
}

/// Unless disarmed, a request that failed or was dropped casts doubt on its endpoint.
struct Suspicion<'a, C: Connector>(Option<(&'a Connections<C>, usize)>);

impl<C: Connector> Drop for Suspicion<'_, C> {
    fn drop(&mut self) {
        if let Some((connections, place)) = self.0 {
            connections.idle().retain(|(kept, _)| *kept != place);
            *connections.settled() = None;
            let next = (place + 1) % connections.endpoints.len();
            let _ = connections
                .preferred
                .compare_exchange(place, next, Relaxed, Relaxed);
        }
    }
}

impl<C: Connector> Connections<C> {
    fn new(endpoints: Vec<Endpoint>, connector: &Arc<C>) -> Arc<Self> {
        Arc::new(Self {
            endpoints,
            connector: Arc::clone(connector),
            turns: Semaphore::new(MAX_CONNECTIONS),
            idle: Mutex::default(),
            preferred: AtomicUsize::new(0),
            settled: Mutex::default(),
        })
    }

    fn idle(&self) -> MutexGuard<'_, Vec<(usize, C::Connection)>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn settled(&self) -> MutexGuard<'_, Option<String>> {
        self.settled.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn serve<T, R>(&self, deadline: Instant, repeatable: bool, request: R) -> Answer<T>
    where
        R: for<'a> Fn(&'a mut C::Connection) -> Request<'a, T>,
    {
        // A request that starts just before its deadline would be cut short and cost a connection,
        // and then so would each one queued behind it.
        let patience = deadline.saturating_duration_since(Instant::now()) * 3 / 4;
        let _turn = (tokio::time::timeout(patience, self.turns.acquire()).await)
            .map_err(|_| Failure::passing(SILENT))?;
        let kept = {
            let mut idle = self.idle();
            let before = idle.len();
            idle.retain(|(_, connection)| !C::is_closed(connection));
            if idle.len() < before {
                *self.settled() = None;
            }
            idle.pop()
        };
        if let Some(kept) = kept {
            match self.ask(kept, &request).await {
                Err(_) if repeatable => {}
                answer => return answer,
            }
        }
        self.ask(self.connect(deadline).await?, &request).await
    }

    async fn ask<T, R>(
        &self,
        (place, mut connection): (usize, C::Connection),
        request: &R,
    ) -> Answer<T>
    where
        R: for<'a> Fn(&'a mut C::Connection) -> Request<'a, T>,
    {
        let mut suspicion = Suspicion(Some((self, place)));
        let answer = request(&mut connection).await?;
        suspicion.0 = None;
        self.idle().push((place, connection));
        Ok(answer)
    }

    /// With the server's identity, if the URL has other hosts to compare it with.
    async fn open(&self, endpoint: &Endpoint) -> Answer<(C::Connection, Option<String>)> {
        let mut connection = self.connector.connect(endpoint).await?;
        let identity = match self.endpoints.len() {
            1 => None,
            _ => C::identity(&mut connection).await?,
        };
        Ok((connection, identity))
    }

    /// Fails if a host other than the one at `place` takes writes under another identity.
    async fn settle(&self, place: usize, identity: String, until: Instant) -> Answer<()> {
        if self.settled().as_ref() == Some(&identity) {
            return Ok(());
        }
        let chosen = &self.endpoints[place];
        let found =
            rivals::refuse_any(&self.connector, &self.endpoints, chosen, &identity, until).await;
        self.idle()
            .retain(|(kept, _)| found.is_ok() && *kept == place);
        *self.settled() = found.is_ok().then_some(identity);
        found
    }

    /// Tries each endpoint for its share of the time, so that a silent one hides none behind it.
    async fn connect(&self, deadline: Instant) -> Answer<(usize, C::Connection)> {
        let (first, count) = (self.preferred.load(Relaxed), self.endpoints.len());
        let mut failures = Vec::new();
        for tried in 0..count {
            let place = (first + tried) % count;
            let endpoint = &self.endpoints[place];
            let now = Instant::now();
            let until = now + deadline.saturating_duration_since(now) / (count - tried) as u32;
            let attempt = tokio::time::timeout_at(until.into(), self.open(endpoint)).await;
            match attempt.unwrap_or_else(|_| Err(Failure::passing("no answer in time"))) {
                Ok((connection, identity)) => {
                    if let Some(identity) = identity {
                        let until = rivals::wait_until(now.elapsed(), deadline);
                        self.settle(place, identity, until).await?;
                    }
                    self.preferred.store(place, Relaxed);
                    return Ok((place, connection));
                }
                Err(failure) if count == 1 => failures.push(failure),
                Err(failure) => failures.push(Failure {
                    message: format!("{endpoint}: {}", failure.message),
                    ..failure
                }),
            }
        }
        let lasting = failures.iter().all(|failure| failure.lasting);
        let mut messages: Vec<_> = failures
            .into_iter()
            .map(|failure| failure.message)
            .collect();
        if !lasting {
            messages.push("check that it is up and reachable".to_owned());
        }
        Err(Failure {
            message: messages.join("; "),
            lasting,
        })
    }
}
