//! The settings and the `raise` command with which Nivid goes on from old IDs.

use std::path::Path;

use nivid::config::table_header;
use nivid::layout::Role;
use nivid::time::{format_duration, format_time};
use nivid::{Id, Layout, Result, Snowflake};
use nivid_rows::Reader;

use crate::columns::Columns;
use crate::options::{Expected, Options};
use crate::report::{Report, TakeOver};
use crate::shell::flag;

/// The name of a generator that the settings do not have yet.
const NEW_NAME: &str = "ids";

/// The note for text, which gets no command.
pub(crate) const TEXT: &str = "these IDs were compared as text; to take over, add a serial \
    generator with their template to the settings, and audit with --generator";

/// It fails if Nivid cannot issue in the layout.
pub(crate) fn snowflake(
    latest: u64,
    largest: u64,
    layout: &Layout,
    generator: Option<&str>,
    options: &Options,
) -> Result<TakeOver> {
    let settings = generator
        .is_none()
        .then(|| settings(layout, Id::new(largest)));
    Ok(TakeOver {
        settings: settings.transpose()?,
        command: raise(generator, &format!("--above {latest}"), options),
    })
}

fn settings(layout: &Layout, largest: Id) -> Result<String> {
    let (epoch, tick) = (layout.epoch_unix_ms(), layout.tick());
    // A preset that only reads can still issue as a list of fields.
    let name = if layout.can_issue() {
        layout.name().to_owned()
    } else {
        layout.spec()
    };
    let issuing = Layout::from_parts(&name, Some(epoch), Some(tick))?;
    Snowflake::builder(NEW_NAME).layout(issuing).validate()?;
    let mut text = format!(
        "{}\nlayout = \"{name}\"\nepoch = \"{}\"\ntick = \"{}\"\n",
        table_header(NEW_NAME),
        format_time(epoch),
        format_duration(tick)
    );
    let above_time = layout
        .fields()
        .iter()
        .take_while(|field| field.role() != Role::Time);
    let constants: Vec<_> = above_time
        .filter(|field| field.role() == Role::Constant)
        // A list of fields prescribes no value.
        .filter(|field| field.fixed().is_none() || !layout.can_issue())
        .filter(|field| field.value_in(largest) > 0)
        .map(|field| format!("{} = {}", field.name(), field.value_in(largest)))
        .collect();
    if !constants.is_empty() {
        text += &format!("fields = {{ {} }}\n", constants.join(", "));
    }
    Ok(text)
}

/// Replaces the take-over with a note, where its `raise` could be too low or stop all issuing.
pub(crate) fn withhold_if_unsafe(columns: &Columns, options: &Options, report: &mut Report) {
    let is_serial = matches!(options.expected, Expected::Serial(..));
    let cause = if report.take_over.is_none() {
        return;
    } else if report.rounded.is_some() {
        "the IDs went through a float, so the real ones may be higher; export them again as text"
    } else if columns.has_future_serial || report.times.as_ref().is_some_and(|it| it.future > 0) {
        "some IDs lie in the future; check the layout or template, the epoch, and this machine's \
         clock"
    } else if columns.unreadable.may_hide_id {
        "a row that cannot be read may hold a higher ID; mend it"
    } else if is_serial && report.unreadable_count > 0 {
        "it would stop at a row that cannot be read; remove that"
    } else if !is_serial && columns.texts.len() > 0 {
        "the IDs that were compared as text, such as 007, may be higher; name the layout or the \
         counter to read all as integers"
    } else {
        return;
    };
    report.take_over = None;
    report.notes.push(format!("no `raise` is offered: {cause}"));
}

pub(crate) fn counter(largest: u64, generator: Option<&str>, options: &Options) -> TakeOver {
    let settings = || format!("{}\nkind = \"counter\"\n", table_header(NEW_NAME));
    TakeOver {
        settings: generator.is_none().then(settings),
        command: raise(generator, &format!("--above {largest}"), options),
    }
}

/// Random serials show no order, so `raise` needs them all.
pub(crate) fn serial(generator: &str, raise_flags: &[String], options: &Options) -> TakeOver {
    let raise = |flags: &String| raise(Some(generator), flags, options);
    let commands: Vec<_> = raise_flags.iter().map(raise).collect();
    TakeOver {
        settings: None,
        command: commands.join(" && "),
    }
}

/// The flags with which `raise` reads what `reader` does. A pipe cannot be read again.
pub(crate) fn flags_to_read(path: &Path, reader: &Reader) -> String {
    let file = reader.total_bytes().map_or(Path::new("FILE"), |_| path);
    let options = reader.options();
    let reading = [
        ("sheet", &options.sheet),
        ("list", &options.list),
        ("column", &options.column),
        ("charset", &options.charset),
    ];
    let given = reading.map(|(name, value)| value.as_ref().map(|value| flag(name, value)));
    let mut flags = vec![flag("above-all", file)];
    flags.extend(given.into_iter().flatten());
    flags.join(" ")
}

/// A generator's name has no character that a shell minds, but it can look like a flag.
fn raise(generator: Option<&str>, flags: &str, options: &Options) -> String {
    let name = generator.unwrap_or(NEW_NAME);
    let flags = match &options.config {
        Some(path) => format!("{flags} {}", flag("config", path)),
        None => flags.to_owned(),
    };
    match name.starts_with('-') {
        true => format!("nivid raise {flags} -- {name}"),
        false => format!("nivid raise {name} {flags}"),
    }
}
