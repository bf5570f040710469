use std::io::Write;
use std::path::PathBuf;

use nivid::config::{ClientSettings, Span};
use nivid::time::parse_duration;
use nivid::{Batch, Encoding, Error, Generator, Id, Ids, Result};

use crate::failure::Outcome;
use crate::global::Global;
use crate::issuing::{check_encoding, check_key, id_frame};
use crate::output::Output;
use crate::signals;

const BATCH_IDS: u64 = 4096;

/// Print new IDs, one a line
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  nivid gen\n  nivid gen orders -n 1000\n  \
                        nivid gen sharded --key 42\n  nivid gen invoices --key t42\n  nivid gen uuid7\n  \
                        nivid gen orders --server ids-1:7681,ids-2:7681")]
pub(crate) struct Args {
    /// The generator [default: the only one in the settings, or snowflake if they have none]
    name: Option<String>,

    /// How many IDs
    #[arg(
        short = 'n',
        long,
        value_name = "N",
        default_value_t = 1,
        allow_negative_numbers = true
    )]
    count: u64,

    /// What chooses the shard, in a layout with a shard field, or the count, with per_key
    #[arg(long, allow_negative_numbers = true)]
    key: Option<String>,

    /// The node ID: a number, ranges such as 16-31 or 0-6,8-1023, auto or ordinal
    #[arg(long, allow_negative_numbers = true)]
    node: Option<String>,

    /// How to write integer IDs: decimal, hex or base32
    #[arg(long, default_value = "decimal")]
    encoding: Encoding,

    #[command(flatten)]
    remote: Remote,
}

#[derive(clap::Args)]
#[command(next_help_heading = "From a server")]
struct Remote {
    /// Ask these servers' gRPC listeners, in turn, and use no store
    #[arg(long, value_name = "URL", value_delimiter = ',', conflicts_with_all = ["node", "store"])]
    server: Vec<String>,

    /// The token for the servers [env: NIVID_TOKEN]
    #[arg(long)]
    token: Option<String>,

    /// Trust these authorities, in place of the system's
    #[arg(long, value_name = "FILE")]
    tls_ca: Option<PathBuf>,

    /// The client's certificate
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,

    /// Its private key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,

    /// How long to go on trying the servers [default: 10s]
    #[arg(long, value_name = "TIME")]
    timeout: Option<String>,
}

impl Remote {
    /// The settings may name the servers, so only a run can tell that these flags have none.
    fn check_unused(&self) -> Result<()> {
        let has_files = self.tls_ca.is_some() || self.tls_cert.is_some();
        match has_files || self.token.is_some() || self.timeout.is_some() {
            true => Err(Error::invalid(
                "--token, --timeout and the --tls flags are for servers; add --server, or leave them out",
            )),
            false => Ok(()),
        }
    }

    /// The settings' `servers` and `[client]`, with these flags on top.
    fn apply(&self, mut client: ClientSettings) -> Result<ClientSettings> {
        if !self.server.is_empty() {
            client.servers.clone_from(&self.server);
        }
        let timeout = self.timeout.as_deref().map(parse_duration).transpose();
        let timeout = timeout.map_err(|error| error.context("--timeout"))?;
        client.timeout = timeout.map(Span).or(client.timeout);
        client.token = self.token.clone().or(client.token);
        client.tls_ca = self.tls_ca.clone().or(client.tls_ca);
        client.tls_cert = self.tls_cert.clone().or(client.tls_cert);
        client.tls_key = self.tls_key.clone().or(client.tls_key);
        // What a short command fetched ahead would be wasted.
        client.prefetch = None;
        Ok(client)
    }
}

impl Args {
    pub(crate) fn run(self, global: &Global, out: &mut Output) -> Outcome {
        let generator = self.open(global)?;
        let shared = generator.clone();
        signals::close_on_signal(move || drop(shared.close()));
        let printed = self.print(&generator, global, out);
        let closed = generator.close();
        printed?;
        Ok(closed?)
    }

    fn open(&self, global: &Global) -> Result<Generator> {
        let nivid = global.nivid()?;
        let settings = nivid.settings();
        let wants_store = global.store.is_some() || self.node.is_some();
        if !self.remote.server.is_empty() || (settings.section("servers").is_some() && !wants_store)
        {
            let client = self.remote.apply(settings.client()?)?;
            // With no name, the server takes its own default.
            return (nivid.with_client(client)).generator(self.name.as_deref().unwrap_or_default());
        }
        self.remote.check_unused()?;
        let chosen = settings.generator(self.name.as_deref())?;
        check_key(chosen, self.key.as_deref())?;
        check_encoding(chosen, self.encoding)?;
        match &self.node {
            Some(node) => nivid.open(&chosen.on_node(node.parse()?)?),
            None => nivid.open(chosen),
        }
    }

    fn print(&self, generator: &Generator, global: &Global, out: &mut Output) -> Outcome {
        let generator = generator.for_optional_key(self.key.as_deref())?;
        let (mut batch, mut integers, mut text) = (Batch::default(), Vec::new(), String::new());
        let mut left = self.count;
        while left > 0 {
            let count = left.min(BATCH_IDS) as usize;
            let (issued, ids) = match self.encoding {
                Encoding::Decimal => (generator.issue(count, &mut batch), batch.ids()),
                // Only a server may know the kind, so an encoding asks for integers outright.
                encoding => {
                    integers.resize(count, Id::default());
                    let filled = generator.fill(&mut integers);
                    integers.truncate(filled.as_ref().map_or_else(Error::filled, |()| count));
                    let blame = |error: Error| match error.kind() {
                        nivid::ErrorKind::InvalidInput => {
                            error.context(format_args!("--encoding {encoding}"))
                        }
                        _ => error,
                    };
                    (filled.map_err(blame), Ids::Integers(&integers))
                }
            };
            text.clear();
            self.append(ids, global, &mut text);
            out.write_all(text.as_bytes())?;
            issued?;
            left -= count as u64;
        }
        Ok(())
    }

    fn append(&self, ids: Ids<'_>, global: &Global, text: &mut String) {
        let (before, after) = id_frame(global);
        match ids {
            Ids::Integers(ids) => {
                for &id in ids {
                    text.push_str(before);
                    self.encoding.encode_into(id, text);
                    text.push_str(after);
                }
            }
            Ids::Texts(ids) => {
                for id in ids {
                    if global.json && id.contains(['"', '\\']) {
                        *text += &format!("{}\n", serde_json::json!({ "id": id }));
                    } else {
                        text.extend([before, id, after]);
                    }
                }
            }
        }
    }
}
