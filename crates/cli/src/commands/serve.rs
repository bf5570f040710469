use std::collections::BTreeMap;
use std::io::Write;

use clap::{Arg, ArgMatches, Command, FromArgMatches};
use nivid_server::{PROTOCOLS, Protocol};

use crate::failure::Outcome;
use crate::global::{Global, advise_on_shards};
use crate::log;
use crate::output::Output;

/// Serve every generator over HTTP, gRPC and the Redis protocol
///
/// SIGTERM drains and gives ranges back. SIGHUP takes up new generators, tokens and certificates,
/// and refuses any change that needs a restart.
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    addresses: Addresses,

    /// Listen beyond loopback even though the settings have no token
    #[arg(long)]
    allow_anonymous: bool,

    /// Only check that a start would succeed. It writes nothing, and can run beside a server
    #[arg(long)]
    pub(crate) check: bool,
}

impl Args {
    pub(crate) fn run(self, global: &Global, out: &mut Output) -> Outcome {
        let mut options = nivid_server::Options::default();
        options.allow_anonymous = self.allow_anonymous;
        options.addresses = self.addresses.0;
        options.dropped_log_lines = Some(log::dropped_lines);
        if !self.check {
            return Ok(nivid_server::run(&options, || global.settings())?);
        }
        nivid_server::check(&options, global.settings().inspect(advise_on_shards)?)?;
        match global.json {
            true => out.json_line(&serde_json::json!({ "would_start": true }))?,
            false => writeln!(out, "the server would start")?,
        }
        Ok(())
    }
}

/// A flag for each protocol, and the addresses that were given with them.
#[derive(Default)]
struct Addresses(BTreeMap<String, String>);

fn flag(protocol: &Protocol) -> Arg {
    let title = protocol.title;
    let help = match protocol.default_address() {
        Some(address) => format!("Where to listen for {title}, or `off` [default: {address}]"),
        None => format!("Where to listen for {title} [default: off]"),
    };
    let flag = Arg::new(protocol.name).long(protocol.name);
    flag.value_name("ADDRESS").help(help)
}

impl clap::Args for Addresses {
    fn augment_args(command: Command) -> Command {
        command.args(PROTOCOLS.iter().map(flag))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Addresses {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut addresses = Self::default();
        addresses.update_from_arg_matches(matches)?;
        Ok(addresses)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.0.extend(PROTOCOLS.iter().filter_map(|protocol| {
            let address: &String = matches.get_one(protocol.name)?;
            Some((protocol.name.to_owned(), address.clone()))
        }));
        Ok(())
    }
}
