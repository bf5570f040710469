use std::io::Write;
use std::time::Duration;

use serde_json::json;

use crate::failure::Outcome;
use crate::global::{Global, advise_on_shards};
use crate::log;
use crate::output::Output;

const STORE_TIMEOUT: Duration = Duration::from_secs(10);

/// Create the store, once, and print the `store_id` line for the settings
///
/// An existing store loses nothing, and stays paused if it is. Keep this out of start scripts: an
/// emptied store would then pass for a new one, and counters would begin again.
#[derive(clap::Args)]
pub(crate) struct Args {}

impl Args {
    pub(crate) fn run(self, global: &Global, out: &mut Output) -> Outcome {
        let nivid = global.nivid()?;
        advise_on_shards(nivid.settings());
        let store_id = nivid.init()?;
        let store = nivid::admin::inspect(nivid.store()?, STORE_TIMEOUT)?;
        if let Some(pause) = &store.pause {
            log::line("warning", pause.message());
        }
        if let Some(to) = &store.moved_to {
            log::line("warning", &format!("this store has moved to {to}"));
        }
        if global.json {
            return Ok(out.json_line(&json!({"store": store.location, "store_id": store_id}))?);
        }
        Ok(writeln!(out, "store_id = {store_id:?}")?)
    }
}
