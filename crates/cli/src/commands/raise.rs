use std::iter;
use std::path::PathBuf;

use nivid::admin::Holder;
use nivid::layout::Decoded;
use nivid::time::format_time;
use nivid::{Encoding, Error, Result};
use nivid_audit::read::Wanted;
use nivid_service::query::now_unix_ms;
use nivid_service::{
    CounterSettings, HolderReport, Kind, SerialSettings, Settings, SnowflakeSettings,
};
use serde::Serialize;

use crate::failure::Outcome;
use crate::global::Global;
use crate::input::ColumnFlags;
use crate::issuing::{check_encoding, has_no_records};
use crate::log;
use crate::output::Output;

/// By default a busy generator runs this far ahead, so its last ID needs no `--force`.
const FUTURE_AFTER_MS: i64 = 1000;

/// Keep a generator's new IDs above existing ones, for a migration or after a restore
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("ids").required(true),
    after_help = "Examples:\n  nivid raise orders --above 2006515713438674944\n  \
                  nivid raise invoices --above-all numbers.txt"
)]
pub(crate) struct Args {
    /// The generator
    name: String,

    /// The latest ID that exists
    #[arg(long, group = "ids", value_name = "ID", allow_negative_numbers = true)]
    above: Option<String>,

    /// A list or table of IDs, in any order; - is stdin
    #[arg(long, group = "ids", value_name = "FILE")]
    above_all: Option<PathBuf>,

    /// Accept an ID from the future, though a Snowflake then issues nothing until that time; or
    /// random serials that use up most of their period
    #[arg(long)]
    force: bool,

    /// How integer IDs are written: decimal, hex or base32
    #[arg(long, default_value = "decimal")]
    encoding: Encoding,

    #[command(flatten)]
    column: ColumnFlags,
}

#[derive(Serialize)]
struct Raised<'a> {
    generator: &'a str,
    /// The latest ID that was given.
    above: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    unix_ms: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    time: Option<String>,
    /// How many serials were given: each counts, in its own period.
    #[serde(skip_serializing_if = "Option::is_none")]
    count: Option<u64>,
    holders: Vec<HolderReport>,
}

impl Args {
    pub(crate) fn run(self, global: &Global, out: &mut Output) -> Outcome {
        let settings = global.settings()?;
        let generator = settings.generator_to_repair(&self.name)?;
        check_encoding(&generator, self.encoding)?;
        let raised = match generator.kind() {
            Kind::Snowflake(snowflake) => self.raise_snowflake(snowflake, &settings)?,
            Kind::Counter(counter) => self.raise_counter(counter, &settings)?,
            Kind::Serial(serial) => self.raise_serial(serial, &settings)?,
            Kind::RedisScript(_) | Kind::Standard(_) => {
                return Err(has_no_records(&generator, "raise").into());
            }
        };

        if !raised.holders.is_empty() {
            let warning = "the holders listed can issue lower IDs until they finish their ranges";
            log::line("warning", warning);
        }
        if global.json {
            return Ok(out.json_line(&raised)?);
        }
        out.row("Generator", raised.generator)?;
        let time = raised.time.map(|time| format!(" ({time})"));
        let others = raised.count.filter(|&count| count > 1);
        let others = others.map(|count| format!(" and {} more", count - 1));
        let notes = time.unwrap_or_default() + &others.unwrap_or_default();
        out.row("Above", raised.above + &notes)?;
        for holder in &raised.holders {
            out.row("Holder", holder)?;
        }
        Ok(())
    }

