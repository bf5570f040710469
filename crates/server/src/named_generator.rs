//! One named generator as the server offers it.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use nivid::config::GeneratorSettings;
use nivid::{Batch, Error, ErrorKind, Generator, Health, Id, Ids, Nivid};
use tokio::sync::OnceCell;

use crate::refusal::Refusal;
use crate::usage::Usage;

/// The most IDs that one request may ask for.
pub(crate) const MAX_COUNT: usize = 100_000;
/// Limits a batch, because it competes with other requests for the layout's IDs until it is
/// complete, even if its client has gone.
const LONGEST_BATCH_SECONDS: f64 = 30.0;
pub(crate) const MAX_KEY_BYTES: usize = 1024;
/// A larger batch of UUIDs or the like is made off the runtime's threads.
const LARGEST_INLINE_BATCH: usize = 1024;

/// The limits that hold for every generator.
pub(crate) fn check_request(count: usize, key: Option<&str>) -> nivid::Result<()> {
    if !(1..=MAX_COUNT).contains(&count) {
        return Err(Error::invalid(format!(
            "the count {count} is out of range; use 1 to {MAX_COUNT}"
        )));
    }
    if let Some(key) = key.filter(|key| key.len() > MAX_KEY_BYTES) {
        let length = key.len();
        return Err(Error::invalid(format!(
            "the key has {length} bytes; use at most {MAX_KEY_BYTES}"
        )));
    }
    if key == Some("") {
        return Err(Error::invalid(
            "the key is empty; give what chooses the shard",
        ));
    }
    Ok(())
}

