use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use nivid::time::{DateOrder, TimeParser};
use nivid::{Backfill, Encoding, Error, ErrorKind, MemoryStore, Node, Result};

use crate::failure::Outcome;
use crate::global::Global;
use crate::input::{AppendFlag, ColumnFlags};
use crate::issuing::{check_key, id_frame};
use crate::output::Output;
use crate::signals;

/// Print a reserved ID for each time on stdin, to give old rows IDs of their own age
///
/// The times must be sorted, one a line. Line N of the output belongs to line N of the input. In a
/// layout with a shard field, each row needs a key in another column.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  nivid backfill orders --node 1023 < created_at.txt")]
pub(crate) struct Args {
    /// The generator [default: the only one in the settings, or snowflake if they have none]
    name: Option<String>,

    /// A node ID that has issued nothing since the first row's time, in Nivid or in the generator
    /// before it. One that `raise` has seen is refused
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    node: u64,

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
        let rows = self
            .column
            .times_on_stdin(has_keys.then_some(self.key_column.as_deref()))?;
        let appender = appends.then(|| rows.appender(&["new_id"])).transpose()?;
        let id_for = |backfill: &Shared, time: &str, key: Option<&str>| {
            backfill.id_at(times.parse(time)?, key.or(self.key.as_deref()))
        };

        // A node ID cannot go over the same times twice, so the first rows are tried in memory.
        let rehearsal = Shared::new(builder.clone().backfill(MemoryStore::new())?);
        rows.preview(|time, key| id_for(&rehearsal, time, key).map(drop))?;
        rehearsal.close()?;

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
