//! An audit's report, for people.

use std::io::{self, Write};

use nivid_audit::{Duplicate, LayoutUsed, Nodes, Plausible, Report, TakeOver, Times};

use crate::log::printable;
use crate::output::Output;

const BAR_WIDTH: u64 = 30;
const MAX_SHARD_BARS: usize = 64;
const MAX_RANGES: usize = 12;

pub(super) fn write(report: &Report, out: &mut Output) -> io::Result<()> {
    for summary in &report.read {
        out.row("Read", summary)?;
    }
    out.row(
        "IDs",
        format!("{}, of which {} distinct", report.count, report.distinct),
    )?;
    if report.unreadable_count > 0 {
        let rows = report.unreadable_count;
        out.row(
            "Unreadable",
            format!("{rows} of the rows, which this report leaves out"),
        )?;
    }
    if report.kinds.len() > 1 {
        rows(
            out,
            "Mixed",
            report.kinds.iter().map(|it| {
                format!(
                    "{} {}, the first in {}, line {}",
                    it.count, it.kind, it.first_file, it.first_line
                )
            }),
        )?;
    }
    duplicates(report, out)?;
    rows(out, "Smallest", report.min.clone())?;
    rows(out, "Largest", report.max.clone())?;
    rows(out, "Layout", report.layout.iter().map(layout))?;
    rows(out, "Layout", candidates(&report.candidates))?;
    if let Some(times) = &report.times {
        out.row("Time span", format!("{} to {}", times.first, times.last))?;
        out.row("In future", times.future)?;
    }
    if let Some(seen) = &report.nodes {
        nodes(seen, out)?;
    }
    rows(
        out,
        "Peak",
        report.peak.iter().map(|it| {
            format!(
                "{} from one node in {}, of {} possible, at {}",
                it.count, it.tick, it.capacity, it.time
            )
        }),
    )?;
    rows(
        out,
        "Rounded",
        report.rounded.iter().map(|it| {
            format!(
                "{} of {} examined look rounded by {}, such as {}; export IDs as text",
                it.count, it.examined, it.by, it.example
            )
        }),
    )?;
    rows(out, "Traffic", report.times.iter().flat_map(traffic))?;
    if let Some(counts) = &report.shards {
        rows(out, "Shards", shards(counts))?;
    }
    for note in &report.notes {
        out.row("Note", note)?;
    }
    let is_guess = report.layout.as_ref().is_some_and(|it| it.guessed);
    (report.take_over.as_ref()).map_or(Ok(()), |it| take_over(it, is_guess, out))
}

/// Writes `label` beside the first of `values`.
fn rows(
    out: &mut Output,
    mut label: &str,
    values: impl IntoIterator<Item = String>,
) -> io::Result<()> {
    values
        .into_iter()
        .try_for_each(|value| out.row(std::mem::take(&mut label), value))
}

fn duplicates(report: &Report, out: &mut Output) -> io::Result<()> {
    let listed = report.duplicates.len() as u64;
    match report.duplicate_count {
        0 => out.row("Duplicates", "none")?,
        1 => out.row("Duplicates", "1 ID repeats")?,
        all if all == listed => out.row("Duplicates", format!("{all} IDs repeat"))?,
        all => out.row(
            "Duplicates",
            format!("{all} IDs repeat; these are the smallest {listed}"),
        )?,
    }
    for alike in report
        .duplicates
        .chunk_by(|a, b| a.likely_cause == b.likely_cause)
    {
        rows(out, "", alike.iter().flat_map(places))?;
        rows(
            out,
            "",
            alike[0]
                .likely_cause
                .iter()
                .map(|cause| format!("  likely cause: {cause}")),
        )?;
    }
    Ok(())
}

fn places(duplicate: &Duplicate) -> Vec<String> {
    let place = |(at, line): (usize, &u64)| match duplicate.files.as_ref().map(|files| &files[at]) {
        Some(file) => format!("{file}:{line}"),
        None => line.to_string(),
    };
    let places: Vec<_> = duplicate.lines.iter().enumerate().map(place).collect();
    let more = more(duplicate.count - places.len() as u64);
    let mut lines = vec![format!(
        "{} on lines {}{more}",
        duplicate.id,
        places.join(", ")
    )];
    let rows = places.iter().zip(duplicate.rows.iter().flatten());
    lines.extend(rows.map(|(place, row)| format!("  {place}: {row}")));
    lines
}

fn more(count: u64) -> String {
    match count {
        0 => String::new(),
        _ => format!(" and {count} more"),
    }
}

fn layout(used: &LayoutUsed) -> String {
    let mut text = used.name.clone();
    if let Some(generator) = &used.generator {
        text += &format!(", of the generator {generator}");
    }
    if used.guessed {
        text +=
            " (the only known one that suits: if the times are wrong, give --layout and --epoch)";
    }
    text
}

