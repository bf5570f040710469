//! What `raise`, `forget` and `recover` share: change a record, signal it, and wait for the answers.

use std::collections::BTreeMap;
use std::time::Duration;

use super::context::AdminContext;
use super::holder::Holder;
use super::live_records::live_records;
use super::many::for_each;
use crate::clock::span;
use crate::kinds::blocks::count::is_missing;
use crate::kinds::definition::late::missed_by;
use crate::kinds::definition::stored::is_snowflake;
use crate::reserve::presence::Presence;
use crate::reserve::{
    AnyRecord, Definition, Floor, Loss, RecordStore, Root, WATCH_PERIOD, keys, trust,
};
use crate::setup::{self, upgrade};
use crate::{Error, ErrorKind, Result};

/// A process reads the root at least every second period, and then needs a few calls to answer.
const ANSWER_WAIT: Duration = WATCH_PERIOD.saturating_mul(4);
const POLL: Duration = Duration::from_millis(50);

pub(crate) struct Repair {
    pub(crate) records: RecordStore,
    /// The root as it was at the last signal. The repair fails if the store gets another stamp.
    pub(crate) root: Root,
    gone: Vec<String>,
    /// Whether to wait also for the unknown holders of the first release. Their blocks lie below
    /// every record's ceiling, so only a raise has to wait for them.
    pub(crate) counts_first_release: bool,
}

impl Repair {
    /// Looks for a loss that no process has met yet, in the records of `name` or else of all, and
    /// gives the holders of a paused store time to report.
    pub(crate) async fn begin(context: &AdminContext, name: Option<&str>) -> Result<Self> {
        let records = context.records();
        let root = match trust::check_root_as_operator(&records).await {
            Err(error) => setup::start_unasked(&records, error, false).await?,
            Ok(root) => root,
        };
        if let Some(moved) = &root.moved {
            return Err(moved.error(&records.location()));
        }
        let mut repair = Self {
            root: upgrade::finish(&records, root).await?,
            records,
            gone: context.gone.clone(),
            counts_first_release: false,
        };
        repair.adopt_copies(name).await?;
        repair.find_missing_counts(name).await?;
        if let Some(pause) = &repair.root.pause {
            // A holder whose registration was lost is unknown until it has read the root.
            let age = span(pause.at_ms * 1000, repair.records.now_ms().await? * 1000);
            let grace = (WATCH_PERIOD * 5 / 2).saturating_sub(age);
            repair.records.driver().sleep(grace).await;
            // Their reports may have paused it anew.
            repair.root = trust::check_root_as_operator(&repair.records).await?;
        }
        Ok(repair)
    }

    /// Writes each copied file again as the store's own, once the root has the pause for it. That of
    /// a past period stays a copy, and pauses the store if a generator ever comes back to it.
    async fn adopt_copies(&mut self, name: Option<&str>) -> Result<()> {
        if !self.records.store().is_local() {
            return Ok(());
        }
        let live = live_records(&self.records, name).await?;
        let mut root = self
            .adopt(self.root.clone(), Vec::from_iter(live.keys))
            .await?;
        // A command on one generator reads every key's record only once a copy has been noticed.
        let is_thorough = name.is_none() || stops_all(&root);
        for prefix in if is_thorough { &live.prefixes[..] } else { &[] } {
            let mut walk = self.records.walk(prefix);
            while let Some(page) = walk.next_page().await? {
                root = self
                    .adopt(root, page.into_iter().map(|(key, _)| key).collect())
                    .await?;
            }
        }
        self.root = root;
        Ok(())
    }

    /// Adopts the copies among `keys`, and returns the root as it is afterwards.
    async fn adopt(&self, mut root: Root, keys: Vec<String>) -> Result<Root> {
        let records = &self.records;
        // A damaged record stops only its own generator.
        let read = |key| async move {
            Ok(match records.read_with_history::<AnyRecord>(key).await {
                Ok((Some(stored), Some(history))) if history.is_copy => Some((key, stored)),
                _ => None,
            })
        };
        let copies = for_each(&keys, |key| read(key.as_str())).await?;
        let copies = Vec::from_iter(copies.into_iter().flatten());
        if !copies.is_empty() && !stops_all(&root) {
            trust::report_copy(records, &root.stamp.id).await?;
            root = trust::check_root_as_operator(records).await?;
        }
        // If one has changed meanwhile, its writer has made it the store's own.
        for_each(&copies, |(key, stored)| {
            records.swap(key, Some(stored), stored.record.clone())
        })
        .await?;
        Ok(root)
    }

