//! What a Snowflake ID costs.

use anyhow::Result;
use nivid::{ClockMode, Snowflake};

use super::Section;
use crate::bursts::{Contestant, race};
use crate::report::{Report, Target};
use crate::{peers, process};

pub const SECTION: Section = Section {
    name: "calls",
    about: "time per Snowflake ID, in bursts that do not fill a tick",
    run,
    child: None,
};

fn run(report: &mut Report) -> Result<()> {
    let store = process::scratch()?;
    let exact = peers::nivid(peers::builder(ClockMode::Exact), &store)?;
    let mut compare = |what, threads, contestants: &[Contestant<'_>], ratio| -> Result<()> {
        let times = race(threads, contestants)?;
        let target = Target::AtMost(ratio);
        report.versus(what, "ns", times[0].value, &times[1..], target);
        Ok(())
    };

    let (snowflaked, snowflake_me, snowid) = (
        peers::snowflaked(),
        peers::snowflake_me()?,
        peers::snowid()?,
    );
    let clock_readers = [
        next_id(&exact),
        Contestant::single("snowflaked", || snowflaked.generate::<u64>()),
        Contestant::single("snowflake_me", || snowflake_me.next_id().expect("an ID")),
        Contestant::single("snowid", || snowid.generate()),
    ];
    compare("next_id, exact clock", 1, &clock_readers, 0.5)?;

    let ticker = peers::nivid(peers::builder(ClockMode::Ticker), &store)?;
    let ferroid = peers::ferroid();
    let tickers = [
        next_id(&ticker),
        Contestant::single("ferroid", || peers::ferroid_id(&ferroid)),
    ];
    compare("next_id, ticker, one thread", 1, &tickers, 0.8)?;
    compare("next_id, ticker, two threads", 2, &tickers, 0.9)
}

fn next_id(ids: &Snowflake) -> Contestant<'_> {
    Contestant::single("nivid", move || ids.next_id().expect("an ID"))
}
