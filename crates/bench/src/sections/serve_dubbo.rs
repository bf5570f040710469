//! What `genId` costs the server, beside Java providers that return a constant.

use std::fs;
use std::io::{BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use nivid_testbed::tools::repository;
use nivid_testbed::{Daemon, Port, dubbo};
use tempfile::TempDir;

use super::Section;
use crate::pinned::{self, Core, Nivid};
use crate::process;
use crate::report::{Figure, Report, Target};

pub const SECTION: Section = Section {
    name: "serve-dubbo",
    about: "the server's CPU time per genId, beside Java providers",
    run,
    child: None,
};

const INTERFACE: &str = "com.robert.vesta.service.intf.IdService";
/// Vesta's own Dubbo, and today's.
const PEERS: [(&str, &str); 2] = [("2.5", "Dubbo 2.5"), ("3", "Dubbo 3.3")];
/// The connections, and the calls under way on each. A consumer's threads share one connection.
const LOADS: [(usize, usize); 2] = [(32, 1), (2, 32)];
const WARM_UP: Duration = Duration::from_secs(12);
const ROUND: Duration = Duration::from_millis(300);
const ROUNDS: usize = 7;

fn run(report: &mut Report) -> Result<()> {
    compile_providers()?;
    let port = Port::free();
    let nivid = Nivid::start(&format!(
        "[server]\ndubbo = \"127.0.0.1:{port}\"\nvesta = \"ids\"\n\
         [generators.ids]\nlayout = \"vesta-min-granularity\""
    ))?;
    let [old, new] = PEERS.map(|(version, _)| Provider::start(version));
    let (old, new) = (old?, new?);
    let servers = [
        (&nivid.daemon, &port),
        (&old.daemon, &old.port),
        (&new.daemon, &new.port),
    ];
    for load in LOADS {
        let measured = pinned::micros_per_request(servers, ROUNDS, |port| call(port, load, ROUND));
        let [ours, values @ ..] = measured?;
        let figure = |((_, name), value)| Figure { name, value };
        let peers = Vec::from_iter(PEERS.into_iter().zip(values).map(figure));
        let what = format!("{} connections, {} at a time on each", load.0, load.1);
        report.versus(&what, "µs", ours, &peers, Target::AtMost(0.4));
    }
    Ok(())
}

fn compile_providers() -> Result<()> {
    let modules = PEERS.map(|(version, _)| format!("tests/dubbo-{version}"));
    let mut maven = Command::new("mvn");
    maven
        .args(["--batch-mode", "--quiet", "--activate-profiles", "tests"])
        .args(["--also-make", "--projects", &modules.join(","), "package"])
        .current_dir(repository("bindings/java"));
    pinned::load(&mut maven, "maven").map(drop)
}

struct Provider {
    daemon: Daemon,
    port: Port,
    _home: TempDir,
}

impl Provider {
    /// With Dubbo's defaults, and once its code has been compiled.
    fn start(version: &str) -> Result<Self> {
        let (home, port) = (process::scratch()?, Port::free());
        let elements = format!(
            r#"<dubbo:registry address="N/A"/>
<dubbo:protocol name="dubbo" host="{}" port="{port}"/>
<bean id="constant" class="nivid.dubbo.Provider"/>
<dubbo:service interface="{INTERFACE}" ref="constant"/>"#,
            dubbo::LOOPBACK
        );
        // The tests' JVMs stop at the first compiler.
        let options = ["-XX:TieredStopAtLevel=4"];
        let command = dubbo::application(version, &options, "Provider", home.path(), &elements);
        let log = home.path().join("log");
        let mut daemon = Daemon::new(command, &log.clone(), move || {
            fs::read_to_string(&log).is_ok_and(|log| log.contains("The provider is ready"))
        });
        pinned::start(&mut daemon)?;
        for load in LOADS {
            call(&port, load, WARM_UP / LOADS.len() as u32)?;
        }
        Ok(Self {
            daemon,
            port,
            _home: home,
        })
    }
}

/// `genId`, as a consumer on Dubbo 2.5.3 sends it.
fn request() -> Vec<u8> {
    let text = |text: &str| match text.len() as u8 {
        short @ ..32 => [&[short], text.as_bytes()].concat(),
        long => [&[0x30, long], text.as_bytes()].concat(),
    };
    let start = ["2.5.3", INTERFACE, "0.0.0", "genId", ""].map(text);
    let attached = [
        "path",
        INTERFACE,
        "interface",
        INTERFACE,
        "version",
        "0.0.0",
    ]
    .map(text);
    let body = [&start.concat()[..], b"H", &attached.concat(), b"Z"].concat();
    let length = (body.len() as u32).to_be_bytes();
    [&[0xda, 0xbb, 0xc2, 0][..], &[0; 8], &length, &body].concat()
}

/// Sends a call for each reply, with a write of its own, and says how many were answered.
fn call(port: &Port, (connections, depth): (usize, usize), time: Duration) -> Result<u64> {
    Core::Load.run(|| {
        let connect = |_| {
            let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port.number()))?;
            stream.set_nodelay(true)?;
            stream.set_read_timeout(Some(Duration::from_secs(30)))?;
            Ok(BufReader::new(stream))
        };
        let mut streams = (0..connections).map(connect).collect::<Result<Vec<_>>>()?;
        let (request, end) = (request(), Instant::now() + time);
        let (mut sent, mut answered) = (0, 0);
        while answered < sent || sent == 0 {
            let goes_on = Instant::now() < end;
            let is_full = sent >= (connections * depth) as u64;
            for stream in &mut streams {
                if is_full {
                    read_id(stream)?;
                    answered += 1;
                }
                if goes_on || !is_full {
                    stream.get_mut().write_all(&request)?;
                    sent += 1;
                }
            }
        }
        Ok(answered)
    })
}

/// A refusal must not pass for a cheap call.
fn read_id(stream: &mut impl Read) -> Result<()> {
    let (mut header, mut body) = ([0; 16], [0; 10]);
    stream.read_exact(&mut header).context("no reply")?;
    stream.read_exact(&mut body)?;
    let is_id = header[3] == 20 && header[12..] == [0, 0, 0, 10] && body.starts_with(b"\x91L");
    ensure!(is_id, "a reply is no ID: {header:02x?} {body:02x?}");
    Ok(())
}
