use std::fmt::Arguments;
use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use nivid::time::{DateOrder, TimeParser, format_time};
use nivid::{Backfill, Encoding, Error, ErrorKind, Node, Rehearsed, Result};
use serde_json::json;

use crate::failure::Outcome;
use crate::global::Global;
use crate::input::{AppendFlag, Bookmark, ColumnFlags, Rows};
use crate::issuing::{check_key, id_frame};
use crate::output::Output;
use crate::{log, signals};

/// Print a reserved ID for each time on stdin, to give old rows IDs of their own age
///
/// The times must be sorted, one a line. Line N of the output belongs to line N of the input. In a
/// layout with a shard field, each row needs a key in another column.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  nivid backfill orders --node 1023 --dry-run < created_at.txt\n  \
                        nivid backfill orders --node 1023 < created_at.txt"
)]
pub(crate) struct Args {
    /// The generator [default: the only one in the settings, or snowflake if they have none]
    name: Option<String>,

    /// A node ID that has issued nothing since the first row's time, in Nivid or in the generator
    /// before it. One that `raise` has seen is refused
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    node: u64,

    /// Check every row and the node ID, but store nothing and print no ID
    #[arg(long)]
    dry_run: bool,

    /// One key for every row, in a layout with a shard field
    #[arg(long, allow_negative_numbers = true)]
    key: Option<String>,

    /// The column of the keys: its header, or its number from 1 [default: the one called key or
    /// shard_key, or the only other one]
    #[arg(long, value_name = "C", conflicts_with = "key")]
    key_column: Option<String>,

    /// How to read a date such as 03/04/2026: dmy or mdy
    #[arg(long, value_name = "ORDER")]
    date_order: Option<DateOrder>,

    /// The zone of times without an offset, such as Asia/Shanghai [default: UTC]
    #[arg(long, allow_hyphen_values = true)]
    zone: Option<String>,

    /// How to write the IDs: decimal, hex or base32
    #[arg(long, default_value = "decimal")]
    encoding: Encoding,

    #[command(flatten)]
    append: AppendFlag,

    #[command(flatten)]
    column: ColumnFlags,
}

impl Args {
    pub(crate) fn run(self, global: &Global, out: &mut Output) -> Outcome {
        let settings = global.settings()?;
        let chosen = settings.generator(self.name.as_deref())?;
        let builder = chosen.snowflake()?.clone().node(Node::Pinned(self.node));
        if self.key.is_some() {
            check_key(chosen, self.key.as_deref())?;
        }
        let has_keys = self.key.is_none() && chosen.needs_key();
        if self.key_column.is_some() && !has_keys {
            let problem =
                "the layout has no shard field, so a row has no key; leave out --key-column";
            return Err(Error::invalid(problem).into());
        }
        let times = TimeParser::new(self.zone.as_deref())?.date_order(self.date_order);
        let appends = self.append.is_on(true, global)?;
        builder.validate()?;
        let store = settings.store()?.open()?;
        let keys = has_keys.then_some(self.key_column.as_deref());
        let appender_for = |rows: &Rows| appends.then(|| rows.appender(&["new_id"])).transpose();
        let start = Bookmark::in_stdin();
        let mut rows = self.column.times_on_stdin(keys)?;
        let appender = appender_for(&rows)?;

        // A node ID cannot go over the same times twice, so the rows are tried first. Of a pipe,
        // which cannot be read again, a real run tries only what has arrived.
        let mut rehearsal = builder.clone().rehearse_backfill(Arc::clone(&store))?;
        let mut trial = |time: &str, key: Option<&str>, place: Arguments<'_>| {
            rehearsal.add(times.parse(time)?, key.or(self.key.as_deref()), place);
            Ok(())
        };
        let read = match self.dry_run || start.is_some() {
            true => rows.try_all(appender, &mut trial),
            false => rows.try_arrived(&mut trial),
        };
        match rehearsal.finish().and_then(|all| read.map(|()| all)) {
            Ok(all) if self.dry_run => return self.report(&all, &rows, global, out),
            // The real run finds this loss too, and records it for every other process.
            Err(error) if error.kind() == ErrorKind::StoreWentBack && !self.dry_run => {}
            Err(error) => return Err(error.into()),
            Ok(_) => {}
        }
        if let Some(start) = start {
            drop(rows);
            start.go_back()?;
            rows = self.column.times_on_stdin(keys)?;
        }

        let appender = appender_for(&rows)?;
        let id_for = |backfill: &Shared, time: &str, key: Option<&str>| {
            backfill.id_at(times.parse(time)?, key.or(self.key.as_deref()))
        };
        let backfill = Shared::new(builder.backfill(store)?);
        let shared = backfill.clone();
        signals::close_on_signal(move || drop(shared.close()));
        let ((before, after), mut line) = (id_frame(global), String::new());
        let printed = match appender {
            Some(appender) => rows.append_to_each(appender, out, |time, key| {
                let mut text = String::new();
                self.encoding
                    .encode_into(id_for(&backfill, time, key)?, &mut text);
                Ok(vec![text.into()])
            }),
            None => rows.answer_each(global, out, |time, key, out| {
                before.clone_into(&mut line);
                self.encoding
                    .encode_into(id_for(&backfill, time, key)?, &mut line);
                line.push_str(after);
                Ok(out.write_all(line.as_bytes())?)
            }),
        };
        let closed = backfill.close();
        printed?;
        Ok(closed?)
    }

    /// Says how a dry run went. Stdout gets no text that a script could take for IDs.
    fn report(&self, all: &Rehearsed, rows: &Rows, global: &Global, out: &mut Output) -> Outcome {
        let span = (all.span_unix_ms).map(|(first, last)| (format_time(first), format_time(last)));
        if global.json {
            let (from, to) = span.unzip();
            let report = json!({"dry_run": true, "rows": all.rows, "from": from, "to": to});
            return Ok(out.json_line(&report)?);
        }
        if !rows.summary().is_plain() {
            log::line("note", &format!("read {}", rows.summary()));
        }
        let span = span.map_or(String::new(), |(from, to)| format!(" from {from} to {to}"));
        let (count, node) = (all.rows, self.node);
        let noun = if count == 1 { "row" } else { "rows" };
        let verdict =
            format!("dry run: node {node} would do for {count} {noun}{span}; nothing was reserved");
        log::line("note", &verdict);
        Ok(())
    }
}

/// A backfill that the signal thread can close.
#[derive(Clone)]
struct Shared(Arc<Mutex<Option<Backfill>>>);

impl Shared {
    fn new(backfill: Backfill) -> Self {
        Self(Arc::new(Mutex::new(Some(backfill))))
    }

    fn lock(&self) -> MutexGuard<'_, Option<Backfill>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn id_at(&self, unix_ms: i64, key: Option<&str>) -> Result<nivid::Id> {
        match self.lock().as_mut() {
            Some(backfill) => backfill.id_at(unix_ms, key),
            None => Err(Error::new(ErrorKind::Closed, "interrupted")),
        }
    }

    fn close(&self) -> Result<()> {
        self.lock().take().map_or(Ok(()), Backfill::close)
    }
}
