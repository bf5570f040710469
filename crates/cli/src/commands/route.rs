use std::io::Write;

use nivid::Encoding;
use nivid::config::Scope;
use nivid::query::{Route, Routed};
use serde_json::Value;

use crate::failure::Outcome;
use crate::global::Global;
use crate::input::{AppendFlag, ColumnFlags, means_stdin};
use crate::layout_flags::LayoutFlags;
use crate::log;
use crate::output::Output;

/// Print the shard of each ID, or of a key
///
/// The shard is the ID's shard field, or the whole ID if it has none, modulo the count.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  nivid route --layout sharded --shards 4x16 < ids.txt\n  \
                        nivid route --layout sharded --shards 4x16 --key 1001"
)]
pub(crate) struct Args {
    /// The IDs [default: a list or table from stdin]
    #[arg(value_name = "ID", allow_negative_numbers = true)]
    ids: Vec<String>,

    /// How many: a count such as 16, or databases by tables such as 4x16
    #[arg(long, value_name = "N|DxT", allow_negative_numbers = true)]
    shards: String,

    /// Deal the shards round the databases, instead of filling one after another
    #[arg(long)]
    interleave: bool,

    /// Route a key, as given to `gen`, instead of IDs; may be repeated
    #[arg(long, conflicts_with = "ids", allow_negative_numbers = true)]
    key: Vec<String>,

    /// The IDs were issued with hash_keys = true; a generator's settings say so themselves
    #[arg(long, requires = "layout", conflicts_with = "generator")]
    hash_keys: bool,

    /// How the IDs are written: decimal, hex or base32
    #[arg(long, default_value = "decimal")]
    encoding: Encoding,

    #[command(flatten)]
    append: AppendFlag,

    #[command(flatten)]
    column: ColumnFlags,

    #[command(flatten)]
    flags: LayoutFlags,
}

impl Args {
    pub(crate) fn run(self, global: &Global, out: &mut Output) -> Outcome {
        let reads_stdin = means_stdin(&self.ids) && self.key.is_empty();
        let appends = self.append.is_on(reads_stdin, global)?;
        let route = Route {
            shards: self.shards,
            interleave: self.interleave,
            hash_keys: self.hash_keys,
            encoding: Some(self.encoding.to_string()),
            choice: self.flags.choice(),
        };
        let routing = route.routing(Scope::all(&self.flags.settings(global)?))?;
        let write = |routed: Routed, out: &mut Output| -> Outcome {
            match routed.database.zip(routed.table) {
                _ if global.json => out.json_line(&routed)?,
                Some((database, table)) => writeln!(out, "{database} {table}")?,
                None => writeln!(out, "{}", routed.shard)?,
            }
            Ok(())
        };
        if !self.key.is_empty() {
            let mut keys = self.key.iter();
            return keys.try_for_each(|key| write(routing.key(key)?, out));
        }
        if let Some(warning) = routing.skew() {
            log::line("warning", &warning);
        }
        if appends {
            let rows = self.column.ids_on_stdin()?;
            let mut has_tables = false;
            rows.preview(|text, _| {
                has_tables = routing.id(text)?.table.is_some();
                Ok(())
            })?;
            let names: &[_] = if has_tables {
                &["database", "table"]
            } else {
                &["shard"]
            };
            let appender = rows.appender(names)?;
            return rows.append_to_each(appender, out, |text, _| {
                let routed = routing.id(text)?;
                Ok(
                    match routed.database.zip(routed.table).filter(|_| has_tables) {
                        Some((database, table)) => vec![database.into(), table.into()],
                        None => vec![Value::from(routed.shard)],
                    },
                )
            });
        }
        self.column
            .for_each_id(&self.ids, global, out, |text, out| {
                write(routing.id(text)?, out)
            })
    }
}
