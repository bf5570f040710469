//! Runs the keys' jobs side by side, so that a slow or contested key holds up no other.

use std::sync::Arc;
use std::time::Duration;

use futures_lite::FutureExt;

use super::issuer::KeyedIssuer;
use super::job::{Job, Outcome};
use super::open_key::is_passing;
use super::series::Series;
use super::table::Table;
use crate::reserve::RecordStore;
use crate::{Error, ErrorKind};

const FIRST_BACKOFF: Duration = Duration::from_millis(10);
const MOST_DOUBLINGS: u32 = 5;

/// Starts each job when its turn has come, until the issuer is stopped.
pub(super) fn start<S: Series>(issuer: &Arc<KeyedIssuer<S>>, records: &Arc<RecordStore>) {
    let records = Arc::clone(records);
    spawn(issuer, |issuer| async move {
        loop {
            issuer.has_work.raised().await;
            issuer.has_work.lower();
            while let Some(job) = issuer.quietly(Table::next_job) {
                spawn(&issuer, |issuer| run(issuer, Arc::clone(&records), job));
            }
            // A queue may have held only work that is no longer needed.
            issuer.changed.notify(usize::MAX);
        }
    });
}

async fn run<S: Series>(issuer: Arc<KeyedIssuer<S>>, records: Arc<RecordStore>, mut job: Job) {
    let (outcome, driver) = (job.run(&records).await, records.driver());
    let is_unavailable = outcome.as_ref().is_err_and(is_passing);
    if is_unavailable {
        // The key's callers ask again as soon as the job has ended.
        let percent = (driver.host().random()).map_or(100, |bits| 50 + (bits % 51) as u32);
        let pause = FIRST_BACKOFF * (1 << job.failures.min(MOST_DOUBLINGS));
        driver.sleep(pause * percent / 100).await;
    }
    let is_outdated = matches!(outcome, Ok(Outcome::Outdated));
    let admission = job
        .refiller
        .admission()
        .cloned()
        .filter(|_| !is_unavailable);
    issuer.change(|table| table.finish(job, outcome, driver.now()));
    if is_outdated {
        issuer.waiters.wanted.raise();
    }
    if let Some(admission) = admission {
        // If this fails, the next job or the close writes it.
        let _ = admission.write(&records).await;
    }
    issuer.change(Table::release);
}

fn spawn<S: Series, F: Future<Output = ()> + Send + 'static>(
    issuer: &Arc<KeyedIssuer<S>>,
    work: impl FnOnce(Arc<KeyedIssuer<S>>) -> F,
) {
    let (work, mut guard) = (
        work(Arc::clone(issuer)),
        Unfinished(Some(Arc::clone(issuer))),
    );
    let task = async move {
        if let Some(issuer) = &guard.0 {
            issuer.stopped.raised().or(work).await;
        }
        guard.disarm();
    };
    // Without a thread the task is dropped, and its guard reports that.
    let _ = issuer.waiters.driver.spawn(task);
}

/// Ends the generator if a task is dropped before its end, as after a store's panic. Its key would
/// otherwise wait for ever.
struct Unfinished<S: Series>(Option<Arc<KeyedIssuer<S>>>);

impl<S: Series> Unfinished<S> {
    fn disarm(&mut self) {
        self.0 = None;
    }
}

impl<S: Series> Drop for Unfinished<S> {
    fn drop(&mut self) {
        if let Some(issuer) = &self.0 {
            let message = "the generator's background task could not run; open it again";
            issuer.end_with(Error::new(ErrorKind::System, message));
        }
    }
}
