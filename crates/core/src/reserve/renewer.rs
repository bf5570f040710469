//! The life of a generator's background task: it opens, keeps ranges reserved, and gives the rest
//! back.

use std::sync::Arc;
use std::time::Duration;

use futures_lite::FutureExt;

use super::turns::Turn;
use super::waiters::Waiters;
use crate::{Error, ErrorKind, Result};

const FIRST_BACKOFF: Duration = Duration::from_millis(10);
const LONGEST_BACKOFF: Duration = Duration::from_millis(500);

/// What a renewer does after a step.
pub(crate) enum Next {
    /// Nothing is due until a caller asks, or this much time has passed.
    Rest(Option<Duration>),
    /// The root has changed during the step, so the step has to be made again.
    Again,
    /// Someone else's reservation has to end first. The renewer itself bounds this wait.
    Wait { pause: Duration, reason: Error },
}

/// The part of the task that differs between kinds. Either future may be dropped at any await.
pub(crate) trait Renewer: Send + 'static {
    /// Does whatever is due: opening checks, a claim or a renewal.
    fn step(&mut self) -> impl Future<Output = Result<Next>> + Send;

    /// Gives the unused positions back. By then the ranges are sealed, or were never filled.
    fn give_back(&mut self) -> impl Future<Output = Result<()>> + Send;
}

/// Starts `renewer`. If it is `opening`, an error before its first range ends it, and goes to the
/// caller of `open`. A forked child has no such caller, so there it keeps trying, as it does in a
/// running generator.
pub(crate) fn spawn_renewer(
    waiters: &Arc<Waiters>,
    name: String,
    mut renewer: impl Renewer,
    opening: bool,
) {
    let unfinished = Unfinished(Arc::clone(waiters));
    let task = async move {
        let waiters = &unfinished.0;
        let work = async {
            if opening {
                open(waiters, &mut renewer).await?;
            }
            keep(waiters, &name, &mut renewer).await
        };
        let closed = async {
            waiters.closing.raised().await;
            Ok(())
        };
        let worked = closed.or(work).await;
        if let Err(error) = &worked {
            waiters.report_not_opened(error.clone());
        }
        let given_back = give_back(waiters, &mut renewer).await;
        waiters.report_finished(worked.and(given_back));
    };
    if let Err(error) = waiters.driver.spawn(task) {
        waiters.report_finished(Err(error));
    }
}

/// Releases the waiting callers if the task is dropped before its end, as after a panic.
struct Unfinished(Arc<Waiters>);

impl Drop for Unfinished {
    fn drop(&mut self) {
        let message = "the generator's background task could not run; open it again";
        self.0
            .report_finished(Err(Error::new(ErrorKind::System, message)));
    }
}

/// Whether the error may go away by itself soon, so that callers should wait.
fn is_passing(error: &Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::StoreUnavailable | ErrorKind::NoFreeNode
    )
}

struct Backoff(Duration);

impl Backoff {
    fn new() -> Self {
        Self(FIRST_BACKOFF)
    }

    async fn pause(&mut self, waiters: &Waiters) {
        // The pause is random, so that the processes of a fleet do not all return to the store at
        // once.
        let percent = waiters
            .driver
            .host()
            .random()
            .map_or(100, |bits| 50 + (bits % 51) as u32);
        waiters.driver.sleep(self.0 * percent / 100).await;
        self.0 = (self.0 * 2).min(LONGEST_BACKOFF);
    }
}

/// Ends a turn to open or to give back, unless `outcome` says that the store has yet to answer.
fn end_if_served<T>(turn: &mut Option<Turn<'_>>, outcome: &Result<T>, waiters: &Waiters) {
    let error = outcome.as_ref().err();
    let is_served = error.is_none_or(|error| error.kind() != ErrorKind::StoreUnavailable);
    if let Some(turn) = turn.take_if(|_| is_served) {
        turn.served(waiters.driver.now());
    }
}

async fn open(waiters: &Waiters, renewer: &mut impl Renewer) -> Result<()> {
    let mut backoff = Backoff::new();
    let (mut turn, mut deadline) = waiters.driver.turn_to_start_or_end(waiters.timeout).await;
    let mut last_error = None;
    while let Some(step) = waiters.driver.before(deadline, renewer.step()).await {
        if !matches!(step, Ok(Next::Again)) {
            end_if_served(&mut turn, &step, waiters);
        }
        match step {
            Ok(Next::Rest(_)) => {
                waiters.report_success();
                return Ok(());
            }
            Ok(Next::Again) => futures_lite::future::yield_now().await,
            Ok(Next::Wait { pause, .. }) => {
                waiters.driver.sleep(pause).await;
                deadline = waiters.driver.now() + waiters.timeout;
                last_error = None;
            }
            Err(error) if is_passing(&error) && error.retry_after().is_some() => {
                last_error = Some(error);
                if waiters
                    .driver
                    .before(deadline, backoff.pause(waiters))
                    .await
                    .is_none()
                {
                    break;
                }
            }
            Err(error) => return Err(error),
        }
    }
    Err(last_error.unwrap_or_else(|| waiters.timed_out()))
}

async fn keep(waiters: &Waiters, name: &str, renewer: &mut impl Renewer) -> Result<()> {
    let mut backoff = Backoff::new();
    let mut failing = None;
    loop {
        waiters.wanted.lower();
        match renewer.step().await {
            Ok(Next::Rest(pause)) => {
                if failing.take().is_some() {
                    tracing::info!(generator = name, "reserving works again");
                }
                backoff = Backoff::new();
                waiters.report_success();
                // Even with a store that answers at once, other tasks get their turn.
                futures_lite::future::yield_now().await;
                match pause {
                    Some(pause) => {
                        waiters
                            .wanted
                            .raised()
                            .or(waiters.driver.sleep(pause))
                            .await
                    }
                    None => waiters.wanted.raised().await,
                }
            }
            Ok(Next::Again) => futures_lite::future::yield_now().await,
            Ok(Next::Wait { pause, reason }) => {
                waiters.report_error(reason, true);
                waiters.driver.sleep(pause).await;
            }
            Err(error) if error.kind() == ErrorKind::Forked => return Err(error),
            Err(error) => {
                // The warning comes once for each kind of error, not for each attempt.
                if failing.replace(error.kind()) != Some(error.kind()) {
                    tracing::warn!(generator = name, "cannot reserve: {error}");
                }
                let passing = is_passing(&error);
                waiters.report_error(error, passing);
                backoff.pause(waiters).await;
            }
        }
    }
}

async fn give_back(waiters: &Waiters, renewer: &mut impl Renewer) -> Result<()> {
    const ATTEMPTS: u32 = 3;
    let attempts = async {
        let mut backoff = Backoff::new();
        for _ in 1..ATTEMPTS {
            match renewer.give_back().await {
                Err(error) if error.retry_after().is_some() => backoff.pause(waiters).await,
                result => return result,
            }
        }
        renewer.give_back().await
    };
    let (mut turn, deadline) = waiters.driver.turn_to_start_or_end(waiters.timeout).await;
    let result = waiters.driver.before(deadline, attempts).await;
    let result = result.unwrap_or_else(|| Err(waiters.timed_out()));
    end_if_served(&mut turn, &result, waiters);
    result.map_err(|error| error.context("the unused range was not given back"))
}
