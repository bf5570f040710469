//! A generator on the servers, with its prefetched IDs and its fallback.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use nivid_core::format::Format;
use nivid_core::raw::{PerProcess, Slots, Source, SourceFuture, not_integers, runtime};
use nivid_core::{Error, ErrorKind, Generator, Result};
use nivid_proto::{Batch, NextRequest};

use crate::call::Call;
use crate::errors::blames_caller;
use crate::fleet::{Fleet, Persistence};
use crate::prefetch::Prefetch;
use crate::slots::take_from;

/// The most that a server gives in one reply.
const MAX_COUNT: usize = 100_000;
const LOOK_FOR_SERVERS_EVERY: Duration = Duration::from_millis(500);

/// Settings for a [`Generator`] on the servers, from [`Client::generator`](crate::Client::generator).
#[must_use]
pub struct RemoteBuilder {
    fleet: Arc<Fleet>,
    name: String,
    prefetch: Option<(usize, Duration)>,
    fallback: Option<Generator>,
    format: Option<Format>,
    needs_key: bool,
}

impl RemoteBuilder {
    pub(crate) fn new(fleet: Arc<Fleet>, name: String) -> Self {
        Self {
            fleet,
            name,
            prefetch: None,
            fallback: None,
            format: None,
            needs_key: false,
        }
    }

    /// Says what the IDs look like, so that the generator can decode, make and route them here.
    /// A server whose generator has another format then refuses to issue.
    pub fn format(mut self, format: Format) -> Self {
        self.format = Some(format);
        self
    }

    /// Says that the servers issue only for a key, for [`Generator::needs_key`] to tell.
    pub fn needs_key(mut self, needs_key: bool) -> Self {
        self.needs_key = needs_key;
        self
    }

    /// Fetches `count` IDs at a time in the background, and drops those older than `max_age`.
    /// IDs then need not rise from call to call. Calls with a key always go to a server.
    pub fn prefetch(mut self, count: usize, max_age: Duration) -> Self {
        self.prefetch = Some((count, max_age));
        self
    }

    /// Issues from `embedded` while no server can. Open it with the servers' name and settings
    /// for this generator, on their store.
    ///
    /// It is used only once its store is known to be theirs: from a server's reply, or from
    /// [`store_id`](crate::ClientBuilder::store_id).
    pub fn fallback(mut self, embedded: impl Into<Generator>) -> Self {
        self.fallback = Some(embedded.into());
        self
    }

    /// Checks the settings. It calls no server, so an unknown name shows at the first ID.
    pub fn open(self) -> Result<Generator> {
        let fleet = self.fleet;
        let prefetch = match self.prefetch {
            Some((count, age)) if !(1..=MAX_COUNT).contains(&count) || age.is_zero() => {
                return Err(Error::invalid(format!(
                    "cannot prefetch {count} IDs for {age:?}; use 1 to {MAX_COUNT}, and an age above 0"
                )));
            }
            other => other.map(|(count, max_age)| Prefetch::new(count, max_age)),
        };
        let fallback = match self.fallback {
            None => None,
            Some(generator) if !generator.is_remote() && !generator.has_key() => Some(Fallback {
                store_id: generator.health().and_then(|health| health.store_id),
                generator,
                is_in_use: PerProcess::new(AtomicBool::new(false)),
            }),
            Some(_) => {
                return Err(Error::invalid(
                    "the fallback is remote or has a key; give a plain embedded generator",
                ));
            }
        };
        if let Some(fallback) = fallback.as_ref().filter(|_| fleet.store_id().is_some()) {
            fallback.check(&fleet)?;
        }
        let remote = Remote {
            fleet,
            name: self.name,
            prefetch,
            fallback,
            gives_text: self.format.as_ref().is_some_and(|it| !it.is_integer()),
            needs_key: self.needs_key,
            signature: self.format.as_ref().map(Format::signature),
            is_closed: AtomicBool::new(false),
        };
        Ok(Generator::new(RemoteSource(Arc::new(remote)), self.format))
    }
}

impl fmt::Debug for RemoteBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RemoteBuilder")
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}

