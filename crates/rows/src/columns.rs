//! Which column is meant. One that was not named must have no rival, or be called `id`.

use std::collections::HashSet;

use super::cell::{Shape, is_digits, is_null, is_prose};
use super::row::{Options, Summary, Wanted};

const MAX_LISTED: usize = 12;

/// The first rows of a table, cleaned.
#[derive(Clone, Default)]
pub(super) struct Sample {
    /// Empty if the table has no header.
    pub(super) names: Vec<String>,
    pub(super) rows: Vec<Vec<String>>,
}

impl Sample {
    pub(super) fn width(&self) -> usize {
        match self.names.len() {
            0 => usual(self.rows.iter().map(Vec::len)).unwrap_or(0),
            width => width,
        }
    }

    /// The indexes of the column and of the keys, which it also notes in `summary`; or the problem.
    pub(super) fn choose(
        &self,
        options: &Options,
        summary: &mut Summary,
    ) -> Result<(usize, Option<usize>), String> {
        let what = if options.wanted == Wanted::Ids {
            "IDs"
        } else {
            "times"
        };
        let found = match &options.column {
            Some(name) => self.named(name, "--column")?,
            None if self.width() <= 1 => vec![0],
            None => self.candidates(options),
        };
        let column = self.only(&found, what, "--column")?;
        let key = match &options.key_column {
            Some(name) => Some(self.named(name, "--key-column")?),
            None if options.wanted != Wanted::KeyedTimes => None,
            None => Some(self.key_candidates(column)),
        };
        let key = match key.as_deref() {
            Some([]) => {
                return Err(
                    "the layout has a shard field, and the rows have no key column; \
                            put a key after each time and a tab or a comma, \
                            or give --key-column or --key"
                        .to_owned(),
                );
            }
            Some(found) => Some(self.only(found, "keys", "--key-column")?),
            None => None,
        };
        let label = |index| match self.name(index) {
            name if name.is_empty() || name.contains('\u{fffd}') => (index + 1).to_string(),
            name => name.to_owned(),
        };
        let has_others =
            (0..self.width()).any(|it| it != column && self.values(it).next().is_some());
        summary.column = (has_others || !self.name(column).is_empty()).then(|| label(column));
        summary.key_column = key.map(label);
        Ok((column, key))
    }

    /// Whether this list or sheet has a column that may be the one meant.
    pub(super) fn could_serve(&self, options: &Options) -> bool {
        match &options.column {
            Some(name) if !is_digits(name) => self.has(name),
            _ => !self.rows.is_empty() && !self.candidates(options).is_empty(),
        }
    }

    /// Whether the lines of a list may each be several cells. Serials with spaces in them all
    /// start alike, and end in a number.
    pub(super) fn has_worded_lines(&self) -> bool {
        let start = |cell: &'_ str| cell.split_once(' ').map(|(word, _)| word.to_owned());
        let first = self.values(0).find_map(start);
        let is_worded = |cell: &str| {
            start(cell).is_some_and(|word| {
                Some(word) != first || !cell.ends_with(|c: char| c.is_ascii_digit())
            })
        };
        self.names.iter().all(|name| name.contains(' '))
            && self.often(0, |cell| cell.contains(' ') && !is_prose(cell))
            && self.values(0).any(is_worded)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.names.iter().any(|own| same_name(own, name))
    }

    fn named(&self, name: &str, flag: &str) -> Result<Vec<usize>, String> {
        let named = self.filter(|index| same_name(self.name(index), name));
        match name.parse().ok().filter(|n| (1..=self.width()).contains(n)) {
            _ if !named.is_empty() => Ok(named),
            Some(number) => Ok(vec![number - 1]),
            None => {
                let all = self.list(&self.filter(|_| true));
                Err(format!(
                    "there is no column {name:?}; give {flag} one of {all}"
                ))
            }
        }
    }

    fn only(&self, found: &[usize], what: &str, flag: &str) -> Result<usize, String> {
        let (problem, listed) = match found {
            [index] => return Ok(*index),
            [] => ("no column seems to", self.list(&self.filter(|_| true))),
            _ => ("more than one column may", self.list(found)),
        };
        Err(format!(
            "{problem} hold the {what}: {listed}; choose one with {flag}, by name or number"
        ))
    }

