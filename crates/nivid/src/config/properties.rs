//! Settings as flat keys with text values, as Java's properties and Spring's environment have them.

use nivid_core::raw::quoted;
use nivid_core::{Error, Result};

use super::document::{Entry, Value};

/// No setting lies nearly as deep.
const MAX_DEPTH: usize = 16;

/// One step of a key.
enum Step {
    Name(String),
    /// A place in a list.
    Index(usize),
}

/// The table that `properties` describe.
pub(super) fn tree<'a>(properties: impl Iterator<Item = (&'a str, &'a str)>) -> Result<Entry> {
    let mut root = Entry::unplaced("", Value::Table(Vec::new()));
    for (key, text) in properties {
        // A whole line that was taken for a key may hold a password.
        let name = key.split(['=', ':']).next().unwrap_or(key);
        let refuse = |problem| Error::invalid(format!("the setting {} {problem}", quoted(name)));
        let steps = steps_of(key).ok_or_else(|| {
            refuse("has no valid name; write one such as generators.orders.layout or servers[0]")
        })?;
        insert(&mut root, &steps, text)
            .ok_or_else(|| refuse("is also given in another spelling or shape; keep only one"))?;
    }
    Ok(root)
}

/// Splits `a.b[c.d][0]`. What is in brackets is exact, and so is a generator's name: it is the
/// generator's identity in the store.
fn steps_of(key: &str) -> Option<Vec<Step>> {
    let (mut steps, mut rest) = (Vec::new(), key);
    while !rest.is_empty() {
        let is_generator = matches!(&steps[..], [Step::Name(first)] if first == "generators");
        let (word, after, is_exact) = match rest.strip_prefix('[') {
            Some(inside) => inside.split_once(']').map(|it| (it.0, it.1, true))?,
            None => {
                let (word, after) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
                (word, after, is_generator)
            }
        };
        steps.push(match word.parse() {
            _ if word.is_empty() || steps.len() == MAX_DEPTH => return None,
            Ok(index) if is_exact && !is_generator => Step::Index(index),
            _ if is_exact => Step::Name(word.to_owned()),
            _ => Step::Name(word.replace('-', "_")),
        });
        rest = after.strip_prefix('.').unwrap_or(after);
    }
    (!steps.is_empty()).then_some(steps)
}

/// Gives `None` if something else is in the way. An item's `offset` keeps its place in its list.
fn insert(parent: &mut Entry, steps: &[Step], text: &str) -> Option<()> {
    let (step, further) = steps.split_first()?;
    let value = || match further.first() {
        None => Value::One(text.to_owned()),
        Some(Step::Name(_)) => Value::Table(Vec::new()),
        Some(Step::Index(_)) => Value::List(Vec::new()),
    };
    let (entries, key, offset, place) = match (&mut parent.value, step) {
        (Value::Table(entries), Step::Name(name)) => {
            let place = entries.iter().rposition(|entry| entry.key == *name);
            let place = place.ok_or(entries.len());
            (entries, name, 0, place)
        }
        (Value::List(items), &Step::Index(index)) => {
            let place = items.binary_search_by_key(&index, |item| item.offset);
            (items, &parent.key, index, place)
        }
        _ => return None,
    };
    let place = match place {
        Ok(_) if further.is_empty() => return None,
        Ok(place) => place,
        Err(place) => {
            let mut entry = Entry::unplaced(key, value());
            entry.offset = offset;
            entries.insert(place, entry);
            place
        }
    };
    match further {
        [] => Some(()),
        _ => insert(&mut entries[place], further, text),
    }
}

#[cfg(test)]
mod tests {
    use crate::config::Settings;

    #[test]
    fn dashes_are_underscores_except_in_a_generators_name() {
        let settings = Settings::from_properties([
            ("store-id", "abc"),
            ("generators.order-ids.max-ahead", "1s"),
            ("generators[eu.users].kind", "counter"),
            ("generators[7].kind", "counter"),
            ("servers[10]", "c:1"),
            ("servers[2]", "b:1"),
            ("servers[0]", "a:1"),
        ])
        .unwrap();
        let names = Vec::from_iter(settings.generators().iter().map(|it| it.name()));
        assert_eq!(names, ["order-ids", "eu.users", "7"]);
        assert_eq!(settings.store_id(), Some("abc"));
        assert_eq!(settings.client().unwrap().servers, ["a:1", "b:1", "c:1"]);
    }

    #[test]
    fn a_setting_that_is_given_twice_or_misshapen_is_refused_without_its_value() {
        for (keys, words) in [
            (["store-id", "store_id"], "another spelling"),
            (["servers", "servers[0]"], "another spelling"),
            (["client.token", "client"], "another spelling"),
            (["store", "a..b"], "no valid name"),
            (["store", "a[b"], "no valid name"),
            (["store", ""], "no valid name"),
            (["store_id", "store=mysql://a:hunter2@db/a"], "a whole line"),
            (["store_id", "store=mysql://a:hunter2@[db"], "no valid name"),
        ] {
            let error = Settings::from_properties(keys.map(|key| (key, "hunter2"))).unwrap_err();
            assert!(error.message().contains(words), "{error}");
            assert!(!error.message().contains("hunter2"), "{error}");
        }
    }
}
