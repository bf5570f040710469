//! `kind = "typeid"`: a prefix and a UUIDv7, as version 0.3.0 of the TypeID specification has them.

use std::future::ready;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use nivid_core::format::{Form, Format, Reading, TextFormat, TextId};
use nivid_core::layout::unwrapped;
use nivid_core::raw::{Slots, Source, SourceFuture, quoted, spell};
use nivid_core::{Error, FieldValue, Generator, Result, StandardKind, Store, Ulid, Uuid, uuid7};

use super::kind::{Kind, Setup, StoreRules};
use crate::config::section::Section;

const NAME: &str = "typeid";
const MAX_PREFIX: usize = 63;
const SUFFIX_LENGTH: usize = 26;
const ALPHABET: &str = "0123456789abcdefghjkmnpqrstvwxyz";
/// What the suffix holds.
const UUID: &dyn TextFormat = &StandardKind::Uuid7;

pub(super) struct TypeIdKind;

impl Kind for TypeIdKind {
    fn name(&self) -> &'static str {
        NAME
    }

    fn keys(&self) -> &'static [&'static str] {
        &["kind", "prefix"]
    }

    fn read(&self, table: Section<'_>, _: &StoreRules) -> Result<Arc<dyn Setup>> {
        let prefix = table.get("prefix").map(Section::read::<String>);
        let prefix = prefix.transpose()?.unwrap_or_default();
        if let Some(rule) = broken_prefix_rule(&prefix) {
            let problem = format!("{} cannot be a prefix; {rule}", quoted(&prefix));
            return Err(table.at("prefix").blame(Error::invalid(problem)));
        }
        let name = table.key().to_owned();
        Ok(Arc::new(TypeIds { name, prefix }))
    }

    fn built_in(&self, _: &StoreRules) -> Vec<Arc<dyn Setup>> {
        let (name, prefix) = (NAME.to_owned(), String::new());
        vec![Arc::new(TypeIds { name, prefix })]
    }

    fn text_format(&self) -> Option<Arc<dyn TextFormat>> {
        Some(Arc::new(TypeIdFormat { prefix: None }))
    }
}

/// One generator.
#[derive(Clone)]
struct TypeIds {
    name: String,
    prefix: String,
}

impl Setup for TypeIds {
    fn format(&self) -> Format {
        let prefix = Some(self.prefix.clone());
        Format::of(&self.name, Form::Text(Arc::new(TypeIdFormat { prefix })))
    }

    fn open(&self, _: Result<Arc<dyn Store>>) -> BoxFuture<'_, Result<Generator>> {
        Box::pin(ready(Ok(Generator::new(self.clone(), Some(self.format())))))
    }
}

impl Source for TypeIds {
    fn fill_async<'a>(&'a self, key: Option<&'a str>, slots: Slots<'a>) -> SourceFuture<'a> {
        Box::pin(ready(self.fill(key, slots)))
    }

    fn fill(&self, _: Option<&str>, slots: Slots<'_>) -> Result<()> {
        for (filled, slot) in slots.texts()?.iter_mut().enumerate() {
            let uuid = uuid7().map_err(|error| error.with_filled(filled))?;
            write(slot, &self.prefix, uuid);
        }
        Ok(())
    }

    fn try_fill_one(&self, key: Option<&str>, slot: Slots<'_>) -> Result<()> {
        self.fill(key, slot)
    }
}

#[derive(Debug)]
struct TypeIdFormat {
    /// A generator's prefix. `None` reads any, and makes IDs with none.
    prefix: Option<String>,
}