    fn candidates(&self, options: &Options) -> Vec<usize> {
        let called = |name: &str| self.filter(|it| self.name(it).eq_ignore_ascii_case(name));
        let named_key = options
            .key_column
            .as_ref()
            .and_then(|name| self.named(name, "").ok());
        if options.wanted == Wanted::Ids {
            return match called("id") {
                none if none.is_empty() => self.filter(|it| {
                    self.may_hold(it, Wanted::Ids) && named_key.as_deref() != Some(&[it])
                }),
                // MongoDB and Elasticsearch call their own ID `_id`.
                id => [id, called("_id")].concat(),
            };
        }
        let is_key =
            |index| is_key_name(self.name(index)) || named_key.as_deref() == Some(&[index]);
        let found = self.filter(|index| self.may_hold(index, Wanted::Times) && !is_key(index));
        // With no header, a time that comes first is followed by its key.
        let is_pair =
            options.wanted == Wanted::KeyedTimes && self.names.is_empty() && self.width() == 2;
        let is_dated = |index| self.often(index, |cell| Shape::of(cell) == Shape::Time);
        if is_pair && found == [0, 1] && !is_dated(1) {
            vec![0]
        } else {
            found
        }
    }

    fn may_hold(&self, index: usize, wanted: Wanted) -> bool {
        let Some(first) = self.values(index).next() else {
            // Later rows may fill it.
            return self.is_column(index);
        };
        let has_digit = |cell: &str| cell.contains(|c: char| c.is_ascii_digit());
        if hints_at(self.name(index), wanted) && self.often(index, has_digit) {
            return true;
        } else if wanted != Wanted::Ids {
            return self.often(index, may_be_time);
        }
        // Unlike words, codes of letters all differ, have one length, and have capitals within.
        let mut seen = HashSet::new();
        let is_code = |cell| {
            let is_new = seen.insert(cell);
            let cell: &str = cell;
            is_new
                && cell.len() == first.len()
                && !cell.contains([' ', ':'])
                && cell.bytes().skip(1).any(|it| it.is_ascii_uppercase())
        };
        let are_codes = first.len() > 3 && self.values(index).all(is_code);
        let count =
            |test: fn(Shape) -> bool| self.values(index).filter(|it| test(Shape::of(it))).count();
        are_codes
            || self.often(index, |cell| Shape::of(cell).suits(Wanted::Ids))
                && count(|it| it.suits(Wanted::Ids)) > count(|it| it == Shape::Time)
                && !self.often(index, |cell| Shape::of(cell) == Shape::Decimal)
    }

    /// Unlike the margins of a sheet, and what follows a trailing comma.
    fn is_column(&self, index: usize) -> bool {
        // With no header, an empty column shows by the cells after it.
        let reach = if self.names.is_empty() { usize::MAX } else { 1 };
        let is_filled =
            |row: &Vec<String>| row.iter().skip(index).take(reach).any(|it| !it.is_empty());
        !self.name(index).is_empty() || self.rows.iter().any(is_filled)
    }

    /// A key can be any text, so every other column is a rival.
    fn key_candidates(&self, times: usize) -> Vec<usize> {
        let named = self.filter(|index| index != times && is_key_name(self.name(index)));
        let counts_rows = || {
            self.values(0)
                .zip(0..)
                .all(|(cell, n)| cell.parse() == Ok(n))
        };
        let is_row_number = |index| match self.name(index) {
            "" => index == 0 && (!self.names.is_empty() || counts_rows()),
            name => name.starts_with("Unnamed: ") || name == "index" && counts_rows(),
        };
        let others =
            self.filter(|index| index != times && self.is_column(index) && !is_row_number(index));
        match others[..] {
            _ if !named.is_empty() => named,
            [only] if self.often(only, |cell| Shape::of(cell) == Shape::Time) => Vec::new(),
            _ => others,
        }
    }

    fn name(&self, index: usize) -> &str {
        self.names.get(index).map_or("", String::as_str)
    }

