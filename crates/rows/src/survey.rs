//! Finds the separator, the header and the first row, from the lines that have arrived.

use nivid::time::TimeParser;

use super::cell::{
    Shape, clean, is_decoration, is_label, is_long_id, is_null, is_rule, is_scientific,
};
use super::columns::{Sample, hints_at, same_name, usual};
use super::cut::{BARS, Cutter, Separator, field, is_numbered_record, starts_record, unboxed};
use super::lines::Lines;
use super::row::{Options, Wanted};

pub(super) const SAMPLE_ROWS: usize = 200;
pub(super) const SAMPLE_BYTES: usize = 256 * 1024;

pub(super) struct Survey {
    pub(super) separator: Separator,
    pub(super) sample: Sample,
    /// The line on which the header starts.
    pub(super) header_line: Option<u64>,
    /// The lines before the data: titles and the header.
    pub(super) heading_lines: u64,
}

struct Record {
    line: u64,
    text: String,
    cells: Vec<String>,
}

/// The first whole lines.
pub(super) fn first_lines(text: &str) -> impl Iterator<Item = &str> + Clone {
    let whole = &text[..text.rfind('\n').map_or(0, |end| end + 1)];
    whole.lines().take(SAMPLE_ROWS)
}

/// Whether `text` is a full sample or, for a stream whose later lines may be long in coming,
/// reaches the data.
pub(super) fn is_enough(text: &str, options: &Options) -> bool {
    let mut lines = first_lines(text);
    // An expanded record is whole only when the next one starts.
    let is_streaming = options.streaming && expanded(text).is_none();
    let is_due = is_streaming || text.len() >= SAMPLE_BYTES;
    lines.clone().count() == SAMPLE_ROWS || is_due && lines.any(|it| has_value(it, options.wanted))
}

fn has_value(line: &str, wanted: Wanted) -> bool {
    let pieces = line
        .split([',', ';', '\t', '|', '│'])
        .flat_map(|piece| piece.split("  "));
    // Words such as `Orders 2026` are more often a title.
    let is_value = |piece: &str| match Shape::of(piece) {
        Shape::Code if piece.contains(' ') => false,
        shape => shape.suits(wanted),
    };
    !is_decoration(line) && pieces.chain([line]).map(clean).any(is_value)
}

impl Survey {
    pub(super) fn with(separator: Separator, lines: &Lines, options: &Options) -> Self {
        let (records, names) = records(separator, lines);
        let (header, first) = match separator {
            Separator::Expanded(_) => (None, 0),
            _ => heading(&records, options),
        };
        let header = header.map(|index| &records[index]);
        Self {
            separator,
            header_line: header.map(|header| header.line),
            heading_lines: match header {
                Some(header) => header.line + header.text.matches('\n').count() as u64,
                None if first == 0 => 0,
                None => records[first].line - 1,
            },
            sample: Sample {
                names: header.map_or(names, |header| header.cells.clone()),
                rows: records.into_iter().skip(first).map(|it| it.cells).collect(),
            },
        }
    }
}

/// The first rows that have a value in any cell, and the names of expanded fields.
fn records(separator: Separator, lines: &Lines) -> (Vec<Record>, Vec<String>) {
    let (mut lines, mut cutter) = (lines.preview(), Cutter::new(separator, 0));
    let mut records = Vec::new();
    while records.len() < SAMPLE_ROWS {
        let line = lines.number + 1;
        if !cutter.take(&mut lines).unwrap_or(false) {
            break;
        }
        let (text, cells) = (lines.taken().to_owned(), cutter.cells_from(0));
        let cells: Vec<_> = cells.map(str::to_owned).collect();
        let is_comment = text.starts_with("# ")
            && (cells.len() == 1 || !cells.iter().any(|it| Shape::of(it) == Shape::Integer));
        if cells.iter().any(|cell| !cell.is_empty()) && !is_comment {
            cutter.width = cells.len();
            records.push(Record { line, text, cells });
        }
    }
    (records, cutter.names)
}