impl TextFormat for TypeIdFormat {
    fn name(&self) -> &'static str {
        NAME
    }

    fn length(&self) -> &'static str {
        "a TypeID has 26 after its prefix and _"
    }

    fn has_shape(&self, text: &str) -> bool {
        match text.rsplit_once('_') {
            // A suffix that lacks a few characters is still meant as one.
            Some((_, suffix)) => suffix.len() >= SUFFIX_LENGTH - 2,
            // Without a prefix it is a ULID in lower case, and only a UUIDv7's marks hint at more.
            None if text.len() == SUFFIX_LENGTH && text.chars().all(is_digit) => split(text)
                .is_ok_and(|(_, uuid)| {
                    uuid.get_variant() == uuid::Variant::RFC4122 && uuid.get_version_num() == 7
                }),
            None => false,
        }
    }

    fn parse(&self, written: &str) -> Result<TextId> {
        // The specification allows not even a space. An ID that was pasted in a wrapping may have some.
        let text = Some(unwrapped(written)).filter(|bare| *bare != written.trim());
        let text = text.unwrap_or(written);
        let refuse = |problem| Error::invalid(format!("the ID {} {problem}", quoted(text)));
        let (prefix, uuid) = split(text).map_err(refuse)?;
        if let Some(own) = self.prefix.as_deref().filter(|&own| own != prefix) {
            let [found, own] = [prefix, own].map(|prefix| match prefix {
                "" => "no prefix".to_owned(),
                _ => format!("the prefix {prefix:?}"),
            });
            let problem = format!("has {found}, and this generator's IDs have {own}");
            let remedy = "name its own {generator}, or for any prefix give {layout} typeid";
            return Err(refuse(problem).with_remedy(remedy));
        }
        Ok(TextId::new(uuid.into_bytes()).with_prefix(prefix))
    }

    fn unix_ms(&self, id: &TextId) -> Option<i64> {
        UUID.unix_ms(id)
    }

    fn read(&self, id: &TextId) -> Reading {
        let (prefix, uuid) = (id.prefix(), Uuid::from_bytes(id.bytes()));
        let mut reading = UUID.read(id);
        reading.layout = NAME.to_owned();
        write(&mut reading.id, prefix, uuid);
        let fields = [("prefix", prefix.to_owned()), ("uuid", uuid.to_string())];
        let fields = fields.into_iter().filter(|(_, value)| !value.is_empty());
        reading.with_first_fields(fields.map(|(name, value)| (name, FieldValue::Text(value))))
    }

    fn range(&self, from_unix_ms: i64, to_unix_ms: i64) -> Result<RangeInclusive<TextId>> {
        let (first, last) = UUID.range(from_unix_ms, to_unix_ms)?.into_inner();
        let prefix = self.prefix.as_deref().unwrap_or_default();
        Ok(first.with_prefix(prefix)..=last.with_prefix(prefix))
    }

    fn tick(&self) -> Option<Duration> {
        UUID.tick()
    }
}

/// The suffix is what a ULID with the same bits is written as, in lower case.
fn write(slot: &mut String, prefix: &str, uuid: Uuid) {
    let separator = if prefix.is_empty() { "" } else { "_" };
    spell(
        slot,
        format_args!("{prefix}{separator}{}", Ulid::from(uuid)),
    );
    slot.make_ascii_lowercase();
}

/// The prefix and the UUID, or the rest of a sentence that says what is wrong with `text`.
fn split(text: &str) -> Result<(&str, Uuid), String> {
    let (prefix, suffix) = match text.rsplit_once('_') {
        Some(("", _)) => return Err("starts with _; a TypeID without a prefix has none".into()),
        parts => parts.unwrap_or(("", text)),
    };
    if let Some(rule) = broken_prefix_rule(prefix) {
        return Err(format!("has the prefix {}; {rule}", quoted(prefix)));
    }
    if let Some(wrong) = suffix.chars().find(|&c| !is_digit(c)) {
        return Err(format!(
            "has {wrong:?} in its suffix; a TypeID's has only 0-9 and a-z without i, l, o and u"
        ));
    }
    if suffix.len() != SUFFIX_LENGTH {
        return Err(format!(
            "has a suffix of {} characters; a TypeID's has {SUFFIX_LENGTH}",
            suffix.len()
        ));
    }
    match suffix.parse::<Ulid>() {
        Ok(bits) => Ok((prefix, bits.into())),
        Err(_) => Err("does not fit in 128 bits; a TypeID's suffix starts with 0 to 7".into()),
    }
}

fn is_digit(c: char) -> bool {
    ALPHABET.contains(c)
}

fn broken_prefix_rule(prefix: &str) -> Option<String> {
    let is_valid = prefix.len() <= MAX_PREFIX
        && prefix.chars().all(|c| c.is_ascii_lowercase() || c == '_')
        && prefix.trim_matches('_') == prefix;
    (!is_valid).then(|| {
        format!("a TypeID's prefix has up to {MAX_PREFIX} of a-z and _, and a letter at each end")
    })
}
