//! A process that holds one generator and obeys commands, a line each.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, sync_channel};

use nivid::FileStore;

use crate::subject::{self, KINDS};
use crate::support::child::{given_directory, rerun, signal};
use crate::support::{PATIENCE, assert_rising};
use nivid_testbed::FakeClock;

/// Around each reply: the harness writes to stdout too, and a kill can cut a line short.
const MARKS: (&str, &str) = ("<<", ">>");

/// The IDs, or the error as it prints.
pub(crate) type Reply = Result<Vec<String>, String>;

/// In a worker, this test is the main loop.
#[test]
fn a_later_process_goes_on_above_an_earlier_one() {
    if let Some(directory) = given_directory() {
        return serve(&directory);
    }
    for kind in KINDS {
        let directory = tempfile::tempdir().unwrap();
        let run = |_| {
            let mut worker = Worker::start(directory.path()).opened(kind);
            let ids = worker.take(5_000);
            worker.ask("close").unwrap();
            ids
        };
        assert_rising(&(0..3).flat_map(run).collect::<Vec<_>>());
    }
}

fn reply(result: nivid::Result<Vec<String>>) {
    let text = result.map_or_else(|error| format!("error {error}"), |ids| ids.join(" "));
    println!("{}{text}{}", MARKS.0, MARKS.1);
}

fn serve(directory: &Path) {
    let open = |settings: &str| subject::open(settings, FileStore::open(directory)?);
    let mut held = None;
    for line in std::io::stdin().lines().map(Result::unwrap) {
        let (command, argument) = line.split_once(' ').unwrap_or((&line, ""));
        match command {
            "open" => reply(
                open(argument)
                    .map(|opened| held = Some(opened))
                    .map(|()| Vec::new()),
            ),
            "take" => reply(held.as_ref().unwrap().take(argument.parse().unwrap())),
            "close" => reply(held.take().unwrap().close().map(|()| Vec::new())),
            // Opens, issues and closes until it is killed, or no one reads its replies.
            "churn" => loop {
                let opened = open(argument).unwrap();
                (0..5).for_each(|_| reply(opened.take(1_000)));
                opened.close().unwrap();
            },
            _ => panic!("no command {command}"),
        }
    }
}

/// Dropping it kills the process.
pub(crate) struct Worker {
    process: Child,
    replies: Receiver<Reply>,
}

impl Worker {
    pub(crate) fn start(store: &Path) -> Self {
        Self::start_with(store, |_| {})
    }

    pub(crate) fn start_with(store: &Path, prepare: impl FnOnce(&mut Command)) -> Self {
        let mut command = rerun(
            "worker::a_later_process_goes_on_above_an_earlier_one",
            store,
        );
        prepare(command.stdin(Stdio::piped()).stdout(Stdio::piped()));
        let mut process = command.spawn().unwrap();
        let lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let (sender, replies) = sync_channel(1_000);
        std::thread::spawn(move || {
            let mut replies = lines.map_while(Result::ok).filter_map(|line| parse(&line));
            replies.try_for_each(|reply| sender.send(reply))
        });
        Self { process, replies }
    }

    pub(crate) fn pid(&self) -> u32 {
        self.process.id()
    }

    pub(crate) fn send(&mut self, command: &str) {
        writeln!(self.process.stdin.as_mut().unwrap(), "{command}").unwrap();
    }

    #[track_caller]
    pub(crate) fn reply(&self) -> Reply {
        self.replies
            .recv_timeout(PATIENCE)
            .expect("the worker died or hangs")
    }

    #[track_caller]
    pub(crate) fn ask(&mut self, command: &str) -> Reply {
        self.send(command);
        self.reply()
    }

    #[track_caller]
    pub(crate) fn opened(mut self, settings: &str) -> Self {
        self.ask(&format!("open {settings}")).unwrap();
        self
    }

    #[track_caller]
    pub(crate) fn take(&mut self, count: usize) -> Vec<String> {
        let ids = self.ask(&format!("take {count}")).unwrap();
        assert_eq!(ids.len(), count);
        ids
    }

    /// Checks that `command` gives an error with each of `words`.
    #[track_caller]
    pub(crate) fn refuses(&mut self, command: &str, words: &[&str]) {
        let error = self.ask(command).unwrap_err();
        assert!(
            words.iter().all(|word| error.contains(word)),
            "no {words:?} in: {error}"
        );
    }

    pub(crate) fn signal(&self, number: libc::c_int) {
        signal(self.pid(), number);
    }

    /// `kill -9`. Returns the IDs in the replies that were not yet read.
    pub(crate) fn kill(mut self) -> Vec<String> {
        assert_eq!(
            self.process.try_wait().unwrap(),
            None,
            "the worker ended by itself"
        );
        self.signal(libc::SIGKILL);
        self.replies.iter().flat_map(Result::unwrap).collect()
    }
}

impl Worker {
    pub(crate) fn on_clock(clock: &FakeClock, store: &Path) -> Self {
        Self::start_with(store, |command| _ = command.envs(clock.environment()))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.process.kill();
        FakeClock::clean_up_after(self.pid());
        let _ = self.process.wait();
    }
}

fn parse(line: &str) -> Option<Reply> {
    let text = line.split_once(MARKS.0)?.1.strip_suffix(MARKS.1)?;
    Some(match text.strip_prefix("error ") {
        Some(error) => Err(error.to_owned()),
        None => Ok(text.split_whitespace().map(str::to_owned).collect()),
    })
}
