//! Which generator a serial belongs to, or was meant to.

use nivid_core::format::{Doubt, Format, Reading};
use nivid_core::{Encoding, Error};

/// The reading of the first template that fits `text`, with those of the others under `also`.
pub(super) fn read(text: &str, generators: &[Format]) -> Option<Reading> {
    let serials = generators.iter().filter(|it| it.template().is_some());
    let mut readings = serials.filter_map(|it| it.decode(text, Encoding::Decimal).ok());
    let mut first = readings.next()?;
    first.also.extend(readings);
    (first.flags).extend((!first.also.is_empty()).then_some(Doubt::SEVERAL_GENERATORS));
    Some(first)
}

/// A text that is nearly a generator's serial.
pub(super) struct Mistyped {
    /// How far it is from the template's shape.
    pub(super) slips: usize,
    /// The check that it fails.
    pub(super) error: Error,
}

impl Mistyped {
    /// Tries the template that `text` is nearest to. `None` if that one reads it, or none is near.
    pub(super) fn find(text: &str, generators: &[Format]) -> Option<Self> {
        let near = (generators.iter()).filter_map(|format| {
            let template = format.template()?;
            Some((template.slips(text)?, template.decode(text).err(), format))
        });
        let (slips, error, format) =
            near.min_by_key(|(slips, error, _)| (*slips, error.is_some()))?;
        let error = error?.context(format_args!("as a serial of `{}`", format.name()));
        Some(Self { slips, error })
    }
}
