//! How often a generator that nobody calls wakes a thread.

use std::thread::sleep;
use std::time::Duration;

use anyhow::{Result, bail};
use nivid::ClockMode;
use nix::sys::resource::{UsageWho, getrusage};

use super::Section;
use crate::report::{Figure, Report, Target};
use crate::{peers, process};

pub const SECTION: Section = Section {
    name: "idle",
    about: "context switches a second in background threads, after one ID",
    run,
    child: Some(child),
};

const SETTLE: Duration = Duration::from_millis(500);
const WATCH: Duration = Duration::from_secs(4);
/// No renewal of this lease falls due while we watch, so every wake-up is one too many.
const LONG_LEASE: Duration = Duration::from_secs(60);

fn run(report: &mut Report) -> Result<()> {
    let start =
        |arguments: &[&str]| -> Result<_> { Ok(process::child(SECTION.name, arguments)?.spawn()?) };
    let ferroid = start(&["ferroid"])?;
    let mut ours = Vec::new();
    for clock in ["exact", "ticker"] {
        ours.push((clock, start(&[clock, "long"])?, start(&[clock, "default"])?));
    }
    for (clock, long, default) in ours {
        let ([between], [with]) = (
            process::numbers_from(long)?,
            process::numbers_from(default)?,
        );
        let what = format!("{clock}: between renewals");
        report.absolute(&what, "/s", between, Target::AtMost(0.0));
        report.context(&format!("{clock}: with a renewal a second"), "/s", with);
    }
    let (name, [value]) = ("ferroid", process::numbers_from(ferroid)?);
    report.peers("/s", &[Figure { name, value }]);
    Ok(())
}

fn child(arguments: &[&str]) -> Result<()> {
    let (mut builder, lease) = match *arguments {
        ["ferroid"] => {
            let ids = peers::ferroid();
            peers::ferroid_id(&ids);
            return watch();
        }
        ["exact", lease] => (peers::builder(ClockMode::Exact), lease),
        ["ticker", lease] => (peers::builder(ClockMode::Ticker), lease),
        _ => bail!("unknown arguments {arguments:?}"),
    };
    if lease == "long" {
        builder = builder.lease(LONG_LEASE);
    }
    let store = process::scratch()?;
    let ids = peers::nivid(builder, &store)?;
    ids.next_id()?;
    watch()
}

fn watch() -> Result<()> {
    sleep(SETTLE);
    let before = background_switches()?;
    sleep(WATCH);
    let switches = background_switches()? - before;
    println!("{}", switches as f64 / WATCH.as_secs_f64());
    Ok(())
}

/// How often the other threads went to sleep, those that have ended included.
fn background_switches() -> Result<i64> {
    let switches = |who| getrusage(who).map(|usage| usage.voluntary_context_switches());
    Ok(switches(UsageWho::RUSAGE_SELF)? - switches(UsageWho::RUSAGE_THREAD)?)
}
