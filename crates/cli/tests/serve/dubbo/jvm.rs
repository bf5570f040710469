//! A real Dubbo consumer, which `nivid.dubbo.Consumer` drives.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use nivid_testbed::dubbo;
use tempfile::TempDir;

pub(super) struct Consumer {
    pub(super) version: &'static str,
    process: Child,
    answers: BufReader<ChildStdout>,
    home: TempDir,
}

impl Consumer {
    /// Does not wait for it. `elements` are its registries and references, in Spring's XML.
    pub(super) fn start(version: &'static str, elements: &str) -> Self {
        let home = TempDir::new().unwrap();
        // The JVM's own warnings would come between the answers. And with its support for Alibaba's
        // classes, Dubbo 3 cannot make a generic reference from XML.
        let options = ["-Xlog:disable", "-Ddubbo.compact.enable=false"];
        let mut process = dubbo::application(version, &options, "Consumer", home.path(), elements)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(File::create(home.path().join("log")).unwrap())
            .spawn()
            .unwrap();
        Self {
            version,
            answers: BufReader::new(process.stdout.take().unwrap()),
            process,
            home,
        }
    }

    #[track_caller]
    pub(super) fn ask(&mut self, line: &str) -> String {
        let mut answer = String::new();
        // If it has ended, its log says why.
        let _ = writeln!(self.process.stdin.as_ref().unwrap(), "{line}");
        if self.answers.read_line(&mut answer).unwrap() == 0 {
            let log = fs::read_to_string(self.home.path().join("log")).unwrap();
            panic!("Dubbo {} ended at {line:?}:\n{log}", self.version);
        }
        answer.trim_end().to_owned()
    }

    #[track_caller]
    pub(super) fn number(&mut self, line: &str) -> u64 {
        let answer = self.ask(line);
        (answer.parse()).unwrap_or_else(|_| panic!("Dubbo {}, {line}: {answer}", self.version))
    }

    #[track_caller]
    pub(super) fn expect(&mut self, line: &str, expected: impl ToString) {
        let version = self.version;
        assert_eq!(
            self.ask(line),
            expected.to_string(),
            "Dubbo {version}, {line}"
        );
    }

    #[track_caller]
    pub(super) fn expect_refusal(&mut self, line: &str, words: &str) {
        let answer = self.ask(line);
        let is_refusal = answer.contains("RpcException") && answer.contains(words);
        assert!(is_refusal, "Dubbo {}: {answer}", self.version);
    }
}

impl Drop for Consumer {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
