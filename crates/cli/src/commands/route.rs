use std::io::{self, IsTerminal, Write};

use nivid::layout::Place;
use nivid::{Encoding, Error, Id, Layout, Result, Router, Shards};
use nivid_service::Kind;
use serde::Serialize;

use crate::failure::Outcome;
use crate::global::Global;
use crate::input::Lines;
use crate::layout_flags::{Format, LayoutFlags};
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
    /// The IDs [default: one a line from stdin]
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
    flags: LayoutFlags,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Subject<'a> {
    Id(Id),
    Key(&'a str),
}

#[derive(Serialize)]
struct Answer<'a> {
    #[serde(flatten)]
    subject: Subject<'a>,
    shard: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    database: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    table: Option<u64>,
}

impl Args {
    pub(crate) fn run(self, global: &Global, out: &mut Output) -> Outcome {
        let shards = self.shards()?;
        let (router, layout) = self.router(shards, global)?;
        let answer = |subject: Subject<'_>, place: Place, out: &mut Output| {
            let is_grid = shards.tables().is_some();
            match (global.json, is_grid) {
                (false, false) => writeln!(out, "{}", place.shard),
                (false, true) => writeln!(out, "{} {}", place.database, place.table),
                (true, _) => out.json_line(&Answer {
                    subject,
                    shard: place.shard,
                    database: is_grid.then_some(place.database),
                    table: is_grid.then_some(place.table),
                }),
            }
        };
        if !self.key.is_empty() {
            for key in &self.key {
                if key.is_empty() {
                    return Err(
                        Error::invalid("--key is empty; give what chooses the shard").into(),
                    );
                }
                answer(Subject::Key(key), router.route_key(key)?, out)?;
            }
            return Ok(());
        }

        if let Some(warning) = router.skew() {
            log::line("warning", &warning);
        }
        let read = |text: &str| -> Result<Id> {
            let id = self.encoding.parse(text)?;
            // An ID that does not fit is another layout's, and its shard here would be wrong.
            layout.as_ref().map(|it| it.decode(id)).transpose()?;
            Ok(id)
        };
        if !self.ids.is_empty() && self.ids != ["-"] {
            for text in &self.ids {
                let id = read(text)?;
                answer(Subject::Id(id), router.route(id), out)?;
            }
            return Ok(());
        }
        if io::stdin().is_terminal() {
            log::line("note", "reading IDs, one a line; end with Ctrl-D");
        }
        let mut lines = Lines::stdin();
        while let Some(line) = lines.next_line()? {
            let id = read(line.text).map_err(|error| line.blame(error))?;
            answer(Subject::Id(id), router.route(id), out)?;
            if lines.may_block() {
                out.flush()?;
            }
        }
        Ok(())
    }

    fn shards(&self) -> Result<Shards> {
        let shards = self.shards.parse::<Shards>();
        let shards = shards.map_err(|error| error.context("--shards"))?;
        match (self.interleave, shards.tables()) {
            (false, _) => Ok(shards),
            (true, Some(_)) => Ok(shards.interleaved()),
            (true, None) => Err(Error::invalid(format!(
                "--interleave needs databases and tables; write --shards as in 4x16, not {shards}"
            ))),
        }
    }

    /// The router, and the layout of its IDs if they have one.
    fn router(&self, shards: Shards, global: &Global) -> Result<(Router, Option<Layout>)> {
        let chosen = match self.flags.format_or_default(global)? {
            Format::Bits(chosen) => chosen,
            Format::Counter(_) => return Ok((Router::modulo(shards), None)),
            Format::Serial(_, name) => return Err(not_integers(&name)),
            Format::Standard(kind, name) => {
                return Err(not_integers(name.as_deref().unwrap_or(kind.name())));
            }
        };
        let Some(name) = &chosen.generator else {
            let router = Router::new(&chosen.layout, shards)?.hash_keys(self.hash_keys);
            return Ok((router, Some(chosen.layout)));
        };
        let generator = global.settings()?.generator(Some(name))?;
        let router = match generator.kind() {
            Kind::Snowflake(snowflake) => snowflake.builder().router(shards)?,
            _ => Router::new(&chosen.layout, shards)?,
        };
        Ok((router, generator.layout().cloned()))
    }
}

fn not_integers(name: &str) -> Error {
    Error::invalid(format!(
        "the IDs of `{name}` are text, and only integers have a shard; \
         name a Snowflake or a counter with --generator"
    ))
}
