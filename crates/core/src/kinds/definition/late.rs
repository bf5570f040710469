//! Telling a definition that landed late.
//!
//! A write that creates a record has nothing to compare with. So one that was sent before a loss was
//! noticed can land after the recovery, and make a name that was lost look as if it were unused.

use super::stored::{is_per_key, is_snowflake};
use crate::reserve::{Definition, Pause, Root};

/// The loss whose recovery did not know of `definition`, if that leaves nothing to start from.
/// A Snowflake starts from its clock, and each key's record is checked by itself.
pub(crate) fn missed_by<'a>(root: &'a Root, definition: &Definition) -> Option<&'a Pause> {
    let (settings, known) = (&definition.settings, definition.after_loss.as_ref());
    let looks_unused = definition.counts.is_empty()
        && !(settings.is_empty() || is_snowflake(settings) || is_per_key(settings));
    let is_known = (root.pause.iter().chain(&root.recovered)).any(|loss| Some(&loss.id) == known);
    (root.recovered.as_ref()).filter(|loss| looks_unused && !is_known && !loss.all_new)
}
