//! What a request's words ask for.

use std::str::FromStr;

use nivid::query::{Route, TimeSpan};

use super::parser::Request;
use super::precision::Precision;
use crate::access::Credential;
use crate::named_generator::MAX_COUNT;
use crate::refusal::Refusal;

const LONGEST_NAME: usize = "DISCARD".len();
const MAX_CLIENT_NAME_BYTES: usize = 256;

pub(super) enum Command<'a> {
    Incr {
        name: &'a [u8],
    },
    Next {
        name: &'a [u8],
        count: usize,
        key: Option<&'a str>,
    },
    Decode {
        name: &'a [u8],
        id: &'a str,
    },
    Public {
        name: &'a [u8],
        reverse: bool,
        given: Vec<&'a str>,
    },
    /// Boxed, so that it does not enlarge every command.
    Route(Box<RouteCommand<'a>>),
    Hello {
        version: Option<&'a [u8]>,
        credential: Option<Credential>,
        client_name: Option<&'a [u8]>,
    },
    Auth(Credential),
    SetClientName(&'a [u8]),
    /// `CLIENT SETINFO LIB-NAME`.
    SetLibrary(Precision),
    GetClientName,
    ClientId,
    Info,
    Echo(&'a [u8]),
    /// One whose reply never varies.
    Constant(&'static [u8]),
    /// `COMMAND DOCS`.
    Docs,
    Multi,
    Exec,
    Discard,
    Quit,
}

pub(super) struct RouteCommand<'a> {
    pub(super) name: &'a [u8],
    pub(super) subject: Subject<'a>,
    pub(super) route: Route,
}

/// What `ROUTE` asks about.
pub(super) enum Subject<'a> {
    Id(&'a str),
    Key(&'a str),
    Span(TimeSpan),
}

pub(super) const OK: &[u8] = b"+OK\r\n";

impl<'a> Command<'a> {
    #[inline]
    pub(super) fn read(request: &Request<'a>) -> Result<Self, Refusal> {
        let mut words = request.words();
        let given = words.next().unwrap_or_default();
        let mut upper = [0; LONGEST_NAME];
        let name = upper.get_mut(..given.len()).unwrap_or_default();
        for (upper, given) in name.iter_mut().zip(given) {
            *upper = given.to_ascii_uppercase();
        }
        let count = words.len();
        let mut word = || words.next().unwrap_or_default();
        Ok(match (&*name, count) {
            (b"INCR", 1) => Self::Incr { name: word() },
            (b"INCRBY", 2) => match (word(), word()) {
                (name, b"1") => Self::Incr { name },
                (_, increment) => {
                    return Err(Refusal::invalid(format!(
                        "the increment {} is not 1, and IDs are not consecutive; use NEXT name count",
                        quote(increment)
                    )));
                }
            },
            (b"NEXT", 1..=4) => {
                let name = word();
                let has_count = count.is_multiple_of(2);
                let wanted = has_count.then(&mut word);
                let key = match (count > 2).then(|| (word(), word())) {
                    Some((label, key)) if label.eq_ignore_ascii_case(b"KEY") => Some(text(key)?),
                    Some(_) => return Err(misuse(b"NEXT", given)),
                    None => None,
                };
                let count = wanted.map_or(Ok(1), count_in)?;
                Self::Next { name, count, key }
            }
            (b"DECODE", 2) => Self::Decode {
                name: word(),
                id: text(word())?,
            },
            (b"PUBLIC", 2..) => Self::public(words)?,
            (b"ROUTE", 2..) => Self::route(words)?,
            (b"HELLO", _) => Self::hello(words)?,
            (b"AUTH", 1 | 2) => Self::Auth(Credential::of(words.last().unwrap_or_default())),
            (b"CLIENT", 1..) => match (&word().to_ascii_uppercase()[..], count) {
                (b"SETNAME", 2) => Self::SetClientName(client_name(word())?),
                (b"GETNAME", 1) => Self::GetClientName,
                (b"SETINFO", 3) if word().eq_ignore_ascii_case(b"LIB-NAME") => {
                    Self::SetLibrary(Precision::of_library(word()))
                }
                (b"SETINFO", 3) => Self::Constant(OK),
                (b"ID", 1) => Self::ClientId,
                _ => return Err(misuse(b"CLIENT", given)),
            },
            (b"COMMAND", _) => match &word().to_ascii_uppercase()[..] {
                b"DOCS" => Self::Docs,
                b"COUNT" => Self::Constant(b":0\r\n"),
                _ => Self::Constant(b"*0\r\n"),
            },
            (b"INFO", _) => Self::Info,
            (b"PING", 0) => Self::Constant(b"+PONG\r\n"),
            (b"PING" | b"ECHO", 1) => Self::Echo(word()),
            (b"SELECT", 1) if word() == b"0" => Self::Constant(OK),
            (b"MULTI", 0) => Self::Multi,
            (b"EXEC", 0) => Self::Exec,
            (b"DISCARD", 0) => Self::Discard,
            (b"QUIT", _) => Self::Quit,
            (name, _) => return Err(misuse(name, given)),
        })
    }

    fn public(words: impl Iterator<Item = &'a [u8]>) -> Result<Self, Refusal> {
        let mut words = words.peekable();
        let name = words.next().unwrap_or_default();
        let reverse = words.next_if(|word| word.eq_ignore_ascii_case(b"REVERSE"));
        Ok(Self::Public {
            name,
            reverse: reverse.is_some(),
            given: words.map(text).collect::<Result<_, _>>()?,
        })
    }

    fn route(mut words: impl Iterator<Item = &'a [u8]>) -> Result<Self, Refusal> {
        let name = words.next().unwrap_or_default();
        let words: Vec<_> = words.map(text).collect::<Result<_, _>>()?;
        let is = str::eq_ignore_ascii_case;
        let (mut subject, options) = match &words[..] {
            [label, key, rest @ ..] if is(label, "KEY") => (Subject::Key(key), rest),
            [first, from, second, to, rest @ ..] if is(first, "FROM") && is(second, "TO") => {
                let span = TimeSpan {
                    from: (*from).to_owned(),
                    to: (*to).to_owned(),
                    ..TimeSpan::default()
                };
                (Subject::Span(span), rest)
            }
            [id, rest @ ..] if !is(id, "KEY") && !is(id, "FROM") => (Subject::Id(id), rest),
            _ => return Err(misuse(b"ROUTE", b"")),
        };
        let mut route = Route::default();
        match (options, &mut subject) {
            ([], _) => {}
            ([flag], Subject::Span(span)) if is(flag, "WIDEN") => span.widen = true,
            ([label, count], _) if is(label, "SHARDS") => route.shards = Some((*count).to_owned()),
            ([label, count, flag], _) if is(label, "SHARDS") && is(flag, "INTERLEAVE") => {
                route.shards = Some((*count).to_owned());
                route.interleave = true;
            }
            _ => return Err(misuse(b"ROUTE", b"")),
        }
        Ok(Self::Route(Box::new(RouteCommand {
            name,
            subject,
            route,
        })))
    }

    /// Its errors quote nothing, since a misplaced word may be the token.
    fn hello(mut words: impl Iterator<Item = &'a [u8]>) -> Result<Self, Refusal> {
        let wrong = || misuse(b"HELLO", b"");
        let (version, mut credential, mut name) = (words.next(), None, None);
        while let Some(option) = words.next() {
            if option.eq_ignore_ascii_case(b"AUTH") {
                credential = Some(Credential::of(words.nth(1).ok_or_else(wrong)?));
            } else if option.eq_ignore_ascii_case(b"SETNAME") {
                name = Some(client_name(words.next().ok_or_else(wrong)?)?);
            } else {
                return Err(wrong());
            }
        }
        Ok(Self::Hello {
            version,
            credential,
            client_name: name,
        })
    }
}

#[cold]
fn misuse(name: &[u8], given: &[u8]) -> Refusal {
    let usage = match name {
        b"NEXT" => "NEXT name [count] [KEY key]",
        b"INCR" => "INCR name",
        b"INCRBY" => "INCRBY name 1",
        b"DECODE" => "DECODE name id",
        b"PUBLIC" => "PUBLIC name id... or PUBLIC name REVERSE text...",
        b"ROUTE" => {
            "ROUTE name id|KEY key [SHARDS count [INTERLEAVE]] or \
             ROUTE name FROM time TO time [WIDEN]"
        }
        b"HELLO" => "HELLO [2|3 [AUTH user token] [SETNAME name]]",
        b"AUTH" => "AUTH [user] token",
        b"CLIENT" => "CLIENT ID, GETNAME, SETNAME name or SETINFO attribute value",
        b"PING" => "PING [text]",
        b"ECHO" => "ECHO text",
        b"SELECT" => "SELECT 0, the only database",
        b"MULTI" | b"EXEC" | b"DISCARD" => "it with no arguments",
        _ => {
            return Refusal::invalid(format!(
                "unknown command {}; this server only issues IDs: use NEXT, INCR or DECODE",
                quote(given)
            ));
        }
    };
    let name = name.escape_ascii();
    Refusal::invalid(format!("wrong arguments for {name}; write {usage}"))
}

fn count_in(word: &[u8]) -> Result<usize, Refusal> {
    let count = str::from_utf8(word).ok().map(usize::from_str);
    count.and_then(Result::ok).ok_or_else(|| {
        let word = quote(word);
        Refusal::invalid(format!("{word} is not a count; use 1 to {MAX_COUNT}"))
    })
}

fn client_name(name: &[u8]) -> Result<&[u8], Refusal> {
    match name.len() {
        ..=MAX_CLIENT_NAME_BYTES => Ok(name),
        length => Err(Refusal::invalid(format!(
            "the client's name has {length} bytes; use at most {MAX_CLIENT_NAME_BYTES}"
        ))),
    }
}

pub(super) fn text(word: &[u8]) -> Result<&str, Refusal> {
    str::from_utf8(word)
        .map_err(|_| Refusal::invalid(format!("{} is not text; send UTF-8", quote(word))))
}

fn quote(word: &[u8]) -> String {
    crate::refusal::quote(&String::from_utf8_lossy(word))
}