fn candidates(candidates: &[Plausible]) -> Vec<String> {
    let Some(width) = candidates.iter().map(|it| it.flags.len()).max() else {
        return Vec::new();
    };
    let line = |it: &Plausible| format!("  {:<width$}  {} to {}", it.flags, it.first, it.last);
    let mut lines =
        vec!["unknown; for times, nodes and a take-over, name the one that is right:".to_owned()];
    lines.extend(candidates.iter().map(line));
    lines.push("if none is, give --layout and --epoch, or a counter's --generator".to_owned());
    lines
}

fn nodes(nodes: &Nodes, out: &mut Output) -> io::Result<()> {
    let fields = match &nodes.fields[..] {
        [_] => String::new(),
        several => format!("; {} as one number", several.join(" and ")),
    };
    let seen = format!(
        "{} ({} of {} possible{fields})",
        ranges(&nodes.seen),
        nodes.count,
        nodes.possible
    );
    out.row("Nodes seen", seen)?;
    if nodes.not_seen.is_empty() {
        return Ok(());
    }
    let warning = "a generator that derives its own node ID can land on any";
    out.row(
        "Not seen",
        format!("{}; {warning}", ranges(&nodes.not_seen)),
    )
}

fn ranges(ranges: &[[u64; 2]]) -> String {
    let (shown, rest) = ranges.split_at(ranges.len().min(MAX_RANGES));
    let show = |&[first, last]: &[u64; 2]| match first == last {
        true => first.to_string(),
        false => format!("{first}-{last}"),
    };
    let shown: Vec<_> = shown.iter().map(show).collect();
    shown.join(", ") + &more(rest.iter().map(|[first, last]| last - first + 1).sum())
}

fn traffic(times: &Times) -> Vec<String> {
    let Some(length) = times.period.as_ref().filter(|_| times.traffic.len() > 1) else {
        return Vec::new();
    };
    let periods = || times.traffic.iter();
    let zeros = ["T00:00:00.000Z", ":00.000Z", ".000Z", "Z"]
        .into_iter()
        .find(|zeros| periods().all(|it| it.from.ends_with(zeros)))
        .unwrap_or_default();
    let label = |from: &str| from.strip_suffix(zeros).unwrap_or(from).replace('T', " ");
    let mut lines = vec![format!("IDs in periods of {length}, in UTC")];
    lines.extend(bars(
        periods().map(|it| (label(&it.from), it.count)).collect(),
    ));
    lines
}

fn shards(counts: &[u64]) -> Vec<String> {
    let mean = counts.iter().sum::<u64>() as f64 / counts.len() as f64;
    let fullest = counts.iter().copied().max().unwrap_or_default() as f64;
    let empty = counts.iter().filter(|&&count| count == 0).count();
    let mut lines = vec![format!(
        "the fullest has {:.2} times the mean; {empty} empty",
        fullest / mean
    )];
    let shown = counts.iter().take(MAX_SHARD_BARS).enumerate();
    lines.extend(bars(
        shown
            .map(|(shard, &count)| (shard.to_string(), count))
            .collect(),
    ));
    if counts.len() > MAX_SHARD_BARS {
        lines.push(format!("--json has all {}", counts.len()));
    }
    lines
}

fn bars(counts: Vec<(String, u64)>) -> Vec<String> {
    let most = counts.iter().map(|(_, count)| *count).fold(1, u64::max);
    let label_width = counts
        .iter()
        .map(|(label, _)| label.len())
        .fold(0, usize::max);
    let count_width = most.to_string().len();
    let line = |(label, count): (String, u64)| {
        let bar = "█".repeat((count * BAR_WIDTH).div_ceil(most) as usize);
        format!("{label:>label_width$}  {count:>count_width$} {bar}")
            .trim_end()
            .to_owned()
    };
    counts.into_iter().map(line).collect()
}

/// The settings and the command stand alone on their lines, to be copied.
fn take_over(take_over: &TakeOver, is_guess: bool, out: &mut Output) -> io::Result<()> {
    writeln!(out)?;
    let first =
        "To take over, stop the old generators, and see that this export has their last IDs.";
    writeln!(out, "{first}")?;
    if is_guess {
        writeln!(
            out,
            "You named no layout: go on only if the time span is right."
        )?;
    }
    match &take_over.settings {
        Some(settings) => {
            writeln!(out, "Add this to the settings, such as nivid.toml:\n")?;
            for line in settings.lines() {
                writeln!(out, "    {line}")?;
            }
            writeln!(out, "\nThen run:\n")?;
        }
        None => writeln!(out, "Then run:\n")?,
    }
    writeln!(
        out,
        "    {}",
        printable(&take_over.command).replace('\n', "\\n")
    )
}
