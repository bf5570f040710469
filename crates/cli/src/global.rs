//! The flags that every command takes.

use std::path::PathBuf;

use nivid::Nivid;
use nivid::config::{Overrides, Settings};

use crate::log;

#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
pub(crate) struct Global {
    /// Where reservations are kept: a directory, file:DIR, or a server's URL such as
    /// postgres://app@db/app [env: NIVID_STORE]
    #[arg(long, global = true, value_name = "STORE")]
    pub(crate) store: Option<String>,

    /// The settings file [env: NIVID_CONFIG] [default: ./nivid.toml]
    #[arg(long, global = true, value_name = "FILE")]
    pub(crate) config: Option<PathBuf>,

    /// Print JSON, one object a line, with IDs as strings
    #[arg(long, global = true)]
    pub(crate) json: bool,

    /// Also report each claim and give-back on stderr
    #[arg(short, long, global = true)]
    pub(crate) verbose: bool,
}

impl Global {
    pub(crate) fn nivid(&self) -> nivid::Result<Nivid> {
        Ok(Nivid::new(self.settings()?).allow_new_directory())
    }

    pub(crate) fn settings(&self) -> nivid::Result<Settings> {
        Settings::load(Overrides {
            config: self.config.as_deref(),
            store: self.store.as_deref(),
        })
    }
}

/// Says what each generator's `shards` should settle before its first row.
pub(crate) fn advise_on_shards(settings: &Settings) {
    let plans = settings.generators().iter().filter_map(|it| it.shards());
    for advice in plans.filter_map(|plan| plan.advice()) {
        log::line("note", advice);
    }
}
