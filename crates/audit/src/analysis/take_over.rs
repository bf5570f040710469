//! The settings and the `raise` command with which Nivid goes on from old IDs.

use nivid::layout::Role;
use nivid::time::{format_duration, format_time};
use nivid::{Id, Layout, Result, Snowflake};

use super::TakeOver;
use super::shape::Shape;

/// The name of a generator that the settings do not have yet.
const NEW_NAME: &str = "ids";

/// `sorted` is not empty, and fits the shape. It fails if Nivid cannot issue in the layout.
pub(super) fn snowflake(
    sorted: &[u64],
    shape: &Shape,
    generator: Option<&str>,
) -> Result<TakeOver> {
    // The latest is not the largest where a field lies above the time.
    let latest = sorted.iter().fold(sorted[0], |latest, &id| {
        if shape.tick(id) >= shape.tick(latest) {
            id
        } else {
            latest
        }
    });
    let largest = Id::new(sorted[sorted.len() - 1]);
    let settings = generator
        .is_none()
        .then(|| settings(&shape.layout, largest));
    Ok(above(latest, generator, settings.transpose()?))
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
        "[generators.{NEW_NAME}]\nlayout = \"{name}\"\nepoch = \"{}\"\ntick = \"{}\"\n",
        format_time(epoch),
        format_duration(tick)
    );
    let above_time = layout
        .fields()
        .iter()
        .take_while(|field| field.role() != Role::Time);
    let constants: Vec<_> = above_time
        .filter(|field| field.role() == Role::Constant && field.fixed().is_none())
        .filter(|field| field.value_in(largest) > 0)
        .map(|field| format!("{} = {}", field.name(), field.value_in(largest)))
        .collect();
    if !constants.is_empty() {
        text += &format!("fields = {{ {} }}\n", constants.join(", "));
    }
    Ok(text)
}

pub(super) fn counter(largest: u64, generator: Option<&str>) -> TakeOver {
    let settings = || format!("[generators.{NEW_NAME}]\nkind = \"counter\"\n");
    above(largest, generator, generator.is_none().then(settings))
}

fn above(id: u64, generator: Option<&str>, settings: Option<String>) -> TakeOver {
    let command = format!("nivid raise {} --above {id}", generator.unwrap_or(NEW_NAME));
    TakeOver { settings, command }
}

/// Random serials show no order, so `raise` needs them all.
pub(super) fn serial(generator: &str, files: &[String]) -> TakeOver {
    let raise = |file: &String| {
        let is_plain = file
            .chars()
            .all(|c| c.is_alphanumeric() || "./_-".contains(c));
        let file = match file {
            _ if !std::path::Path::new(file).exists() => "FILE".to_owned(),
            _ if is_plain => file.clone(),
            _ => format!("'{}'", file.replace('\'', r"'\''")),
        };
        format!("nivid raise {generator} --above-all {file}")
    };
    let commands: Vec<_> = files.iter().map(raise).collect();
    TakeOver {
        settings: None,
        command: commands.join(" && "),
    }
}
