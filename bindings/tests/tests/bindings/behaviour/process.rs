//! A runner in another language, which answers a line with a line.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::Duration;

use tempfile::NamedTempFile;

const PATIENCE: Duration = Duration::from_secs(60);

pub(super) struct Process {
    child: Child,
    answers: Receiver<String>,
    stderr: NamedTempFile,
}

impl Process {
    pub(super) fn start(mut command: Command) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let stderr = NamedTempFile::new().unwrap();
        let mut child = command.stderr(stderr.reopen().unwrap()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let (sender, answers) = channel();
        thread::spawn(move || (lines.map(Result::unwrap)).try_for_each(|line| sender.send(line)));
        Self {
            child,
            answers,
            stderr,
        }
    }
}

impl super::Runner for Process {
    fn answer(&mut self, words: &[String]) -> String {
        writeln!(self.child.stdin.as_ref().unwrap(), "{}", words.join("\t")).unwrap();
        let answer = self.answers.recv_timeout(PATIENCE);
        let stderr = || fs::read_to_string(&self.stderr).unwrap();
        answer.unwrap_or_else(|_| panic!("no answer to {words:?}\n{}", stderr()))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}
