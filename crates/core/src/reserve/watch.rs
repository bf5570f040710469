//! One task for each process and store, which reads one record at a time and wakes the renewers when
//! there is news. Its cost does not depend on how many generators there are.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_lite::FutureExt;

use super::answers::Answers;
use super::driver::Driver;
use super::observations::{Observations, SeenRoot};
use super::presence::{HEARTBEAT_MS, Presence, Registration};
use super::record::AnyRecord;
use super::record_store::RecordStore;
use super::root::{Notice, Root};
use super::signal::Signal;
use super::trust;
use super::waiters::Waiters;
use crate::clock::to_millis;
use crate::sync::{Mutex, lock};
use crate::{Result, Store};

/// The pause between two reads.
pub(crate) const WATCH_PERIOD: Duration = Duration::from_millis(2100);
/// Every third read checks the process's last write instead of the root.
const READS_PER_ROUND: u32 = 3;

/// One generator's part in its process's watch.
pub(crate) struct Watch {
    shared: Arc<Shared>,
    number: u64,
    pub(crate) records: Arc<RecordStore>,
}

#[derive(Default)]
struct Shared {
    observations: Arc<Observations>,
    members: Mutex<Members>,
    registration: async_lock::Mutex<Registration>,
    /// Raised when a member has acted on a notice.
    answered: Signal,
    /// Raised when the last member has left.
    deserted: Signal,
}

#[derive(Default)]
struct Members {
    all: BTreeMap<u64, Member>,
    answers: Answers,
    last_number: u64,
    has_task: bool,
    /// Tells this process's registration from any other.
    token: Option<String>,
}

struct Member {
    waiters: Arc<Waiters>,
    store: Arc<dyn Store>,
}

/// The root as a generator found it at its opening. A forked child starts from this, since it
/// cannot read what its parent has seen without taking the parent's locks.
pub(super) struct OpeningRoot(SeenRoot);

impl OpeningRoot {
    pub(super) fn take(driver: &Driver, store: &dyn Store) -> Option<Self> {
        let shared: Arc<Shared> = driver.shared(store.location());
        shared.observations.seen_root().map(Self)
    }

    pub(super) fn store_id(&self) -> &str {
        &self.0.root.record.store_id
    }

    /// Runs `join`, in a process that then remembers this root.
    pub(super) fn hand_down<T>(
        &self,
        driver: &Driver,
        store: &dyn Store,
        join: impl FnOnce() -> T,
    ) -> T {
        let shared: Arc<Shared> = driver.shared(store.location());
        shared.observations.note_root(self.0.clone());
        join()
    }
}

impl Watch {
    /// `store_id` is the ID that the settings say the store has.
    pub(crate) fn join(
        waiters: &Arc<Waiters>,
        store: &Arc<dyn Store>,
        store_id: Option<String>,
    ) -> Self {
        let shared: Arc<Shared> = waiters.driver.shared(store.location());
        let member = Member {
            waiters: Arc::clone(waiters),
            store: Arc::clone(store),
        };
        let records = Arc::new(shared.records_of(&member).expecting(store_id));
        let mut members = lock(&shared.members);
        members.last_number += 1;
        let number = members.last_number;
        members.all.insert(number, member);
        if !members.has_task {
            // Without a thread the renewer cannot start either, and it reports that.
            members.has_task = waiters.driver.spawn(Arc::clone(&shared).run()).is_ok();
        }
        drop(members);
        Self {
            shared,
            number,
            records,
        }
    }

    /// Whether the root has changed since `notice`, or is gone.
    pub(crate) fn has_news_after(&self, notice: &Notice) -> bool {
        let observations = &self.shared.observations;
        observations.notice() != *notice || observations.unrecorded_loss().is_some()
    }

    /// Says that the counter or serial `name` has acted on `notice`.
    pub(crate) fn answer(&self, name: &str, notice: Notice) {
        (lock(&self.shared.members).answers).set(self.number, name, notice);
        self.shared.answered.raise();
    }

    /// Waits until the process's record lists every name that [`answer`](Self::answer) was given.
    pub(crate) async fn register(&self) -> Result<()> {
        self.shared.write_presence(&self.records).await
    }

    /// Takes this generator out of the process's registration. It must never issue again.
    pub(crate) async fn unregister(&self) -> Result<()> {
        lock(&self.shared.members).answers.remove(self.number);
        self.register().await
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let mut members = lock(&self.shared.members);
        let member = members.all.remove(&self.number);
        members.answers.remove(self.number);
        if members.all.is_empty() {
            self.shared.deserted.raise();
        }
        drop(members);
        drop(member);
    }
}

impl Shared {
    fn records_of(&self, member: &Member) -> RecordStore {
        let (store, waiters) = (Arc::clone(&member.store), &member.waiters);
        RecordStore::new(store, waiters.driver.clone(), waiters.timeout)
            .impatient()
            .sharing(Arc::clone(&self.observations))
    }

    /// The store as the newest member reaches it. If the password has changed, that member has the
    /// new one.
    fn records(&self) -> Option<RecordStore> {
        let members = lock(&self.members);
        let newest = members.all.values().next_back();
        newest.map(|member| self.records_of(member))
    }

