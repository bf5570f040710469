//! A generator of any kind behind one interface, so that a scenario can run on each.

use std::collections::BTreeMap;

use nivid::time::parse_epoch;
use nivid::{
    ClockMode, Counter, Generator, Id, Layout, Result, Serial, Snowflake, StandardKind, Store,
    Template,
};

use crate::support::ms;

/// The settings of each kind and mode that the general scenarios run on.
pub(crate) const KINDS: [&str; 2] = ["snowflake", "snowflake clock=ticker"];

/// The same, for the kinds that count.
pub(crate) const COUNTS: [&str; 2] = ["counter block=50", "serial template={seq:18}"];

pub(crate) trait Subject: Send + Sync {
    /// IDs as text that sorts in the order of the IDs.
    fn take(&self, count: usize) -> Result<Vec<String>>;
    fn close(&self) -> Result<()>;
}

impl Subject for Snowflake {
    fn take(&self, count: usize) -> Result<Vec<String>> {
        let mut ids = vec![Id::new(0); count];
        match &mut ids[..] {
            [only] => *only = self.next_id()?,
            many => self.fill(many)?,
        }
        Ok(ids
            .iter()
            .map(|id| format!("{:019}", id.as_u64()))
            .collect())
    }

    fn close(&self) -> Result<()> {
        Snowflake::close(self)
    }
}

impl Subject for Counter {
    fn take(&self, count: usize) -> Result<Vec<String>> {
        (0..count)
            .map(|_| Ok(format!("{:019}", self.next_id()?.as_u64())))
            .collect()
    }

    fn close(&self) -> Result<()> {
        Counter::close(self)
    }
}

impl Subject for Serial {
    fn take(&self, count: usize) -> Result<Vec<String>> {
        (0..count).map(|_| self.next_id()).collect()
    }

    fn close(&self) -> Result<()> {
        Serial::close(self)
    }
}

/// Serials for five keys, one key after another.
struct Tenants(Generator);

impl Subject for Tenants {
    fn take(&self, count: usize) -> Result<Vec<String>> {
        let keys = (0..count).map(|place| format!("t{}", place * 5 / count));
        keys.map(|key| self.0.for_key(&key)?.next_text()).collect()
    }

    fn close(&self) -> Result<()> {
        self.0.close()
    }
}

impl Subject for StandardKind {
    fn take(&self, count: usize) -> Result<Vec<String>> {
        crate::standard::take(*self, count)
    }

    fn close(&self) -> Result<()> {
        Ok(())
    }
}

/// `settings` is a kind, then `key=value` pairs. Spans are in milliseconds.
pub(crate) fn open(settings: &str, store: impl Store) -> Result<Box<dyn Subject>> {
    let mut words = settings.split_whitespace();
    let kind = words.next().unwrap();
    let pairs: BTreeMap<_, _> = words.map(|pair| pair.split_once('=').unwrap()).collect();
    match kind {
        "snowflake" => Ok(Box::new(open_snowflake(pairs, store)?)),
        "counter" => {
            let block = pairs["block"].parse().unwrap();
            Ok(Box::new(
                Counter::builder("users").block(block).open(store)?,
            ))
        }
        "keyed" => {
            let template = Template::parse("{key}-{seq:9}", None)?;
            let builder = Serial::builder("tenants", template).per_key(true);
            let builder = builder.max_open_keys(2).block(40);
            Ok(Box::new(Tenants(builder.open(store)?.into())))
        }
        "serial" => {
            let template = Template::parse(pairs["template"], pairs.get("zone").copied())?;
            Ok(Box::new(Serial::builder("invoices", template).open(store)?))
        }
        _ => Ok(Box::new(StandardKind::named(kind).expect("no such kind"))),
    }
}

fn open_snowflake(pairs: BTreeMap<&str, &str>, store: impl Store) -> Result<Snowflake> {
    let mut builder = Snowflake::builder("orders");
    for (key, value) in pairs {
        let span = || ms(value.parse().unwrap());
        builder = match (key, value) {
            ("node", _) => builder.node(value.parse()?),
            ("epoch", _) => builder.layout(Layout::default().with_epoch(parse_epoch(value)?)?),
            ("clock", "ticker") => builder.clock(ClockMode::Ticker),
            ("lease", _) => builder.lease(span()),
            ("timeout", _) => builder.timeout(span()),
            _ => panic!("no setting {key}={value}"),
        };
    }
    builder.open(store)
}