/// Counts of refusals, by their code.
#[derive(Default)]
pub(crate) struct RefusalCounts(Mutex<BTreeMap<&'static str, u64>>);

impl RefusalCounts {
    #[cold]
    pub(crate) fn count(&self, refusal: Refusal) -> Refusal {
        self.count_code(refusal.code);
        refusal
    }

    pub(crate) fn count_code(&self, code: &'static str) {
        *self
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(code)
            .or_default() += 1;
    }

    pub(crate) fn snapshot(&self) -> BTreeMap<&'static str, u64> {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }
}

pub(crate) struct NamedGenerator {
    pub(crate) settings: GeneratorSettings,
    /// Opens the generator. One that is open keeps this through a reload.
    nivid: Arc<Nivid>,
    is_snowflake: bool,
    /// Built-in generators are opened on first use, so that the unused ones hold no node IDs.
    generator: OnceCell<Generator>,
    /// Why it did not open, for one that is being tried again in the background.
    open_error: Mutex<Option<Error>>,
    issued: AtomicU64,
    pub(crate) refusals: RefusalCounts,
}

impl NamedGenerator {
    pub(crate) fn new(settings: GeneratorSettings, nivid: Arc<Nivid>) -> Self {
        Self {
            is_snowflake: settings.is_snowflake(),
            settings,
            nivid,
            generator: OnceCell::new(),
            open_error: Mutex::default(),
            issued: AtomicU64::new(0),
            refusals: RefusalCounts::default(),
        }
    }

    pub(crate) fn name(&self) -> &str {
        self.settings.name()
    }

    pub(crate) async fn open(&self) -> nivid::Result<&Generator> {
        self.generator
            .get_or_try_init(|| self.nivid.open_async(&self.settings))
            .await
    }

    /// The generator, if it has been opened.
    pub(crate) fn opened(&self) -> Option<&Generator> {
        self.generator.get()
    }

    /// Why it could not be opened, until it has been.
    pub(crate) fn open_error(&self) -> Option<Error> {
        if self.opened().is_some() {
            return None;
        }
        self.open_error
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    pub(crate) fn set_open_error(&self, error: Error) {
        *self
            .open_error
            .lock()
            .unwrap_or_else(PoisonError::into_inner) = Some(error);
    }

    /// Why the store gives it no new range: the store is paused, or has moved.
    pub(crate) fn pause(&self) -> Option<Error> {
        self.health()?.pause
    }

    /// One Snowflake ID, if it needs no key and no wait. This spares the commonest request the
    /// futures of [`issue`](Self::issue). Counters are left out: they take a try that fails as a
    /// sign of demand, and reserve a larger block.
    #[inline]
    pub(crate) fn issue_at_once(&self, usage: Usage) -> Option<Id> {
        let id = self
            .opened()
            .filter(|_| self.is_snowflake)?
            .try_next()
            .ok()?;
        self.issued.fetch_add(1, Relaxed);
        usage.count_issued(1);
        Some(id)
    }

    /// Puts `count` new IDs in `batch`: all of them, or after a refusal none that may be used.
    pub(crate) async fn issue(
        &self,
        count: usize,
        key: Option<&str>,
        batch: &mut Batch,
        usage: Usage,
    ) -> Result<(), Refusal> {
        match self.fill(count, key, batch).await {
            Ok(()) => {
                self.issued.fetch_add(count as u64, Relaxed);
                usage.count_issued(count);
                Ok(())
            }
            Err(error) => {
                usage.count_refusal();
                Err(self.refusals.count(error.into()))
            }
        }
    }

    /// One ID, for the protocols that know only integers.
    pub(crate) async fn issue_integer(
        &self,
        batch: &mut Batch,
        usage: Usage,
    ) -> Result<Id, Refusal> {
        self.issue(1, None, batch, usage).await?;
        match batch.ids() {
            Ids::Integers(&[id]) => Ok(id),
            _ => Err(Refusal::invalid("this route needs a generator of integers")),
        }
    }

    async fn fill(&self, count: usize, key: Option<&str>, batch: &mut Batch) -> nivid::Result<()> {
        check_request(count, key)?;
        let generator = match self.opened() {
            Some(generator) => generator,
            // Boxed, so that this rare path does not enlarge every request's future.
            None => Box::pin(self.open_in_time()).await?,
        };
        if count > 1 {
            self.check_batch(generator, count)?;
        }
        if let Some(key) = key {
            return generator.with_key(key)?.issue_async(count, batch).await;
        }
        // UUIDs and the like never yield, so a large batch would hold up every task on this thread.
        let never_waits = || !self.settings.needs_store() && !self.settings.format().is_integer();
        if count > LARGEST_INLINE_BATCH && never_waits() {
            let (generator, mut moved) = (generator.clone(), std::mem::take(batch));
            let made = tokio::task::spawn_blocking(move || {
                generator.issue(count, &mut moved).map(|()| moved)
            });
            *batch = made
                .await
                .map_err(|error| Error::new(ErrorKind::System, error.to_string()))??;
            return Ok(());
        }
        generator.issue_async(count, batch).await
    }

    /// Refuses a batch that could not be completed or would take too long, before any ID is used.
    fn check_batch(&self, generator: &Generator, count: usize) -> nivid::Result<()> {
        let (name, most) = (self.name(), self.largest_batch());
        if count > most {
            return Err(Error::invalid(format!(
                "{name} would take over {LONGEST_BATCH_SECONDS} s for {count} IDs; ask for at most {most}"
            )));
        }
        let template = self.settings.format().template();
        let remaining = template.and_then(|_| generator.health()?.remaining_ids);
        match remaining.filter(|remaining| (1..count as u64).contains(remaining)) {
            Some(remaining) => Err(Error::new(
                ErrorKind::Exhausted,
                format!("{name} has at most {remaining} numbers left, not {count}; ask for fewer"),
            )),
            None => Ok(()),
        }
    }

    /// The most IDs that its layout allows one request.
    pub(crate) fn largest_batch(&self) -> usize {
        self.settings.layout().map_or(MAX_COUNT, |layout| {
            let in_time = (layout.ids_per_second() * LONGEST_BATCH_SECONDS) as u64;
            in_time.max(layout.ids_per_tick()).min(MAX_COUNT as u64) as usize
        })
    }

    /// Opens it for a request. Requests queue behind each other's attempts, each of which may last
    /// a whole time-out, so the wait has a limit of its own.
    pub(crate) async fn open_in_time(&self) -> nivid::Result<&Generator> {
        const WAIT: std::time::Duration = std::time::Duration::from_secs(11);
        // A broken generator is retried in the background, so that requests do not flood the store.
        if let Some(error) = self.open_error() {
            return Err(error);
        }
        tokio::time::timeout(WAIT, self.open())
            .await
            .unwrap_or_else(|_| {
                let message = format!(
                    "{} could not be opened in time; check the store",
                    self.name()
                );
                Err(Error::new(ErrorKind::StoreUnavailable, message).with_retry_after(WAIT))
            })
    }

    /// IDs that this server has handed out.
    pub(crate) fn issued(&self) -> u64 {
        self.issued.load(Relaxed)
    }

    /// `None` for a kind that needs no store, or one that nobody has asked for yet.
    pub(crate) fn health(&self) -> Option<Health> {
        let Some(error) = self.open_error() else {
            return self.opened()?.health();
        };
        let is_pause = matches!(
            error.kind(),
            ErrorKind::StoreWentBack | ErrorKind::StoreMoved
        );
        let mut health = Health::default();
        health.pause = is_pause.then(|| error.clone());
        health.trouble = Some(error);
        Some(health)
    }

    /// Says why it cannot issue now, if that is known.
    pub(crate) fn readiness(&self) -> Result<(), Refusal> {
        let Some(health) = self.health().filter(|health| !health.can_issue) else {
            return Ok(());
        };
        let unreserved = || {
            Error::new(
                ErrorKind::StoreUnavailable,
                "it has no usable range; see the server's log",
            )
        };
        Err((health.pause.or(health.trouble))
            .unwrap_or_else(unreserved)
            .context(self.name())
            .into())
    }

    pub(crate) async fn close(&self) -> nivid::Result<()> {
        match self.opened() {
            Some(generator) => generator
                .close_async()
                .await
                .map_err(|error| error.context(self.name())),
            None => Ok(()),
        }
    }
}