    async fn run(self: Arc<Self>) {
        loop {
            let work = self.relay().or(self.read()).or(self.reply());
            self.deserted.raised().or(work).await;
            let mut members = lock(&self.members);
            self.deserted.lower();
            if members.all.is_empty() {
                members.has_task = false;
                return;
            }
        }
    }

    /// Wakes every renewer when the root has changed, whether this task or one of them saw that
    /// first.
    async fn relay(&self) {
        let mut stamp = None;
        loop {
            self.observations.changed.raised().await;
            self.observations.changed.lower();
            if let Some((seen, records)) = self.observations.seen_root().zip(self.records()) {
                let root = seen.root.record;
                if stamp
                    .replace(root.stamp.id.clone())
                    .is_some_and(|it| it != root.stamp.id)
                {
                    log_new_stamp(&root, &records.location());
                }
            }
            let loss = self.observations.unrecorded_loss();
            for member in lock(&self.members).all.values() {
                member.waiters.set_unrecorded_loss(loss.clone());
                member.waiters.wanted.raise();
            }
        }
    }

    /// Reads one record in each period.
    async fn read(&self) {
        let mut was_failing = false;
        for turn in (1..=READS_PER_ROUND).cycle() {
            let Some(driver) = self.records().map(|records| records.driver().clone()) else {
                return;
            };
            driver.sleep(WATCH_PERIOD).await;
            // Until a generator has checked the store, it may not be ours to write to.
            let Some(records) = self
                .records()
                .filter(|_| self.observations.seen_root().is_some())
            else {
                continue;
            };
            // An outage is not logged here. The renewers report it when it holds them up.
            let outage = check(&records, turn == READS_PER_ROUND).await.err();
            if outage.is_none() {
                self.answered.raise();
            }
            if std::mem::replace(&mut was_failing, outage.is_some()) || outage.is_some() {
                for member in lock(&self.members).all.values() {
                    member.waiters.set_outage(outage.clone());
                }
            }
        }
    }

    /// Writes the members' answers into the process's record, where operators' commands wait for
    /// them.
    async fn reply(&self) {
        loop {
            self.answered.raised().await;
            self.answered.lower();
            if let Some(records) = self.records() {
                // If this fails, the next successful read raises `answered` again.
                let _ = self.write_presence(&records).await;
            }
        }
    }

    /// Brings the registration up to date, if it is not.
    async fn write_presence(&self, records: &RecordStore) -> Result<()> {
        let mut registration = self.registration.lock().await;
        let Some(mut presence) = self.presence(records)? else {
            return Ok(());
        };
        let now_ms = to_millis(records.wall_us());
        if let Some(written) = registration.written() {
            presence.written_ms = written.written_ms;
            let is_recent =
                written.is_vacant() || now_ms.abs_diff(written.written_ms) < HEARTBEAT_MS as u64;
            // Until all renewers have acted on a new notice, the record keeps the last answer.
            let is_answering = presence.answered == Notice::default();
            if is_answering {
                presence.answered = written.answered.clone();
            }
            let is_stored = written.is_vacant() || !registration.may_be_lost(records);
            if presence == *written && is_recent && is_stored {
                return registration.sweep(records).await;
            }
        }
        presence.written_ms = now_ms;
        registration.write(records, presence).await?;
        registration.sweep(records).await
    }

    /// `None` for a process that has never had a counter or serial.
    fn presence(&self, records: &RecordStore) -> Result<Option<Presence>> {
        let members = &mut *lock(&self.members);
        let token = match members
            .token
            .clone()
            .or_else(|| Some(records.past_registration()?.token))
        {
            Some(token) => token,
            None if members.answers.is_empty() => return Ok(None),
            None => records.new_token()?,
        };
        let host = records.driver().host();
        let mut presence = Presence {
            token: token.clone(),
            host: host.name(),
            pid: host.pid(),
            answered: members.answers.common().cloned().unwrap_or_default(),
            ..Presence::default()
        };
        presence.set_generators(members.answers.names());
        members.token = Some(token);
        Ok(Some(presence))
    }
}

fn log_new_stamp(root: &Root, location: &str) {
    match (&root.moved, &root.pause) {
        (Some(moved), _) => tracing::warn!("{}", moved.error(location)),
        (_, Some(pause)) => {
            let remedy = "ranges in hand are still used; run `nivid recover` for the ways on";
            tracing::error!("{}", pause.error(location, remedy));
        }
        _ => {}
    }
}

/// Makes one read: of this process's last write if `own_write`, and otherwise of the root. A store
/// that was restored in place can still have the same root, but it then lacks that write.
async fn check(records: &RecordStore, own_write: bool) -> Result<()> {
    let Some(write) = records.observations().last_write().filter(|_| own_write) else {
        return trust::check_root(records).await.map(drop);
    };
    let found = trust::read_record::<AnyRecord>(records, &write.key).await?;
    match found.is_some_and(|found| found.follows(write.revision, &write.text)) {
        true => Ok(()),
        false => trust::report_loss(records, Some(&write.stamp), &write.key).await,
    }
}
