//! Gathers the IDs of files, and puts the report together.

use std::path::Path;
use std::{fmt, io};

use nivid::{Error, Result};
use nivid_rows::{Reader, Unreadable};

use crate::column::{Origin, Place};
use crate::columns::Columns;
use crate::options::{Expected, Options};
use crate::report::{KindCount, MAX_ROW_BYTES, Report};
use crate::times::{Span, Traffic};
use crate::{duplicates, integers, rounding, spool, take_over};

const MAX_SHARDS: u64 = 65_536;
const ROWS_PER_PROGRESS: u64 = 1 << 16;

/// Gathers the IDs of any number of files.
pub struct Audit {
    options: Options,
    files: Vec<String>,
    /// For each file, the flags with which `raise` reads the same IDs.
    raise_flags: Vec<String>,
    is_column_named: bool,
    columns: Columns,
    report: Report,
}

impl fmt::Debug for Audit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut audit = formatter.debug_struct("Audit");
        audit.field("files", &self.files).finish_non_exhaustive()
    }
}

impl Audit {
    /// An audit with no IDs yet. It fails if the shards are too many, or do not suit the layout.
    pub fn new(options: Options) -> Result<Self> {
        if let Some(shards) = options.shards.filter(|shards| shards.count() > MAX_SHARDS) {
            return Err(Error::invalid(format!(
                "{shards} shards are too many to count; give at most {MAX_SHARDS}"
            )));
        }
        if let Expected::Layout(named) = &options.expected {
            integers::router(Some(&named.layout), options.shards)?;
        }
        Ok(Self {
            columns: Columns::new(&options, nivid::time::now_unix_ms()),
            options,
            files: Vec::new(),
            raise_flags: Vec::new(),
            is_column_named: false,
            report: Report::default(),
        })
    }

    /// Reads every row of the file at `path`, and calls `on_progress` now and then.
    pub fn read(
        &mut self,
        path: &Path,
        reader: &mut Reader,
        mut on_progress: impl FnMut(&Reader),
    ) -> Result<()> {
        let file = self.files.len();
        self.files.push(reader.name().to_string());
        (self.raise_flags).push(take_over::flags_to_read(path, reader));
        self.is_column_named = reader.options().column.is_some();
        let (columns, options, mut rows) = (&mut self.columns, &self.options, 0_u64);
        while let Some(row) = reader.next_row()? {
            let place = Place {
                file,
                line: row.line,
            };
            let added = match row.cell {
                Ok(text) if options.rows => {
                    let text = text.to_owned();
                    let row = Some(shortened(&reader.whole_row()));
                    columns.add(&text, Origin { place, row }, options)
                }
                Ok(text) => columns.add(text, Origin { place, row: None }, options),
                Err(why) => {
                    let may_hide_id = !matches!(why, Unreadable::Empty | Unreadable::Null);
                    (columns.unreadable).add(place, may_hide_id, || why.to_string());
                    Ok(())
                }
            };
            added.map_err(spool::failed)?;
            rows += 1;
            if rows.is_multiple_of(ROWS_PER_PROGRESS) {
                on_progress(reader);
            }
        }
        self.report.read.push(reader.summary());
        Ok(())
    }

    /// Analyses what was read.
    pub fn report(mut self, now_unix_ms: i64) -> Result<Report> {
        let notes = self.columns.settle(self.is_column_named);
        self.report.notes = notes.map_err(spool::failed)?;
        self.report.kinds = self.kinds().map_err(spool::failed)?;
        self.report.count = self.report.kinds.iter().map(|kind| kind.count).sum();

        let has_integers = self.columns.integers.len() > 0;
        if has_integers {
            let (column, report) = (&self.columns.integers, &mut self.report);
            integers::analyse(column, &self.files, &self.options, now_unix_ms, report)?;
        }
        self.analyse_others(now_unix_ms).map_err(spool::failed)?;
        if !has_integers {
            self.take_over_without_integers();
        }
        let (columns, mut report) = (self.columns, self.report);
        (report.unreadable, report.unreadable_count) = columns.unreadable.list(&self.files);
        take_over::withhold_if_unsafe(&columns, &self.options, &mut report);
        Ok(report)
    }

    fn analyse_others(&mut self, now_unix_ms: i64) -> io::Result<()> {
        let (formatted, memory) = (&self.columns.formatted, self.options.memory);
        let report = &mut self.report;
        let tick = |id: &_| u64::try_from(formatted.unix_ms(id)?).ok();
        let mut span = Span::of_unix_ms(now_unix_ms);
        formatted.column.ids.for_each(|_, id| {
            tick(id).into_iter().for_each(|tick| span.add(tick));
        })?;
        let mut traffic = Traffic::new(span);
        duplicates::find(&formatted.column, memory, report, |ids| {
            traffic.add(ids.iter().filter_map(tick));
        })?
        .describe(|id| formatted.show(id), &self.files, report);
        if self.columns.integers.len() == 0 {
            report.times = traffic.report();
        }
        let texts = duplicates::find(&self.columns.texts, memory, report, |_| {})?;
        texts.describe(ToString::to_string, &self.files, report);
        Ok(())
    }

    fn take_over_without_integers(&mut self) {
        let (columns, report) = (&mut self.columns, &mut self.report);
        if self.options.shards.is_some() {
            let note = "only integers have a shard, so --shards shows nothing";
            report.notes.push(note.into());
        }
        match &self.options.expected {
            Expected::Serial(name, _) => {
                columns.numeric_serials.sort_unstable();
                columns.numeric_serials.dedup();
                report.rounded = rounding::examine(&columns.numeric_serials);
                report.take_over = Some(take_over::serial(name, &self.raise_flags, &self.options));
            }
            _ if columns.formatted.column.len() > 0 => {
                let families = report.kinds.iter().map(|count| count.kind);
                (report.notes).extend(families.filter_map(|it| columns.formatted.take_over(it)));
            }
            _ if columns.texts.len() > 0 => report.notes.push(take_over::TEXT.into()),
            _ => {}
        }
    }

    fn kinds(&self) -> io::Result<Vec<KindCount>> {
        let (integers, texts) = (&self.columns.integers, &self.columns.texts);
        let integer = (integers.first_place()?).map(|first| ("integer", integers.len(), first));
        let text = (texts.first_place()?).map(|first| ("text", texts.len(), first));
        let kinds = integer.into_iter().chain(self.columns.formatted.kinds());
        let describe = |(kind, count, first): (_, usize, Place)| KindCount {
            kind,
            count: count as u64,
            first_file: self.files[first.file].clone(),
            first_line: first.line,
        };
        Ok(kinds.chain(text).map(describe).collect())
    }
}

fn shortened(row: &str) -> Box<str> {
    match row.floor_char_boundary(MAX_ROW_BYTES) {
        end if end < row.len() => format!("{}…", &row[..end]).into(),
        _ => row.into(),
    }
}
