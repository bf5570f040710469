//! The rows of JSON: its outermost values, or the elements of one list in each of them.

use nivid::{ErrorKind, Result};

use super::cell::{clean, is_digits};
use super::columns::{Sample, hints_at, same_name};
use super::json_walk::{
    BARE, OUTERMOST, Step, Walk, flatten, is_remark, skip_gap, split_value, take_value,
};
use super::lines::Lines;
use super::row::{Found, Options, Part, Summary, Unreadable, Wanted};
use super::survey::{SAMPLE_BYTES, SAMPLE_ROWS};

/// Of columns, and of lists.
const MAX_NAMES: usize = 500;

#[derive(Clone)]
pub(super) struct Json {
    pub(super) names: Vec<String>,
    list: String,
    /// Whether each outermost value has a line of its own.
    is_lines: bool,
    /// The lists that the sample showed. Another one may be a rival.
    known_lists: Vec<String>,
    /// How many more documents may come before their own values are a rival.
    documents_left: u64,
    options: Options,
    column: String,
    key: Option<String>,
    walk: Walk,
    fields: Vec<(String, String)>,
}

fn after_remarks(text: &str) -> &str {
    let lines = text.split_inclusive('\n');
    let remarks = lines.take_while(|line| line.trim().is_empty() || is_remark(line));
    &text[remarks.map(str::len).sum()..]
}

/// Whether `text` starts as JSON does, unlike a GUID in braces or a time in brackets.
pub(super) fn is_json(text: &str) -> bool {
    let text = after_remarks(text).trim_start();
    let inner = text.get(1..).unwrap_or_default().trim_start();
    text.starts_with('{') && inner.starts_with(['"', '}'])
        || text.starts_with('[')
            && (inner.starts_with(['{', '[', ']', '"']) || split_value(inner).is_some())
}

pub(super) fn is_enough(text: &str, options: &Options) -> bool {
    let is_whole = |(_, rest): (_, &str)| rest.contains('\n');
    text.len() >= SAMPLE_BYTES
        || options.streaming && split_value(after_remarks(text)).is_some_and(is_whole)
}

impl Json {
    pub(super) fn start(
        lines: &mut Lines,
        options: &Options,
        summary: &mut Summary,
    ) -> Result<Self> {
        let text = after_remarks(lines.unread());
        let first_line = text.split_once('\n').unwrap_or_default().0;
        let is_lines = match split_value(first_line) {
            Some((_, rest)) => split_value(rest).is_none(),
            // The first row may be a broken one.
            None => {
                first_line.starts_with('{')
                    && first_line.trim_end().ends_with('}')
                    && text.lines().nth(1).is_none_or(|line| line.starts_with('{'))
            }
        };
        let mut json = Self {
            names: Vec::new(),
            list: OUTERMOST.to_owned(),
            is_lines,
            known_lists: Vec::new(),
            documents_left: u64::MAX,
            options: options.clone(),
            column: options.column.clone().unwrap_or_default(),
            key: None,
            walk: Walk::default(),
            fields: Vec::new(),
        };
        let mut lists = json.survey(lines)?;
        if let Some(list) = &options.list
            && !lists.iter().any(|(name, _)| same_name(name, list))
        {
            // It may lie behind a long one.
            while let Some(step) = json.walk.step(lines)? {
                summary.rows_passed_over += u64::from(matches!(step, Step::Element));
                if matches!(step, Step::List) && same_name(json.walk.path(), list) {
                    while lines.unread().len() < SAMPLE_BYTES && lines.fill()? {}
                    lists = json.survey(lines)?;
                    break;
                }
            }
        }
        let refuse = |problem| lines.refuse(1, problem);
        let (list, sample) = &lists[choose_list(&lists, options).map_err(refuse)?];
        if !sample.rows.is_empty() && !sample.names.is_empty() {
            let (column, key) = sample.choose(options, summary).map_err(refuse)?;
            json.column.clone_from(&sample.names[column]);
            json.key = key.map(|key| sample.names[key].clone());
        }
        (json.list, json.names) = (list.clone(), sample.names.clone());
        let outermost = &lists[0].1;
        if options.list.is_none() && outermost.rows.len() == 1 && outermost.could_serve(options) {
            json.documents_left = 1;
        }
        let filled = lists.into_iter().filter(|(_, list)| !list.rows.is_empty());
        json.known_lists = filled.map(|(name, _)| name).collect();
        summary.format = if json.has_row_a_line() {
            "JSON Lines"
        } else {
            "JSON"
        };
        summary.list = Some(json.list.clone()).filter(|list| list != OUTERMOST && list != BARE);
        Ok(json)
    }

    pub(super) fn has_row_a_line(&self) -> bool {
        self.is_lines && self.list == OUTERMOST
    }

    pub(super) fn row_has(&self, member: &str) -> bool {
        self.fields.iter().any(|(name, _)| name == member)
    }

