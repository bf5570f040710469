//! Commands whose stderr nobody reads.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use nivid_testbed::{Flow, Port, Postgres, Proxy, wait_until};
use tempfile::TempDir;

use crate::server::nivid;
use crate::tools::stdout_of;

/// A process whose stderr was full of empty lines before it started.
struct Stuck {
    child: Child,
    log: BufReader<UnixStream>,
    http: Port,
    directory: TempDir,
}

impl Stuck {
    /// `PORT` in `arguments` stands for a free one.
    fn run(settings: &str, arguments: &str) -> Self {
        let (directory, http) = (TempDir::new().unwrap(), Port::free());
        fs::write(directory.path().join("nivid.toml"), settings).unwrap();
        stdout_of(nivid(directory.path()).arg("init"));
        // A socket, as journald gives.
        let (log, mut stderr) = UnixStream::pair().unwrap();
        log.set_read_timeout(Some(Duration::from_mins(1))).unwrap();
        stderr.set_nonblocking(true).unwrap();
        while stderr.write(&[b'\n'; 1024]).is_ok() {}
        stderr.set_nonblocking(false).unwrap();
        let mut command = nivid(directory.path());
        command.args(arguments.replace("PORT", &http.to_string()).split(' '));
        command.stdout(Stdio::piped()).stderr(OwnedFd::from(stderr));
        Self {
            child: command.spawn().unwrap(),
            log: BufReader::new(log),
            http,
            directory,
        }
    }

    fn serve(settings: &str) -> Self {
        let server = Self::run(
            settings,
            "serve --grpc off --resp off --http 127.0.0.1:PORT",
        );
        server.wait_for("/readyz", "200 OK");
        server
    }

    fn get(&self, path: &str) -> std::io::Result<String> {
        let mut socket = TcpStream::connect(("127.0.0.1", self.http.number()))?;
        socket.set_read_timeout(Some(Duration::from_secs(15)))?;
        write!(socket, "GET {path} HTTP/1.0\r\n\r\n")?;
        let mut reply = String::new();
        socket.read_to_string(&mut reply).map(|_| reply)
    }

    fn wait_for(&self, path: &str, text: &str) {
        wait_until(&format!("{path} has {text}"), || {
            self.get(path).is_ok_and(|reply| reply.contains(text))
        });
    }

    fn signal(&self, name: &str) {
        let script = format!("kill -{name} {}", self.child.id());
        stdout_of(Command::new("sh").args(["-c", &script]));
    }

    fn exit_status(&mut self) -> ExitStatus {
        wait_until("it exits", || self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap()
    }
}

impl Drop for Stuck {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

#[test]
fn gen_prints_its_ids_or_fails_and_then_exits() {
    let mut run = Stuck::run("store = 'store'", "gen -v -n 3");
    assert!(run.exit_status().success());
    let ids = BufReader::new(run.child.stdout.take().unwrap());
    assert_eq!(ids.lines().count(), 3);

    for arguments in ["gen absent", "serve --http nowhere"] {
        let status = Stuck::run("store = 'store'", arguments).exit_status();
        assert_eq!(status.code(), Some(2), "{arguments}");
    }
}

#[test]
#[ignore = "needs PostgreSQL; run scripts/test"]
fn a_server_comes_back_after_an_outage_and_gives_its_node_id_back() {
    let postgres = Postgres::start();
    let (proxies, url) = Proxy::divert(&postgres.url());
    let mut server = Stuck::serve(&format!("store = '{url}'\n[generators.a]\nlease = '1s'"));
    proxies[0].set(Flow::Cut);
    server.wait_for("/readyz", "503 Service");
    proxies[0].set(Flow::Open);
    server.wait_for("/v1/ids/a", "200 OK");

    server.signal("TERM");
    assert!(server.exit_status().success());
    let status = stdout_of(nivid(server.directory.path()).args(["status", "--json"]));
    assert!(status.contains(r#""holders":[]"#), "{status}");
}

#[test]
fn dropped_lines_are_counted_and_told_and_the_newest_are_kept_in_order() {
    const ROUNDS: usize = 12;
    let mut server = Stuck::serve("store = 'store'");
    let settings = server.directory.path().join("nivid.toml");
    for round in 0..ROUNDS {
        // The error quotes the key.
        let key = format!("round-{round}-{}", "x".repeat(150_000));
        for (text, failed) in [(format!("{key} = 1"), 1), ("store = 'store'".into(), 0)] {
            fs::write(&settings, text).unwrap();
            server.signal("HUP");
            server.wait_for("/metrics", &format!("\nnivid_reload_failed {failed}"));
        }
    }
    server.wait_for("/v1/ids/snowflake", "200 OK");
    let page = server.get("/metrics").unwrap();
    let count = |line| str::strip_prefix(line, "nivid_log_lines_dropped_total ");
    let dropped = page.lines().find_map(count).unwrap();
    assert_ne!(dropped, "0");

    let mut lines = Vec::new();
    while !lines
        .last()
        .is_some_and(|line: &String| line.contains("round-11-"))
    {
        let line = (&mut server.log).lines().next().unwrap().unwrap();
        lines.extend(Some(line).filter(|line| !line.is_empty()));
    }
    assert!(lines[1].contains(&format!("WARN  dropped {dropped} lines")));
    let round = |line: &String| line.split("round-").nth(1)?.split('-').next()?.parse().ok();
    let rounds: Vec<usize> = lines.iter().filter_map(round).collect();
    assert_eq!(rounds, Vec::from_iter(ROUNDS - rounds.len()..ROUNDS));
    assert!(rounds.len() < ROUNDS);

    server.signal("TERM");
    let last = (&mut server.log).lines().last().unwrap().unwrap();
    assert!(last.contains("gave back a node ID"), "{last}");
}
