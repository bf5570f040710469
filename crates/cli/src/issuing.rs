//! What the commands that act on a generator share.

use nivid::config::GeneratorSettings;
use nivid::{Encoding, Error, Result};

use crate::global::Global;

#[derive(clap::Args)]
pub(crate) struct GoneFlag {
    /// Go on without this silent process, which you know to be dead: HOST:PID, or a host or a pid
    #[arg(long, value_name = "HOLDER", value_delimiter = ',')]
    pub(crate) gone: Vec<String>,
}

impl GoneFlag {
    pub(crate) fn apply<A>(&self, admin: A, gone: impl Fn(A, &str) -> A) -> A {
        self.gone.iter().map(String::as_str).fold(admin, gone)
    }
}

/// What goes before and after each ID. No encoding has a character that JSON escapes.
pub(crate) fn id_frame(global: &Global) -> (&'static str, &'static str) {
    if global.json {
        ("{\"id\":\"", "\"}\n")
    } else {
        ("", "\n")
    }
}

/// Refuses a missing or useless `--key` before anything is reserved.
pub(crate) fn check_key(generator: &GeneratorSettings, key: Option<&str>) -> Result<()> {
    let name = generator.name();
    let problem = match (generator.takes_key(), key) {
        (_, None) if generator.needs_key() && generator.layout().is_none() => {
            format!("{name} has a count for each key; say which with --key")
        }
        (_, None) if generator.needs_key() => {
            format!("{name} has a shard field; say what chooses the shard with --key")
        }
        (true, Some("")) => "--key is empty; give what chooses the shard or the count".to_owned(),
        (false, Some(_)) => format!("{name} has no shard field and no per_key; leave out --key"),
        _ => return Ok(()),
    };
    Err(Error::invalid(problem))
}

/// Refuses an `--encoding` for IDs that are text.
pub(crate) fn check_encoding(generator: &GeneratorSettings, encoding: Encoding) -> Result<()> {
    if encoding == Encoding::Decimal || generator.format().is_integer() {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "the IDs of {} are text, so they have no {encoding} form; leave out --encoding",
        generator.name()
    )))
}
