use std::io::Write;

use nivid_interop::Share;

use crate::failure::Outcome;
use crate::global::Global;
use crate::output::Output;

/// Print the Lua script that makes IDs inside one Redis server
///
/// It answers as redis-id-generator does, so that one's clients change only the SHA.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
                        nivid redis-script --stride 3 --offset 0 | redis-cli -x SCRIPT LOAD")]
pub(crate) struct Args {
    /// The most servers that will share the sequence; the same on each
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    stride: u64,

    /// This server's place among them, from 0
    #[arg(long, value_name = "K", allow_negative_numbers = true)]
    offset: u64,
}

impl Args {
    pub(crate) fn run(self, global: &Global, out: &mut Output) -> Outcome {
        let script = Share::new(self.stride, self.offset)?.script();
        if global.json {
            return Ok(out.json_line(&serde_json::json!({ "script": script }))?);
        }
        Ok(out.write_all(script.as_bytes())?)
    }
}