    async fn find_missing_counts(&mut self, only: Option<&str>) -> Result<()> {
        let definitions = match only {
            Some(name) => {
                let stored = self
                    .records
                    .read::<Definition>(&keys::definition(name))
                    .await?;
                stored
                    .into_iter()
                    .map(|it| (name.to_owned(), it.record))
                    .collect()
            }
            None => definitions(&self.records).await?,
        };
        for (name, definition) in &definitions {
            for key in &definition.counts {
                if !is_missing(&self.records, name, key).await? {
                    continue;
                }
                self.root = match waiting_names(&self.root, &definitions).contains(name) {
                    true => trust::amend_root(&self.records, prove).await?,
                    false => trust::pause(&self.records, Loss::of_record(key)).await?,
                };
            }
        }
        Ok(())
    }

    /// Makes `change` to the root, and has every renewer read its records again.
    pub(crate) async fn signal_with(
        &mut self,
        change: impl Fn(&mut Root) -> Result<()>,
    ) -> Result<()> {
        let signal = |root: &mut Root| {
            self.check_stamp(root)?;
            root.signal += 1;
            change(root)
        };
        let root = trust::amend_root(&self.records, signal).await?;
        self.check_stamp(&root)?;
        self.root = root;
        Ok(())
    }

    pub(crate) async fn signal(&mut self) -> Result<()> {
        self.signal_with(|_| Ok(())).await
    }

    fn check_stamp(&self, root: &Root) -> Result<()> {
        if root.stamp.id == self.root.stamp.id {
            return Ok(());
        }
        let message = format!(
            "the store {} was paused or moved during this command, which may not have taken \
             effect; see `nivid recover`. Any number that you gave may be out of date now",
            self.records.location()
        );
        Err(Error::new(ErrorKind::StoreWentBack, message))
    }

    /// The processes that have `name`, or else any counter or serial, open.
    pub(crate) async fn processes(&self, name: Option<&str>) -> Result<Vec<(String, Presence)>> {
        let listed = self.records.read_all::<Presence>(keys::PROCESSES).await?;
        let is_concerned = |it: &Presence| {
            (self.counts_first_release || !upgrade::is_stand_in(it))
                && name.map_or(!it.is_vacant(), |name| it.has_open(name))
        };
        let listed = listed.into_iter().map(|(key, stored)| (key, stored.record));
        Ok(listed.filter(|(_, it)| is_concerned(it)).collect())
    }

    /// Waits for those processes to act on the last signal, and returns the ones that have not. The
    /// record of one that is silent, and that the operator calls gone, is freed for good.
    pub(crate) async fn await_processes(&self, name: Option<&str>) -> Result<Vec<Holder>> {
        let notice = self.root.notice();
        let silent = || async {
            let mut processes = self.processes(name).await?;
            processes.retain(|(_, presence)| !presence.answered.covers(&notice));
            Ok(processes)
        };
        let mut holders = Vec::new();
        for (key, presence) in self.await_answers(silent).await? {
            let holder = Holder::of_process(&presence, name);
            let strike =
                |seen: Option<&Presence>| Ok((seen == Some(&presence)).then(Presence::default));
            match self.is_gone(&holder) {
                true => drop(self.records.update(&key, strike).await?),
                false => holders.push(holder),
            }
        }
        Ok(holders)
    }

    /// Calls `silent` until it finds nobody or the time is up. Even one that is called gone gets
    /// that time, since a live process can have the host name and pid of a dead one.
    pub(crate) async fn await_answers<T, F>(&self, silent: impl Fn() -> F) -> Result<Vec<T>>
    where
        F: Future<Output = Result<Vec<T>>>,
    {
        let driver = self.records.driver();
        let give_up = driver.now() + ANSWER_WAIT;
        loop {
            let is_last = driver.now() >= give_up;
            let found = silent().await?;
            if found.is_empty() || is_last {
                // After a new stamp the result means nothing: answers to that stamp look like
                // silence, and the records may have gone back.
                self.check_stamp(&trust::check_root_as_operator(&self.records).await?)?;
                return Ok(found);
            }
            driver.sleep(POLL).await;
        }
    }

    pub(crate) fn is_gone(&self, holder: &Holder) -> bool {
        self.gone.iter().any(|name| holder.is_called(name))
    }

