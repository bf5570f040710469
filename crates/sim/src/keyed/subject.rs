//! The keyed counter or serial that a run is about, and all that it has issued.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use nivid_core::{Counter, CounterBuilder, Serial, SerialBuilder, Template};

use crate::world::{SECOND, World};

pub(super) const NAME: &str = "orders";
const KEYS: &[&str] = &["a", "A", "a-1", "b", "c", "d", "e", "租户"];
/// 2027-01-01T00:00:00Z.
const MIDNIGHT_S: u64 = 1_798_761_600;

#[derive(Clone)]
pub(super) struct Tenants {
    /// `None` for a counter.
    pub(super) template: Option<Template>,
    pub(super) keys: &'static [&'static str],
    pub(super) issued: Arc<Mutex<Issued>>,
}

/// A key and a period, which for a counter is empty.
pub(super) type CountName = (&'static str, String);

#[derive(Default)]
pub(super) struct Issued {
    /// Who issued each number, and its text.
    pub(super) numbers: BTreeMap<CountName, BTreeMap<u64, (Arc<str>, String)>>,
    /// For each key of a counter, the lowest value that a complete raise has left.
    pub(super) floors: BTreeMap<&'static str, u64>,
    /// Someone was refused, since the store may have lost the definition, or a key's record.
    pub(super) lacks_name: bool,
    pub(super) lacks_key: bool,
}

impl Tenants {
    /// Also sets the world's date, so that midnight comes `midnight_us` into the run.
    pub(super) fn any(world: &World, midnight_us: u64, numbers: &[&'static str]) -> Self {
        world.begin_at(MIDNIGHT_S * SECOND - midnight_us);
        let template = world.one_in(2).then(|| {
            let text = format!("{{key}}-{{date:%Y%m%d}}-{{{}:10}}", world.pick(numbers));
            Template::parse(&text, Some("UTC")).expect("the template is valid")
        });
        Self {
            template,
            keys: &KEYS[..world.pick(&[2, 4, 8])],
            issued: Arc::default(),
        }
    }

    pub(super) fn counter(world: &World) -> CounterBuilder {
        let (open_keys, block, timeout) = any_settings(world);
        let builder = Counter::builder(NAME).per_key(true).timeout(timeout);
        (block.into_iter()).fold(builder.max_open_keys(open_keys), CounterBuilder::block)
    }

    pub(super) fn serial(world: &World, template: &Template) -> SerialBuilder {
        let (open_keys, block, timeout) = any_settings(world);
        let builder = Serial::builder(NAME, template.clone()).per_key(true);
        let builder = builder.timeout(timeout).max_open_keys(open_keys);
        block.into_iter().fold(builder, SerialBuilder::block)
    }
}

fn any_settings(world: &World) -> (u64, Option<u64>, Duration) {
    (
        world.pick(&[1, 2, 100]),
        world.pick(&[None, Some(1), Some(3), Some(30)]),
        Duration::from_millis(world.pick(&[200, 600])),
    )
}

impl fmt::Debug for Tenants {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = self.template.as_ref().map_or("a counter", Template::text);
        write!(f, "{kind} for {:?}", self.keys)
    }
}
