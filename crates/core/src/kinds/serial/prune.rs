//! Closes a serial's old periods for good, and deletes their records.
//!
//! The invariant: a record is deleted only after the definition has the mark that closes its period,
//! and after every process that can have written it has acted on that mark. A write that lands later
//! is never confirmed, so it leaves only a record for the next run to delete.

use std::collections::BTreeMap;

use jiff::civil::Date;

use super::plan::Plan;
use super::template::Template;
use crate::kinds::blocks::CountAdmin;
use crate::kinds::definition::stored::{self, ClosedPeriods, StoredKind};
use crate::kinds::operating::many::for_each;
use crate::kinds::operating::repair::{Repair, unanswered};
use crate::quote::quoted;
use crate::reserve::{DEFAULT_MAX_SKEW, Definition, RecordStore, keys, trust};
use crate::store::Swap;
use crate::{Error, Result};

/// What [`SerialAdmin::prune`](super::SerialAdmin::prune) did, or would do.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pruned {
    /// The first day of the first period that stays open.
    pub before: String,
    /// The closed periods that still had records, in order.
    pub periods: Vec<String>,
    /// How many records those were.
    pub records: u64,
}

pub(super) struct Pruning<'a> {
    counts: &'a CountAdmin,
    /// The serial's template, and its earlier ones, whose periods may have had the same names.
    templates: Vec<Template>,
    before: Date,
    /// For each period that was met, whether its records go.
    verdicts: BTreeMap<String, bool>,
    records: u64,
}

impl<'a> Pruning<'a> {
    /// Refuses a serial or a day that cannot be pruned. It writes nothing.
    pub(super) async fn check(counts: &'a CountAdmin, plan: &Plan, day: &str) -> Result<Self> {
        let (name, template) = (plan.common.name(), &plan.template);
        if counts.tenant.is_some() {
            return Err(Error::invalid(
                "a period is pruned for all keys at once; leave out the key",
            ));
        }
        let Some(before) = template.first_day_of_period(parse_day(day)?) else {
            return Err(Error::invalid(format!(
                "the template {} has no date with a year, so every record of {name} can be needed \
                 again, and none can be pruned",
                quoted(template.text())
            )));
        };
        let records = counts.context.records();
        let (root, _) = trust::peek_root(&records).await?;
        trust::check_store_id(&records, root.as_ref())?;
        let definition = records.read::<Definition>(&keys::definition(name)).await?;
        let definition = definition.map(|stored| stored.record).unwrap_or_default();
        check_defined(counts, &definition)?;

        if let Some(time) = records.clock().await? {
            time.check_skew(&records, plan.max_skew)?;
        }
        // This clock may be ahead by as much as another is behind.
        let skew_ms = DEFAULT_MAX_SKEW.as_millis() as i64 + definition.extra_skew_ms;
        let earliest = template.day_at((records.now_ms().await? - 2 * skew_ms).div_euclid(1000))?;
        if before > earliest {
            return Err(Error::invalid(format!(
                "a period of {name} before {day} is not over for every clock; give {earliest} or \
                 an earlier day"
            )));
        }
        let mut templates = vec![template.clone()];
        for settings in &definition.earlier_serials {
            if let Some(StoredKind::Serial(earlier)) = stored::read(settings) {
                templates.push(earlier);
            }
        }
        Ok(Self {
            counts,
            templates,
            before,
            verdicts: BTreeMap::new(),
            records: 0,
        })
    }

    pub(super) async fn rehearse(mut self) -> Result<Pruned> {
        let records = self.counts.context.records();
        for prefix in self.prefixes() {
            let mut walk = records.walk(&prefix);
            while let Some(mut page) = walk.next_page().await? {
                page.retain(|(key, _)| self.goes(key));
                self.records += page.len() as u64;
            }
        }
        Ok(self.outcome())
    }

