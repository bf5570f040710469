//! A sheet of an .xlsx workbook as text with tabs, with each row on the line of its number.

use std::io::{self, Cursor, Read};

use calamine::{DataRef, Reader, Xlsx};
use zip::ZipArchive;

use super::columns::same_name;
use super::cut::Separator;
use super::lines::Lines;
use super::row::Options;
use super::survey::{SAMPLE_BYTES, Survey};

/// The limit of the file, of its unpacked parts and of its text: all are held in memory.
const MAX_BYTES: u64 = 256 << 20;
/// A spreadsheet keeps 15 digits of a number.
const FIRST_ROUNDED: f64 = 1e15;

/// The chosen sheet's name and text.
pub(super) fn sheet(bytes: impl Read, options: &Options) -> io::Result<(String, Vec<u8>)> {
    let mut file = Vec::new();
    bytes.take(MAX_BYTES + 1).read_to_end(&mut file)?;
    check_size(file.len() as u64)?;
    let mut archive = ZipArchive::new(Cursor::new(&file)).map_err(not_a_workbook)?;
    if archive.index_for_name("[Content_Types].xml").is_none() {
        let problem = "it is a ZIP archive, not an .xlsx workbook; pipe its file in: unzip -p FILE";
        return Err(io::Error::other(problem));
    }
    let mut unpacked = 0;
    for index in 0..archive.len() {
        // The sizes that an archive states may be false.
        let part = archive.by_index(index).map_err(not_a_workbook)?;
        unpacked += io::copy(&mut part.take(MAX_BYTES + 1 - unpacked), &mut io::sink())?;
        check_size(unpacked)?;
    }

    let mut workbook = Xlsx::new(Cursor::new(&file[..])).map_err(not_a_workbook)?;
    let mut names = workbook.sheet_names();
    if let Some(sheet) = &options.sheet {
        let all = list(&names);
        names.retain(|name| same_name(name, sheet));
        if names.is_empty() {
            let problem = format!("there is no sheet {sheet:?}; give --sheet one of {all}");
            return Err(io::Error::other(problem));
        }
    }
    // A cover of words is read only if there is nothing else.
    let (mut rivals, mut chosen) = (Vec::new(), <(String, Vec<u8>)>::default());
    for name in names {
        let text = sheet_text(&mut workbook, &name)?;
        let start = String::from_utf8_lossy(&text[..text.len().min(SAMPLE_BYTES)]);
        let lines = Lines::preview_of(String::new(), &start);
        let survey = Survey::with(Separator::Byte(b'\t'), &lines, options);
        let is_rival = survey.sample.could_serve(options);
        if is_rival && name.eq_ignore_ascii_case("id") {
            return Ok((name, text));
        }
        rivals.extend(is_rival.then(|| name.clone()));
        if is_rival || rivals.is_empty() && text.len() > chosen.1.len() {
            chosen = (name, text);
        }
    }
    if rivals.len() > 1 {
        return Err(io::Error::other(format!(
            "the sheets {} each hold data; choose one with --sheet, or save each as a file",
            list(&rivals)
        )));
    }
    Ok(chosen)
}

fn list(names: &[String]) -> String {
    let quoted: Vec<_> = names.iter().map(|name| format!("{name:?}")).collect();
    quoted.join(", ")
}

fn sheet_text(workbook: &mut Xlsx<Cursor<&[u8]>>, name: &str) -> io::Result<Vec<u8>> {
    let mut cells = match workbook.worksheet_cells_reader(name) {
        Err(calamine::XlsxError::NotAWorksheet(_)) => return Ok(Vec::new()),
        cells => cells.map_err(not_a_workbook)?,
    };
    let mut csv = Vec::new();
    let (mut row, mut column, mut width) = (0, 0, 0);
    while let Some(cell) = cells.next_cell().map_err(not_a_workbook)? {
        let text = text(cell.get_value());
        if text.is_empty() {
            continue;
        }
        let (to_row, to_column) = cell.get_position();
        let gaps = u64::from(to_row.saturating_sub(row)) + u64::from(to_column) + u64::from(width);
        check_size((csv.len() + text.len()) as u64 + gaps)?;
        if to_row > row {
            pad(&mut csv, b'\t', width - column);
            pad(&mut csv, b'\n', to_row - row);
            (row, column) = (to_row, 0);
        }
        if to_row < row || to_column < column {
            return Err(not_a_workbook("its cells are out of order"));
        }
        pad(&mut csv, b'\t', to_column - column);
        (column, width) = (to_column, width.max(to_column));
        let text = text.replace(['\n', '\r'], " ").replace('"', "\"\"");
        csv.extend_from_slice(format!("\"{text}\"").as_bytes());
    }
    pad(&mut csv, b'\t', width - column);
    csv.push(b'\n');
    Ok(csv)
}

fn pad(csv: &mut Vec<u8>, byte: u8, count: u32) {
    csv.resize(csv.len() + count as usize, byte);
}

fn text(value: &DataRef<'_>) -> String {
    match value {
        DataRef::Empty => String::new(),
        DataRef::Int(number) => number.to_string(),
        // Shown as the spreadsheet shows it, and so refused if its column is the one read.
        DataRef::Float(number) if number.abs() >= FIRST_ROUNDED => {
            format!("{number:.5E}").replace('E', "E+")
        }
        DataRef::Float(number) => number.to_string(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        DataRef::Bool(truth) => truth.to_string(),
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{milli:03}")
        }
        DataRef::Error(_) => "#N/A".to_owned(),
    }
}

fn check_size(bytes: u64) -> io::Result<()> {
    if bytes > MAX_BYTES {
        let limit = MAX_BYTES >> 20;
        return Err(io::Error::other(format!(
            "the workbook is larger than {limit} MiB unpacked; save it as CSV"
        )));
    }
    Ok(())
}

fn not_a_workbook(why: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!(
        "it is not a readable .xlsx workbook ({why}); unpack it, or save it as CSV"
    ))
}
