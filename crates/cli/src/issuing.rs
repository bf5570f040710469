//! What the commands that print new IDs share.

use nivid::layout::Role;
use nivid::{Error, Result};
use nivid_service::GeneratorSettings;

use crate::global::Global;

/// What goes before and after each ID. No encoding has a character that JSON escapes.
pub(crate) fn id_frame(global: &Global) -> (&'static str, &'static str) {
    if global.json {
        ("{\"id\":\"", "\"}\n")
    } else {
        ("", "\n")
    }
}

pub(crate) fn needs_key(generator: &GeneratorSettings) -> bool {
    let layout = generator.layout();
    layout.is_some_and(|layout| layout.field_of(Role::Shard).is_some())
}

/// Refuses a missing or useless `--key` before anything is reserved.
pub(crate) fn check_key(generator: &GeneratorSettings, key: Option<&str>) -> Result<()> {
    let name = generator.name();
    let problem = match (needs_key(generator), key) {
        (true, None) => format!("{name} has a shard field; say what chooses the shard with --key"),
        (true, Some("")) => "--key is empty; give what chooses the shard".to_owned(),
        (false, Some(_)) => format!("{name} has no shard field; leave out --key"),
        _ => return Ok(()),
    };
    Err(Error::invalid(problem))
}
