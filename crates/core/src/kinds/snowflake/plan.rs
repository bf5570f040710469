//! A Snowflake generator's settings, checked and turned into numbers.

use std::time::Duration;

use super::modes::ClockMode;
use super::node_set::NodeSet;
use super::settings::check_node;
use super::shape::Shape;
use crate::clock::{micros, show, span, to_millis};
use crate::format::Format;
use crate::kinds::definition::Identity;
use crate::layout::{Field, Role};
use crate::quote::quoted;
use crate::reserve::{Claimant, keys};
use crate::{Error, ErrorKind, Layout, Result};

const END_WARNING: Duration = Duration::from_hours(24 * 365);

pub(crate) struct Plan {
    pub(super) identity: Identity,
    pub(super) layout: Layout,
    pub(super) format: Format,
    pub(super) shape: Shape,
    /// The pool's part of record keys.
    pub(super) pool: String,
    pub(super) nodes: NodeSet,
    /// There is no other node ID to move to.
    pub(super) pinned: bool,
    pub(super) lease: Duration,
    /// The lease of a process that may be in a crash loop. It is never longer than `lease`.
    pub(super) trial_lease: Duration,
    pub(super) has_default_lease: bool,
    pub(super) max_ahead: Duration,
    pub(super) max_step: Duration,
    pub(super) max_skew: Duration,
    pub(super) timeout: Duration,
    pub(super) may_step_back: bool,
    pub(super) clock: ClockMode,
    pub(super) hash_keys: bool,
    pub(super) constant_bits: u64,
}

impl Plan {
    pub(super) fn name(&self) -> &str {
        &self.identity.name
    }

    pub(super) fn claimant(&self, backfill: bool) -> Claimant {
        Claimant {
            generator: self.name().to_owned(),
            // Renewals are at least a tick apart, and the holder must count as alive between them.
            lease: self.lease.max(self.layout.tick() * 2),
            backfill,
        }
    }

    pub(super) fn ahead_ticks(&self) -> u64 {
        (micros(self.max_ahead) / self.shape.tick_us) as u64
    }

    pub(super) fn lease_ticks(&self) -> u64 {
        self.ticks_in(self.lease)
    }

    pub(super) fn ticks_in(&self, span: Duration) -> u64 {
        (micros(span) as u64).div_ceil(self.shape.tick_us as u64)
    }

    /// The highest position that a claim may start from at `now_tick`: it can then issue at once,
    /// or from the next tick.
    pub(super) fn reach(&self, now_tick: u64) -> u64 {
        self.shape
            .first_of(now_tick.saturating_add(self.ahead_ticks() + 1))
    }

    /// How far past the store's time a range of `lease_ticks` can end, in milliseconds.
    pub(super) fn reach_ms(&self, lease_ticks: u64) -> i64 {
        let range_us = (lease_ticks as i64 + 2).saturating_mul(self.shape.tick_us);
        to_millis(range_us.saturating_add(micros(self.max_ahead + self.max_skew)))
    }

    /// The position from which IDs lie above those of the name's earlier definitions.
    pub(super) fn inherited_floor(&self, issued_below: u64) -> u64 {
        self.shape.first_of(self.shape.tick_above(issued_below))
    }

    /// When every position below `ceiling` is in the past.
    pub(super) fn passes_us(&self, ceiling: u64) -> i64 {
        self.shape.time_of(self.shape.tick_from(ceiling))
    }

    pub(super) fn end_us(&self) -> i64 {
        self.shape.time_of(self.shape.last_tick + 1)
    }

    pub(super) fn node_bits(&self, node: u64) -> u64 {
        let shift = self.layout.field_of(Role::Node).map_or(0, Field::shift);
        self.constant_bits | (node << shift)
    }

    pub(super) fn node_in(&self, node_bits: u64) -> u64 {
        let field = self.layout.field_of(Role::Node);
        field.map_or(0, |field| field.value_in(node_bits.into()))
    }

    pub(super) fn node_key(&self, node: u64) -> String {
        format!("{}{}", keys::nodes(&self.pool), self.node_bits(node))
    }

    /// The node ID whose record has `key`, if that is in this pool and has these constants.
    pub(super) fn node_of_key(&self, key: &str) -> Option<u64> {
        let node = self.node_in(key.rsplit('/').next()?.parse().ok()?);
        (self.node_key(node) == key).then_some(node)
    }

    pub(super) fn check_node(&self, node: u64) -> Result<()> {
        check_node(&self.layout, node)
    }

    /// The shard field's bits for a call with `key`.
    pub(super) fn shard_bits(&self, key: Option<&str>) -> Result<u64> {
        let (name, layout) = (self.name(), &self.layout);
        match (layout.field_of(Role::Shard), key) {
            (None, None) => Ok(0),
            (Some(field), Some(key)) => {
                Ok(layout.shard_of_key(key, self.hash_keys).unwrap_or(0) << field.shift())
            }
            (Some(_), None) => Err(Error::invalid(format!(
                "{name} has a shard field, so each call needs a key, such as a user ID; give one"
            ))),
            (None, Some(key)) => Err(Error::invalid(format!(
                "{name} has no shard field for the key {}; leave it out, or use a layout such as sharded",
                quoted(key)
            ))),
        }
    }

    /// Refuses a time that the layout has no IDs for.
    pub(super) fn check_now(&self, now_us: i64) -> Result<()> {
        if now_us < self.shape.epoch_us {
            return Err(Error::invalid(format!(
                "the epoch {} is in the future, as it is now {}; use an earlier epoch, or correct the clock",
                show(self.shape.epoch_us),
                show(now_us)
            )));
        }
        if self.shape.tick_at(now_us) > self.shape.last_tick {
            return Err(self.exhausted());
        }
        Ok(())
    }

    pub(super) fn before_epoch(&self, now_us: i64) -> Error {
        let message = format!(
            "the clock stepped back to {}, before the layout's epoch; correct it",
            show(now_us)
        );
        Error::new(ErrorKind::ClockBehind, message)
    }

    pub(super) fn exhausted(&self) -> Error {
        let message = format!(
            "the layout {} has no IDs from {} on; move to one that lasts longer, and whose IDs lie above these",
            self.layout.name(),
            show(self.end_us())
        );
        Error::new(ErrorKind::Exhausted, message)
    }

    /// The warning for the layout's last year.
    pub(super) fn ending_soon(&self, now_us: i64) -> Option<String> {
        let left = span(now_us, self.end_us());
        (!left.is_zero() && left <= END_WARNING).then(|| {
            format!(
                "the layout runs out at {}; move to one that lasts longer, and whose IDs lie above these",
                show(self.end_us())
            )
        })
    }

    pub(super) fn below_floor(&self, floor_tick: u64, now_us: i64) -> Error {
        let floor_us = self.shape.time_of(floor_tick);
        let message = format!(
            "IDs were raised to {}, and it is now {}; wait or correct the clock, or if the ID was \
             mistyped, undo the last raise with `nivid forget {} --floor --yes`",
            show(floor_us),
            show(now_us),
            self.name()
        );
        let wait = span(now_us, floor_us).saturating_sub(self.max_ahead);
        Error::new(ErrorKind::ClockBehind, message).with_retry_after(wait)
    }
}
