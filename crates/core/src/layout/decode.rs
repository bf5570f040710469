//! From an ID to its time and fields.

use std::sync::LazyLock;

use super::definition::Layout;
use super::field::Role;
use super::id::Id;
use super::presets::{GUESSED_LAST, TWITTER_EPOCH, VESTA, VESTA_TYPE_SHIFT, VESTA_TYPES};
use crate::{Error, Result};

const HOUR_MS: u64 = 3_600_000;
const DAY_MS: i64 = 86_400_000;
/// 2006-01-01. Layouts that count from 1970 read many a number as a time before there were such IDs.
const OLDEST_PLAUSIBLE_UNIX_MS: i64 = 1_136_073_600_000;
/// Until November 2010, Twitter numbered its tweets by counting. This was the last of them.
const LAST_COUNTED_TWEET: u64 = 29_700_859_247;

/// An ID as one layout reads it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decoded {
    id: Id,
    layout: Layout,
    tick: u64,
}

impl Layout {
    /// Reads the time and the fields of `id`.
    ///
    /// It fails if the ID is wider than the layout, or contradicts a [fixed](super::Field::fixed)
    /// field. In a 63-bit layout that starts with the time, bit 63 is read as more time: that is
    /// how generators that outlive their layout come to issue negative IDs.
    pub fn decode(&self, id: Id) -> Result<Decoded> {
        if self.name() == VESTA {
            let type_bit = (id.as_u64() >> VESTA_TYPE_SHIFT) & 1;
            return self.formats()[type_bit as usize].decode(id);
        }
        let time = self.time_field();
        let width = u64::BITS - id.as_u64().leading_zeros();
        let tick = if width <= self.bits() {
            time.value_in(id)
        } else if time.shift() + time.bits() == 63 {
            id.as_u64() >> time.shift()
        } else {
            return Err(Error::invalid(format!(
                "the ID {id} has {width} bits, and the layout `{self}` only {}; \
                 name the layout that it was made with",
                self.bits()
            )));
        };
        for field in self.fields() {
            let value = field.value_in(id);
            if let Some(fixed) = field.fixed().filter(|&fixed| fixed != value) {
                let remedy = match VESTA_TYPES.contains(&self.name()) {
                    true => "`vesta` decodes both types",
                    false => "name the layout that it was made with",
                };
                return Err(Error::invalid(format!(
                    "the ID {id} has {} = {value}, and the layout `{self}` always {fixed}; \
                     {remedy}",
                    field.name()
                )));
            }
        }
        Ok(Decoded {
            id,
            layout: self.clone(),
            tick,
        })
    }
}

impl Decoded {
    /// The ID that was read.
    pub fn id(&self) -> Id {
        self.id
    }

    /// The layout that read it; for `vesta`, the format that the type bit chose.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The value of the time field.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// When the ID's tick starts.
    pub fn unix_ms(&self) -> i64 {
        self.layout.unix_ms_of_tick(self.tick)
    }

    /// The name and value of each field but the time, from high bits to low.
    pub fn fields(&self) -> impl Iterator<Item = (&str, u64)> {
        let fields = self.layout.fields().iter();
        fields
            .filter(|field| field.role() != Role::Time)
            .map(|field| (field.name(), field.value_in(self.id)))
    }

    /// The value of one of the [`fields`](Self::fields).
    pub fn field(&self, name: &str) -> Option<u64> {
        self.fields()
            .find_map(|(field, value)| (field == name).then_some(value))
    }

    /// Whether it was read with Twitter's layout, but is as small as the IDs of tweets from before
    /// Snowflake. Those hold no time, so [`unix_ms`](Self::unix_ms) means nothing.
    pub fn is_before_snowflake(&self) -> bool {
        self.id.as_u64() <= LAST_COUNTED_TWEET
            && self.layout.epoch_unix_ms() == TWITTER_EPOCH
            && self.layout.tick().as_micros() == 1000
            && matches!(self.layout.name(), "twitter" | "snowflake")
    }

    /// Whether the layout could have issued this ID by now: its time is after the epoch, not
    /// before 2006, and at most a day ahead.
    pub fn is_plausible(&self, now_unix_ms: i64) -> bool {
        self.tick > 0
            && !self.is_before_snowflake()
            && is_plausible_time(self.unix_ms(), now_unix_ms)
    }
}

/// Whether an ID can have been made at `unix_ms`: not before 2006, and at most a day ahead.
pub fn is_plausible_time(unix_ms: i64, now_unix_ms: i64) -> bool {
    (OLDEST_PLAUSIBLE_UNIX_MS..=now_unix_ms.saturating_add(DAY_MS)).contains(&unix_ms)
}

/// Each preset's reading of `id` that [is plausible](Decoded::is_plausible), the nearest to now
/// first. Readings with the same time are adjacent, in the order of [`Layout::presets`].
///
/// A few presets that are easily mistaken for others come last, unless they put `id` within an hour
/// of now.
pub fn plausible_presets(id: Id, now_unix_ms: i64) -> Vec<Decoded> {
    static PRESETS: LazyLock<Vec<Layout>> = LazyLock::new(|| {
        Layout::presets()
            .filter(|layout| layout.name() != VESTA)
            .collect()
    });
    let mut readings: Vec<_> = PRESETS
        .iter()
        .filter_map(|layout| layout.decode(id).ok())
        .filter(|reading| reading.is_plausible(now_unix_ms))
        // Every small number falls on the first day of every preset.
        .filter(|reading| reading.unix_ms() - reading.layout.epoch_unix_ms() >= DAY_MS)
        .collect();
    readings.sort_by_key(|reading| {
        let distance = reading.unix_ms().abs_diff(now_unix_ms);
        let is_last = distance > HOUR_MS && GUESSED_LAST.contains(&reading.layout.name());
        (is_last, distance, reading.unix_ms())
    });
    readings
}
