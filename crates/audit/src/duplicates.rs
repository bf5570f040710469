//! Finds the IDs that repeat, and where the listed ones stand in the input.

use std::io;

use crate::column::{Column, Origin};
use crate::report::{Duplicate, MAX_DUPLICATES, MAX_LINES, Report};
use crate::sorted::{self, Key};

pub(crate) struct Repeat<T> {
    pub(crate) id: T,
    count: u64,
    /// Its first indexes in the column.
    pub(crate) indexes: Vec<usize>,
    /// Where those stand in the input.
    pub(crate) origins: Vec<Origin>,
}

pub(crate) struct Findings<T> {
    /// Those that the report has room for.
    pub(crate) repeats: Vec<Repeat<T>>,
    /// The smallest and the largest ID.
    pub(crate) ends: Option<(T, T)>,
}

/// Counts the duplicates in `report`, and shows `visit` the distinct IDs in rising order.
pub(crate) fn find<T: Key>(
    column: &Column<T>,
    memory: usize,
    report: &mut Report,
    mut visit: impl FnMut(&[T]),
) -> io::Result<Findings<T>> {
    let room = MAX_DUPLICATES - report.duplicates.len();
    let (mut repeats, mut last_repeated) = (Vec::<Repeat<T>>::new(), None);
    let mut count_again = |id: &T| {
        if last_repeated.as_ref() != Some(id) {
            last_repeated = Some(id.clone());
            report.duplicate_count += 1;
            if repeats.len() < room {
                repeats.push(Repeat {
                    id: id.clone(),
                    count: 1,
                    indexes: Vec::new(),
                    origins: Vec::new(),
                });
            }
        }
        if let Some(repeat) = repeats.last_mut().filter(|repeat| repeat.id == *id) {
            repeat.count += 1;
        }
    };
    let (mut min, mut max) = (None, None);
    sorted::for_each_block(&column.ids, memory, |mut block| {
        let is_carried = max.is_some() && block.first() == max.as_ref();
        if is_carried {
            count_again(&block[0]);
        }
        block.dedup_by(|id, kept| (id == kept).then(|| count_again(id)).is_some());
        let fresh = &block[usize::from(is_carried)..];
        if let Some(last) = fresh.last() {
            min.get_or_insert_with(|| fresh[0].clone());
            max = Some(last.clone());
            report.distinct += fresh.len() as u64;
            visit(fresh);
        }
    })?;
    if !repeats.is_empty() {
        locate(&mut repeats, column)?;
    }
    let ends = min.zip(max);
    Ok(Findings { repeats, ends })
}

/// One pass, in which a small table of hashes spares nearly every ID the search.
fn locate<T: Key>(repeats: &mut [Repeat<T>], column: &Column<T>) -> io::Result<()> {
    const BITS: u32 = 14;
    let hash = |id: &T| id.fingerprint().wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let slot = |id: &T| (hash(id) >> (u64::BITS - BITS)) as usize;
    let mut may_repeat = [false; 1 << BITS];
    for repeat in &*repeats {
        may_repeat[slot(&repeat.id)] = true;
    }
    column.ids.for_each(|index, id| {
        if may_repeat[slot(id)]
            && let Ok(at) = repeats.binary_search_by(|repeat| repeat.id.cmp(id))
            && repeats[at].indexes.len() < MAX_LINES
        {
            repeats[at].indexes.push(index);
        }
    })?;
    let indexes = repeats.iter().flat_map(|repeat| repeat.indexes.clone());
    let origins = column.origins(indexes.collect())?;
    for repeat in repeats {
        let of_index = |index| origins[index].clone();
        repeat.origins = repeat.indexes.iter().map(of_index).collect();
        // An ID whose kind was settled late stands at the end of its column.
        repeat.origins.sort_by_key(|origin| origin.place);
    }
    Ok(())
}

impl<T> Repeat<T> {
    pub(crate) fn describe(&self, id: String, files: &[String]) -> Duplicate {
        let origins = || self.origins.iter();
        let names = origins().map(|it| files[it.place.file].clone());
        let rows = origins().map(|it| it.row.as_deref().map(str::to_owned));
        Duplicate {
            id,
            lines: origins().map(|it| it.place.line).collect(),
            files: (files.len() > 1).then(|| names.collect()),
            rows: rows.collect(),
            count: self.count,
            likely_cause: None,
        }
    }
}

impl<T> Findings<T> {
    /// Lists the duplicates, and gives the ends unless an earlier kind of ID has.
    pub(crate) fn describe(
        &self,
        show: impl Fn(&T) -> String,
        files: &[String],
        report: &mut Report,
    ) {
        let describe = |repeat: &Repeat<T>| repeat.describe(show(&repeat.id), files);
        report.duplicates.extend(self.repeats.iter().map(describe));
        if let (Some((min, max)), None) = (&self.ends, &report.min) {
            (report.min, report.max) = (Some(show(min)), Some(show(max)));
        }
    }
}