struct Fallback {
    generator: Generator,
    store_id: Option<String>,
    /// While it is, calls do not wait for the servers. A forked child decides anew, since the
    /// search that would end its use runs only in the parent.
    is_in_use: PerProcess<AtomicBool>,
}

impl Fallback {
    fn is_in_use(&self) -> &AtomicBool {
        self.is_in_use.get_or_make(AtomicBool::default)
    }

    fn generator(&self, key: Option<&str>) -> Result<Generator> {
        key.map_or_else(
            || Ok(self.generator.clone()),
            |key| self.generator.with_key(key),
        )
    }

    fn check(&self, fleet: &Fleet) -> Result<()> {
        let message = match (self.store_id.as_deref(), fleet.store_id()) {
            (Some(own), Some(theirs)) if own != theirs => {
                format!("the fallback's store is {own:?} and the servers' is {theirs:?}; open it on theirs")
            }
            (Some(_), None) => "no server has reported its store, so the fallback is not used; give the client a store_id".to_owned(),
            _ => return Ok(()),
        };
        Err(Error::new(ErrorKind::WrongStore, message))
    }
}

struct Remote {
    fleet: Arc<Fleet>,
    name: String,
    prefetch: Option<Prefetch>,
    fallback: Option<Fallback>,
    /// Without a format, only a server's reply tells.
    gives_text: bool,
    needs_key: bool,
    signature: Option<String>,
    is_closed: AtomicBool,
}

/// Shared with the tasks that fetch for it.
struct RemoteSource(Arc<Remote>);

impl Source for RemoteSource {
    fn fill_async<'a>(&'a self, key: Option<&'a str>, mut slots: Slots<'a>) -> SourceFuture<'a> {
        Box::pin(async move {
            let wanted = slots.count();
            let outcome = self.0.fill(key, &mut slots).await;
            // What came from servers has left `slots`. A fallback counts its own.
            outcome.map_err(|error| {
                let filled = match error.kind() {
                    // The process forked in mid-call, and the parent has those same IDs.
                    ErrorKind::Forked => 0,
                    _ => wanted - slots.count() + error.filled(),
                };
                error.with_filled(filled)
            })
        })
    }

    fn try_fill_one(&self, key: Option<&str>, mut slot: Slots<'_>) -> Result<()> {
        let remote = &self.0;
        remote.admit(&slot)?;
        match (remote.fallback_in_use(), slot) {
            (Some(fallback), Slots::Integers([id])) => {
                return fallback.generator(key)?.try_next().map(|new| *id = new);
            }
            (Some(fallback), Slots::Texts([id])) => {
                return fallback
                    .generator(key)?
                    .try_next_text()
                    .map(|new| *id = new);
            }
            (_, unfilled) => slot = unfilled,
        }
        let would_block = |message| Error::new(ErrorKind::WouldBlock, message);
        let prefetch = remote.prefetch.as_ref().filter(|_| key.is_none());
        let prefetch = prefetch.ok_or_else(|| {
            would_block(
                "this call has to ask a server; use a blocking or an async one, or prefetch IDs \
                 that need no key",
            )
        })?;
        prefetch.draw(&mut slot)?;
        remote.refill_if_due(prefetch);
        match slot.count() {
            0 => Ok(()),
            _ => Err(
                would_block("no prefetched ID is in hand; wait, or use a call that waits")
                    .with_retry_after(Duration::from_millis(1)),
            ),
        }
    }

    fn check_key(&self, _: &str) -> Result<()> {
        Ok(())
    }

    fn needs_key(&self) -> bool {
        self.0.needs_key
    }

    fn is_remote(&self) -> bool {
        true
    }

    fn close(&self) -> SourceFuture<'_> {
        self.0.is_closed.store(true, Relaxed);
        Box::pin(async { Ok(()) })
    }
}

impl Remote {
    fn is_closed(&self) -> bool {
        self.is_closed.load(Relaxed) || self.fleet.is_closed()
    }

    /// Refuses a call before it has used up a number.
    fn admit(&self, slots: &Slots<'_>) -> Result<()> {
        if self.is_closed() {
            let message = "the generator was closed; open it again";
            return Err(Error::new(ErrorKind::Closed, message));
        }
        match slots {
            Slots::Integers(_) if self.gives_text => Err(not_integers()),
            _ => Ok(()),
        }
    }

