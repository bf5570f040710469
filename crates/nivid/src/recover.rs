//! Ending a pause, and the reports of that, for every front end.

use nivid_core::admin::{Recovery, StoreAdmin};
use nivid_core::time::format_time;
use nivid_core::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::Nivid;
use crate::report::{HolderReport, Status};

/// A way out of a pause. Its fields are named as the flags of `nivid recover`. With none, it only
/// reports.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recover {
    /// Every paused count goes on this far above the highest that is known.
    pub skip: Option<u64>,
    /// No write was lost.
    pub nothing_lost: bool,
    /// This counter or serial was never used, or this Snowflake has lost no backfill.
    pub new: Option<String>,
    /// With `new`: only this key was never used.
    pub key: Option<String>,
    /// Every key of this generator that the store has no record of is new.
    pub new_keys: Option<String>,
    /// As `new`, for every counter and serial that the store has no record of.
    pub all_new: bool,
    /// Silent processes that are known to be dead.
    pub gone: Vec<String>,
}

/// The answer to a [`Recover`]. It serializes as `nivid recover --json`.
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Recovering {
    /// No way was chosen.
    Report(Box<PauseReport>),
    /// A way was taken.
    Done(Resumed),
}

/// Why a store is paused, and the ways on.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct PauseReport {
    /// Why it is paused, if it is.
    pub pause: Option<String>,
    /// Whether the pause lasts until someone ends it.
    pub needs_action: bool,
    /// Whether a write is known to be lost.
    pub writes_lost: bool,
    /// The generators that wait for an operator.
    pub waiting: Vec<String>,
    /// The generators that refuse a key without a record.
    pub doubts_new_keys: Vec<String>,
    /// The processes that may hold blocks, and have not reported them.
    pub silent: Vec<HolderReport>,
    /// A skip that covers the blocks which the known processes can have taken.
    pub suggested_skip: Option<u64>,
    /// What can be done, for people.
    pub ways_on: Vec<String>,
    /// The store and its generators. Only the generators are serialized.
    #[serde(rename = "generators", serialize_with = "generators_of")]
    pub status: Status,
}

fn generators_of<S: serde::Serializer>(status: &Status, out: S) -> Result<S::Ok, S::Error> {
    status.generators.serialize(out)
}

/// What a way out of a pause did.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Resumed {
    /// Whether there was anything to end.
    pub was_paused: bool,
    /// The generators that waited, and now go on.
    pub resumed: Vec<String>,
    /// When Snowflakes may claim node IDs again, if that is still to come.
    pub snowflakes_from: Option<String>,
    /// What still needs attention.
    pub findings: Vec<String>,
}

impl Recover {
    /// Takes the way that was chosen. It blocks.
    pub fn run(&self, nivid: &Nivid) -> Result<Recovering> {
        let gone = self.gone.iter().map(String::as_str);
        let admin = gone.fold(nivid.store_admin()?, StoreAdmin::gone);
        let names = [&self.new, &self.key, &self.new_keys].map(Option::as_deref);
        let recovered = match (self.skip, self.nothing_lost, self.all_new, names) {
            (None, false, false, [None, None, None]) => {
                let report = PauseReport::new(admin.recovery()?, nivid.status()?);
                return Ok(Recovering::Report(Box::new(report)));
            }
            (Some(numbers), false, false, [None, None, None]) => admin.skip(numbers)?,
            (None, true, false, [None, None, None]) => admin.nothing_lost()?,
            (None, false, true, [None, None, None]) => admin.declare_new(None)?,
            (None, false, false, [name @ Some(_), None, None]) => admin.declare_new(name)?,
            (None, false, false, [Some(name), key, None] | [None, key @ None, Some(name)]) => {
                admin.declare_new_keys(name, key)?
            }
            _ => {
                return Err(Error::invalid("these are not one way on").with_remedy(
                    "give only one of {skip}, {nothing_lost}, {new}, {new_keys} and {all_new}, \
                     and {key} only with {new}",
                ));
            }
        };
        Ok(Recovering::Done(Resumed {
            was_paused: recovered.was_paused,
            resumed: recovered.resumed,
            snowflakes_from: recovered.snowflakes_from_unix_ms.map(format_time),
            findings: nivid.status()?.findings,
        }))
    }
}

impl PauseReport {
    fn new(recovery: Recovery, status: Status) -> Self {
        let pause = recovery.pause.as_ref();
        let needs_action = pause.is_some_and(|it| it.retry_after().is_none());
        Self {
            pause: pause.map(|it| it.message().to_owned()),
            needs_action,
            ways_on: ways_on(&recovery, needs_action),
            writes_lost: recovery.is_proven,
            waiting: recovery.waiting,
            doubts_new_keys: recovery.doubts_new_keys,
            silent: recovery.silent.into_iter().map(Into::into).collect(),
            suggested_skip: recovery.suggested_skip,
            status,
        }
    }
}

fn ways_on(recovery: &Recovery, needs_action: bool) -> Vec<String> {
    let mut ways = Vec::new();
    if recovery.is_empty {
        ways.push("Check the store's address, and restore a backup if there is one.".to_owned());
        ways.push(
            "Without one, `nivid recover --skip 0` starts it again. Then `nivid raise` each counter \
             and serial above all that it issued."
                .to_owned(),
        );
    } else if needs_action {
        ways.push(format!(
            "`nivid recover --skip {}` covers a few blocks for each process, at its last pace. The \
             store cannot know what it lost: if any count may have gone further since the store's \
             last good state, give a larger number. If you have recovered from the same backup \
             before, add all that was skipped and issued since.",
            recovery.suggested_skip.unwrap_or(0)
        ));
        ways.push(
            "`nivid raise NAME --above-all FILE`, with every ID that it issued, ends the pause of one \
             generator, and wastes no numbers."
                .to_owned(),
        );
    }
    if recovery.pause.is_some() && recovery.can_be_false_alarm {
        ways.push(
            "`nivid recover --nothing-lost`, only if this store has every write and no other copy \
             of it is in use, as after a moved volume or a clean switchover."
                .to_owned(),
        );
    }
    if recovery.doubts_new_names {
        ways.push(
            "A counter or serial that was first used after the last good state has no record. It \
             stays refused until `nivid raise NAME`, or `nivid recover --new NAME` if it was never \
             used. Backfills wait for `nivid raise NAME --above-all`."
                .to_owned(),
        );
    }
    ways.extend(recovery.doubts_new_keys.iter().map(|name| {
        format!(
            "A key of {name} that was first used after the last good state has no record, and is \
             refused. `nivid raise {name}` each such key, and then run `nivid recover --new-keys \
             {name}` to take new keys again."
        )
    }));
    ways
}
