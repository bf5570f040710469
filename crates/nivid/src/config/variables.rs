//! Environment variables, and `${VAR}` in strings.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsString;

use nivid_core::{Error, Result};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

thread_local! {
    static GIVEN: RefCell<Option<HashMap<String, String>>> = const { RefCell::new(None) };
}

/// Runs `read`, during which settings on this thread see `variables` in place of the process's.
///
/// It is for a host whose code has an environment of its own, as each of Node's workers does.
pub fn with_variables<T>(variables: HashMap<String, String>, read: impl FnOnce() -> T) -> T {
    struct Restore(Option<HashMap<String, String>>);

    impl Drop for Restore {
        fn drop(&mut self) {
            GIVEN.set(self.0.take());
        }
    }

    let _restore = Restore(GIVEN.replace(Some(variables)));
    read()
}

pub(super) fn variable_even_if_empty(name: &str) -> Option<OsString> {
    GIVEN.with_borrow(|given| match given {
        Some(variables) => variables.get(name).map(OsString::from),
        None => std::env::var_os(name),
    })
}

/// An environment variable. An empty one counts as unset.
pub(crate) fn variable(name: &str) -> Option<OsString> {
    variable_even_if_empty(name).filter(|value| !value.is_empty())
}

/// Replaces each `${VAR}` with what `lookup` gives, and `$${` with `${`.
///
/// An error never quotes `text`, which may hold a password.
pub(super) fn expand(text: &str, lookup: impl Fn(&str) -> Option<String>) -> Result<String> {
    let mut expanded = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("${") {
        expanded += before;
        if before.ends_with('$') {
            expanded.push('{');
            rest = after;
            continue;
        }
        let (name, after) = after
            .split_once('}')
            .filter(|(name, _)| is_variable_name(name))
            .ok_or_else(|| {
                Error::invalid(
                    "`${` must be followed by a variable's name and `}`; \
                     write `$${` for the two characters themselves",
                )
            })?;
        let value = lookup(name).ok_or_else(|| {
            Error::invalid(format!(
                "the environment variable {name} is not set, or is not UTF-8; set it"
            ))
        })?;
        if is_in_password(&expanded, after) {
            expanded.extend(utf8_percent_encode(&value, NON_ALPHANUMERIC));
        } else {
            expanded += &value;
        }
        rest = after;
    }
    Ok(expanded + rest)
}

fn is_variable_name(name: &str) -> bool {
    !name.is_empty()
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// Whether the place between `before` and `after` is in the password of a URL.
fn is_in_password(before: &str, after: &str) -> bool {
    const AUTHORITY_ENDS: [char; 2] = ['/', '?'];
    let Some((_, address)) = before.split_once("://") else {
        return false;
    };
    if let Some((_, query)) = address.split_once('?') {
        let parameter = query.rsplit('&').next().unwrap_or(query);
        return parameter
            .split_once('=')
            .is_some_and(|(name, _)| name.ends_with("password"));
    }
    let authority_rest = after.split(AUTHORITY_ENDS).next().unwrap_or(after);
    address.contains(':') && !address.contains(AUTHORITY_ENDS) && authority_rest.contains('@')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expanded(text: &str) -> Result<String> {
        expand(text, |name| match name {
            "SECRET" => Some("p@ss/w:rd${X}".to_owned()),
            "HOST" => Some("db-1.local".to_owned()),
            "URL" => Some("redis://:a%40b@db/0".to_owned()),
            _ => None,
        })
    }

    #[test]
    fn only_a_password_is_percent_encoded() {
        let encoded = "p%40ss%2Fw%3Ard%24%7BX%7D";
        for (text, wanted) in [
            (
                "postgres://app:${SECRET}@${HOST}/${HOST}",
                format!("postgres://app:{encoded}@db-1.local/db-1.local"),
            ),
            ("redis://:${SECRET}@db", format!("redis://:{encoded}@db")),
            (
                "mysql://db/a?x=${HOST}&password=${SECRET}",
                format!("mysql://db/a?x=db-1.local&password={encoded}"),
            ),
            (
                "etcd://a:2379,${HOST}:2379",
                "etcd://a:2379,db-1.local:2379".to_owned(),
            ),
            ("${URL}", "redis://:a%40b@db/0".to_owned()),
            ("${SECRET}", "p@ss/w:rd${X}".to_owned()),
        ] {
            assert_eq!(expanded(text).unwrap(), wanted);
        }
    }

    #[test]
    fn other_dollars_stay() {
        assert_eq!(expanded("$HOST $${HOST} $").unwrap(), "$HOST ${HOST} $");
    }

    #[test]
    fn an_error_does_not_quote_the_text() {
        for text in [
            "a:hunter2${",
            "a:${hunter2@db}",
            "hunter2${}",
            "hunter2${X}",
        ] {
            let error = expanded(text).unwrap_err();
            assert!(!error.message().contains("hunter2"), "{error}");
        }
    }
}
