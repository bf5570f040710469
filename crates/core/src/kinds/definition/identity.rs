//! Compares a generator's settings with those in its store, and stores them at their first use.

use super::conflicts::{check_neighbours, redefine};
use super::late::missed_by;
use super::stored::{self, StoredKind, is_snowflake};
use super::view::{StoreView, lost_name};
use crate::quote::quoted;
use crate::reserve::{Definition, RecordStore, Root, Settings, keys, trust};
use crate::store::Swap;
use crate::{Error, ErrorKind, Result, setup};

/// Format 1 did not store this setting, so the first process to issue adds its own value.
const LATE_SETTING: &str = "hash_keys";
const MAX_ATTEMPTS: u32 = 16;

/// What must agree between a generator and its store.
#[derive(Clone)]
pub(crate) struct Identity {
    pub(crate) name: String,
    pub(crate) settings: Settings,
    pub(crate) store_id: Option<String>,
    /// It is a random serial, whose definition holds a secret.
    pub(crate) needs_key: bool,
    /// How far beyond the default a serial's `max_skew` is.
    pub(crate) extra_skew_ms: i64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Issue,
    Backfill,
    /// An operator vouches for the name, so it is created in a paused store too.
    Repair,
}

impl Identity {
    /// Checks the store and the definition. `before` is what a running generator last found.
    pub(crate) async fn open(
        &self,
        records: &RecordStore,
        purpose: Purpose,
        before: Option<&StoreView>,
    ) -> Result<StoreView> {
        let has_clock = purpose == Purpose::Issue && is_snowflake(&self.settings);
        let root = setup::admit(records, has_clock).await?;
        let definition = match (before, &root.moved) {
            (None, Some(moved)) => return Err(moved.error(&records.location())),
            (Some(before), Some(_)) => before.definition.clone(),
            _ => self.define(records, &root, purpose, before).await?,
        };
        Ok(StoreView::new(records, &self.name, root, definition))
    }

    /// What [`open`](Self::open) would find, or the first reason that it would give to refuse.
    /// The outer error is the store's. It writes nothing.
    pub(crate) async fn peek(
        &self,
        records: &RecordStore,
        purpose: Purpose,
    ) -> Result<Result<StoreView>> {
        let peeked = records.once_in_survey(keys::ROOT, trust::peek_root(records));
        let root = peeked.await?.0.clone();
        trust::check_store_id(records, root.as_ref())?;
        let stored = records
            .read::<Definition>(&keys::definition(&self.name))
            .await?;
        let stored = stored.map(|stored| stored.record);
        let checks = async {
            if purpose != Purpose::Issue || !is_snowflake(&self.settings) {
                setup::check_initialised(records, root.as_ref())?;
            }
            let root = root.unwrap_or_default();
            let definition = self
                .next_definition(records, &root, purpose, stored)
                .await?;
            Ok(StoreView::new(records, &self.name, root, definition))
        };
        match checks.await {
            Err(error) if Error::kind(&error) == ErrorKind::StoreUnavailable => Err(error),
            view => Ok(view),
        }
    }

    async fn define(
        &self,
        records: &RecordStore,
        root: &Root,
        purpose: Purpose,
        before: Option<&StoreView>,
    ) -> Result<Definition> {
        let key = keys::definition(&self.name);
        for _ in 0..MAX_ATTEMPTS {
            let seen = trust::read_record::<Definition>(records, &key).await?;
            let found = seen.as_ref().map(|stored| stored.record.clone());
            let mut wanted = match (found.clone(), before) {
                (None, Some(before)) => {
                    trust::report_loss(records, Some(&before.root.stamp.id), &key).await?;
                    let mut restored = before.definition.clone();
                    restored.counts.clear();
                    // The pause that this has just caused is for the same loss.
                    if let Some(loss) = missed_by(root, &restored) {
                        restored.after_loss = Some(loss.id.clone());
                    }
                    restored
                }
                (found, _) => self.next_definition(records, root, purpose, found).await?,
            };
            // A restore must not reopen the periods that this process knows to be closed.
            let pruned_before = before.and_then(|it| it.definition.pruned_before.clone());
            wanted.pruned_before = wanted.pruned_before.max(pruned_before);
            if Some(&wanted) == found.as_ref() {
                return Ok(wanted);
            }
            let is_final = !wanted.unchecked;
            let (swap, stored) = records.swap(&key, seen.as_ref(), wanted).await?;
            if swap == Swap::Done && seen.is_none() {
                trust::outdate_copies(records).await?;
            }
            if swap == Swap::Done && is_final {
                return Ok(stored.record);
            }
        }
        Err(records.contested(&key))
    }

