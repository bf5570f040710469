//! Walks JSON of any size, a value at a time. Numbers stay text: no digit passes through a float.

use nivid::{Error, Result};
use serde_json::Deserializer;
use serde_json::value::RawValue;

use super::lines::Lines;

const MAX_DEPTH: usize = 8;
/// The name of the outermost values, as a list.
pub(super) const OUTERMOST: &str = ".";
/// The name of an array that nothing wraps.
pub(super) const BARE: &str = "[]";

/// What the walk has taken.
pub(super) enum Step {
    /// The start of an outermost object.
    Document,
    /// The start of a list. One that nothing wraps also starts a document.
    List,
    /// An element of the list at the walk's path.
    Element,
    /// A value at the walk's path that lies in no list.
    Scalar,
}

/// Goes into objects, and into each array that lies in no other.
#[derive(Clone, Default)]
pub(super) struct Walk {
    /// For each open object, the length of the path before it.
    objects: Vec<usize>,
    path: String,
    is_in_list: bool,
}

impl Walk {
    /// Such as `data.orders`.
    pub(super) fn path(&self) -> &str {
        if self.objects.is_empty() {
            BARE
        } else {
            &self.path
        }
    }

    pub(super) fn step(&mut self, lines: &mut Lines) -> Result<Option<Step>> {
        loop {
            let is_outside = self.objects.is_empty() && !self.is_in_list;
            let Some(mut next) = skip_gap(lines)? else {
                return if is_outside {
                    Ok(None)
                } else {
                    Err(broken(lines))
                };
            };
            if self.is_in_list && next != b']' {
                return take_value(lines).map(|()| Some(Step::Element));
            }
            if self.is_in_list || next == b'}' && self.objects.pop().is_some() {
                self.is_in_list = false;
                lines.take(1);
                continue;
            }
            self.path
                .truncate(self.objects.last().copied().unwrap_or(0));
            if is_outside && is_remark(lines.unread()) {
                lines.take_line()?;
                continue;
            } else if !is_outside {
                take_value(lines)?;
                let name: String =
                    serde_json::from_str(lines.taken()).map_err(|_| broken(lines))?;
                self.path += if self.objects.len() > 1 { "." } else { "" };
                self.path += &name;
                if skip_gap(lines)? != Some(b':') {
                    return Err(broken(lines));
                }
                lines.take(1);
                next = skip_gap(lines)?.ok_or_else(|| broken(lines))?;
            }
            match next {
                b'{' if self.objects.len() < MAX_DEPTH => self.objects.push(self.path.len()),
                b'[' => self.is_in_list = true,
                _ if is_outside => return Err(broken(lines)),
                _ => return take_value(lines).map(|()| Some(Step::Scalar)),
            }
            lines.take(1);
            if self.is_in_list {
                return Ok(Some(Step::List));
            } else if is_outside {
                return Ok(Some(Step::Document));
            }
        }
    }
}

/// A comment, or the fence of a Markdown block.
pub(super) fn is_remark(line: &str) -> bool {
    ["#", "//", "```"].iter().any(|mark| line.starts_with(mark))
}

fn after_gap(text: &str) -> &str {
    text.trim_start_matches([' ', '\t', '\r', '\n', ',', '\u{feff}', '\x1a'])
}

/// Starts a new part at the next token, and gives its first byte.
pub(super) fn skip_gap(lines: &mut Lines) -> Result<Option<u8>> {
    loop {
        lines.take(lines.unread().len() - after_gap(lines.unread()).len());
        lines.begin();
        let next = lines.unread().bytes().next();
        if next.is_some() || !lines.fill()? {
            return Ok(next);
        }
    }
}

pub(super) fn take_value(lines: &mut Lines) -> Result<()> {
    loop {
        let text = lines.unread();
        match Deserializer::from_str(text).into_iter::<&RawValue>().next() {
            // A number at the very end may have more digits to come.
            Some(Ok(value)) if value.get().len() < text.len() => {
                lines.take(value.get().len());
                return Ok(());
            }
            // A number that is cut after its point or sign is an error of syntax.
            Some(Err(error)) if !error.is_eof() && !text.ends_with(['.', '-', '+', 'e', 'E']) => {
                return Err(broken(lines));
            }
            _ => {}
        }
        if !lines.fill()? {
            return Err(broken(lines));
        }
    }
}

fn broken(lines: &Lines) -> Error {
    let problem = "the JSON is broken or cut short here; export it again, with null for any NaN";
    lines.refuse(lines.number + 1, problem)
}

/// The first value, if it is whole, and the text after it.
pub(super) fn split_value(text: &str) -> Option<(&str, &str)> {
    let text = after_gap(text);
    let value = Deserializer::from_str(text)
        .into_iter::<&RawValue>()
        .next()?;
    text.split_at_checked(value.ok()?.get().len())
}

/// Lists a valid value's scalars, under names such as `order.id`.
pub(super) fn flatten(value: &str, path: &str, depth: usize, fields: &mut Vec<(String, String)>) {
    if let Some(mut rest) = value.strip_prefix('{') {
        while depth < MAX_DEPTH
            && let Some((name, after)) = split_value(rest)
            && let Ok(name) = serde_json::from_str::<String>(name)
            && let Some((member, after)) = after.trim_start().get(1..).and_then(split_value)
        {
            let path = match path {
                "" => name,
                // MongoDB wraps values: {"$oid": …}.
                _ if name.starts_with('$') => path.to_owned(),
                _ => format!("{path:.200}.{name}"),
            };
            flatten(member, &path, depth + 1, fields);
            rest = after;
        }
    } else if let Some(mut rest) = value.strip_prefix('[') {
        let mut number = 0;
        while depth == 0
            && let Some((element, after)) = split_value(rest)
        {
            number += 1;
            flatten(element, &number.to_string(), 1, fields);
            rest = after;
        }
    } else {
        let text = value
            .starts_with('"')
            .then(|| serde_json::from_str(value).ok());
        fields.push((
            path.to_owned(),
            text.flatten().unwrap_or_else(|| value.to_owned()),
        ));
    }
}
