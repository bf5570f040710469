//! A number of bytes, as people write it.

const SMALLEST: f64 = 64e3;

/// A unit with no `B`, as in `512M`, is a power of 1024, as it is for `sort`.
pub(super) fn parse(text: &str) -> Result<usize, &'static str> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = match text[number.len()..].to_lowercase().as_str() {
        "kb" => 1e3,
        "mb" => 1e6,
        "gb" => 1e9,
        "k" | "kib" => 1024.0,
        "m" | "mib" => 1_048_576.0,
        "g" | "gib" => 1_073_741_824.0,
        _ => return Err("give a number and a unit, such as 64MB or 2GiB"),
    };
    match number.trim().parse::<f64>().map(|number| number * unit) {
        Ok(bytes) if bytes >= SMALLEST => Ok(bytes as usize),
        _ => Err("give at least 64KB"),
    }
}
