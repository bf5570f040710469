//! A serial's `redis_set`.

use nivid::time::parse_time;
use nivid::{Result, Template};
use nivid_interop::{Member, RedisSet};

use super::file::Entry;

const EXAMPLE: &str = "redis_set = { url = \"redis://HOST\", key = \"inv:{date:%Y%m%d}\" }";
const MEMBERS: &[(&str, Member)] = &[
    ("digits", Member::Digits),
    ("number", Member::Number),
    ("id", Member::Id),
];

/// The inner error is the URL's. It waits for a command that needs Redis: decoding needs no password.
pub(super) fn read(
    entry: Entry<'_>,
    template: &Template,
    zone: Option<&str>,
) -> Result<Result<RedisSet>> {
    let table = entry.table()?;
    table.allow_only(&["url", "key", "member", "until"], |_| None)?;
    let url = table.require("url", EXAMPLE, entry)?.text();
    let mut set = table.require("key", EXAMPLE, entry)?.parse(|key| {
        let set = RedisSet::new(url.as_deref().unwrap_or_default(), key);
        set.validate(template).map(|()| set)
    })?;
    if let Some(member) = table.get("member") {
        set = set.member(member.one_of(MEMBERS)?);
    }
    if let Some(until) = table.get("until") {
        set = set.until(until.parse(|text| parse_time(text, zone))?);
    }
    Ok(url.map(|_| set))
}
