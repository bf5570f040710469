//! The commands, a file each.

mod completions;

use crate::failure::Outcome;
use crate::global::Global;
use crate::output::Output;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Completions(completions::Args),
}

impl Command {
    pub(crate) fn run(self, global: &Global, out: &mut Output) -> Outcome {
        match self {
            Self::Completions(args) => args.run(global, out),
        }
    }
}