    fn filter(&self, test: impl Fn(usize) -> bool) -> Vec<usize> {
        (0..self.width()).filter(|&index| test(index)).collect()
    }

    fn values(&self, index: usize) -> impl Iterator<Item = &str> {
        let cells = self.rows.iter().filter_map(move |row| row.get(index));
        cells
            .map(String::as_str)
            .filter(|cell| !cell.is_empty() && !is_null(cell))
    }

    /// Whether a quarter of the column's values pass.
    pub(super) fn often(&self, index: usize, test: impl Fn(&str) -> bool) -> bool {
        let passed = self.values(index).filter(|cell| test(cell)).count();
        passed > 0 && passed * 4 >= self.values(index).count()
    }

    /// A value of the first candidate, to tell one list from another.
    pub(super) fn example(&self, options: &Options) -> &str {
        let index = self.candidates(options).first().copied().unwrap_or(0);
        self.values(index).next().unwrap_or_default()
    }

    fn list(&self, columns: &[usize]) -> String {
        let short = |text: &str| format!("{:?}", text.chars().take(60).collect::<String>());
        let show = |&index: &usize| {
            let value = self.values(index).next();
            let value = value.map_or("empty".to_owned(), |it| format!("such as {}", short(it)));
            match self.name(index) {
                "" => format!("column {} ({value})", index + 1),
                name => format!("{} ({}, {value})", short(name), index + 1),
            }
        };
        let mut shown: Vec<_> = columns.iter().take(MAX_LISTED).map(show).collect();
        shown.extend((columns.len() > MAX_LISTED).then(|| "…".to_owned()));
        let is_garbled = self.names.iter().any(|name| name.contains('\u{fffd}'));
        shown.join(", ")
            + if is_garbled {
                " (the header is not UTF-8, so its names need --charset)"
            } else {
                ""
            }
    }
}

/// A date, a Unix time, or a date of digits only.
fn may_be_time(cell: &str) -> bool {
    match Shape::of(cell) {
        Shape::Time => true,
        Shape::Integer | Shape::Decimal => match cell.find(['.', ',']).unwrap_or(cell.len()) {
            10 | 13 | 16 => cell.starts_with('1'),
            8 | 14 => cell.starts_with("20"),
            _ => false,
        },
        Shape::Code | Shape::Text => false,
    }
}

/// The most frequent of `widths`, and of those the largest.
pub(super) fn usual(widths: impl Iterator<Item = usize> + Clone) -> Option<usize> {
    let count = |width| widths.clone().filter(|&other| other == width).count();
    widths.clone().max_by_key(|&width| (count(width), width))
}

/// Equal but for letter case, and spaces written as `_` or `-`.
pub(super) fn same_name(one: &str, other: &str) -> bool {
    fn folded(name: &str) -> impl Iterator<Item = char> {
        let letters = name.trim().chars().flat_map(char::to_lowercase);
        letters.map(|c| {
            if c == '-' || c.is_whitespace() {
                '_'
            } else {
                c
            }
        })
    }
    !one.is_empty() && folded(one).eq(folded(other))
}

fn is_key_name(name: &str) -> bool {
    same_name(name, "key") || same_name(name, "shard_key")
}

/// Whether a header sounds like what is wanted. That makes a column a rival, never the winner.
pub(super) fn hints_at(header: &str, wanted: Wanted) -> bool {
    let (words, ends) = match wanted {
        Wanted::Ids => (
            "id ids uuid guid ulid serial no num number sn",
            "Id ID 号 號",
        ),
        _ => (
            "at ts created time date timestamp",
            "At Time Date time 时间 時間 日期",
        ),
    };
    let is_known = |word: &str| {
        words
            .split(' ')
            .any(|known| known.eq_ignore_ascii_case(word))
    };
    let has_end = |end| {
        header
            .strip_suffix(end)
            .is_some_and(|stem| !stem.ends_with(char::is_uppercase))
    };
    header
        .split(|c: char| !c.is_ascii_alphanumeric())
        .any(is_known)
        || ends.split(' ').any(has_end)
}