/// The separator that cuts the most lines into the same number of cells.
pub(super) fn separator(lines: &Lines, wanted: Wanted) -> Separator {
    let text = lines.unread();
    if let Some(mark) = expanded(text) {
        return Separator::Expanded(mark);
    }
    let is_drawn = first_lines(text).any(is_rule);
    let filled = first_lines(text).filter(|line| !is_decoration(line));
    let valued = filled.clone().filter(|line| has_value(line, wanted));
    let first = valued
        .clone()
        .next()
        .or(filled.clone().last())
        .unwrap_or_default();
    if is_drawn && first.starts_with(BARS) && filled.clone().any(|it| unboxed(it).is_some()) {
        return Separator::Boxed;
    }
    // A comma may belong to a value: `2,1E+18`, or `March 1, 2026`.
    let top = filled.clone().next().unwrap_or_default();
    let times = TimeParser::new(None).ok().filter(|times| {
        wanted == Wanted::Times && (!top.contains(',') || times.parse(clean(top)).is_ok())
    });
    let is_one_value = |line: &str| {
        is_scientific(clean(line))
            || times
                .as_ref()
                .is_some_and(|it| it.parse(clean(line)).is_ok())
    };
    // Without its header, `psql` draws no rule.
    let is_padded = first.matches(" |").count() == first.matches('|').count();
    let bars = if is_drawn || is_padded {
        Separator::Bars
    } else {
        Separator::Byte(b'|')
    };
    let [tab, semicolon, comma] = [b'\t', b';', b','].map(Separator::Byte);
    let (mut best, has_values) = ((0, Separator::None), valued.count() > 0);
    for separator in [tab, bars, semicolon, comma, Separator::Spaces] {
        if separator == Separator::Spaces && (best.0 > 0 || wanted != Wanted::Ids) {
            break;
        }
        let (records, _) = records(separator, lines);
        let width = |it: &Record| {
            if is_one_value(&it.text) {
                1
            } else {
                it.cells.len()
            }
        };
        let data = records
            .iter()
            .filter(|it| !has_values || has_value(&it.text, wanted));
        let (cut, uncut): (Vec<_>, Vec<_>) = data.map(width).partition(|&width| width > 1);
        let usual = usual(cut.iter().copied());
        let score = records.iter().filter(|it| Some(width(it)) == usual).count();
        if score > best.0 && score.max(cut.len()) > uncut.len() {
            best = (score, separator);
        }
    }
    // Words are cells only where each line has as many, and an ID among them.
    let count = |line: &str| line.split_whitespace().count();
    let is_worded =
        |line: &str| count(line) == count(first) && line.split_whitespace().any(is_long_id);
    let are_words = count(first) > 1 && filled.clone().all(is_worded);
    match best.1 {
        Separator::None if are_words && wanted == Wanted::Ids && !first.contains(") \"") => {
            Separator::Words
        }
        separator => separator,
    }
}

/// The mark after the names of fields, if each has its own line.
fn expanded(text: &str) -> Option<char> {
    if first_lines(text).any(|line| starts_record(line, ':')) {
        return Some(':');
    }
    let lines: Vec<_> = first_lines(text).collect();
    if lines.iter().any(|line| is_numbered_record(line)) {
        return Some('|');
    }
    // Records without numbers show only by their equal names.
    ['|', '='].into_iter().find(|&mark| {
        let mut records = (lines.split(|line| starts_record(line, mark)))
            .map(|record| Vec::from_iter(record.iter().filter_map(|line| field(line, mark))))
            .filter(|fields| !fields.is_empty());
        let pair = records.next().zip(records.next());
        pair.is_some_and(|(first, second)| {
            first.iter().map(|it| it.0).eq(second.iter().map(|it| it.0))
                && first.iter().all(|(name, _)| Shape::of(name) == Shape::Text)
                && first.iter().any(|(_, value)| !value.contains(BARS))
                && (first.len() > 1 || hints_at(first[0].0, Wanted::Ids))
        })
    })
}

