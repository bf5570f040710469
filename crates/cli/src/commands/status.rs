use std::io::{self, Write};

use nivid::report::{
    CountReport, GeneratorReport, Headroom, PoolReport, ScriptReport, Status, StoreReport,
};
use nivid::{Error, Nivid, Result};

use crate::failure::{Failure, Outcome};
use crate::global::{Global, advise_on_shards};
use crate::output::Output;

/// Show the store, and each generator's holders and headroom
///
/// It changes no record, and exits 1 if something needs attention.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Show this key's count, in each generator with per_key
    #[arg(long, value_name = "K", allow_hyphen_values = true)]
    key: Option<String>,
}

impl Args {
    pub(crate) fn run(self, global: &Global, out: &mut Output) -> Outcome {
        let nivid = global.nivid()?;
        advise_on_shards(nivid.settings());
        let mut status = nivid.status()?;
        if let Some(key) = &self.key {
            narrow_to_key(&mut status, &nivid, key)?;
        }
        if let Err(error) = nivid_server::check_settings(nivid.settings()) {
            let finding = format!("a server would not start: {}", error.message());
            status.findings.push(finding);
        }
        if global.json {
            out.json_line(&status)?;
        } else {
            write_store(&status.store, out)?;
            write_generators(&status, out)?;
            if !status.findings.is_empty() {
                writeln!(out)?;
            }
            for finding in &status.findings {
                out.row("Finding", finding)?;
            }
        }
        if status.findings.is_empty() {
            Ok(())
        } else {
            Err(Failure::Finding)
        }
    }
}

/// Leaves the generators that count keys, each with the count and the findings of `key`.
fn narrow_to_key(status: &mut Status, nivid: &Nivid, key: &str) -> Result<()> {
    let generators = std::mem::take(&mut status.generators);
    for GeneratorReport { name, headroom, .. } in generators {
        let of_name = format!("{name}: ");
        status.findings.retain(|it| !it.starts_with(&of_name));
        if matches!(headroom, Some(Headroom::Count(count)) if count.keys.is_some()) {
            let (report, findings) = nivid.generator_admin(&name)?.key(key)?.status()?;
            status.generators.push(report);
            status
                .findings
                .extend(findings.iter().map(|it| format!("{of_name}{it}")));
        }
    }
    match status.generators.is_empty() && status.findings.is_empty() {
        true => Err(Error::invalid("no generator has per_key; leave out --key")),
        false => Ok(()),
    }
}

fn write_store(store: &StoreReport, out: &mut Output) -> io::Result<()> {
    out.row("Store", &store.location)?;
    out.row("Store ID", store.id.as_deref().unwrap_or("none yet"))?;
    let reason = &store.durability_reason;
    out.row("Durability", format_args!("{}: {reason}", store.durability))?;
    out.row("Failover", &store.failover)?;
    for (label, value) in [("Paused", &store.pause), ("Moved to", &store.moved_to)] {
        value.iter().try_for_each(|value| out.row(label, value))?;
    }
    if let Some(skew_ms) = store.skew_ms {
        out.row("Clock", format_args!("{skew_ms:+} ms from the store's"))?;
    }
    Ok(())
}

pub(super) fn write_generators(status: &Status, out: &mut Output) -> io::Result<()> {
    (status.generators.iter()).try_for_each(|generator| write_generator(generator, out))
}

fn write_generator(generator: &GeneratorReport, out: &mut Output) -> io::Result<()> {
    writeln!(out)?;
    out.row("Generator", &generator.name)?;
    out.row("Kind", generator.kind)?;
    match &generator.headroom {
        Some(Headroom::Pool(pool)) => write_pool(pool, out)?,
        Some(Headroom::Count(count)) => write_count(count, out)?,
        Some(Headroom::Script(script)) => write_script(script, out)?,
        None => {}
    }
    (generator.holders.iter()).try_for_each(|holder| out.row("Holder", holder))
}

fn write_pool(pool: &PoolReport, out: &mut Output) -> io::Result<()> {
    out.row("Layout", &pool.layout)?;
    out.row("End", &pool.end)?;
    if let Some(floor) = &pool.floor {
        out.row("Floor", floor)?;
    }
    let (free, all) = (pool.free_node_ids, pool.node_ids);
    out.row("Node IDs", format_args!("{free} of {all} free"))
}

fn write_script(script: &ScriptReport, out: &mut Output) -> io::Result<()> {
    out.row("Tag", &script.tag)?;
    out.row("Stride", script.stride)?;
    out.row("End", &script.end)?;
    script.servers.iter().try_for_each(|server| {
        let state = match server.skew_ms {
            Some(skew_ms) if server.usable => format!("our clock {skew_ms:+} ms from its own"),
            _ => "not usable".to_owned(),
        };
        let (location, offset) = (&server.location, server.offset);
        out.row(
            "Server",
            format_args!("offset {offset}: {location}, {state}"),
        )
    })
}

fn write_count(count: &CountReport, out: &mut Output) -> io::Result<()> {
    for (label, value) in [
        ("Template", &count.template),
        ("Zone", &count.zone),
        ("Period", &count.period),
        ("Key", &count.key),
        ("Next", &count.next.map(|next| next.to_string())),
    ] {
        value.iter().try_for_each(|value| out.row(label, value))?;
    }
    if let Some((keys, limit)) = count.keys.zip(count.max_keys) {
        return out.row("Keys", format_args!("{keys} of {limit} used"));
    }
    let (left, all) = (count.remaining, count.capacity);
    out.row("Numbers", format_args!("{left} of {all} left"))
}
