//! Why a piece of text is no time.

use crate::Error;
use crate::quote::quoted;

/// What databases, pandas and spreadsheets write where there is no value.
const MISSING: [&str; 10] = [
    "", "null", "(null)", "\\N", "none", "nil", "NaN", "NaT", "NA", "N/A",
];

#[cold]
pub(super) fn explain(text: &str) -> Error {
    let number = text.replace(',', ".").parse::<f64>().ok();
    let whole_digits = number.map(|_| text.bytes().take_while(u8::is_ascii_digit).count());
    let cause = match whole_digits {
        _ if MISSING.iter().any(|it| it.eq_ignore_ascii_case(text)) => {
            ": the value is missing; put a real time in its place"
        }
        Some(_) if text.contains(['e', 'E']) => {
            ": it is in scientific notation, so a spreadsheet may have dropped its last digits; \
             export it again as text"
        }
        Some(5) => {
            ": it looks like a spreadsheet's count of days; format the cell as \
             yyyy-mm-dd hh:mm:ss, and export it again"
        }
        Some(16 | 19) => {
            ": it looks like Unix microseconds or nanoseconds; give milliseconds (13 digits)"
        }
        _ => {
            "; write 2026-12-25T10:00:00Z, 2026-12-25 10:00, 25 Dec 2026, or Unix seconds \
             (10 digits) or milliseconds (13)"
        }
    };
    Error::invalid(format!("{} is not a time{cause}", quoted(text)))
}
