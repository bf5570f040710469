//! Spells replies in RESP2 or RESP3.

use std::fmt::Display;

use serde_json::Value;

use crate::refusal::{Class, Refusal};

impl Replies for Vec<u8> {
    #[inline]
    fn raw(&mut self, bytes: &[u8]) {
        self.extend_from_slice(bytes);
    }
}

/// Adds replies to a connection's unsent bytes.
pub(super) trait Replies {
    fn raw(&mut self, bytes: &[u8]);

    #[inline]
    fn line(&mut self, mark: u8, number: impl itoa::Integer) {
        self.raw(&[mark]);
        self.raw(itoa::Buffer::new().format(number).as_bytes());
        self.raw(b"\r\n");
    }

    #[inline]
    fn integer(&mut self, number: i64) {
        self.line(b':', number);
    }

    #[inline]
    fn string(&mut self, text: impl AsRef<[u8]>) {
        self.line(b'$', text.as_ref().len());
        self.raw(text.as_ref());
        self.raw(b"\r\n");
    }

    fn null(&mut self, is_resp3: bool) {
        self.raw(if is_resp3 { b"_\r\n" } else { b"$-1\r\n" });
    }

    fn array(&mut self, items: usize) {
        self.line(b'*', items);
    }

    fn map(&mut self, pairs: usize, is_resp3: bool) {
        if is_resp3 {
            self.line(b'%', pairs);
        } else {
            self.array(pairs * 2);
        }
    }

    fn value(&mut self, value: &Value, is_resp3: bool) {
        match value {
            Value::Null => self.null(is_resp3),
            Value::Bool(truth) if is_resp3 => {
                self.raw(if *truth { b"#t\r\n" } else { b"#f\r\n" });
            }
            Value::Bool(truth) => self.integer((*truth).into()),
            Value::Number(number) => match number.as_i64() {
                Some(integer) => self.integer(integer),
                None => self.string(number.to_string()),
            },
            Value::String(text) => self.string(text),
            Value::Array(items) => {
                self.array(items.len());
                items.iter().for_each(|item| self.value(item, is_resp3));
            }
            Value::Object(pairs) => {
                self.map(pairs.len(), is_resp3);
                for (key, item) in pairs {
                    self.string(key);
                    self.value(item, is_resp3);
                }
            }
        }
    }

    /// An error ends at the first line break, so none may come from the message.
    #[cold]
    fn error(&mut self, word: &str, message: impl Display) {
        let line = format!("-{word} {message}").replace(char::is_control, " ");
        self.raw(line.as_bytes());
        self.raw(b"\r\n");
    }

    /// Clients choose their exception by the first word.
    #[cold]
    fn refusal(&mut self, refusal: &Refusal) {
        let word = match refusal.class {
            Class::Unauthenticated => "NOAUTH",
            Class::Forbidden => "NOPERM",
            Class::Unavailable if refusal.retry_after.is_some() => "TRYAGAIN",
            Class::Unavailable | Class::Invalid | Class::NotFound | Class::Full => "ERR",
        };
        self.refusal_as(word, refusal);
    }

    fn refusal_as(&mut self, word: &str, refusal: &Refusal) {
        self.error(word, format_args!("{}: {}", refusal.code, refusal.message));
    }
}
