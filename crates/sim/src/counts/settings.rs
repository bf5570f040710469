//! The counters, templates and dates that a seed chooses from.

use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use nivid_core::{Counter, CounterBuilder, Serial, SerialBuilder, Template};

use crate::world::{SECOND, World};

pub(super) const NAME: &str = "orders";
pub(super) const LARGEST: u64 = i64::MAX as u64;

/// A zone, and a moment at which its date or its offset changes.
pub(super) type Turn = (&'static str, &'static str);

pub(super) const MIDNIGHTS: &[Turn] = &[
    ("UTC", "2027-01-01T00:00:00Z"),
    ("Asia/Kathmandu", "2028-02-29T18:15:00Z"),
    // 24:00 becomes 01:00, so the day has no midnight.
    ("America/Santiago", "2024-09-08T04:00:00Z"),
    ("America/Havana", "2024-03-10T05:00:00Z"),
    // The end of a day of 25 hours.
    ("America/Santiago", "2024-04-07T04:00:00Z"),
];

pub(super) const OFFSET_CHANGES: &[Turn] = &[
    ("Europe/Berlin", "2024-03-31T01:00:00Z"),
    ("Europe/Berlin", "2024-10-27T01:00:00Z"),
    // 24:00 becomes 23:00, so the day does not end after all.
    ("America/Santiago", "2024-04-07T03:00:00Z"),
    // 01:00 becomes 00:00, a second midnight.
    ("America/Havana", "2024-11-03T05:00:00Z"),
    // 00:01 becomes 23:01, and the day before comes back.
    ("America/St_Johns", "2010-11-07T02:31:00Z"),
];

/// Each starts with the eight digits of its period.
const DATES: &[&str] = &["%Y%m%d", "%Y%m%d%H", "%Y%m%d%H%M%S"];
pub(super) const PERIOD_DIGITS: usize = 8;

/// What all generators of a run agree on.
#[derive(Clone, Debug)]
pub(super) enum Shape {
    Counter(Steps),
    Serial(Dated),
}

#[derive(Clone, Debug)]
pub(super) struct Steps {
    pub(super) start: u64,
    pub(super) step: u64,
    pub(super) offset: u64,
    /// Each generator picks one. `None` follows the traffic.
    blocks: &'static [Option<u64>],
}

#[derive(Clone, Debug)]
pub(super) struct Dated {
    pub(super) template: Template,
    pub(super) digits: u32,
    pub(super) random: bool,
    pub(super) max_skew: Duration,
    blocks: &'static [Option<u64>],
    date: &'static str,
    zone: TimeZone,
}

impl Shape {
    pub(super) fn counter(world: &World, starts: &[u64], blocks: &'static [Option<u64>]) -> Self {
        let step = world.pick(&[1, 1, 2, 10]);
        world.count("interleaved", u64::from(step > 1));
        Self::Counter(Steps {
            start: world.pick(starts),
            step,
            offset: world.draw(1..=step),
            blocks,
        })
    }

    /// Also sets the world's date, so that the turn comes `turn_us` into the run.
    pub(super) fn serial(
        world: &World,
        (zone, moment): Turn,
        turn_us: u64,
        digits: &[u32],
        blocks: &'static [Option<u64>],
    ) -> Self {
        let moment: Timestamp = moment.parse().expect("the listed moments are valid");
        world.begin_at(moment.as_second() as u64 * SECOND - turn_us);
        let (date, digits) = (world.pick(DATES), world.pick(digits));
        let number = world.pick(&["seq", "random"]);
        world.count(number, 1);
        let text = format!("{{date:{date}}}-{{{number}:{digits}}}");
        world.note(format_args!(
            "{text} in {zone}, with {moment} at {turn_us}us"
        ));
        Self::Serial(Dated {
            template: Template::parse(&text, Some(zone)).expect("the listed templates are valid"),
            digits,
            random: number == "random",
            max_skew: Duration::from_secs(10),
            blocks,
            date,
            zone: TimeZone::get(zone).expect("the listed zones exist"),
        })
    }

    /// The lowest number of a period, the distance to the next, and how many there are.
    pub(super) fn numbers(&self) -> (u64, u64, u64) {
        match self {
            Self::Counter(Steps {
                start,
                step,
                offset,
                ..
            }) => {
                let first = start + (offset + step - start % step) % step;
                (first, *step, (LARGEST - first) / step + 1)
            }
            Self::Serial(dated) => {
                let first = u64::from(!dated.random);
                (first, 1, 10u64.pow(dated.digits) - first)
            }
        }
    }

    /// Whether a run can use up a period.
    pub(super) fn is_scarce(&self) -> bool {
        self.numbers().2 <= 1_000
    }

    pub(super) fn rises(&self) -> bool {
        !matches!(self, Self::Serial(Dated { random: true, .. }))
    }
}

fn any_timeout(world: &World) -> Duration {
    Duration::from_millis(world.pick(&[200, 600]))
}

impl Steps {
    pub(super) fn builder(&self, world: &World) -> CounterBuilder {
        let builder = Counter::builder(NAME)
            .start(self.start)
            .step(self.step)
            .offset(self.offset)
            .timeout(any_timeout(world));
        let (event, builder) = match world.pick(self.blocks) {
            None => (
                "adaptive block",
                builder.max_block(world.pick(&[50, 100_000])),
            ),
            Some(1) => ("block of one", builder.block(1)),
            Some(block) => ("fixed block", builder.block(block)),
        };
        world.count(event, 1);
        builder
    }
}

impl Dated {
    pub(super) fn builder(&self, world: &World) -> SerialBuilder {
        let builder = Serial::builder(NAME, self.template.clone())
            .max_skew(self.max_skew)
            .timeout(any_timeout(world));
        match world.pick(self.blocks) {
            Some(block) => builder.block(block.min(10u64.pow(self.digits) - 1)),
            None => builder,
        }
    }

    /// The date as `strftime` prints it, and the zone's offset in seconds.
    pub(super) fn at(&self, unix_second: i64) -> (String, i32) {
        let moment = Timestamp::from_second(unix_second).expect("clocks stay near the true time");
        let zoned = moment.to_zoned_datetime(self.zone.clone());
        (
            zoned.strftime(self.date).to_string(),
            zoned.offset().seconds(),
        )
    }
}
