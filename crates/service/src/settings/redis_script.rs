//! The settings of `kind = "redis-script"`.

use nivid::time::parse_duration;
use nivid::{Error, Layout, Result};
use nivid_interop::{RedisScript, RedisScriptBuilder};

use super::file::{Entry, Table};

pub(super) const KEYS: &[&str] = &["kind", "tag", "stride", "servers", "timeout"];

const SERVERS: &str = "servers = [{ url = \"redis://HOST\", offset = 0 }]";

/// The settings of IDs that are made inside Redis.
#[derive(Clone)]
pub struct RedisScriptSettings {
    tag: String,
    stride: u64,
    layout: Layout,
    /// An error in a URL waits here for a command that needs it: decoding needs no password.
    builder: Result<RedisScriptBuilder>,
}

impl RedisScriptSettings {
    pub(super) fn read(heading: Entry<'_>, table: &Table<'_>) -> Result<Self> {
        let checked = |builder: RedisScriptBuilder, cause: Entry<'_>| {
            builder.validate().map_err(|error| cause.blame(error))?;
            Ok::<_, Error>(builder)
        };
        let tag_entry = table.get("tag");
        let tag = tag_entry.map_or_else(|| Ok(heading.key.to_owned()), Entry::text)?;
        checked(RedisScript::builder(&tag, 1), tag_entry.unwrap_or(heading)).map(drop)?;
        let stride_entry = table.require("stride", "stride = 3, for up to 3 servers", heading)?;
        let stride = stride_entry.whole_number()?;
        let mut builder = checked(RedisScript::builder(&tag, stride), stride_entry)?;
        if let Some(timeout) = table.get("timeout") {
            builder = checked(builder.timeout(timeout.parse(parse_duration)?), timeout)?;
        }

        let list = table.require("servers", SERVERS, heading)?;
        let servers: Vec<_> = list.items().into_iter().flatten().collect();
        if servers.is_empty() {
            let message = format!("expected a list of one or more, such as {SERVERS}");
            return Err(list.blame(Error::invalid(message)));
        }
        let mut unreadable = None;
        for item in servers {
            let server = item.table().map_err(|_| {
                let message = format!("each server states its offset, as in {SERVERS}");
                item.blame(Error::invalid(message))
            })?;
            server.allow_only(&["url", "offset"], |_| None)?;
            let url = server.require("url", SERVERS, item)?.text();
            let url = url.unwrap_or_else(|error| {
                unreadable.get_or_insert(error);
                String::new()
            });
            let offset = server.require("offset", SERVERS, item)?;
            builder = checked(builder.server(url, offset.whole_number()?), offset)?;
        }
        Ok(Self {
            tag,
            stride,
            layout: Layout::preset("redis")?,
            builder: unreadable.map_or(Ok(builder), Err),
        })
    }

    /// The generator. It connects when it is first used.
    pub fn open(&self) -> Result<RedisScript> {
        self.builder.clone()?.open()
    }

    /// What its IDs are unique within.
    pub fn tag(&self) -> &str {
        &self.tag
    }

    /// How many servers can share the sequence.
    pub fn stride(&self) -> u64 {
        self.stride
    }

    /// The preset `redis`.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }
}