    fn raise_snowflake(
        &self,
        snowflake: &SnowflakeSettings,
        settings: &Settings,
    ) -> Result<Raised<'_>> {
        let layout = snowflake.layout();
        let decode = |text: &str| {
            let decoded = layout.decode(self.encoding.parse(text)?)?;
            if self.is_too_late(decoded.unix_ms()) {
                return Err(Error::invalid(format!(
                    "in the layout {}, {} has the time {}, which is in the future, and {} would \
                     issue nothing until then; check the layout and its epoch, or add --force",
                    layout.name(),
                    decoded.id(),
                    format_time(decoded.unix_ms()),
                    self.name
                )));
            }
            Ok(decoded)
        };
        // The latest by time is not the largest where a field lies above the time.
        let latest = self.latest(decode, |decoded: &Decoded| (decoded.tick(), decoded.id()))?;
        let admin = snowflake.builder().admin(settings.store()?.open()?)?;
        let holders = admin.raise(latest.id())?;
        Ok(self.raised(latest.id().to_string(), Some(latest.unix_ms()), holders))
    }

    fn raise_counter(&self, counter: &CounterSettings, settings: &Settings) -> Result<Raised<'_>> {
        let largest = self.latest(|text| self.encoding.parse(text), |&id| id)?;
        let admin = counter.builder().admin(settings.store()?.open()?)?;
        Ok(self.raised(largest.to_string(), None, admin.raise(largest)?))
    }

    fn raise_serial(&self, serial: &SerialSettings, settings: &Settings) -> Result<Raised<'_>> {
        let decode = |text: &str| {
            let decoded = serial.template().decode(text)?;
            if decoded
                .unix_ms()
                .is_some_and(|start| self.is_too_late(start))
            {
                return Err(Error::invalid(format!(
                    "{} has the date {}, which is in the future; check the template and its zone, \
                     or add --force",
                    decoded.text(),
                    decoded.date().unwrap_or_default()
                )));
            }
            Ok(decoded)
        };
        let mut serials = self.given(decode)?;
        // Input that is wrong from its start leaves the store alone.
        let mut latest = serials.next().ok_or_else(|| self.none_given())??;
        let mut count = 1;
        let first = iter::once(Ok(latest.clone()));
        let others = serials.inspect(|serial| {
            count += 1;
            if let Ok(serial) = serial
                && (serial.period(), serial.number()) > (latest.period(), latest.number())
            {
                latest = serial.clone();
            }
        });
        let admin = serial.builder().admin(settings.store()?.open()?)?;
        let holders = admin.force(self.force).raise(first.chain(others))?;
        if self.above.is_some() && serial.template().is_random() {
            log::line(
                "warning",
                "random numbers show no order, so unless this was the last one issued, others \
                 can still repeat; give them all with --above-all",
            );
        }
        Ok(Raised {
            count: Some(count),
            ..self.raised(latest.text().to_owned(), latest.unix_ms(), holders)
        })
    }

    fn raised(&self, above: String, unix_ms: Option<i64>, holders: Vec<Holder>) -> Raised<'_> {
        Raised {
            generator: &self.name,
            above,
            unix_ms,
            time: unix_ms.map(format_time),
            count: None,
            holders: holders.into_iter().map(Into::into).collect(),
        }
    }

    /// The ID of `--above`, or those of `--above-all` as they are read.
    fn given<T>(
        &self,
        read: impl Fn(&str) -> Result<T>,
    ) -> Result<impl Iterator<Item = Result<T>>> {
        let single = self.above.as_deref().map(&read);
        let open = |path| self.column.open(Some(path), Wanted::Ids);
        let mut rows = self.above_all.as_deref().map(open).transpose()?;
        Ok(single.into_iter().chain(iter::from_fn(move || {
            let row = rows.as_mut()?.next_row().transpose()?;
            Some(row.and_then(|row| read(row.text).map_err(|error| row.blame(error))))
        })))
    }

    fn latest<T, K: Ord>(
        &self,
        read: impl Fn(&str) -> Result<T>,
        order: impl Fn(&T) -> K,
    ) -> Result<T> {
        let mut ids = self.given(read)?;
        let first = ids.next().ok_or_else(|| self.none_given())??;
        ids.try_fold(first, |latest, id| {
            Ok(std::cmp::max_by_key(latest, id?, &order))
        })
    }

    fn none_given(&self) -> Error {
        let path = self.above_all.clone().unwrap_or_default();
        Error::invalid(format!(
            "there is no ID in {}; give one a line",
            path.display()
        ))
    }

    fn is_too_late(&self, unix_ms: i64) -> bool {
        !self.force && unix_ms > now_unix_ms() + FUTURE_AFTER_MS
    }
}
