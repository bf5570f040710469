//! An audit's report, for people.

use std::io::{self, Write};

use nivid_audit::analysis::{Duplicate, LayoutUsed, Nodes, Report, TakeOver};

use crate::output::Output;

const BAR_WIDTH: u64 = 30;
const MAX_SHARD_BARS: usize = 64;
const MAX_RANGES: usize = 12;

pub(super) fn write(report: &Report, out: &mut Output) -> io::Result<()> {
    out.row(
        "IDs",
        format!("{}, of which {} distinct", report.count, report.distinct),
    )?;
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
    rows(out, "Layout", report.layout.iter().flat_map(layout))?;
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
                "{} of {} IDs that a node can make in {}, at {}",
                it.ids, it.capacity, it.tick, it.time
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
    if let Some(times) = report.times.as_ref().filter(|it| it.traffic.len() > 1) {
        let periods = times.traffic.iter().map(|it| (it.from.clone(), it.count));
        rows(out, "Traffic", bars(periods.collect()))?;
    }
    if let Some(counts) = &report.shards {
        rows(out, "Shards", shards(counts))?;
    }
    for note in &report.notes {
        out.row("Note", note)?;
    }
    report
        .take_over
        .as_ref()
        .map_or(Ok(()), |it| take_over(it, out))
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
        all if all == listed => out.row("Duplicates", all)?,
        all => out.row("Duplicates", format!("{all}, of which {listed} are listed"))?,
    }
    for alike in report
        .duplicates
        .chunk_by(|a, b| a.likely_cause == b.likely_cause)
    {
        rows(out, "", alike.iter().map(places))?;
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

fn places(duplicate: &Duplicate) -> String {
    let place = |(at, line): (usize, &u64)| match duplicate.files.get(at) {
        Some(file) => format!("{file}:{line}"),
        None => line.to_string(),
    };
    let places: Vec<_> = duplicate.lines.iter().enumerate().map(place).collect();
    let more = more(duplicate.count - places.len() as u64);
    format!("{} on lines {}{more}", duplicate.id, places.join(", "))
}

fn more(count: u64) -> String {
    match count {
        0 => String::new(),
        _ => format!(" and {count} more"),
    }
}

fn layout(used: &LayoutUsed) -> Vec<String> {
    let mut first = used.name.clone();
    if let Some(generator) = &used.generator {
        first += &format!(", of the generator {generator}");
    }
    if used.guessed {
        first += " (a guess, on which all below rests; name it with --layout or --generator)";
    }
    let mut lines = vec![first];
    if !used.alternatives.is_empty() {
        lines.push(format!("also plausible: {}", used.alternatives.join(", ")));
    }
    lines
}

fn nodes(nodes: &Nodes, out: &mut Output) -> io::Result<()> {
    let fields = match &nodes.fields[..] {
        [only] => only.clone(),
        several => format!("{} as one number", several.join(" and ")),
    };
    let seen = format!(
        "{} of {} ({fields}): {}",
        nodes.count,
        nodes.possible,
        ranges(&nodes.seen)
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

fn shards(counts: &[u64]) -> Vec<String> {
    let mean = counts.iter().sum::<u64>() as f64 / counts.len() as f64;
    let fullest = counts.iter().copied().max().unwrap_or_default() as f64;
    let empty = counts.iter().filter(|&&count| count == 0).count();
    let mut lines = vec![format!(
        "the fullest has {:.2} times its share; {empty} empty",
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

fn take_over(take_over: &TakeOver, out: &mut Output) -> io::Result<()> {
    writeln!(out)?;
    out.row(
        "Take over",
        "once the old generators have stopped, and this export has their last IDs:",
    )?;
    if let Some(settings) = &take_over.settings {
        out.row("nivid.toml", settings.lines().next().unwrap_or_default())?;
        rows(out, "", settings.lines().skip(1).map(str::to_owned))?;
    }
    out.row("Run", &take_over.command)
}
