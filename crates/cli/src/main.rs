//! The `nivid` command.

mod commands;
mod failure;
mod global;
mod input;
mod issuing;
mod layout_flags;
mod log;
mod output;
mod passwords;
mod signals;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::commands::Command;
use crate::global::Global;
use crate::output::Output;

/// Unique IDs that never repeat, across restarts, clock steps and machines.
#[derive(Parser)]
#[command(name = "nivid", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return report_usage(&error),
    };
    match &cli.command {
        // Its claims are not real, so they are not reported.
        Command::Serve(serve) if serve.check => log::to_stderr(false),
        Command::Serve(_) => log::for_a_server(cli.global.json),
        Command::Gen(_) | Command::Backfill(_) => log::while_issuing(cli.global.verbose),
        _ => log::to_stderr(cli.global.verbose),
    }
    let mut out = Output::stdout();
    let outcome = cli.command.run(&cli.global, &mut out, Cli::command);
    // On a terminal, a warning comes before the IDs that it is about.
    log::flush();
    // What a command wrote before it failed is still good.
    let flushed = out.flush().map_err(Into::into);
    signals::exit_if_caught();
    let code = match outcome.and(flushed) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    };
    log::flush();
    code
}

/// Prints the help, the version, or what is wrong with the arguments.
fn report_usage(error: &clap::Error) -> ExitCode {
    let text = error.to_string();
    let shown = passwords::hidden_in(&text);
    if shown == text {
        error.exit();
    }
    let _ = write!(std::io::stderr(), "{shown}");
    ExitCode::from(2)
}