    /// The next step from `stored` towards a definition that this generator can issue under.
    ///
    /// A new one is compared with the other names before it is written, and once more afterwards,
    /// so that of two names that are created at once, at least one sees the other.
    async fn next_definition(
        &self,
        records: &RecordStore,
        root: &Root,
        purpose: Purpose,
        stored: Option<Definition>,
    ) -> Result<Definition> {
        let mut definition = match stored {
            Some(stored) => stored,
            None => {
                self.check_can_be_new(records, root, purpose).await?;
                // A name that is new has only new keys. One that is being repaired may not.
                let is_new = purpose != Purpose::Repair && stored::is_per_key(&self.settings);
                let loss = root.last_loss().filter(|_| is_new);
                Definition {
                    keys_new: loss.map(|loss| loss.id.clone()),
                    ..Definition::default()
                }
            }
        };
        self.compare(&definition)?;
        if let Some(pause) = &root.pause
            && !definition.forgotten.is_empty()
            && definition.forgotten != self.settings
        {
            let consequence = format!(
                "it may not know all that {} issued before it was forgotten; run `nivid recover` first",
                self.name
            );
            return Err(pause.error(&records.location(), &consequence));
        }
        // An operator who repairs a loss may be bringing back what the store once held.
        let may_be_restored = purpose == Purpose::Repair && root.last_loss().is_some();
        if definition.settings.is_empty() && !may_be_restored {
            self.check_new_template(&definition)?;
        }
        if definition.settings.is_empty() || definition.unchecked {
            check_neighbours(records, &self.name, &self.settings).await?;
            definition.unchecked = false;
        }
        if definition.settings.is_empty() {
            // A Snowflake that was declared new still waits out the pause, since another name may
            // have used its pool.
            if is_snowflake(&self.settings) {
                definition.resumed = None;
            }
            definition = redefine(records, &self.name, definition, &self.settings).await?;
            definition.after_loss = root.last_loss().map(|loss| loss.id.clone());
        } else if purpose != Purpose::Repair {
            definition.settings = self.settings.clone();
        }
        definition.extra_skew_ms = definition.extra_skew_ms.max(self.extra_skew_ms);
        if self.needs_key && definition.key.is_none() {
            definition.key = Some(records.new_token()?);
        }
        Ok(definition)
    }

    /// Refuses a template that looks mistyped, unless the name has had it before.
    fn check_new_template(&self, stored: &Definition) -> Result<()> {
        let mut earlier = stored.earlier_serials.iter().chain([&stored.forgotten]);
        if let Some(StoredKind::Serial(template)) = stored::read(&self.settings)
            && let Some(mistake) = template.likely_mistake()
            && !earlier.any(|it| it.get("template") == self.settings.get("template"))
        {
            let (text, name) = (quoted(template.text()), &self.name);
            return Err(Error::invalid(format!(
                "the template {text} of {name} {mistake}"
            )));
        }
        Ok(())
    }

    /// Refuses a name without a definition, if that may have been lost.
    async fn check_can_be_new(
        &self,
        records: &RecordStore,
        root: &Root,
        purpose: Purpose,
    ) -> Result<()> {
        let (name, location) = (&self.name, records.location());
        // The definition is read again, since another process's first use may have come between.
        if self.needs_key
            && self.has_counts(records).await?
            && (records.read::<Definition>(&keys::definition(name)).await?).is_none()
        {
            let message = format!(
                "{name} has counts in {location}, but the record {} with its key is gone, and a new \
                 key would repeat numbers; restore it, or use another name and other literal text",
                keys::definition(name)
            );
            return Err(Error::new(ErrorKind::StoreDamaged, message));
        }
        let loss = root.last_loss().filter(|loss| !loss.all_new);
        match loss.filter(|_| purpose != Purpose::Repair && !is_snowflake(&self.settings)) {
            Some(loss) => Err(lost_name(loss, &location, name, self.needs_key)),
            None => Ok(()),
        }
    }

    async fn has_counts(&self, records: &RecordStore) -> Result<bool> {
        let mut prefixes = vec![keys::count(&self.name, Some(""))];
        if stored::is_per_key(&self.settings) {
            prefixes.push(keys::keyed(&self.name, None));
        }
        for prefix in prefixes {
            if records.has_any(&prefix).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(crate) fn compare(&self, stored: &Definition) -> Result<()> {
        let is_compared = |key: &str| key != LATE_SETTING || stored.settings.contains_key(key);
        let own = self.settings.iter().filter(|(key, _)| is_compared(key));
        if stored.settings.is_empty() || own.eq(&stored.settings) {
            return Ok(());
        }
        let show = |settings: &Settings| {
            let pairs = settings
                .iter()
                .map(|(key, value)| format!("{key} = {value:?}"));
            pairs.collect::<Vec<_>>().join(", ")
        };
        let name = &self.name;
        Err(Error::new(
            ErrorKind::DefinitionMismatch,
            format!(
                "the store defines {name} as {{ {} }}, but it is now {{ {} }}; change it back, or \
                 stop its processes and run `nivid forget {name} --yes`, which keeps new IDs away \
                 from those issued",
                show(&stored.settings),
                show(&self.settings)
            ),
        ))
    }
}
