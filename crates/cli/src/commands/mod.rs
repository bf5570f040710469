//! The commands, a file each.

mod audit;
mod backfill;
mod completions;
mod copy;
mod decode;
mod forget;
mod generate;
mod init;
mod layout;
mod make;
mod prune;
mod public;
mod raise;
mod range;
mod recover;
mod redis_script;
mod reshard;
mod route;
mod serve;
mod status;

use crate::failure::Outcome;
use crate::global::Global;
use crate::output::Output;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Gen(generate::Args),
    Decode(decode::Args),
    Make(make::Args),
    Backfill(backfill::Args),
    Range(range::Args),
    Route(route::Args),
    Public(public::Args),
    Reshard(reshard::Args),
    Layout(layout::Args),
    Init(init::Args),
    Status(status::Args),
    Recover(recover::Args),
    Raise(raise::Args),
    Forget(forget::Args),
    Prune(prune::Args),
    Copy(copy::Args),
    Audit(audit::Args),
    Serve(serve::Args),
    RedisScript(redis_script::Args),
    Completions(completions::Args),
}

impl Command {
    /// `syntax` describes the whole command line.
    pub(crate) fn run(
        self,
        global: &Global,
        out: &mut Output,
        syntax: fn() -> clap::Command,
    ) -> Outcome {
        match self {
            Self::Gen(args) => args.run(global, out),
            Self::Decode(args) => args.run(global, out),
            Self::Make(args) => args.run(global, out),
            Self::Backfill(args) => args.run(global, out),
            Self::Range(args) => args.run(global, out),
            Self::Route(args) => args.run(global, out),
            Self::Public(args) => args.run(global, out),
            Self::Reshard(args) => args.run(global, out),
            Self::Layout(args) => args.run(global, out),
            Self::Init(args) => args.run(global, out),
            Self::Status(args) => args.run(global, out),
            Self::Recover(args) => args.run(global, out),
            Self::Raise(args) => args.run(global, out),
            Self::Forget(args) => args.run(global, out),
            Self::Prune(args) => args.run(global, out),
            Self::Copy(args) => args.run(global, out),
            Self::Audit(args) => args.run(global, out),
            Self::Serve(args) => args.run(global, out),
            Self::RedisScript(args) => args.run(global, out),
            Self::Completions(args) => args.run(syntax(), out),
        }
    }
}
