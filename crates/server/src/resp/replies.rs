//! Spells replies in RESP2 or RESP3.

use std::fmt::Display;

use serde_json::Value;

use crate::fault::{Class, Fault};

/// The replies that have not been sent yet.
#[derive(Default)]
pub(super) struct Replies {
    pub(super) bytes: Vec<u8>,
    pub(super) is_resp3: bool,
}

impl Replies {
    #[inline]
    pub(super) fn raw(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    #[inline]
    fn line(&mut self, mark: u8, number: impl itoa::Integer) {
        self.bytes.push(mark);
        self.raw(itoa::Buffer::new().format(number).as_bytes());
        self.raw(b"\r\n");
    }

    #[inline]
    pub(super) fn integer(&mut self, number: i64) {
        self.line(b':', number);
    }

    #[inline]
    pub(super) fn string(&mut self, text: impl AsRef<[u8]>) {
        self.line(b'$', text.as_ref().len());
        self.raw(text.as_ref());
        self.raw(b"\r\n");
    }

    pub(super) fn null(&mut self) {
        self.raw(if self.is_resp3 { b"_\r\n" } else { b"$-1\r\n" });
    }

    pub(super) fn array(&mut self, items: usize) {
        self.line(b'*', items);
    }

    pub(super) fn map(&mut self, pairs: usize) {
        if self.is_resp3 {
            self.line(b'%', pairs);
        } else {
            self.array(pairs * 2);
        }
    }

    pub(super) fn value(&mut self, value: &Value) {
        match value {
            Value::Null => self.null(),
            Value::Bool(truth) if self.is_resp3 => {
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
                items.iter().for_each(|item| self.value(item));
            }
            Value::Object(pairs) => {
                self.map(pairs.len());
                for (key, item) in pairs {
                    self.string(key);
                    self.value(item);
                }
            }
        }
    }

    /// An error ends at the first line break, so none may come from the message.
    #[cold]
    pub(super) fn error(&mut self, word: &str, message: impl Display) {
        let line = format!("-{word} {message}").replace(char::is_control, " ");
        self.raw(line.as_bytes());
        self.raw(b"\r\n");
    }

    /// Clients choose their exception by the first word.
    #[cold]
    pub(super) fn fault(&mut self, fault: &Fault) {
        let word = match fault.class {
            Class::Unauthenticated => "NOAUTH",
            Class::Forbidden => "NOPERM",
            Class::Unavailable if fault.retry_after.is_some() => "TRYAGAIN",
            Class::Unavailable | Class::Invalid | Class::NotFound => "ERR",
        };
        self.fault_as(word, fault);
    }

    pub(super) fn fault_as(&mut self, word: &str, fault: &Fault) {
        self.error(word, format_args!("{}: {}", fault.code, fault.message));
    }
}
