//! Runs a scenario over a range of seeds, or replays one.

use std::io::{self, Write};
use std::ops::RangeInclusive;
use std::process::ExitCode;

use nivid_sim::Scenario;

const USAGE: &str = "usage: nivid-sim SCENARIO SEED|FIRST-LAST [--trace]";

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os()
        .skip(1)
        .map(|argument| argument.to_string_lossy().into_owned())
        .collect();
    let outcome = match arguments.as_slice() {
        [scenario, seeds] => run(scenario, seeds, false),
        [scenario, seeds, flag] if flag == "--trace" => run(scenario, seeds, true),
        _ => Err(USAGE.to_owned()),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("{message}");
            ExitCode::FAILURE
        }
    }
}

fn run(scenario: &str, seeds: &str, traced: bool) -> Result<(), String> {
    let (scenario, seeds) = (parse_scenario(scenario)?, parse_seeds(seeds)?);
    let print = |text: String| writeln!(io::stdout(), "{text}").map_err(|error| error.to_string());
    if traced {
        for seed in seeds.clone() {
            print(scenario.run(seed, true).trace.join("\n"))?;
        }
    }
    print(scenario.run_all(seeds)?.to_string())
}

fn parse_scenario(name: &str) -> Result<Scenario, String> {
    let mut scenarios = Scenario::ALL.into_iter();
    scenarios
        .find(|scenario| scenario.to_string() == name)
        .ok_or_else(|| {
            let names = Scenario::ALL.map(|scenario| scenario.to_string());
            format!("{name:?} is not a scenario; use {}", names.join(" or "))
        })
}

fn parse_seeds(text: &str) -> Result<RangeInclusive<u64>, String> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match (first.parse(), last.parse()) {
        (Ok(first), Ok(last)) if first <= last => Ok(first..=last),
        _ => Err(format!(
            "{text:?} names no seeds; use a number such as 7, or a range such as 0-999"
        )),
    }
}
