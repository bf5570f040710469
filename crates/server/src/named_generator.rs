//! One named generator as the server offers it.

pub(crate) mod batches;
mod line;
mod public;
mod queue;

use std::collections::BTreeMap;
use std::pin::pin;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use nivid::config::GeneratorSettings;
use nivid::{Batch, Error, ErrorKind, ForKey, Generator, Health, Id, Ids, Nivid, PublicIds};
use tokio::sync::OnceCell;

use crate::refusal::Refusal;
use crate::usage::Usage;
use line::Line;
use queue::Queues;

/// The most IDs that one request may ask for.
pub(crate) const MAX_COUNT: usize = 100_000;
/// Limits a batch, because later ones wait until it is complete.
const LONGEST_BATCH_SECONDS: f64 = 30.0;
pub(crate) const MAX_KEY_BYTES: usize = 1024;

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
            "the key is empty; give what chooses the shard or the tenant",
        ));
    }
    Ok(())
}

/// Calls `write` with the text of each ID. An integer is in decimal.
#[inline]
pub(crate) fn each_text(ids: Ids<'_>, mut write: impl FnMut(&str)) {
    match ids {
        Ids::Integers(ids) => {
            (ids.iter()).for_each(|id| write(itoa::Buffer::new().format(id.as_u64())));
        }
        Ids::Texts(ids) => ids.iter().for_each(|id| write(id)),
    }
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
    is_integer: bool,
    signature: String,
    /// It has a count for each key.
    pub(crate) is_per_key: bool,
    /// Only a Snowflake needs one. The next block of another kind is sized for all who wait.
    line: Option<Line>,
    batches: Queues,
    /// Built-in generators are opened on first use, so that the unused ones hold no node IDs.
    generator: OnceCell<Generator>,
    /// Why it did not open, for one that is being tried again in the background.
    open_error: Mutex<Option<Error>>,
    public: OnceLock<nivid::Result<PublicIds>>,
    issued: AtomicU64,
    pub(crate) refusals: RefusalCounts,
}

impl NamedGenerator {
    pub(crate) fn new(settings: GeneratorSettings, nivid: Arc<Nivid>) -> Self {
        Self {
            is_snowflake: settings.is_snowflake(),
            is_integer: settings.format().is_integer(),
            signature: settings.format().signature(),
            is_per_key: settings.needs_key() && settings.layout().is_none(),
            line: (settings.layout().filter(|_| settings.is_snowflake()))
                .map(|layout| Line::new(layout.tick())),
            batches: Queues::default(),
            settings,
            nivid,
            generator: OnceCell::new(),
            open_error: Mutex::default(),
            public: OnceLock::new(),
            issued: AtomicU64::new(0),
            refusals: RefusalCounts::default(),
        }
    }

    /// Refuses a caller that would decode or route its IDs wrongly.
    pub(crate) fn check_signature(&self, theirs: Option<&str>) -> Result<(), Refusal> {
        if theirs.is_none_or(|theirs| theirs == self.signature) {
            return Ok(());
        }
        let message = format!(
            "the caller's settings for {} differ from the server's, which are {}; give both the \
             same [generators.NAME] table",
            self.settings.name(),
            self.signature
        );
        let error = Error::new(ErrorKind::DefinitionMismatch, message);
        Err(self.refusals.count(error.into()))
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

    /// One integer ID, if it needs no key and no wait. This spares the commonest request the
    /// futures of [`issue_one`](Self::issue_one).
    #[inline]
    pub(crate) fn issue_at_once(&self, usage: Usage) -> Option<Id> {
        let id = self
            .opened()
            .filter(|_| self.is_integer && !self.line.as_ref().is_some_and(Line::has_formed))?
            .try_next()
            .ok()?;
        self.issued.fetch_add(1, Relaxed);
        usage.count_issued(1);
        Some(id)
    }

    /// Puts one new ID in `batch`.
    pub(crate) async fn issue_one(
        &self,
        key: Option<&str>,
        batch: &mut Batch,
        usage: Usage,
    ) -> Result<(), Refusal> {
        let outcome = self.fill_one(key, batch).await;
        self.record(1, usage, outcome.map_err(Refusal::from))
    }

    /// Adds the outcome of a request for `count` IDs to the metrics.
    fn record<T>(
        &self,
        count: usize,
        usage: Usage,
        outcome: Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        match &outcome {
            Ok(_) => {
                self.issued.fetch_add(count as u64, Relaxed);
                usage.count_issued(count);
            }
            Err(refusal) => {
                self.refusals.count_code(refusal.code);
                usage.count_refusal();
            }
        }
        outcome
    }

    /// One ID, for the protocols that know only integers.
    pub(crate) async fn issue_integer(
        &self,
        batch: &mut Batch,
        usage: Usage,
    ) -> Result<Id, Refusal> {
        if self.settings.needs_key() {
            let message = format!(
                "{} issues only for a key, and these clients send no key; use /v1/ids/{0}?key=",
                self.name()
            );
            return self.record(1, usage, Err(Refusal::invalid(message)));
        }
        self.issue_one(None, batch, usage).await?;
        match batch.ids() {
            Ids::Integers(&[id]) => Ok(id),
            _ => Err(Refusal::invalid("this route needs a generator of integers")),
        }
    }

    async fn fill_one(&self, key: Option<&str>, batch: &mut Batch) -> nivid::Result<()> {
        check_request(1, key)?;
        let generator = self.opened_in_time().await?;
        self.draw(generator.for_optional_key(key)?, 1, batch).await
    }

    async fn draw(
        &self,
        generator: ForKey<'_>,
        count: usize,
        batch: &mut Batch,
    ) -> nivid::Result<()> {
        let drawing = pin!(generator.issue_async(count, batch));
        match &self.line {
            Some(line) => line.run(drawing).await,
            None => drawing.await,
        }
    }

    async fn opened_in_time(&self) -> nivid::Result<&Generator> {
        match self.opened() {
            Some(generator) => Ok(generator),
            // Boxed, so that this rare path does not enlarge every request's future.
            None => Box::pin(self.open_in_time()).await,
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