    /// Refuses a member that the first rows lacked, if it would have been a rival there.
    fn check_new_members(&mut self) -> std::result::Result<(), String> {
        let is_new = |(name, _): &&(String, String)| !self.names.contains(name);
        if self.names.len() >= MAX_NAMES || !self.fields.iter().any(|it| is_new(&it)) {
            return Ok(());
        }
        let is_compared = |field: &&(String, String)| {
            field.0 == self.column || is_new(field) && !same_name(&field.0, &self.column)
        };
        let compared = self.fields.iter().filter(is_compared);
        let (names, row): (Vec<_>, _) = compared.cloned().unzip();
        let (sample, mut summary) = (
            Sample {
                names,
                rows: vec![row],
            },
            Summary::default(),
        );
        let mut options = self.options.clone();
        if options.wanted == Wanted::KeyedTimes {
            options.wanted = Wanted::Times;
        }
        // A row that lacks its key gets an error of its own.
        options.key_column.take_if(|name| !sample.has(name));
        if sample.has(&self.column) && sample.could_serve(&options) {
            let (column, _) = sample.choose(&options, &mut summary)?;
            if sample.names[column] != self.column {
                let (new, old) = (&sample.names[column], &self.column);
                return Err(format!(
                    "unlike the first rows, this one has {new:?} beside {old:?}; \
                     choose one with --column"
                ));
            }
        }
        self.names
            .extend(sample.names.into_iter().filter(|it| *it != self.column));
        Ok(())
    }

    /// Each list with its first rows. The outermost values come first.
    fn survey(&self, lines: &Lines) -> Result<Vec<(String, Sample)>> {
        let mut lists = vec![(OUTERMOST.to_owned(), Sample::default())];
        let (mut preview, mut walk, mut elements) = (lines.preview(), self.walk.clone(), 0);
        while lists[0].1.rows.len() < SAMPLE_ROWS {
            match walk.step(&mut preview) {
                Ok(Some(Step::Document)) => lists[0].1.rows.push(Vec::new()),
                Ok(Some(Step::List)) => {
                    if walk.path() == BARE {
                        lists[0].1.rows.push(Vec::new());
                        elements = 0;
                    }
                    sample_of(&mut lists, walk.path());
                }
                Ok(Some(Step::Scalar)) => {
                    let name = walk.path().split(".$").next().unwrap_or_default();
                    add(&mut lists[0].1, preview.taken(), name, 1);
                }
                Ok(Some(Step::Element)) => {
                    let (path, value) = (walk.path(), preview.taken());
                    elements += 1;
                    if path == BARE && !value.starts_with(['{', '[']) {
                        add(&mut lists[0].1, value, &elements.to_string(), 1);
                    }
                    if let Some(sample) = sample_of(&mut lists, path) {
                        sample.rows.push(Vec::new());
                        add(sample, value, "", 0);
                    }
                }
                Ok(None) => break,
                Err(error) if error.kind() == ErrorKind::Closed => break,
                Err(error) if !self.is_lines => return Err(error),
                Err(_) if !matches!(preview.take_line(), Ok(Some(_))) => break,
                Err(_) => walk = Walk::default(),
            }
        }
        Ok(lists)
    }

    pub(super) fn next_part(
        &mut self,
        lines: &mut Lines,
        found: &mut Found,
    ) -> Result<Option<Part>> {
        let part = match self.list == OUTERMOST {
            true => self.take_outermost(lines)?,
            false => self.take_element(lines)?,
        };
        if part != Some(Part::Row) {
            return Ok(part);
        }
        let text = lines.taken().trim();
        let line = match self.has_row_a_line() {
            true => lines.number,
            false => lines.number + 1 - text.matches('\n').count() as u64,
        };
        let is_whole = |(_, rest): &(&str, &str)| rest.trim_matches([' ', ',']).is_empty();
        let Some((value, _)) = split_value(text).filter(is_whole) else {
            found.set(line, Err(Unreadable::BadJson), None);
            return Ok(part);
        };
        self.fields.clear();
        flatten(value, "", 0, &mut self.fields);
        if self.options.column.is_none() {
            (self.check_new_members()).map_err(|problem| lines.refuse(line, problem))?;
        }
        let get = |wanted: &str| {
            let exact = self.fields.iter().find(|(name, _)| name == wanted);
            let field =
                exact.or_else(|| self.fields.iter().find(|(name, _)| same_name(name, wanted)));
            field.map(|(_, value)| value.as_str())
        };
        let cell = get(&self.column).ok_or(Unreadable::Missing);
        found.set(line, cell, self.key.as_deref().and_then(get));
        Ok(part)
    }

    fn take_outermost(&mut self, lines: &mut Lines) -> Result<Option<Part>> {
        lines.begin();
        if !self.is_lines && skip_gap(lines)?.is_some() && !is_remark(lines.unread()) {
            return take_value(lines).map(|()| Some(Part::Row));
        }
        let part = |line: &str| match after_remarks(line).trim_matches([' ', '\x1a']) {
            "" => Part::Other,
            _ => Part::Row,
        };
        Ok(lines.take_line()?.map(part))
    }

