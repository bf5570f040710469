//! What the text of one cell is: a value, a label or decoration.

use super::row::{Unreadable, Wanted};

/// A float keeps this many digits of any integer.
const EXACT_DIGITS: usize = 15;
/// By a spreadsheet, in a cell with no format.
const FIRST_SHOWN_AS_SCIENTIFIC: f64 = 1e11;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Integer,
    /// Letters and digits: a UUID, a serial, hex.
    Code,
    Decimal,
    Time,
    Text,
}

impl Shape {
    pub(super) fn of(cell: &str) -> Self {
        let unsigned = cell.strip_prefix('-').unwrap_or(cell);
        if is_digits(unsigned) {
            Self::Integer
        } else if is_scientific(cell) {
            match cell.replace(',', ".").parse::<f64>() {
                Ok(number) if number.abs() >= FIRST_SHOWN_AS_SCIENTIFIC => Self::Integer,
                _ => Self::Decimal,
            }
        } else if is_time(cell) || is_time_of_day(cell) {
            Self::Time
        } else if is_decimal(unsigned.trim_matches(['$', '€', '£', '¥', '￥', '%', ' '])) {
            Self::Decimal
        } else if digits(cell) > 0 && !cell.contains('@') && !is_prose(cell) && !is_foreign(cell) {
            Self::Code
        } else {
            Self::Text
        }
    }

    pub(super) fn suits(self, wanted: Wanted) -> bool {
        match self {
            Self::Integer => true,
            Self::Code => wanted == Wanted::Ids,
            Self::Time => wanted != Wanted::Ids,
            Self::Decimal | Self::Text => false,
        }
    }
}

#[inline]
pub(super) fn is_digits(text: &str) -> bool {
    // Without an early exit this compiles to vector instructions.
    (text.bytes()).fold(!text.is_empty(), |all, byte| all & byte.is_ascii_digit())
}

fn digits(text: &str) -> usize {
    text.bytes().filter(u8::is_ascii_digit).count()
}

/// `2.1E+18` or `2,1e18`, but not `21e18`, which is hex.
pub(super) fn is_scientific(cell: &str) -> bool {
    let unsigned = cell.strip_prefix('-').unwrap_or(cell);
    if !matches!(
        unsigned.as_bytes(),
        [b'0'..=b'9', b'.' | b',' | b'e' | b'E', ..]
    ) {
        return false;
    }
    let Some((mantissa, exponent)) = unsigned.split_once(['e', 'E']) else {
        return false;
    };
    match (mantissa.get(2..), exponent.strip_prefix('+')) {
        (Some(part), signed) => is_digits(part) && is_digits(signed.unwrap_or(exponent)),
        (None, signed) => signed.is_some_and(is_digits),
    }
}

/// `12.50`, `12,50` or `1,200.50`, but not `1,200,500`, which may be an ID.
fn is_decimal(cell: &str) -> bool {
    [('.', ','), (',', '.')].into_iter().any(|(point, group)| {
        let halves = cell.split_once(point);
        halves.is_some_and(|(whole, part)| whole.split(group).all(is_digits) && is_digits(part))
    })
}

pub(super) fn is_time(cell: &str) -> bool {
    let months =
        "january february march april may june july august september october november december";
    let is_month = |word: &str| {
        let begins = |month: &str| {
            month
                .get(..word.len())
                .is_some_and(|it| it.eq_ignore_ascii_case(word))
        };
        word.len() >= 3 && months.split(' ').any(begins)
    };
    let days = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
    let groups = cell.split(['-', '/', '.', ' ', ',', '年', '月', '日']);
    let mut groups =
        groups.filter(|it| !it.is_empty() && !days.iter().any(|day| it.starts_with(day)));
    let width = |group: Option<&str>| match group? {
        group if is_month(group) => Some(0),
        group if group.contains(':') && !group.contains('T') => Some(4),
        group => group
            .split('T')
            .next()
            .filter(|day| is_digits(day))
            .map(str::len),
    };
    let is_date = matches!(
        [groups.next(), groups.next(), groups.next()].map(width),
        [Some(4), Some(0..=2), Some(1..=2)] | [Some(0..=2), Some(0..=2), Some(2 | 4)]
    );
    // A serial may begin with a date.
    is_date && (cell.contains(':') || digits(cell) <= 8)
}

fn is_time_of_day(cell: &str) -> bool {
    let clock = cell.split(['.', ' ']).next().unwrap_or(cell);
    matches!(clock.len(), 4..=8)
        && clock.contains(':')
        && clock.split(':').all(|it| is_digits(it) && it.len() <= 2)
}

