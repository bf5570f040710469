use std::io::{self, Write};

use nivid::Nivid;
use nivid::admin::{Recovered, Recovery, StoreAdmin};
use nivid::report::{HolderReport, Status};
use nivid::time::format_time;
use serde_json::json;

use super::status::write_generators;
use crate::failure::{Failure, Outcome};
use crate::global::Global;
use crate::issuing::GoneFlag;
use crate::output::Output;

/// Say why the store is paused and how to go on, or end the pause
///
/// Without a flag it changes no count, and exits 1 while a generator waits for you.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("way"))]
pub(crate) struct Args {
    /// Every paused count goes on N above the highest that is known
    #[arg(long, group = "way", value_name = "N", allow_negative_numbers = true)]
    skip: Option<u64>,

    /// No write was lost: a volume was moved, or the switchover was clean
    #[arg(long, group = "way")]
    nothing_lost: bool,

    /// This counter or serial was never used, or this Snowflake has lost no backfill
    #[arg(long, group = "way", value_name = "NAME")]
    new: Option<String>,

    /// With --new: only this key was never used, or for a serial not in the present period
    #[arg(long, value_name = "K", requires = "new", conflicts_with_all = ["skip", "nothing_lost", "new_keys", "all_new"], allow_hyphen_values = true)]
    key: Option<String>,

    /// Every key of this generator that the store has no record of is new, now and later
    #[arg(long, group = "way", value_name = "NAME")]
    new_keys: Option<String>,

    /// As --new, for every counter and serial that the store has no record of, now and later
    #[arg(long, group = "way")]
    all_new: bool,

    #[command(flatten)]
    gone: GoneFlag,
}

impl Args {
    pub(crate) fn run(self, global: &Global, out: &mut Output) -> Outcome {
        let nivid = global.nivid()?;
        let admin = self.gone.apply(nivid.store_admin()?, StoreAdmin::gone);
        let recovered = match (self.skip, &self.new, &self.new_keys) {
            (Some(numbers), ..) => admin.skip(numbers)?,
            (_, Some(name), _) if self.key.is_none() => admin.declare_new(Some(name))?,
            (_, Some(name), _) | (.., Some(name)) => {
                admin.declare_new_keys(name, self.key.as_deref())?
            }
            _ if self.all_new => admin.declare_new(None)?,
            _ if self.nothing_lost => admin.nothing_lost()?,
            _ => return report(&admin.recovery()?, &nivid, global, out),
        };
        let is_about_keys = self.key.is_some() || self.new_keys.is_some();
        Ok(write_outcome(
            &recovered,
            is_about_keys,
            &nivid.status()?,
            global,
            out,
        )?)
    }
}

fn report(recovery: &Recovery, nivid: &Nivid, global: &Global, out: &mut Output) -> Outcome {
    let status = nivid.status()?;
    let needs_action = recovery
        .pause
        .as_ref()
        .is_some_and(|it| it.retry_after().is_none());
    let (pause, ways) = (
        recovery.pause.as_ref().map(|it| it.message()),
        ways_on(recovery, needs_action),
    );
    let silent: Vec<HolderReport> = recovery.silent.iter().cloned().map(Into::into).collect();
    if global.json {
        out.json_line(&json!({
            "pause": pause,
            "writes_lost": recovery.is_proven,
            "waiting": recovery.waiting,
            "doubts_new_keys": recovery.doubts_new_keys,
            "silent": silent,
            "suggested_skip": recovery.suggested_skip,
            "ways_on": ways,
            "generators": status.generators,
        }))?;
    } else {
        out.row("Store", &status.store.location)?;
        out.row("Paused", pause.unwrap_or("no"))?;
        if !recovery.waiting.is_empty() {
            out.row("Waiting", recovery.waiting.join(", "))?;
        }
        for holder in &recovery.silent {
            let remedy = "may hold blocks; stop it, and only if it is dead, add --gone";
            out.row("Silent", format_args!("{holder} {remedy} {holder}"))?;
        }
        if needs_action {
            write_generators(&status, out)?;
        }
        if !ways.is_empty() {
            writeln!(out)?;
        }
        ways.iter().try_for_each(|way| out.row("Way on", way))?;
    }
    if needs_action {
        Err(Failure::Finding)
    } else {
        Ok(())
    }
}

fn ways_on(recovery: &Recovery, needs_action: bool) -> Vec<String> {
    let mut ways = Vec::new();
    if recovery.is_empty {
        ways.push("Check the store's address, and restore a backup if there is one.".to_owned());
        ways.push(
            "Without one, `nivid recover --skip 0` starts it again. Then `nivid raise` each counter \
             and serial above all that it issued."
                .to_owned(),
        );
    } else if needs_action {
        ways.push(format!(
            "`nivid recover --skip {}` covers a few blocks for each process, at its last pace. The \
             store cannot know what it lost: if any count may have gone further since the store's \
             last good state, give a larger number. If you have recovered from the same backup \
             before, add all that was skipped and issued since.",
            recovery.suggested_skip.unwrap_or(0)
        ));
        ways.push(
            "`nivid raise NAME --above-all FILE`, with every ID that it issued, ends the pause of one \
             generator, and wastes no numbers."
                .to_owned(),
        );
    }
    if recovery.pause.is_some() && recovery.can_be_false_alarm {
        ways.push(
            "`nivid recover --nothing-lost`, only if this store has every write and no other copy \
             of it is in use, as after a moved volume or a clean switchover."
                .to_owned(),
        );
    }
    if recovery.doubts_new_names {
        ways.push(
            "A counter or serial that was first used after the last good state has no record. It \
             stays refused until `nivid raise NAME`, or `nivid recover --new NAME` if it was never \
             used. Backfills wait for `nivid raise NAME --above-all`."
                .to_owned(),
        );
    }
    ways.extend(recovery.doubts_new_keys.iter().map(|name| {
        format!(
            "A key of {name} that was first used after the last good state has no record, and is \
             refused. `nivid raise {name}` each such key, and then run `nivid recover --new-keys \
             {name}` to take new keys again."
        )
    }));
    ways
}

fn write_outcome(
    recovered: &Recovered,
    is_about_keys: bool,
    status: &Status,
    global: &Global,
    out: &mut Output,
) -> io::Result<()> {
    let snowflakes_from = recovered.snowflakes_from_unix_ms.map(format_time);
    if global.json {
        return out.json_line(&json!({
            "was_paused": recovered.was_paused,
            "resumed": recovered.resumed,
            "snowflakes_from": snowflakes_from,
            "findings": status.findings,
        }));
    }
    match recovered.resumed.join(", ") {
        _ if !recovered.was_paused => {
            writeln!(out, "The store is not paused, so nothing was changed.")?
        }
        names if names.is_empty() && is_about_keys => writeln!(
            out,
            "The declaration is stored. The generator is still paused."
        )?,
        names if names.is_empty() => out.row("Resumed", "the store")?,
        names => out.row("Resumed", names)?,
    }
    if let Some(time) = snowflakes_from {
        out.row("Snowflakes", format_args!("claim node IDs again at {time}"))?;
    }
    (status.findings.iter()).try_for_each(|finding| out.row("Finding", finding))
}