    fn take_element(&mut self, lines: &mut Lines) -> Result<Option<Part>> {
        while let Some(step) = self.walk.step(lines)? {
            let path = self.walk.path();
            match step {
                Step::Element if path == self.list => return Ok(Some(Part::Row)),
                Step::Element => {}
                Step::Document if self.documents_left == 0 => {
                    let lists = format!("{:?}, {OUTERMOST:?} (the outermost values)", self.list);
                    return Err(lines.refuse(lines.number + 1, ask_for_list(&lists)));
                }
                Step::Document => {
                    self.documents_left -= 1;
                    continue;
                }
                Step::List | Step::Scalar => continue,
            }
            if self.options.list.is_none() && !self.known_lists.iter().any(|list| list == path) {
                let mut sample = Sample {
                    names: Vec::new(),
                    rows: vec![Vec::new()],
                };
                add(&mut sample, lines.taken(), "", 0);
                if sample.could_serve(&self.options) {
                    let lists = format!("{:?}, {path:?}", self.list);
                    return Err(lines.refuse(lines.number + 1, ask_for_list(&lists)));
                }
            }
            return Ok(Some(Part::Other));
        }
        Ok(None)
    }
}

/// The sample of the list at `path`, if there is room for it and for another row.
fn sample_of<'a>(lists: &'a mut Vec<(String, Sample)>, path: &str) -> Option<&'a mut Sample> {
    if lists.len() < MAX_NAMES && lists.iter().all(|(name, _)| name != path) {
        lists.push((path.to_owned(), Sample::default()));
    }
    let (_, sample) = lists.iter_mut().find(|(name, _)| name == path)?;
    (sample.rows.len() < SAMPLE_ROWS).then_some(sample)
}

/// Puts the scalars of `value` into the sample's last row.
fn add(sample: &mut Sample, value: &str, path: &str, depth: usize) {
    let (Sample { names, rows }, mut fields) = (sample, Vec::new());
    flatten(value, path, depth, &mut fields);
    for (name, value) in fields.into_iter().take(MAX_NAMES) {
        let known = names
            .iter()
            .position(|known| known.eq_ignore_ascii_case(&name));
        let index = known.unwrap_or(names.len());
        if let Some(row) = rows.last_mut().filter(|_| index < MAX_NAMES) {
            names.extend(known.is_none().then_some(name));
            row.resize(names.len(), String::new());
            clean(&value).clone_into(&mut row[index]);
        }
    }
}

fn ask_for_list(lists: &str) -> String {
    format!("more than one list may hold the rows: {lists}; choose one with --list")
}

/// The index of the list that is meant, or the problem.
fn choose_list(
    lists: &[(String, Sample)],
    options: &Options,
) -> std::result::Result<usize, String> {
    let show = |indexes: &[usize]| {
        let shown = indexes.iter().take(12).map(|&index| {
            let (name, sample) = &lists[index];
            let what = if index == 0 {
                "the outermost values, "
            } else {
                ""
            };
            let example: String = sample.example(options).chars().take(60).collect();
            format!("{name:?} ({what}such as {example:?})")
        });
        shown.collect::<Vec<_>>().join(", ")
    };
    let mut rivals: Vec<_> = (0..lists.len()).collect();
    if let Some(list) = &options.list {
        let named = lists.iter().position(|(name, _)| same_name(name, list));
        return named.ok_or_else(|| {
            format!(
                "there is no list {list:?}; give --list one of {}",
                show(&rivals)
            )
        });
    }
    let outermost = &lists[0].1;
    let is_single = outermost.rows.len() == 1;
    let is_bare = lists.iter().any(|(name, _)| name == BARE);
    let is_numbered = |name: &String| name.split('.').any(is_digits);
    if is_single && !is_bare && outermost.names.iter().any(is_numbered) {
        return Err(
            "the rows are members of an object, as pandas writes them by default; \
                    export a list, as with to_json(orient=\"records\")"
                .to_owned(),
        );
    }
    // What one object says beside its list, such as a count, is no row.
    let is_wrapper = is_single
        && (is_bare
            || options.column.is_none()
                && !outermost
                    .names
                    .iter()
                    .any(|name| hints_at(name, options.wanted)));
    rivals.retain(|&index| lists[index].1.could_serve(options) && (index > 0 || !is_wrapper));
    let has_id = |&index: &usize| lists[index].1.has("id") || same_name(&lists[index].0, "ids");
    let called_id = rivals
        .iter()
        .find(|&&index| same_name(&lists[index].0, "id"));
    match rivals[..] {
        [] if lists.len() > 1 && (is_wrapper || outermost.names.is_empty()) => {
            let filled = (1..lists.len()).filter(|&index| !lists[index].1.rows.is_empty());
            match Vec::from_iter(filled)[..] {
                [] => Ok(1),
                [only] => Ok(only),
                ref all => Err(ask_for_list(&show(all))),
            }
        }
        [] => Ok(0),
        [only] => Ok(only),
        [0, ..] if is_bare && options.column.is_some() => Ok(0),
        // The `id` of a single object may be that of the reply.
        [0, ..]
            if options.wanted == Wanted::Ids
                && !is_single
                && has_id(&0)
                && !rivals[1..].iter().any(has_id) =>
        {
            Ok(0)
        }
        _ => called_id
            .copied()
            .ok_or_else(|| ask_for_list(&show(&rivals))),
    }
}
