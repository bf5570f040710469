use std::io::Write;

use nivid::config::ClientSettings;
use nivid::{Encoding, PublicIds, Result};
use serde_json::json;

use crate::failure::Outcome;
use crate::global::Global;
use crate::input::{AppendFlag, ColumnFlags, means_stdin};
use crate::log;
use crate::output::Output;

/// Print each ID as short text that shows no order, time or volume, or turn that back
///
/// The first use makes a key and keeps it in the store. This is not access control.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  nivid public orders 1050118621198921728\n  \
                        nivid public orders --reverse < texts.txt\n  \
                        nivid public orders --append < orders.csv"
)]
pub(crate) struct Args {
    /// The generator: a Snowflake or a counter
    name: String,

    /// The IDs, or with --reverse the texts [default: a list or table from stdin]
    #[arg(value_name = "ID", allow_negative_numbers = true)]
    ids: Vec<String>,

    /// Turn public texts back into IDs
    #[arg(long)]
    reverse: bool,

    /// How the IDs are written: decimal, hex or base32
    #[arg(long, default_value = "decimal")]
    encoding: Encoding,

    /// Make a key although the store may have lost one, and so give up every text made with that
    #[arg(long, conflicts_with_all = ["ids", "reverse", "append"])]
    new_key: bool,

    #[command(flatten)]
    append: AppendFlag,

    #[command(flatten)]
    column: ColumnFlags,
}

impl Args {
    pub(crate) fn run(self, global: &Global, out: &mut Output) -> Outcome {
        let appends = self.append.is_on(means_stdin(&self.ids), global)?;
        let mut nivid = global.nivid()?;
        if global.store.is_some() || self.new_key {
            nivid = nivid.with_client(ClientSettings::default());
        }
        let public = nivid.public_ids(&self.name)?;
        if self.new_key {
            return self.make_key(&public, global, out);
        }
        if appends {
            let rows = self.column.ids_on_stdin()?;
            let column = if self.reverse {
                "internal_id"
            } else {
                "public_id"
            };
            let appender = rows.appender(&[column])?;
            return rows.append_to_each(appender, out, |given, _| {
                Ok(vec![self.convert(&public, given)?.into()])
            });
        }
        (self.column).for_each_id(&self.ids, global, out, |given, out| {
            let answer = self.convert(&public, given)?;
            if !global.json {
                return Ok(writeln!(out, "{answer}")?);
            }
            // The way back gives what was typed in its canonical form.
            let canonical = self.convert_as(!self.reverse, &public, &answer)?;
            let (id, text) = match self.reverse {
                true => (answer, canonical),
                false => (canonical, answer),
            };
            Ok(out.json_line(&json!({"id": id, "public_id": text}))?)
        })
    }

    fn convert(&self, public: &PublicIds, given: &str) -> Result<String> {
        self.convert_as(self.reverse, public, given)
    }

    fn convert_as(&self, reverse: bool, public: &PublicIds, given: &str) -> Result<String> {
        match reverse {
            true => Ok(self.encoding.encode(public.decode(given)?)),
            false => public.encode(self.encoding.parse(given)?),
        }
    }

    fn make_key(&self, public: &PublicIds, global: &Global, out: &mut Output) -> Outcome {
        let (name, is_made) = (&self.name, public.new_key()?);
        if global.json {
            return Ok(out.json_line(&json!({"generator": name, "made": is_made}))?);
        }
        let note = match is_made {
            true => format!(
                "made a key for {name}; back up the store, and restart any process that had an \
                 earlier key"
            ),
            false => format!("{name} has a key, which is kept"),
        };
        log::line("note", &note);
        Ok(())
    }
}