    pub(super) async fn run(mut self) -> Result<Pruned> {
        let name = self.counts.common.name();
        let mut repair = Repair::begin(&self.counts.context, Some(name)).await?;
        repair.counts_first_release = true;
        if let Some(pause) = &repair.root.pause {
            return Err(pause.error(
                &repair.records.location(),
                "run `nivid recover` before you prune it",
            ));
        }
        // No record has this key. A store or a user that cannot delete is refused before the mark.
        repair
            .records
            .delete(&keys::count(name, Some("")), "")
            .await?;
        self.mark(&repair.records).await?;
        repair.signal().await?;
        let deleted = self.delete_records(&repair).await;
        // A failover meanwhile may have lost the mark, and kept some of the deletes.
        let marked = self.mark(&repair.records).await;
        deleted.and(marked)?;
        self.await_holders(&repair).await?;
        Ok(self.outcome())
    }

    async fn delete_records(&mut self, repair: &Repair) -> Result<()> {
        let records = &repair.records;
        for prefix in self.prefixes() {
            let mut walk = records.walk(&prefix);
            while let Some(mut page) = walk.next_page().await? {
                page.retain(|(key, _)| self.goes(key));
                if page.is_empty() {
                    continue;
                }
                // For each page anew: a process registers before it writes, so the writers of these
                // very values are among those that are waited for. One of them may also have named
                // its record in the definition again.
                self.await_holders(repair).await?;
                self.mark(records).await?;
                let swaps = for_each(&page, |(key, text)| records.delete(key, text)).await?;
                self.records += swaps.iter().filter(|swap| **swap == Swap::Done).count() as u64;
            }
        }
        Ok(())
    }

    async fn await_holders(&self, repair: &Repair) -> Result<()> {
        match repair
            .await_processes(Some(self.counts.common.name()))
            .await?
            .as_slice()
        {
            [] => Ok(()),
            silent => Err(unanswered(silent, "delete the closed periods")),
        }
    }

    /// Closes the periods, and strikes their records off those that must not go missing.
    async fn mark(&self, records: &RecordStore) -> Result<()> {
        let mark = |definition: &mut Definition| {
            check_defined(self.counts, definition)?;
            // Days in this form sort as text.
            definition.pruned_before = definition
                .pruned_before
                .take()
                .max(Some(self.before.to_string()));
            if let Some(closed) = ClosedPeriods::of(definition) {
                definition.counts.retain(|key| !closed.has(key));
            }
            Ok(())
        };
        records
            .edit(&keys::definition(self.counts.common.name()), mark)
            .await
            .map(drop)
    }

    fn prefixes(&self) -> Vec<String> {
        let name = self.counts.common.name();
        let counts = [keys::count(name, Some("")), keys::keyed(name, None)];
        let floors = counts.clone().map(|it| keys::count_floor(&it));
        [&floors[..], &counts, &[keys::key_tally(name, "")]].concat()
    }

    /// Whether the record `key` is of a closed period, under each template that can have written it.
    fn goes(&mut self, key: &str) -> bool {
        let period = keys::period_of(key).unwrap_or_default();
        *self.verdicts.entry(period.to_owned()).or_insert_with(|| {
            let mut verdicts = self
                .templates
                .iter()
                .map(|it| it.ends_before(period, self.before));
            verdicts.next() == Some(Some(true)) && verdicts.all(|it| it != Some(false))
        })
    }

    fn outcome(self) -> Pruned {
        let gone = self.verdicts.into_iter().filter(|(_, goes)| *goes);
        Pruned {
            before: self.before.to_string(),
            periods: gone.map(|(period, _)| period).collect(),
            records: self.records,
        }
    }
}

fn check_defined(counts: &CountAdmin, definition: &Definition) -> Result<()> {
    if definition.settings.is_empty() {
        return Err(Error::invalid(format!(
            "the store has no definition of {}, so there is nothing to prune; check the name and \
             the store",
            counts.common.name()
        )));
    }
    counts.common.identity.compare(definition)
}

fn parse_day(text: &str) -> Result<Date> {
    let day = text.trim().parse::<Date>().ok();
    day.filter(|day| day.year() >= 2000 && day.to_string() == text.trim())
        .ok_or_else(|| {
            Error::invalid(format!(
                "{} is not a day from 2000 on; write one like 2026-01-01",
                quoted(text)
            ))
        })
}