    /// If these floors are about to end a pause of `name`, marks them so. They are then all that
    /// keeps it above its lost ranges, so undoing one must pause the store again.
    pub(crate) async fn mark_as_bounds(&self, name: &str, floor_keys: &[String]) -> Result<()> {
        let Some(loss) = self.root.last_loss() else {
            return Ok(());
        };
        let key = keys::definition(name);
        let is_unbounded = match self.records.read::<Definition>(&key).await? {
            Some(it) if missed_by(&self.root, &it.record).is_some() => true,
            Some(it) => self.root.pause.is_some() && it.record.resumed.as_ref() != Some(&loss.id),
            None => self.root.pause.is_some() || !loss.all_new,
        };
        for key in floor_keys.iter().filter(|_| is_unbounded) {
            let mark = |floor: &mut Floor| {
                floor.ended_pause_at = floor.floor;
                Ok(())
            };
            self.records.edit(key, mark).await?;
        }
        Ok(())
    }

    /// Ends the pause of `name`, whose floors are now above all that it issued. `knows_backfills`
    /// says that those floors also have every node ID that was used.
    pub(crate) async fn resume(&mut self, name: &str, knows_backfills: bool) -> Result<()> {
        let Some(loss) = self.root.last_loss().map(|loss| loss.id.clone()) else {
            return Ok(());
        };
        let key = keys::definition(name);
        let resume = |definition: &mut Definition| {
            definition.resumed = Some(loss.clone());
            definition.after_loss = Some(loss.clone());
            if knows_backfills {
                definition.backfills_resumed = Some(loss.clone());
            }
            Ok(())
        };
        self.records.edit(&key, resume).await?;
        let is_last = waiting_names(&self.root, &definitions(&self.records).await?).is_empty();
        self.signal_with(|root| if is_last { end_pause(root) } else { Ok(()) })
            .await
    }

    /// Undoes the last raise of the floor `key`, which is of `name` and was read as `before`.
    pub(crate) async fn undo_raise(&mut self, name: &str, key: &str, before: &Floor) -> Result<()> {
        let Some(&earlier) = before.earlier.last() else {
            return Err(Error::invalid(format!(
                "{name} has no raise to undo; `nivid status` shows where it stands"
            )));
        };
        if earlier < before.ended_pause_at {
            let loss = Loss::proven("a raise that had ended its pause was undone");
            self.root = trust::pause(&self.records, loss).await?;
        }
        let undo = |floor: &mut Floor| {
            if floor != before {
                return Err(self.records.contested(key));
            }
            floor.earlier.pop();
            floor.floor = earlier;
            floor.ended_pause_at = floor.ended_pause_at.min(earlier);
            Ok(())
        };
        self.records.edit(key, undo).await?;
        self.signal().await
    }
}

fn stops_all(root: &Root) -> bool {
    root.pause.as_ref().is_some_and(|pause| pause.stops_all)
}

/// Notes in the open pause that a write is known to be lost.
fn prove(root: &mut Root) -> Result<()> {
    root.pause.iter_mut().for_each(|pause| pause.proven = true);
    Ok(())
}

/// Ends the store's pause. Names without a record, and backfills, are still refused afterwards,
/// since nothing shows how far they had come.
pub(crate) fn end_pause(root: &mut Root) -> Result<()> {
    if let Some(mut pause) = root.pause.take() {
        pause.superseded = false;
        root.recovered = Some(pause);
    }
    Ok(())
}

/// Every definition, by name.
pub(crate) async fn definitions(records: &RecordStore) -> Result<BTreeMap<String, Definition>> {
    let listed = records.read_all::<Definition>(keys::DEFINITIONS).await?;
    let name = |key: &str| key[keys::DEFINITIONS.len()..].to_owned();
    Ok(listed
        .into_iter()
        .map(|(key, stored)| (name(&key), stored.record))
        .collect())
}

/// The generators that wait for an operator.
pub(crate) fn waiting_names(
    root: &Root,
    definitions: &BTreeMap<String, Definition>,
) -> Vec<String> {
    let Some(pause) = &root.pause else {
        return Vec::new();
    };
    let waits = |definition: &Definition| {
        definition.resumed.as_ref() != Some(&pause.id)
            && (pause.stops_all || !is_snowflake(definition.last_settings()))
    };
    let waiting = definitions
        .iter()
        .filter(|(_, definition)| waits(definition));
    waiting.map(|(name, _)| name.clone()).collect()
}

/// The error for a command that cannot go on past processes that may be alive.
pub(crate) fn unanswered(holders: &[Holder], action: &str) -> Error {
    let message = format!(
        "cannot {action}, since {} may still be issuing and did not answer",
        Holder::list(holders)
    );
    Error::new(ErrorKind::NodeInUse, message).with_remedy(
        "stop each or let it reach the store, and run this again. Only for one that is dead, add \
         {gone} HOST:PID",
    )
}
