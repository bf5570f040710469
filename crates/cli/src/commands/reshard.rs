use std::io::Write;

use comfy_table::{Table, presets};
use nivid::config::Scope;
use nivid::query::{Reshard, Resharding};
use nivid::shards::percent;

use crate::failure::Outcome;
use crate::global::Global;
use crate::layout_flags::LayoutFlags;
use crate::log;
use crate::output::Output;

/// Print the plan for growing to more shards: which rows go where, and the SQL that selects them
///
/// It moves no row, and changes no setting.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  nivid reshard orders --to 4x16\n  \
                        nivid reshard --layout sharded --from 4x8 --to 4x16 --interleave")]
pub(crate) struct Args {
    /// The generator [default: the only one in the settings]
    #[arg(conflicts_with_all = ["layout", "epoch", "tick", "generator"])]
    name: Option<String>,

    /// The new count, such as 64 or 4x16
    #[arg(long, value_name = "N|DxT", allow_negative_numbers = true)]
    to: String,

    /// Today's count [default: the generator's `shards` setting, with its names]
    #[arg(
        long,
        value_name = "N|DxT",
        alias = "shards",
        allow_negative_numbers = true
    )]
    from: Option<String>,

    /// Interleave the new shards, and those of --from [default: as in the setting]
    #[arg(long)]
    interleave: bool,

    /// The column of the IDs [default: id]
    #[arg(long, value_name = "COLUMN", alias = "column")]
    sql: Option<String>,

    /// Print only a line for each part that moves, for a script: from, to, and the condition
    #[arg(long)]
    moves: bool,

    #[command(flatten)]
    flags: LayoutFlags,
}

impl Args {
    pub(crate) fn run(self, global: &Global, out: &mut Output) -> Outcome {
        let mut choice = self.flags.choice();
        choice.generator = self.name.or(choice.generator);
        let reshard = Reshard {
            from: self.from,
            to: self.to,
            interleave: self.interleave,
            sql: self.sql,
            choice,
        };
        let plan = reshard.run(Scope::all(&self.flags.settings(global)?))?;
        match global.json {
            true => out.json_line(&plan)?,
            false if self.moves => {
                for part in plan.parts.iter().filter(|part| part.moves) {
                    writeln!(out, "{} {} {}", part.from, part.to, part.sql)?;
                }
            }
            false => write_plan(&plan, out)?,
        }
        out.flush()?;
        for note in &plan.notes {
            log::line("note", note);
        }
        Ok(())
    }
}

fn write_plan(plan: &Resharding, out: &mut Output) -> Outcome {
    writeln!(
        out,
        "From {} to {}{}, {} of rows change table and {} change database.\n",
        plan.from,
        plan.to,
        if plan.interleave { ", interleaved" } else { "" },
        percent(plan.share_changing_table),
        percent(plan.share_changing_database)
    )?;
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    table.set_header(["FROM", "TO", "ROWS", "WHERE"]);
    for part in &plan.parts {
        let fate = match (part.moves, part.changes_database) {
            (false, _) => "stay",
            (true, false) => "change table",
            (true, true) => "change database",
        };
        table.add_row([
            &part.from.to_string(),
            &part.to.to_string(),
            fate,
            &part.sql,
        ]);
    }
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    Ok(writeln!(out, "{}", table.trim_fmt())?)
}
