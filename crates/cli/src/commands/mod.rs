//! The commands, a file each.

mod completions;
mod decode;
mod layout;
mod make;
mod range;

use crate::failure::Outcome;
use crate::global::Global;
use crate::output::Output;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Decode(decode::Args),
    Make(make::Args),
    Range(range::Args),
    Layout(layout::Args),
    Completions(completions::Args),
}

impl Command {
    pub(crate) fn run(self, global: &Global, out: &mut Output) -> Outcome {
        match self {
            Self::Decode(args) => args.run(global, out),
            Self::Make(args) => args.run(global, out),
            Self::Range(args) => args.run(global, out),
            Self::Layout(args) => args.run(global, out),
            Self::Completions(args) => args.run(global, out),
        }
    }
}