/// Shorter numbers may be amounts, phone numbers or times.
pub(super) fn is_long_id(cell: &str) -> bool {
    cell.len() >= 15 && Shape::of(cell).suits(Wanted::Ids)
}

/// Words, or a whole line of some other format. A serial may have a few spaces, as in `INV 26 001`.
pub(super) fn is_prose(cell: &str) -> bool {
    let is_word = |word: &&str| word.contains(char::is_lowercase) && digits(word) == 0;
    let words = cell.split(' ').filter(|word| !word.is_empty());
    cell.contains(['\t', '|', ';', '"', '<', '>'])
        || cell.contains('\n') && digits(cell) > 0
        || cell.contains(',')
            && !is_scientific(cell)
            && !cell
                .split([',', '.'])
                .all(|it| is_digits(it) && it.len() <= 3)
        || cell.contains(' ')
            && (digits(cell) == 0
                || cell.contains([':', '=', '(', '['])
                || words.clone().count() > 6
                || words.clone().filter(is_word).count() > 1
                || words.clone().any(is_long_id))
}

/// Words in a script that has no spaces. A serial may begin with some, but ends in its number.
fn is_foreign(cell: &str) -> bool {
    cell.contains(|c: char| c.is_alphabetic() && !c.is_ascii() || c == '\u{fffd}')
        && !cell.ends_with(|c: char| c.is_ascii_digit())
}

/// Whether `cell` is a title or header, above values such as `value`.
pub(super) fn is_label(cell: &str, value: &str) -> bool {
    match (Shape::of(cell), Shape::of(value)) {
        (Shape::Text, _) if is_prose(cell) || is_foreign(cell) => true,
        (Shape::Text, Shape::Code) => {
            !is_null(cell) && cell.len() != value.len() && digits(cell) == 0
        }
        (Shape::Text, _) => !is_null(cell) && digits(cell) == 0,
        (Shape::Code, _) if cell.contains(' ') && !value.contains(' ') => true,
        // `uuid4` is one, but not `A1` above `A1000`.
        (Shape::Code, Shape::Code) => {
            let stem = cell.trim_end_matches(char::is_numeric);
            digits(cell) <= 2
                && cell.len() * 2 < value.len()
                && stem.len() > 1
                && !value.starts_with(stem)
        }
        (Shape::Code, _) => digits(cell) <= 2 && cell.starts_with(char::is_alphabetic),
        _ => false,
    }
}

fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\x1a'))
}

/// The bare value. A whole number loses the point that a column of decimals gave it, but not in
/// `1.000`, which may be a thousand.
pub(super) fn clean(cell: &str) -> &str {
    let cell = unwrap(cell);
    let whole = cell.strip_suffix(".0").or(cell.strip_suffix(".00"));
    whole.filter(|whole| is_digits(whole)).unwrap_or(cell)
}

/// Takes off the spaces, quotes and guards that keep a spreadsheet from rounding.
fn unwrap(cell: &str) -> &str {
    let cell = trim(cell);
    let cell = cell.strip_suffix(',').map_or(cell, trim);
    // `redis-cli` numbers the members of a set: 1) "a".
    let numbered = cell.ends_with('"').then(|| cell.split_once(") "));
    let cell = match numbered.flatten() {
        Some((number, member)) if is_digits(number) => member,
        _ => cell,
    };
    for (open, close) in [("=\"", '"'), ("\"", '"'), ("'", '\''), ("“", '”')] {
        let inner = cell
            .strip_prefix(open)
            .and_then(|rest| rest.strip_suffix(close));
        if let Some(inner) = inner.filter(|inner| !inner.contains(close)) {
            return trim(inner).trim_start_matches('\'');
        }
    }
    // A guard that a CSV writer has quoted once more.
    let requoted = cell
        .strip_prefix("\"=\"\"")
        .and_then(|rest| rest.strip_suffix("\"\"\""));
    requoted.unwrap_or_else(|| cell.trim_start_matches(['\'', '`']))
}

pub(super) fn is_null(cell: &str) -> bool {
    let nulls = [
        "null", "\\N", "(null)", "<null>", "[null]", "<NA>", "#N/A", "N/A",
    ];
    // Nat and Nan are people.
    matches!(cell, "NaN" | "nan" | "NAN" | "NaT" | "None")
        || nulls.iter().any(|null| cell.eq_ignore_ascii_case(null))
}

/// The bare key. Only numbers get a guard, so the apostrophe of `'t Hart` is its own. JSON adds
/// nothing to text.
pub(super) fn clean_key(cell: &str, is_json: bool) -> &str {
    let (written, key) = (trim(cell), clean(cell));
    let is_quoted =
        written.starts_with(['\'', '"', '=', '“']) && written.ends_with(['\'', '"', '”']);
    match is_digits(key.strip_prefix('-').unwrap_or(key)) {
        false if is_json => cell,
        false if !is_quoted => written,
        _ => key,
    }
}

