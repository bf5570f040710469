//! The analysis of 64-bit IDs: the layout from a sample, and the rest from the sorted stream.

use std::io;

use nivid::layout::Role;
use nivid::{Id, Layout, Result, Router, Shards};

use crate::cause::Evidence;
use crate::column::Column;
use crate::options::{Candidate, Expected, Options};
use crate::report::{LayoutUsed, Report};
use crate::shape::Shape;
use crate::survey::Survey;
use crate::{duplicates, guess, rounding, spool, take_over};

pub(crate) fn analyse(
    column: &Column<u64>,
    files: &[String],
    options: &Options,
    now_unix_ms: i64,
    report: &mut Report,
) -> Result<()> {
    let sample = column.ids.sample(0..column.len(), rounding::SAMPLES);
    let mut sample = sample.map_err(spool::failed)?;
    sample.sort_unstable();
    sample.dedup();
    report.rounded = rounding::examine(&sample);
    let (chosen, rivals) = choose_layout(&options.expected, &sample, now_unix_ms);
    let shape = chosen.as_ref().map(|it| guess::shape(&it.layout, &sample));
    let survey = (shape.as_ref()).map(|shape| Survey::new(shape, &column.ids, now_unix_ms));
    let mut survey = survey.transpose().map_err(spool::failed)?;
    let mut shards = router(shape.as_ref().map(|it| &it.layout), options.shards)?
        .map(|(router, count)| (router, vec![0; count as usize]));

    let (mut negative, mut largest) = (0, None);
    let found = duplicates::find(column, options.memory, report, |ids| {
        if let Some((router, counts)) = &mut shards {
            for &id in ids {
                counts[router.route(Id::new(id)).shard as usize] += 1;
            }
        }
        let (positive, rest) = ids.split_at(ids.partition_point(|&id| id.cast_signed() >= 0));
        negative += rest.len();
        largest = positive.last().copied().or(largest);
        if let Some(survey) = &mut survey {
            survey.add(positive);
        }
    });
    let found = found.map_err(spool::failed)?;
    found.describe(|&id| options.encoding.encode(Id::new(id)), files, report);
    explain(&found.repeats, column, shape.as_ref(), report).map_err(spool::failed)?;
    if report.duplicate_count > 0 && report.rounded.is_none() {
        report.notes.extend(rounding::doubt(&sample));
    }

    if let Some((router, counts)) = shards {
        report.shards = Some(counts);
        report.notes.extend(router.skew());
        if (rivals.iter()).any(|it| it.layout.field_of(Role::Shard).is_some()) {
            let note = "these are not the shards of a layout with a shard field; name it for those";
            report.notes.push(note.to_owned());
        }
    }
    if let Some(named) = &chosen {
        let doubt = guess::doubt(&named.layout, &sample, now_unix_ms);
        report.notes.extend(doubt);
    }
    if negative > 0 {
        report.notes.push(format!(
            "IDs with bit 63 set: {negative}; they are negative as signed integers, are shown \
             unsigned, and Nivid issues none like them"
        ));
    }
    if let Some((survey, Candidate { generator, .. })) = survey.zip(chosen) {
        report.layout = Some(LayoutUsed {
            name: survey.shape.layout.name().to_owned(),
            generator: generator.clone(),
            guessed: matches!(options.expected, Expected::Anything(_)),
        });
        survey.report(generator.as_deref(), options, report);
    } else if !rivals.is_empty() {
        sample.extend(found.ends.iter().map(|ends| ends.0).chain(largest));
        let describe = |rival| guess::describe(rival, &sample);
        report.candidates = rivals.iter().filter_map(describe).collect();
    } else if let Some(largest) = largest {
        let generator = match &options.expected {
            Expected::Counter(name) => Some(name.as_str()),
            _ => None,
        };
        if generator.is_none() {
            let note = "no known layout gives these integers plausible times, so they are taken \
                        for a counter's; if they hold a time, give --layout and --epoch";
            report.notes.push(note.to_owned());
        }
        report.take_over = Some(take_over::counter(largest, generator, options));
    }
    Ok(())
}

/// The router that `nivid route` would use, and its number of shards.
pub(crate) fn router(
    layout: Option<&Layout>,
    shards: Option<Shards>,
) -> Result<Option<(Router, u64)>> {
    let Some(shards) = shards else {
        return Ok(None);
    };
    let router = layout.map_or(Ok(Router::modulo(shards)), |it| Router::new(it, shards))?;
    Ok(Some((router, shards.count())))
}

/// The layout that was named or has no rival, or else the rivals.
fn choose_layout(
    expected: &Expected,
    sample: &[u64],
    now_unix_ms: i64,
) -> (Option<Candidate>, Vec<Candidate>) {
    let mut candidates = match expected {
        Expected::Layout(named) => vec![named.clone()],
        Expected::Anything(configured) => guess::plausible(sample, configured, now_unix_ms),
        _ => Vec::new(),
    };
    match candidates.len() {
        1 => (candidates.pop(), candidates),
        _ => (None, candidates),
    }
}

/// Gives a cause to each of the report's duplicates, which so far are `repeats`.
fn explain(
    repeats: &[duplicates::Repeat<u64>],
    column: &Column<u64>,
    shape: Option<&Shape>,
    report: &mut Report,
) -> io::Result<()> {
    if !repeats.is_empty() {
        let evidence = Evidence::new(&column.ids, shape, report.rounded.as_ref())?;
        for (repeat, duplicate) in repeats.iter().zip(&mut report.duplicates) {
            duplicate.likely_cause = evidence.likely_cause(repeat)?;
        }
    }
    Ok(())
}
