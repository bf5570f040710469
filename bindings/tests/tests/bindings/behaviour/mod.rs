//! Puts each language through `behaviour.txt`. A runner only makes the calls: all comparing is here.

mod process;
mod rust;

use std::fs;
use std::time::{Duration, Instant};

use futures_lite::future::block_on;
use nivid::Nivid;
use nivid_testbed::Port;

use self::process::Process;
use crate::site::Site;
use crate::{jar, node, python};

const TABLE: &str = include_str!("../../../behaviour.txt");
const GENERATORS: &str = include_str!("../../../behaviour.toml");

/// The records that give `users` the public key 000102…0f.
const PUBLIC_KEY: [(&str, &str); 2] = [
    (
        "public/users",
        r#"nivid/2 cf19d02f {"revision":1,"nonce":"1","key":"000102030405060708090a0b0c0d0e0f","token":"a","stamp":"b"}"#,
    ),
    (
        "witness/public/users",
        r#"nivid/2 15911ecc {"revision":1,"nonce":"2","token":"a"}"#,
    ),
];

#[test]
fn in_rust() {
    check(rust::Library::default());
}

#[test]
#[ignore = "needs Java; run scripts/test"]
fn in_java() {
    check(Process::start(jar::program("Behaviour")));
}

#[test]
#[ignore = "needs Node; run scripts/test"]
fn in_node() {
    check(Process::start(node::program("behaviour.js")));
}

#[test]
#[ignore = "needs Python; run scripts/test"]
fn in_python() {
    check(Process::start(python::program("behaviour")));
}

trait Runner {
    fn answer(&mut self, words: &[String]) -> String;
}

fn check(mut runner: impl Runner) {
    let mut wrong = Vec::new();
    for label in ["embedded:", "remote:"] {
        let (site, port) = (new_site(), Port::free());
        let server = (label == "remote:").then(|| site.serve(&port));
        let address = server.as_ref().map(|_| format!("127.0.0.1:{port}"));
        let run = Run {
            label,
            site: &site,
            address,
        };
        wrong.extend(run.wrong_rows(&mut runner));
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

fn new_site() -> Site {
    let site = Site::with_store(GENERATORS);
    let store = Nivid::from_file(site.path("nivid.toml"))
        .unwrap()
        .store()
        .unwrap();
    for (key, record) in PUBLIC_KEY {
        let deadline = Instant::now() + Duration::from_secs(30);
        block_on(store.compare_and_swap(key, None, record, deadline)).unwrap();
    }
    site
}

/// One pass through the table, on a new store.
struct Run<'a> {
    label: &'a str,
    site: &'a Site,
    /// The server's, in the remote run.
    address: Option<String>,
}

impl Run<'_> {
    fn wrong_rows(&self, runner: &mut impl Runner) -> Vec<String> {
        let servers = self.address.as_ref().map(|_| "servers = '$SERVER'");
        let settings = [servers.unwrap_or_default(), "store = 'ids'", GENERATORS];
        assert_eq!(runner.answer(&self.open(&settings)), "ok");

        let mut wrong = Vec::new();
        for (number, line) in (1..).zip(TABLE.lines()) {
            let row = line.strip_prefix(self.label).unwrap_or(line);
            let is_skipped = |start| row.starts_with(start);
            if row.is_empty() || ["#", "embedded:", "remote:"].into_iter().any(is_skipped) {
                continue;
            }
            let (calls, expected) = row.split_once("=>").expect(row);
            let answer = self.answer(calls, runner);
            if !fits(expected.trim(), answer.trim_end()) {
                let label = self.label;
                wrong.push(format!("{label} line {number}: {row}\n    got {answer}"));
            }
        }
        wrong
    }

    fn answer(&self, calls: &str, runner: &mut impl Runner) -> String {
        let unescape = |word: &&str| word.replace("\"\"", "").replace("\\0", "\0");
        let mut answer: Option<String> = None;
        for call in calls.split('|') {
            if answer.as_ref().is_some_and(|it| it.starts_with('!')) {
                break;
            }
            let words = match &Vec::from_iter(call.split_whitespace())[..] {
                ["open", lines @ ..] => self.open(lines),
                words => words.iter().map(unescape).chain(answer).collect(),
            };
            answer = Some(runner.answer(&words));
        }
        answer.unwrap()
    }

    /// The call that opens settings with these lines.
    fn open(&self, lines: &[&str]) -> Vec<String> {
        let file = self.site.path("runner.toml");
        let address = self.address.as_deref().unwrap_or_default();
        fs::write(&file, lines.join("\n").replace("$SERVER", address)).unwrap();
        vec!["open".to_owned(), file.display().to_string()]
    }
}

/// In `pattern`, `?` is any character and `*` any text.
fn fits(pattern: &str, text: &str) -> bool {
    let (mut wanted, mut given) = (pattern.chars(), text.chars());
    match (wanted.next(), given.next()) {
        (Some('*'), first) => {
            fits(wanted.as_str(), text) || (first.is_some() && fits(pattern, given.as_str()))
        }
        (Some(one), Some(first)) if one == '?' || one == first => {
            fits(wanted.as_str(), given.as_str())
        }
        (one, first) => one.is_none() && first.is_none(),
    }
}

#[test]
fn an_answer_must_fit_as_a_whole() {
    assert!(fits("* shard=7", "1 2 shard=7") && fits("座-?", "座-1") && fits("", ""));
    for (pattern, text) in [("* shard=7", "1 shard=71"), ("1?", "1"), ("", "1")] {
        assert!(!fits(pattern, text), "{pattern}");
    }
}
