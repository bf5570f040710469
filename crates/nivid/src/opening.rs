//! The opening of one shared generator, which its callers take turns to wait for.

use std::time::Instant;

use futures_lite::future::poll_once;
use futures_util::future::BoxFuture;
use nivid_core::{Error, Generator, Result};

pub(crate) type Attempt = BoxFuture<'static, Result<Generator>>;

#[derive(Default)]
pub(crate) struct Opening {
    /// The last one, and when it came.
    failure: Option<(Instant, Error)>,
    /// It outlives a caller that gives up. Dropped in mid-claim, it could leave its node ID
    /// reserved for a whole lease, which the next caller would have to wait out.
    unfinished: Option<Attempt>,
}

impl Opening {
    /// Goes on with the unfinished attempt, or else makes the one that `begin` gives. `asked` is
    /// when the caller began to wait for its turn.
    pub(crate) async fn finish(
        &mut self,
        asked: Instant,
        begin: impl Future<Output = Result<Attempt>>,
    ) -> Result<Generator> {
        match &self.failure {
            // Otherwise each caller in the queue would wait out the time-outs of all before it.
            Some((failed, error)) if *failed > asked => Err(error.clone()),
            _ => (self.attempt(begin).await)
                .inspect_err(|error| self.failure = Some((Instant::now(), error.clone()))),
        }
    }

    async fn attempt(&mut self, begin: impl Future<Output = Result<Attempt>>) -> Result<Generator> {
        if let Some(generator) = self.opened_meanwhile().await {
            return Ok(generator);
        }
        let opened = match &mut self.unfinished {
            Some(attempt) => attempt.await,
            none => none.insert(begin.await?).await,
        };
        self.unfinished = None;
        opened
    }

    /// Ends the unfinished attempt, and gives its generator if that has opened.
    pub(crate) async fn cancel(&mut self) -> Option<Generator> {
        let opened = self.opened_meanwhile().await;
        self.unfinished = None;
        opened
    }

    /// An attempt that failed while nobody waited is forgotten, since its cause may be long gone.
    async fn opened_meanwhile(&mut self) -> Option<Generator> {
        let outcome = poll_once(self.unfinished.as_mut()?).await?;
        self.unfinished = None;
        outcome.ok()
    }
}
