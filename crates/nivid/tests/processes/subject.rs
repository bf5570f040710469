//! A generator of any kind behind one interface, so that a scenario can run on each.

use std::collections::BTreeMap;

use nivid::time::parse_epoch;
use nivid::{ClockMode, Id, Layout, Result, Snowflake, Store};

use crate::support::ms;

/// The settings of each kind and mode that the general scenarios run on.
pub(crate) const KINDS: [&str; 2] = ["snowflake", "snowflake clock=ticker"];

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

/// `settings` is a kind, then `key=value` pairs. Spans are in milliseconds.
pub(crate) fn open(settings: &str, store: impl Store) -> Result<Box<dyn Subject>> {
    let mut words = settings.split_whitespace();
    let kind = words.next().unwrap();
    let pairs = words.map(|pair| pair.split_once('=').unwrap()).collect();
    match kind {
        "snowflake" => Ok(Box::new(open_snowflake(pairs, store)?)),
        _ => panic!("no kind {kind}"),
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
