//! Threads, processes of every binding, and the command on one store, under faults.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use nivid::Nivid;
use nivid::time::now_unix_ms;
use nivid_testbed::{FakeClock, wait_until};

use crate::site::Site;
use crate::{jar, node, python};

/// A worker gets generators' names as arguments. It prints `NAME ID` on a line for each ID that it
/// takes, at a modest pace, until its stdin ends. It exits at the first error.
const WORKERS: &[fn() -> Command] = &[
    || jar::program("Worker"),
    || node::program("worker.js"),
    || python::program("worker"),
];
const PROCESSES_OF_EACH: usize = 2;

/// Few node IDs and small blocks, so that processes often follow each other on one record.
const GENERATORS: &str = "[generators]
    orders = { node = '0-31' }
    users = { kind = 'counter', max_block = 200 }
    tickets = { kind = 'serial', template = 'T{random:9}', block = 200 }";
const NAMES: [&str; 3] = ["orders", "users", "tickets"];

/// Seconds from the real clock: back within `max_step`, far back, and forward over used times.
const OFFSETS: [i64; 4] = [0, -1, -3600, 0];
const LINES_IN_A_STEP: usize = 1000;

struct Worker {
    process: Child,
    output: PathBuf,
}

impl Worker {
    fn start(command: Command, site: &Site, clock: &FakeClock, name: String) -> Self {
        let output = site.path(&name);
        let mut command = site.enter(command);
        command.args(NAMES).envs(clock.environment());
        command.stderr(File::create(output.with_extension("log")).unwrap());
        command.stdout(File::create(&output).unwrap());
        let process = command.stdin(Stdio::piped()).spawn().unwrap();
        Self { process, output }
    }

    /// Without a last line that is cut short.
    fn lines(&self) -> Vec<String> {
        let text = fs::read_to_string(&self.output).unwrap();
        let whole = text.rsplit_once('\n').unwrap_or_default().0;
        whole.lines().map(str::to_owned).collect()
    }

    fn await_progress(&mut self) {
        let goal = self.lines().len() + LINES_IN_A_STEP;
        wait_until("a worker has taken more IDs", || {
            let log = || fs::read_to_string(self.output.with_extension("log")).unwrap();
            assert_eq!(self.process.try_wait().unwrap(), None, "{}", log());
            self.lines().len() >= goal
        });
    }

    fn kill(&mut self) -> Vec<String> {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
        self.lines()
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
        FakeClock::clean_up_after(self.process.id());
    }
}

#[test]
#[ignore = "needs the bindings and libfaketime; run scripts/test"]
fn no_id_repeats_through_kills_and_steps_of_the_clock() {
    let (site, clock) = (Site::with_store(GENERATORS), FakeClock::new("+0"));
    let mut started = 0;
    let mut start = |place: usize| {
        started += 1;
        let command = WORKERS[place / PROCESSES_OF_EACH]();
        Worker::start(command, &site, &clock, format!("worker-{started}"))
    };
    let mut workers = Vec::from_iter((0..WORKERS.len() * PROCESSES_OF_EACH).map(&mut start));
    let mut all = Vec::new();
    for (step, offset) in OFFSETS.into_iter().enumerate() {
        clock.set_offset(offset);
        workers.iter_mut().for_each(Worker::await_progress);
        for name in NAMES {
            let ids = site.nivid(&["gen", name, "-n", "1000"]);
            all.extend(ids.lines().map(|id| format!("{name} {id}")));
        }
        for place in (step % PROCESSES_OF_EACH..workers.len()).step_by(PROCESSES_OF_EACH) {
            all.extend(workers[place].kill());
            workers[place] = start(place);
            workers[place].await_progress();
        }
    }
    all.extend(workers.iter_mut().flat_map(Worker::kill));

    let mut seen = HashSet::new();
    assert_eq!(all.iter().find(|line| !seen.insert(*line)), None);
    let settings = Nivid::from_file(site.path("nivid.toml")).unwrap();
    let orders = settings.generator("orders").unwrap();
    let ids = all.iter().filter_map(|line| line.strip_prefix("orders "));
    let earliest = ids
        .filter_map(|id| orders.decode(id).unwrap().unix_ms)
        .min();
    let age = now_unix_ms() - earliest.unwrap();
    assert!(age > 3_000_000, "the workers never saw the fake clock");
}
