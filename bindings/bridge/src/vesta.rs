//! Questions about an embedded Vesta. None needs settings or a store.

use nivid::time::now_unix_ms;
use nivid::vesta::{Embedded, Vesta};
use nivid::{Id, Result};
use serde::Deserialize;
use serde_json::json;

use crate::json;

/// Java's `long`s cross as they are, so an ID may be negative.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Question {
    /// The name and the flat settings of the generator, with this `node`.
    Generator(String),
    /// The milliseconds to wait before opening it.
    Handover,
    Explain(i64),
    Make {
        arguments: Vec<i64>,
        own_machine: Option<u64>,
    },
    Time(i64),
}

pub(crate) fn answer(service: &Embedded, question: Question) -> Result<String> {
    let replacement = service.replacement()?;
    let vesta = Vesta::new(&replacement.format);
    match question {
        Question::Generator(node) => json::write(json!({
            "name": replacement.generator,
            "settings": replacement.properties(&node),
        })),
        Question::Handover => json::write(replacement.handover(now_unix_ms())?.as_millis()),
        Question::Explain(id) => json::write(vesta.explain(Id::new(id.cast_unsigned()))?),
        Question::Make {
            arguments,
            own_machine,
        } => {
            let mut call = vesta.arguments(&arguments)?;
            call.machine = call.machine.or(own_machine);
            json::write(vesta.make(&call)?.as_i64())
        }
        Question::Time(tick) => json::write(vesta.unix_ms(tick)?),
    }
}
