//! Measures Nivid against its speed targets. Run it with `scripts/bench`.

mod bursts;
mod metered;
mod peers;
mod pinned;
mod process;
mod report;
mod sections;
mod web;

use std::process::ExitCode;

use anyhow::{Context, Result};

use report::Report;
use sections::{SECTIONS, Section};

fn main() -> Result<ExitCode> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    match arguments[..] {
        ["-h" | "--help"] => {
            println!("Usage: scripts/bench [SECTION...]\n");
            for section in SECTIONS {
                println!("  {:<16}{}", section.name, section.about);
            }
        }
        [process::CHILD_FLAG, name, ref rest @ ..] => {
            let child = find(name)?.child.context("the section has no child")?;
            child(rest)?;
        }
        [] => return Ok(run(SECTIONS.iter().collect())),
        ref names => {
            return Ok(run(names
                .iter()
                .copied()
                .map(find)
                .collect::<Result<_>>()?));
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn find(name: &str) -> Result<&'static Section> {
    let section = SECTIONS.iter().find(|section| section.name == name);
    section.with_context(|| format!("there is no section {name:?}; --help lists them"))
}

fn run(sections: Vec<&Section>) -> ExitCode {
    let mut report = Report::start();
    for section in sections {
        report.heading(section.name, section.about);
        if let Err(error) = (section.run)(&mut report) {
            report.failure(&error);
        }
    }
    report.finish()
}
