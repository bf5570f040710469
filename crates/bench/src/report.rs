//! Prints figures, and judges them against their targets.

use std::fs;
use std::process::ExitCode;

/// Where figures start in a line.
pub const OUR_COLUMN: usize = 38;
pub const PEER_COLUMN: usize = OUR_COLUMN + 13;

/// What a figure, or its ratio to a peer's, has to be.
#[derive(Clone, Copy)]
pub enum Target {
    AtMost(f64),
    Under(f64),
    AtLeast(f64),
}

impl Target {
    fn is_met_by(self, value: f64) -> bool {
        match self {
            Self::AtMost(limit) => value <= limit,
            Self::Under(limit) => value < limit,
            Self::AtLeast(limit) => value >= limit,
        }
    }

    fn show(self, unit: &str) -> String {
        match self {
            Self::AtMost(limit) => format!("<= {limit} {unit}"),
            Self::Under(limit) => format!("< {limit} {unit}"),
            Self::AtLeast(limit) => format!(">= {limit} {unit}"),
        }
    }
}

/// One contestant's result.
#[derive(Clone, Copy)]
pub struct Figure {
    pub name: &'static str,
    pub value: f64,
}

pub struct Report {
    met: usize,
    missed: usize,
    failed_sections: usize,
}

impl Report {
    pub fn start() -> Self {
        let cpu = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let model = cpu.lines().find(|line| line.starts_with("model name"));
        let model = model.and_then(|line| line.split(": ").nth(1));
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        println!("{}, {cores} cores\n", model.unwrap_or("Unknown processor"));
        row(["", "Nivid", "peer", "ratio", "target", ""]);
        Self {
            met: 0,
            missed: 0,
            failed_sections: 0,
        }
    }

    /// Shows the load too, since other work on the machine spoils the figures.
    pub fn heading(&self, name: &str, about: &str) {
        let load = fs::read_to_string("/proc/loadavg").unwrap_or_default();
        let load = load.split(' ').next().filter(|load| !load.is_empty());
        println!("\n{name}: {about} (load {})", load.unwrap_or("unknown"));
    }

    /// Judges the ratio of `ours` to the lowest of `peers`, and lists the others.
    pub fn versus(&mut self, what: &str, unit: &str, ours: f64, peers: &[Figure], target: Target) {
        let mut peers = peers.to_vec();
        peers.sort_by(|a, b| a.value.total_cmp(&b.value));
        let (best, others) = peers.split_first().expect("a comparison has a peer");
        let ratio = ours / best.value;
        row([
            what,
            &amount(ours, unit),
            &named(best, unit),
            &format!("{ratio:.2}"),
            &target.show("x"),
            self.judge(target, ratio),
        ]);
        self.peers(unit, others);
    }

    /// Judges a figure whose target does not depend on a peer.
    pub fn absolute(&mut self, what: &str, unit: &str, ours: f64, target: Target) {
        let verdict = self.judge(target, ours);
        row([
            what,
            &amount(ours, unit),
            "",
            "",
            &target.show(unit),
            verdict,
        ]);
    }

    /// A figure of ours that has no target.
    pub fn context(&self, what: &str, unit: &str, ours: f64) {
        row([what, &amount(ours, unit), "", "", "", ""]);
    }

    /// Peers' figures for the line above.
    pub fn peers(&self, unit: &str, peers: &[Figure]) {
        for peer in peers {
            row(["", "", &named(peer, unit), "", "", ""]);
        }
    }

    pub fn note(&self, text: &str) {
        println!("  {text}");
    }

    pub fn failure(&mut self, error: &anyhow::Error) {
        self.failed_sections += 1;
        println!("  FAILED: {error:#}");
    }

    pub fn finish(self) -> ExitCode {
        println!(
            "\nTargets met: {}. Missed: {}. Sections that failed to run: {}.",
            self.met, self.missed, self.failed_sections
        );
        ExitCode::from(u8::from(self.missed + self.failed_sections > 0))
    }

    fn judge(&mut self, target: Target, value: f64) -> &'static str {
        if target.is_met_by(value) {
            self.met += 1;
            "met"
        } else {
            self.missed += 1;
            "MISSED"
        }
    }
}

pub fn median(values: &mut [f64]) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn amount(value: f64, unit: &str) -> String {
    let whole = value.fract() == 0.0 || value >= 1000.0;
    let decimals = if whole { 0 } else { 2 };
    format!("{value:.decimals$} {unit}")
}

fn named(figure: &Figure, unit: &str) -> String {
    format!("{} {}", amount(figure.value, unit), figure.name)
}

fn row([what, ours, peer, ratio, target, verdict]: [&str; 6]) {
    let width = PEER_COLUMN - OUR_COLUMN;
    let line =
        format!("  {what:<OUR_COLUMN$}{ours:<width$}{peer:<29}{ratio:<7}{target:<12}{verdict}");
    println!("{}", line.trim_end());
}