/// Why a key between commas or tabs may not be what it seems.
pub(super) fn key_doubt(cell: &str, is_tabbed: bool) -> Option<&'static str> {
    if is_tabbed && cell.contains('\\') {
        Some("the key has a backslash, which may be an escape; export the rows as CSV")
    } else if cell.ends_with(' ') && !is_digits(clean(cell)) {
        Some("the key ends in a space; take it off, or to keep it, export the rows as JSON Lines")
    } else {
        None
    }
}

/// A number that is too large for a float to keep, and yet is written just as one prints it.
pub(super) fn is_rounded_float(cell: &str) -> bool {
    unwrap(cell).strip_suffix(".0").is_some_and(|whole| {
        whole.parse::<f64>().is_ok_and(|float| {
            float >= (1_u64 << f64::MANTISSA_DIGITS) as f64
                && (whole == float.to_string() || whole == format!("{float:.0}"))
        })
    })
}

/// Why a clean cell holds no value.
pub(super) fn flaw(cell: &str, wanted: Wanted) -> Option<Unreadable> {
    if is_digits(cell) {
        None
    } else if cell.is_empty() {
        Some(Unreadable::Empty)
    } else if is_null(cell) {
        Some(Unreadable::Null)
    } else if cell.contains(['\u{fffd}', '\0']) {
        Some(Unreadable::BadBytes)
    } else {
        (wanted == Wanted::Ids && is_prose(cell)).then_some(Unreadable::Prose)
    }
}

/// Why a cell is no key. Any text has a hash, so a damaged key would go to a wrong shard unseen.
pub(super) fn key_problem(cell: &str) -> Option<String> {
    let (written, key) = (unwrap(cell), clean(cell));
    if let Some(flaw) = flaw(key, Wanted::KeyedTimes) {
        let remedy = if flaw == Unreadable::BadBytes {
            ""
        } else {
            "; give it one, or leave it out"
        };
        return Some(format!("the row has no key: {flaw}{remedy}"));
    }
    let unsigned = key.strip_prefix('-').unwrap_or(key);
    // Longer text such as `12e456` is hex.
    let is_float = (unsigned.parse::<f64>()).is_ok_and(|it| !it.is_nan() || key != unsigned)
        && (key.len() <= 4 || unsigned.contains(['.', '+', '-']));
    let what = if is_digits(unsigned) {
        (written != key && key.len() > EXACT_DIGITS)
            .then_some("went through a float, and may have lost digits")?
    } else if is_scientific(key) {
        "is in scientific notation, and may have lost digits"
    } else {
        let is_grouped = unsigned.split(',').all(is_digits);
        (is_float || is_grouped || Shape::of(key) == Shape::Decimal)
            .then_some("is a float or a formatted number")?
    };
    Some(format!(
        "the key {written:.40} {what}; export the keys as integers or text"
    ))
}

/// The label of a row of sums.
pub(super) fn is_total(cell: &str) -> bool {
    let word = cell.split([':', '：']).next().unwrap_or(cell).trim_end();
    let totals = "total,totals,grand total,sum,合计,合計,总计,總計";
    !is_digits(word)
        && totals
            .split(',')
            .any(|total| word.eq_ignore_ascii_case(total))
}

pub(super) fn is_rule(line: &str) -> bool {
    line.contains(['-', '─']) && is_decoration(line) && !line.contains(char::is_alphabetic)
}

/// A blank line, a table's rule, or what else a database's client prints.
pub(super) fn is_decoration(line: &str) -> bool {
    let line = trim(line);
    let draws = |c| matches!(c, '-' | '=' | '+' | '|' | ':' | ' ' | '\t' | '─'..='╿');
    if line.len() != 1 && line.chars().all(draws) || line == "Bye" {
        return true;
    }
    let bracketed = line
        .strip_prefix('(')
        .and_then(|rest| rest.strip_suffix(')'));
    let counted = bracketed.unwrap_or(line).split_once(' ');
    counted.is_some_and(|(count, words)| {
        let begins = |known: [&str; 2]| known.iter().any(|known| words.starts_with(known));
        is_digits(count)
            && (bracketed.is_some() && words.chars().all(|c| c.is_alphabetic() || c == ' ')
                || begins(["rows in set", "row in set"])
                || begins(["rows selected", "row selected"]))
            || count == "Time:" && words.contains(" ms") && !words.contains([',', '\t', '|'])
            || count == "Empty" && words.starts_with("set (")
    })
}