    async fn fill(self: &Arc<Self>, key: Option<&str>, slots: &mut Slots<'_>) -> Result<()> {
        self.admit(slots)?;
        let prefetch = self.prefetch.as_ref().filter(|_| key.is_none());
        if let Some(prefetch) = prefetch {
            prefetch.draw(slots)?;
        }
        while slots.count() > 0 {
            if let Some(fallback) = self.fallback_in_use() {
                let generator = fallback.generator(key)?;
                return match slots {
                    Slots::Integers(ids) => generator.fill_async(ids).await,
                    Slots::Texts(ids) => generator.fill_text_async(ids).await,
                };
            }
            let request = self.request(slots.count().min(MAX_COUNT), key);
            let remote = Arc::clone(self);
            // Boxed, so that a call that finds its ID prefetched has a small future.
            let fetching = Box::pin(async move { remote.fetch_or_fall_back(&request).await });
            if let Some(mut batch) = runtime::run(fetching).await?? {
                take_from(slots, &mut batch, 0)?;
            }
        }
        if let Some(prefetch) = prefetch.filter(|_| self.fallback_in_use().is_none()) {
            self.refill_if_due(prefetch);
        }
        Ok(())
    }

    fn refill_if_due(self: &Arc<Self>, prefetch: &Prefetch) {
        if prefetch.begin_refill() && runtime::spawn(Arc::clone(self).refill()).is_err() {
            // A call that waits reports why the thread cannot start.
            prefetch.end_refill(None, Instant::now());
        }
    }

    fn fallback_in_use(&self) -> Option<&Fallback> {
        self.fallback
            .as_ref()
            .filter(|fallback| fallback.is_in_use().load(Relaxed))
    }

    fn request(&self, count: usize, key: Option<&str>) -> Call {
        Call::Next(NextRequest {
            generator: self.name.clone(),
            count: Some(count as u32),
            key: key.map(str::to_owned),
            signature: self.signature.clone(),
        })
    }

    /// `None` means that the fallback has taken over.
    async fn fetch_or_fall_back(self: Arc<Self>, request: &Call) -> Result<Option<Batch>> {
        let verdict = self
            .fallback
            .as_ref()
            .map(|fallback| fallback.check(&self.fleet).map(|()| fallback));
        let persistence = match verdict {
            Some(Ok(_)) => Persistence::OneRound,
            _ => Persistence::UntilTimeout,
        };
        match (self.fleet.call(request, persistence).await, verdict) {
            (Ok(batch), _) => Ok(Some(batch)),
            (Err(error), None) => Err(error),
            (Err(error), _) if blames_caller(&error) => Err(error),
            (Err(error), Some(Err(refusal))) => Err(error.context(refusal.message())),
            (Err(error), Some(Ok(fallback))) => {
                if !fallback.is_in_use().swap(true, Relaxed) {
                    tracing::warn!(
                        generator = self.name,
                        "using the embedded fallback: {error}"
                    );
                    self.look_for_servers();
                }
                Ok(None)
            }
        }
    }

    fn look_for_servers(self: &Arc<Self>) {
        // Weak, so that the search ends with the generator.
        let remote = Arc::downgrade(self);
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(LOOK_FOR_SERVERS_EVERY).await;
                let remote = remote.upgrade().filter(|it| !it.is_closed())?;
                if remote.fleet.is_any_up().await {
                    tracing::info!(generator = remote.name, "a server answers again");
                    remote.fallback.as_ref()?.is_in_use().store(false, Relaxed);
                    return Some(());
                }
            }
        });
    }

    /// It does not retry, which would go on after the generator is dropped. The call that finds
    /// the stock empty does, and reports the failure.
    async fn refill(self: Arc<Self>) {
        if let Some(prefetch) = &self.prefetch {
            let (request, asked_at) = (self.request(prefetch.count, None), Instant::now());
            let batch = self.fleet.call(&request, Persistence::OneRound).await;
            prefetch.end_refill(batch.ok(), asked_at);
        }
    }
}
