//! What a count does when its store's root changes: after a raise, a pause or a possible loss.

use super::Refiller;
use crate::Result;
use crate::kinds::blocks::Lift;
use crate::kinds::definition::StoreView;
use crate::reserve::{RecordStore, Reservation, trust};

impl Refiller {
    pub(crate) fn has_acted_on(&self, view: &StoreView) -> bool {
        self.acted_on.as_ref() == Some(&view.notice)
    }

    /// The stamp that its blocks were reserved under, if `view` has another.
    fn earlier_stamp(&self, view: &StoreView) -> Option<&str> {
        let stamp = self.acted_on.as_ref().map(|notice| &*notice.stamp);
        let resumed = self.of_key.as_ref().filter(|_| self.own_ceiling > 0);
        let stamp = stamp.or(resumed.map(|it| &*it.first_stamp));
        stamp.filter(|stamp| *stamp != view.notice.stamp)
    }

    /// Whether the store may have lost its blocks, and has yet to be told of them.
    pub(crate) fn has_to_report(&self, view: &StoreView) -> bool {
        self.earlier_stamp(view).is_some() && view.closure(&self.blocks.count.key).is_none()
    }

    /// Drops what lies below a new floor, and after a possible loss tells the store of its blocks.
    pub(crate) async fn act_on(&mut self, records: &RecordStore, view: &StoreView) -> Result<()> {
        if self.has_acted_on(view) {
            return Ok(());
        }
        if view.closure(&self.blocks.count.key).is_some() {
            self.abandon();
            self.claim = None;
            return Ok(());
        }
        let count = &self.blocks.count;
        let floor = count.read_floor(records, &view.definition).await?;
        let floor_before = std::mem::replace(&mut self.floor, floor);
        // It skips no further than the end of its own blocks, since the raise may yet be undone.
        let dropped_to = self.floor.min(self.own_ceiling);
        self.blocks.supply.lock().ranges().skip_to(dropped_to);
        if self.floor != floor_before {
            self.note_unreserved_from(self.floor.max(self.own_ceiling));
        }
        // Keys are too many for the definition to name.
        self.is_remembered = self.of_key.is_some() || view.definition.counts.contains(&count.key);
        if let Some(stamp) = self.earlier_stamp(view).map(str::to_owned) {
            // The store may have lost other claims above this one. Renewing it or giving it back
            // could then free their numbers, so it is dropped.
            self.claim = None;
            self.report_blocks(records, view, &stamp).await?;
        }
        self.acted_on = Some(view.notice.clone());
        Ok(())
    }

    /// Writes back the end of the blocks that it reserved under `stamp`. If that shows a loss, and
    /// the count is not paused, it pauses the store. It keeps the blocks only if nobody else can
    /// have claimed them.
    async fn report_blocks(
        &mut self,
        records: &RecordStore,
        view: &StoreView,
        stamp: &str,
    ) -> Result<()> {
        let key = &self.blocks.count.key;
        let record = records.read::<Reservation>(key).await?;
        let record = record.map(|stored| stored.record).unwrap_or_default();
        let has_rival = !self.own_tokens.contains_key(&record.token) && view.may_be_in_use(&record);
        let is_paused = self.pause(view).is_some();
        {
            let mut locked = self.blocks.supply.lock();
            let ranges = locked.ranges();
            self.was_overlapped |= has_rival && ranges.overlaps(record.start..record.ceiling);
            // The record shows only the latest claim. A rival that is now above our blocks may have
            // claimed them earlier, so they are dropped even without an overlap.
            if !is_paused || (has_rival && record.ceiling > ranges.next()) {
                ranges.abandon();
            }
        }
        if self.was_overlapped || record.ceiling.max(self.floor) < self.own_ceiling {
            trust::report_loss(records, is_paused.then_some(stamp), key).await?;
            self.was_overlapped = false;
        }
        if record.ceiling < self.own_ceiling {
            let lift = Lift {
                ceiling: self.own_ceiling,
                tenant: self.blocks.count.tenant.as_ref(),
                ..Lift::default()
            };
            lift.write(records, &self.claimant.generator, key).await?;
        }
        Ok(())
    }

    /// Gives up its blocks, since it cannot read what has become of them.
    pub(in crate::kinds::blocks) fn abandon(&mut self) {
        self.blocks.supply.lock().ranges().abandon();
    }
}
