//! The rows of lists and tables.

use std::ops::Range;

use nivid::Result;

use super::cell::{Shape, clean, is_digits, is_long_id, is_null, is_prose, is_rule, is_total};
use super::columns::usual;
use super::cut::{Cutter, Separator};
use super::foreign::CUT_OUT;
use super::lines::Lines;
use super::row::{Found, Options, Part, Summary, Unreadable, Wanted};
use super::survey::{self, Survey};

#[derive(Clone)]
pub(super) struct Table {
    pub(super) cutter: Cutter,
    /// Empty if there is no header.
    pub(super) names: Vec<String>,
    /// How many rules the first lines have.
    pub(super) rules: usize,
    column: usize,
    key: Option<usize>,
    wanted: Wanted,
    header_line: Option<u64>,
    heading_lines: u64,
    /// Whether a row's extra cells cannot have moved its value.
    allows_extra: bool,
    is_below_rule: bool,
}

impl Table {
    pub(super) fn start(lines: &Lines, options: &Options, summary: &mut Summary) -> Result<Self> {
        let separator = match summary.sheet {
            Some(_) => Separator::Byte(b'\t'),
            None => survey::separator(lines, options.wanted),
        };
        let survey = Survey::with(separator, lines, options);
        let (sample, width) = (&survey.sample, survey.sample.width());
        let refuse = |problem| lines.refuse(survey.heading_lines.max(1), problem);
        let (column, key) = match width {
            0 => (0, None),
            // An export of no rows leaves nothing to ask about.
            _ if sample.rows.is_empty() && lines.ended && options.column.is_none() => (0, None),
            _ => sample.choose(options, summary).map_err(refuse)?,
        };
        let is_id = |cell: &str| !is_prose(cell);
        if options.wanted == Wanted::Ids
            && sample.often(column, is_prose)
            && !sample.often(column, is_id)
        {
            return Err(refuse(format!(
                "these are lines of text, as in a log, and not IDs; {CUT_OUT}"
            )));
        }
        let is_unasked_list = separator == Separator::None && options.column.is_none();
        if options.wanted == Wanted::Ids && is_unasked_list && sample.has_worded_lines() {
            return Err(refuse(
                "the lines have several words; cut the IDs out, as with awk '{print $1}' FILE, \
                 or if each whole line is one ID, give --column 1"
                    .to_owned(),
            ));
        }
        summary.format = match separator {
            _ if summary.sheet.is_some() => "workbook",
            Separator::None => "list",
            Separator::Byte(b'\t') => "TSV",
            Separator::Byte(_) => "CSV",
            Separator::Expanded(_) => "expanded table",
            _ => "table",
        };
        let is_as_wide = usual(sample.rows.iter().map(Vec::len)) == Some(width);
        let is_cut_at_marks = matches!(survey.separator, Separator::Byte(_) | Separator::Bars);
        Ok(Self {
            cutter: Cutter::new(separator, width),
            rules: survey::first_lines(lines.unread())
                .filter(|line| is_rule(line))
                .count(),
            column,
            key,
            wanted: options.wanted,
            header_line: survey.header_line,
            heading_lines: survey.heading_lines,
            allows_extra: column == 0
                && key.is_none()
                && sample.names.len() > 1
                && is_as_wide
                && is_cut_at_marks,
            is_below_rule: false,
            names: survey.sample.names,
        })
    }

    /// In a list, takes the next line if it is an integer or a long code with nothing around it.
    #[inline]
    pub(super) fn take_plain(&self, lines: &mut Lines) -> Option<Range<usize>> {
        if self.cutter.separator != Separator::None || lines.number < self.heading_lines {
            return None;
        }
        lines.take_line_if(|line| {
            is_digits(line)
                || line.len() >= 20
                    && !line.starts_with('-')
                    && line
                        .bytes()
                        .all(|it| it.is_ascii_alphanumeric() || it == b'-' || it == b'_')
                    && self.names.iter().all(|name| name != line)
        })
    }

    pub(super) fn next_part(
        &mut self,
        lines: &mut Lines,
        found: &mut Found,
    ) -> Result<Option<Part>> {
        let line = lines.number + 1;
        if !self.cutter.take(lines)? {
            return Ok(None);
        }
        let is_below_rule = std::mem::replace(&mut self.is_below_rule, self.cutter.len() == 0);
        let cutter = &self.cutter;
        let cell = cutter.get(self.column).map_or("", clean);
        // The header comes again where files were joined.
        let is_header =
            !cell.is_empty() && self.names.get(self.column).is_some_and(|it| it == cell);
        if is_header || self.header_line == Some(line) {
            return Ok(Some(Part::Header));
        }
        // Where a value has several lines, `sqlite3` draws a rule after each row.
        let is_wrapped = cutter.is_continuation
            || cutter.separator == Separator::Boxed && self.rules > 3 && !is_below_rule;
        let is_comment = || {
            lines.taken().starts_with("# ")
                && (self.column == 0 || !Shape::of(cell).suits(self.wanted) && !is_null(cell))
        };
        // A firm may be called Total, but a row of sums has no other words.
        let are_sums = || {
            let filled = || cutter.cells_from(0).filter(|cell| !cell.is_empty());
            filled().any(|cell| cell.contains(char::is_numeric))
                && filled().skip(1).all(|cell| cell.contains(char::is_numeric))
        };
        let is_other = match cutter.cells_from(0).find(|cell| !cell.is_empty()) {
            None => true,
            Some(_) if line <= self.heading_lines || is_comment() => true,
            Some(first) if cell.is_empty() => is_wrapped || is_total(first) && are_sums(),
            Some(_) => is_total(cell),
        };
        if is_other {
            return Ok(Some(Part::Other));
        }
        let key = self.key.and_then(|key| cutter.get(key));
        found.set(line, self.cell(lines.taken()), key);
        Ok(Some(Part::Row))
    }

    /// The row's value, if the count of its cells shows that it is in its place.
    fn cell(&self, text: &str) -> std::result::Result<&str, Unreadable> {
        let cutter = &self.cutter;
        let cell = cutter.get(self.column).ok_or(Unreadable::Missing)?;
        let width = cutter.width.max(1);
        if !self.allows_extra && cutter.cells_from(width).any(|cell| !cell.is_empty()) {
            return Err(Unreadable::ExtraCells);
        }
        let is_in_place = cutter.len() >= width
            || match cutter.separator {
                // Spreadsheets leave out the empty cells at the end of a row.
                Separator::Byte(b',' | b';') | Separator::Expanded(_) => true,
                Separator::Spaces | Separator::Words => {
                    self.column == 0 && !text.starts_with("  ") && is_long_id(cell)
                }
                _ => {
                    is_long_id(clean(cell))
                        || Shape::of(clean(cell)) == Shape::Time
                        || text.starts_with('"')
                }
            };
        is_in_place.then_some(cell).ok_or(Unreadable::FewCells)
    }
}
