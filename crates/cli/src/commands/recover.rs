use std::io::{self, Write};

use nivid::recover::{PauseReport, Recover, Recovering, Resumed};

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
        let is_about_keys = self.key.is_some() || self.new_keys.is_some();
        let recover = Recover {
            skip: self.skip,
            nothing_lost: self.nothing_lost,
            new: self.new,
            key: self.key,
            new_keys: self.new_keys,
            all_new: self.all_new,
            gone: self.gone.gone,
        };
        let answer = recover.run(&global.nivid()?)?;
        match &answer {
            _ if global.json => out.json_line(&answer)?,
            Recovering::Report(report) => write_report(report, out)?,
            Recovering::Done(done) => write_outcome(done, is_about_keys, out)?,
        }
        match answer {
            Recovering::Report(report) if report.needs_action => Err(Failure::Finding),
            _ => Ok(()),
        }
    }
}

fn write_report(report: &PauseReport, out: &mut Output) -> io::Result<()> {
    out.row("Store", &report.status.store.location)?;
    out.row("Paused", report.pause.as_deref().unwrap_or("no"))?;
    if !report.waiting.is_empty() {
        out.row("Waiting", report.waiting.join(", "))?;
    }
    for holder in &report.silent {
        let remedy = "may hold blocks; stop it, and only if it is dead, add --gone";
        out.row("Silent", format_args!("{holder} {remedy} {holder}"))?;
    }
    if report.needs_action {
        write_generators(&report.status, out)?;
    }
    if !report.ways_on.is_empty() {
        writeln!(out)?;
    }
    (report.ways_on.iter()).try_for_each(|way| out.row("Way on", way))
}

fn write_outcome(done: &Resumed, is_about_keys: bool, out: &mut Output) -> io::Result<()> {
    match done.resumed.join(", ") {
        _ if !done.was_paused => writeln!(out, "The store is not paused, so nothing was changed.")?,
        names if names.is_empty() && is_about_keys => writeln!(
            out,
            "The declaration is stored. The generator is still paused."
        )?,
        names if names.is_empty() => out.row("Resumed", "the store")?,
        names => out.row("Resumed", names)?,
    }
    if let Some(time) = &done.snowflakes_from {
        out.row("Snowflakes", format_args!("claim node IDs again at {time}"))?;
    }
    (done.findings.iter()).try_for_each(|finding| out.row("Finding", finding))
}
