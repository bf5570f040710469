use std::io::Write;

use nivid::{Encoding, Node};
use nivid_service::{Batch, Generator, Ids};

use crate::failure::Outcome;
use crate::global::Global;
use crate::issuing::{check_encoding, check_key, id_frame};
use crate::output::Output;
use crate::signals;

const BATCH_IDS: u64 = 4096;

/// Print new IDs, one a line
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  nivid gen\n  nivid gen orders -n 1000\n  \
                        nivid gen sharded --key 42\n  nivid gen uuid7")]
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

    /// What chooses the shard, in a layout with a shard field
    #[arg(long, allow_negative_numbers = true)]
    key: Option<String>,

    /// The node ID: a number, a range such as 16-31, auto or ordinal
    #[arg(long, allow_negative_numbers = true)]
    node: Option<String>,

    /// How to write integer IDs: decimal, hex or base32
    #[arg(long, default_value = "decimal")]
    encoding: Encoding,
}

impl Args {
    pub(crate) fn run(self, global: &Global, out: &mut Output) -> Outcome {
        let settings = global.settings()?;
        let chosen = settings.generator(self.name.as_deref())?;
        let node = self.node.as_deref().map(str::parse::<Node>).transpose()?;
        check_key(&chosen, self.key.as_deref())?;
        check_encoding(&chosen, self.encoding)?;
        let generator = Generator::open(&chosen, node, || settings.store()?.open())?;

        let shared = generator.clone();
        signals::close_on_signal(move || drop(shared.close()));
        let printed = self.print(&generator, global, out);
        let closed = generator.close();
        printed?;
        Ok(closed?)
    }

    fn print(&self, generator: &Generator, global: &Global, out: &mut Output) -> Outcome {
        let (mut batch, mut text) = (Batch::default(), String::new());
        let mut left = self.count;
        while left > 0 {
            let count = left.min(BATCH_IDS);
            let issued = generator.issue(count as usize, self.key.as_deref(), &mut batch);
            text.clear();
            self.append(batch.ids(), global, &mut text);
            out.write_all(text.as_bytes())?;
            issued?;
            left -= count;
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
