//! A layout's fields, by the names that Vesta has for them.

use nivid_core::layout::{Field, Role};
use nivid_core::{Error, Id, Layout, Result};

pub(super) fn field<'a>(layout: &'a Layout, vestas_name: &str) -> Option<&'a Field> {
    let named = |name| layout.fields().iter().find(|field| field.name() == name);
    match vestas_name {
        "machine" => layout.field_of(Role::Node),
        "seq" => layout.field_of(Role::Sequence),
        "genMethod" => named("gen_method"),
        other => named(other),
    }
}

/// The bits of `values`. `Layout::make` would not do: Vesta allows bit 63, and counts in ticks.
///
/// The last generation narrowed the method and added a type, and its values for both now overflow
/// into the next field. That is kept where `overflows`, since issued IDs have those bits.
pub(super) fn pack(layout: &Layout, overflows: bool, values: &[(&str, u64)]) -> Result<Id> {
    let mut bits = 0;
    for &(name, value) in values {
        let field = field(layout, name);
        let max = match name {
            "genMethod" if overflows => 3,
            "type" if overflows => 2,
            _ => field.map_or(0, Field::max),
        };
        check_fit(name, value.into(), max)?;
        bits |= value << field.map_or(0, Field::shift);
    }
    Ok(Id::new(bits))
}

pub(super) fn check_fit(name: &str, value: i128, max: u64) -> Result<u64> {
    let fitting = u64::try_from(value).ok().filter(|&value| value <= max);
    fitting.ok_or_else(|| {
        Error::invalid(format!(
            "{name}={value} does not fit the layout; use 0 to {max}"
        ))
    })
}
