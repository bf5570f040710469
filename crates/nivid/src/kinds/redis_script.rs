//! `kind = "redis-script"`: IDs that are made inside Redis.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use nivid_core::admin::Survey;
use nivid_core::format::{Form, Format};
use nivid_core::time::format_time;
use nivid_core::{Error, Generator, Layout, Result, Store};
use nivid_interop::{RedisScript, RedisScriptBuilder};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::kind::{Checked, GeneratorStatus, Kind, Setup, StoreRules};
use crate::config::section::{Section, keys_of};
use crate::config::values::{Deferred, Span};
use crate::report::{Headroom, ScriptReport, ServerReport};

const SERVERS: &str = "servers = [{ url = \"redis://HOST\", offset = 0 }]";

#[derive(Deserialize)]
struct Config {
    #[serde(rename = "kind")]
    _kind: IgnoredAny,
    tag: Option<String>,
    stride: Option<u64>,
    servers: Option<Vec<IgnoredAny>>,
    timeout: Option<Span>,
}

#[derive(Deserialize)]
struct ServerConfig {
    url: Option<Deferred>,
    offset: Option<u64>,
}

pub(super) struct RedisScriptKind;

impl Kind for RedisScriptKind {
    fn name(&self) -> &'static str {
        "redis-script"
    }

    fn keys(&self) -> &'static [&'static str] {
        keys_of::<Config>()
    }

    fn read(&self, table: Section<'_>, _: &StoreRules) -> Result<Arc<dyn Setup>> {
        let config: Config = table.read()?;
        let tag = config.tag.unwrap_or_else(|| table.key().to_owned());
        let stride = table.require("stride", config.stride, "stride = 3, for up to 3 servers")?;
        let validate = RedisScriptBuilder::validate;
        Checked::new(table.at("tag"), RedisScript::builder(&tag, 1), validate)?;
        let builder = RedisScript::builder(&tag, stride);
        let mut builder = Checked::new(table.at("stride"), builder, validate)?.builder;
        if let Some(Span(timeout)) = config.timeout {
            builder =
                Checked::new(table.at("timeout"), builder.timeout(timeout), validate)?.builder;
        }

        if table
            .require("servers", config.servers, SERVERS)?
            .is_empty()
        {
            let message = format!("expected a list of one or more, such as {SERVERS}");
            return Err(table.at("servers").blame(Error::invalid(message)));
        }
        let mut unreadable = None;
        for item in table.at("servers").parts() {
            // A bare URL has no offset.
            item.require("offset", item.get("offset"), SERVERS)?;
            let server: ServerConfig = item.read()?;
            let Deferred(url) = item.require("url", server.url, SERVERS)?;
            let url = url.unwrap_or_else(|error| {
                unreadable.get_or_insert(error);
                String::new()
            });
            let checked = Checked::new(item, builder, validate)?;
            builder = checked
                .set("offset", server.offset, |it, offset| it.server(url, offset))?
                .builder;
        }
        Ok(Arc::new(RedisScriptSetup {
            name: table.key().to_owned(),
            tag,
            stride,
            layout: Layout::preset("redis")?,
            builder: unreadable.map_or(Ok(builder), Err),
        }))
    }

    fn built_in(&self, _: &StoreRules) -> Vec<Arc<dyn Setup>> {
        Vec::new()
    }
}

struct RedisScriptSetup {
    name: String,
    tag: String,
    stride: u64,
    layout: Layout,
    /// An error in a URL waits here for a command that needs it.
    builder: Result<RedisScriptBuilder>,
}

impl Setup for RedisScriptSetup {
    fn format(&self) -> Format {
        Format::of(&self.name, Form::Bits(self.layout.clone().into()))
    }

    /// As in the script's contract, no key means shard 0.
    fn needs_key(&self) -> bool {
        false
    }

    fn open(&self, _: Result<Arc<dyn Store>>) -> BoxFuture<'_, Result<Generator>> {
        Box::pin(async {
            Ok(Generator::new(
                self.builder.clone()?.open()?,
                Some(self.format()),
            ))
        })
    }

    fn status(&self, _: Arc<dyn Store>, _: &Survey) -> Result<GeneratorStatus> {
        let (mut servers, mut findings) = (Vec::new(), Vec::new());
        for server in self.builder.clone()?.open()?.status() {
            findings.extend(server.trouble.as_ref().map(ToString::to_string));
            servers.push(ServerReport {
                location: server.location,
                offset: server.offset,
                usable: server.trouble.is_none(),
                skew_ms: server.skew_ms,
            });
        }
        let report = ScriptReport {
            tag: self.tag.clone(),
            stride: self.stride,
            end: format_time(self.layout.end_unix_ms()),
            servers,
        };
        Ok(GeneratorStatus {
            headroom: Some(Headroom::Script(report)),
            holders: Vec::new(),
            findings,
        })
    }
}
