//! The servers together: which to ask, when to ask the next, and whether they share a store.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::join_all;
use futures_util::stream::FuturesUnordered;
use nivid_core::{Error, ErrorKind, Result};
use nivid_proto::Batch;
use once_cell::race::OnceBox;
use tokio::time::{Instant, sleep_until, timeout, timeout_at};

use crate::call::Call;
use crate::endpoint::Endpoint;
use crate::errors::{blames_caller, is_lasting, rank, unreachable};

const LONGEST_PATIENCE: Duration = Duration::from_millis(500);
const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Persistence {
    /// Each server is asked once.
    OneRound,
    UntilTimeout,
}

/// Where one call stands with one server.
#[derive(Clone, Default)]
struct Attempt {
    is_pending: bool,
    error: Option<Error>,
}

impl Attempt {
    fn is_hopeless(&self) -> bool {
        self.error.as_ref().is_some_and(is_lasting)
    }
}

pub(crate) struct Fleet {
    endpoints: Vec<Endpoint>,
    timeout: Duration,
    /// How long a server may be silent before the next is asked too.
    patience: Duration,
    /// The server that answered last.
    preferred: AtomicUsize,
    /// From the application, or else from the first server to report one. A forked child is held to
    /// it too.
    store_id: OnceBox<String>,
    is_closed: AtomicBool,
}

impl Fleet {
    pub(crate) fn new(
        endpoints: Vec<Endpoint>,
        timeout: Duration,
        store_id: Option<String>,
    ) -> Self {
        Self {
            // Every server gets its turn within the time-out.
            patience: LONGEST_PATIENCE.min(timeout / (endpoints.len() as u32 + 1)),
            endpoints,
            timeout,
            preferred: AtomicUsize::new(0),
            store_id: store_id.map_or_else(OnceBox::new, |id| OnceBox::with_value(Box::new(id))),
            is_closed: AtomicBool::new(false),
        }
    }

    pub(crate) fn close(&self) {
        self.is_closed.store(true, Relaxed);
        // In a language with a collector, the drop may come much later or never.
        self.endpoints.iter().for_each(Endpoint::disconnect);
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.is_closed.load(Relaxed)
    }

    pub(crate) fn store_id(&self) -> Option<&str> {
        self.store_id.get().map(String::as_str)
    }

    fn admit(&self, reported: &str) -> Result<()> {
        if reported.is_empty() {
            return Ok(());
        }
        let known = self.store_id.get_or_init(|| Box::new(reported.to_owned()));
        if known == reported {
            return Ok(());
        }
        let message = format!(
            "its store is {reported:?}, not {known:?}, so their IDs could collide; list only servers that share one store"
        );
        Err(Error::new(ErrorKind::WrongStore, message))
    }

    /// Asks every server for its store ID at once, and gives those that answered in time.
    async fn roll_call(&self) -> Vec<(usize, String)> {
        let asking = self
            .endpoints
            .iter()
            .enumerate()
            .map(|(index, endpoint)| async move {
                Some((
                    index,
                    timeout(self.patience, endpoint.store_id())
                        .await
                        .ok()?
                        .ok()?,
                ))
            });
        join_all(asking).await.into_iter().flatten().collect()
    }

    /// Fails if two servers are on different stores. One that is down is checked when it answers.
    pub(crate) async fn compare_stores(&self) -> Result<()> {
        let answers = self.roll_call().await;
        if let Some(&(first, _)) = answers.first() {
            self.preferred.store(first, Relaxed);
        }
        answers.iter().try_for_each(|(index, store_id)| {
            self.admit(store_id)
                .map_err(|error| error.context(&self.endpoints[*index].url))
        })
    }

    pub(crate) async fn is_any_up(&self) -> bool {
        self.roll_call()
            .await
            .iter()
            .any(|(_, store_id)| self.admit(store_id).is_ok())
    }

    async fn ask(&self, index: usize, call: &Call) -> (usize, Result<Batch>) {
        let answer = self.endpoints[index]
            .call(call.clone())
            .await
            .and_then(|batch| {
                self.admit(&batch.store_id).inspect_err(|error| {
                    // Another server may save the call, and then nothing else would tell.
                    tracing::warn!(server = self.endpoints[index].url, "{error}");
                })?;
                match call.count() == batch.count() {
                    true => Ok(batch),
                    false => Err(unreachable("its reply has the wrong number of IDs")),
                }
            });
        (index, answer)
    }

    /// A silent server's request stays open while the next is asked, and the first answer wins.
    /// Asking twice is safe: IDs that nobody receives are only skipped.
    pub(crate) async fn call(&self, call: &Call, persistence: Persistence) -> Result<Batch> {
        let (size, deadline) = (self.endpoints.len(), Instant::now() + self.timeout);
        let first = self.preferred.load(Relaxed);
        let mut attempts = vec![Attempt::default(); size];
        let mut pending = FuturesUnordered::new();
        let mut pause = FIRST_PAUSE;
        // Each round has a turn for each server, and then one (`None`) to pause.
        let turns = (0..size)
            .map(|turn| Some((first + turn) % size))
            .chain([None]);
        for turn in turns.cycle() {
            let wait = match turn {
                _ if Instant::now() >= deadline => break,
                Some(index) if attempts[index].is_pending || attempts[index].is_hopeless() => {
                    continue;
                }
                Some(index) => {
                    attempts[index].is_pending = true;
                    pending.push(self.ask(index, call));
                    self.patience
                }
                None if persistence == Persistence::OneRound || is_settled(&attempts) => break,
                None => {
                    pause = LONGEST_PAUSE.min(pause * 2);
                    pause
                }
            };
            let until = deadline.min(Instant::now() + wait);
            while turn.is_none_or(|index| attempts[index].is_pending) {
                match timeout_at(until, pending.next()).await {
                    Ok(Some((index, Ok(batch)))) => {
                        if index != first && self.preferred.swap(index, Relaxed) != index {
                            tracing::info!(
                                server = self.endpoints[index].url,
                                "moved to another server"
                            );
                        }
                        return Ok(batch);
                    }
                    Ok(Some((index, Err(error)))) => {
                        attempts[index] = Attempt {
                            is_pending: false,
                            error: Some(error),
                        };
                    }
                    Ok(None) | Err(_) => {
                        sleep_until(until).await;
                        break;
                    }
                }
            }
        }
        Err(self.explain(attempts))
    }

    /// The most telling error, followed by the other servers'.
    fn explain(&self, attempts: Vec<Attempt>) -> Error {
        let mut errors: Vec<_> = (attempts.into_iter().zip(&self.endpoints))
            .map(|(attempt, endpoint)| {
                let silent = || unreachable("no answer in time");
                attempt.error.unwrap_or_else(silent).context(&endpoint.url)
            })
            .collect();
        errors.sort_by_key(|error| std::cmp::Reverse(rank(error)));
        if blames_caller(&errors[0]) {
            return errors.swap_remove(0);
        }
        let messages: Vec<_> = errors.iter().map(Error::message).collect();
        let error = Error::new(errors[0].kind(), messages.join(". "));
        let soonest = errors.iter().filter_map(Error::retry_after).min();
        soonest.into_iter().fold(error, Error::with_retry_after)
    }
}

/// Whether another round could change nothing.
fn is_settled(attempts: &[Attempt]) -> bool {
    let mut errors = attempts.iter().filter_map(|it| it.error.as_ref());
    errors.any(blames_caller) || attempts.iter().all(Attempt::is_hopeless)
}