/// The indexes of the header, if there is one, and of the first row of data.
fn heading(records: &[Record], options: &Options) -> (Option<usize>, usize) {
    let rows: Vec<_> = records.iter().map(|record| &record.cells[..]).collect();
    let is_known = |cell: &String| {
        let is_asked = options
            .column
            .as_ref()
            .is_some_and(|column| same_name(cell, column));
        let is_name = Shape::of(cell) == Shape::Text
            && !cell.contains(['"', '=', '<'])
            && cell.matches(char::is_numeric).count() <= 4;
        is_name && (is_asked || hints_at(cell, options.wanted))
    };
    // pandas numbers the columns that have no names, and leaves the name of its index empty.
    if let [header, first, ..] = rows[..]
        && header.len() > 1
        && header[0].is_empty()
        && first[0] == "0"
    {
        return (Some(0), 1);
    }
    let Some((column, value)) = typical_value(&rows, options.wanted) else {
        let header = rows
            .iter()
            .take(10)
            .position(|row| row.iter().any(is_known));
        let is_table = rows.first().is_some_and(|row| row.len() > 1) && options.column.is_none();
        let header = header.or(is_table.then_some(0));
        return (header, header.map_or(0, |header| header + 1));
    };
    let is_value = |cell: &String| !cell.is_empty() && !is_label(cell, value) && !is_known(cell);
    let is_typical = |row: &&[String]| {
        let suits = |cell: &String| row.len() == 1 || Shape::of(cell).suits(options.wanted);
        row.get(column)
            .is_some_and(|cell| is_value(cell) && suits(cell))
    };
    // Above a header of long IDs, a short number belongs to a title: `Rows,200`.
    let above_ids = rows
        .iter()
        .take_while(|row| !row.iter().any(|it| is_long_id(it)));
    let titles = above_ids
        .take(10)
        .position(|row| row.get(column).is_some_and(is_known));
    let titles = titles.filter(|_| is_long_id(value)).unwrap_or(0);
    let first = rows[titles..]
        .iter()
        .position(is_typical)
        .map_or(0, |first| titles + first);
    let filled = |row: &[String]| row.iter().filter(|cell| !cell.is_empty()).count();
    let has_data = |row: &[String]| {
        let is_data = |cell: &String| {
            !matches!(Shape::of(cell), Shape::Text | Shape::Code)
                || is_null(cell)
                || is_long_id(cell)
        };
        row.iter().any(is_data) || row.get(column).is_some_and(is_value)
    };
    let width = rows[first].len();
    let may_be_header = |&index: &usize| {
        let row = rows[index];
        let is_known = row.iter().any(is_known);
        // pandas leaves the name of its index empty.
        let is_wide =
            filled(row) > 1 || filled(rows[first]) == 1 || row.len() == width && row[0].is_empty();
        let is_named = row
            .get(column)
            .is_some_and(|it| column == 0 || !it.is_empty());
        is_wide && (is_known || is_named && !has_data(row))
    };
    let header = (0..first).filter(may_be_header).max_by_key(|&index| {
        let row = rows[index];
        (
            !has_data(row),
            filled(row).min(width),
            row.iter().any(is_known),
        )
    });
    let is_row = |row: &&[String]| row.len() == width && (has_data(row) || filled(row) > 1);
    let first = rows[..first].iter().position(is_row).unwrap_or(first);
    (header, header.map_or(first, |header| header + 1))
}

/// The column with the most text of the wanted shape, and a value from its middle.
fn typical_value<'a>(rows: &[&'a [String]], wanted: Wanted) -> Option<(usize, &'a str)> {
    let values = |column: usize| {
        let cells = rows.iter().filter_map(move |row| row.get(column));
        cells.filter(move |cell| Shape::of(cell).suits(wanted))
    };
    // Neither a title nor a row with extra cells says how wide the table is.
    let width = usual(rows.iter().map(|row| row.len()).filter(|&width| width > 1)).unwrap_or(1);
    let column = (0..width).max_by_key(|&column| values(column).map(String::len).sum::<usize>())?;
    let middle = values(column).nth(values(column).count() / 2)?;
    Some((column, middle))
}
