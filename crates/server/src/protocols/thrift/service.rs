//! The four methods of the service `Snowflake`.

use std::pin::pin;

use nivid::layout::Role;
use nivid::time::now_unix_ms;
use nivid::{Batch, Error, Id};

use super::codec::{Call, Exception, MAX_FRAME_BYTES};
use crate::catalog::Catalog;
use crate::framed::Conversation;
use crate::framed::outlet::{End, Outlet};
use crate::named_generator::NamedGenerator;
use crate::refusal::{Class, Refusal, quote};
use crate::state::{Permit, ServerState};
use crate::usage::Usage;

/// Its name in the settings, as a key and in `tokenless`.
pub(super) const NAME: &str = "thrift";

/// Refuses settings under which no call could succeed.
pub(super) fn check(catalog: &Catalog) -> nivid::Result<()> {
    let name = &catalog.server.thrift_generator;
    let reason = match catalog.generators.get(name).map(|it| &it.settings) {
        None => "there is no such generator",
        Some(it) if !it.is_snowflake() => "that is no Snowflake",
        Some(it) if it.needs_key() => {
            "its layout needs a shard key, which these clients do not send"
        }
        Some(_) => return Ok(()),
    };
    Err(Error::invalid(format!(
        "Thrift is to serve {}, but {reason}; set thrift_generator in [server] to a generator \
         such as one with layout = \"twitter\"",
        quote(name)
    )))
}

/// What a connection keeps between calls.
pub(super) struct Session<'a> {
    state: &'a ServerState,
    permit: Option<Permit<'a>>,
}

impl Conversation for Session<'_> {
    const MAX_REQUEST_BYTES: usize = size_of::<u32>() + MAX_FRAME_BYTES;

    async fn answer(
        &mut self,
        input: &[u8],
        outlet: &mut Outlet<'_>,
        batch: &mut Batch,
    ) -> Result<Option<usize>, End> {
        let (call, length) = match Call::parse(input) {
            Ok(Some(parsed)) => parsed,
            Ok(None) => return Ok(None),
            Err(malformed) => {
                let refusal = self
                    .state
                    .refusals
                    .count(Refusal::invalid(malformed.to_string()));
                refuse(
                    &Call::default(),
                    Exception::ProtocolError,
                    &refusal,
                    outlet.replies,
                );
                return Err(End::Orderly);
            }
        };
        // No method has an effect beside its reply, so a call that wants none is not run.
        if !call.is_oneway {
            let outcome = outlet.wait_for(pin!(self.run(&call, batch))).await?;
            match outcome {
                Ok(value) => call.reply(value, outlet.replies),
                Err((exception, refusal)) => refuse(&call, exception, &refusal, outlet.replies),
            }
        }
        Ok(Some(length))
    }
}

impl<'a> Session<'a> {
    pub(super) fn new(state: &'a ServerState) -> Self {
        Self {
            state,
            permit: None,
        }
    }

    async fn run(
        &mut self,
        call: &Call<'_>,
        batch: &mut Batch,
    ) -> Result<i64, (Exception, Refusal)> {
        let answer = match call.method {
            b"get_id" => self.id(call.argument.unwrap_or_default(), batch).await,
            b"get_worker_id" => self.worker(batch).await,
            b"get_datacenter_id" => self.datacenter(),
            b"get_timestamp" => self.generator().map(|_| now_unix_ms()),
            other => {
                let message = format!(
                    "there is no method {}; use get_id, get_worker_id, get_datacenter_id or \
                     get_timestamp",
                    quote(&String::from_utf8_lossy(other))
                );
                let refusal = self.state.refusals.count(Refusal::invalid(message));
                return Err((Exception::UnknownMethod, refusal));
            }
        };
        answer.map_err(|refusal| match refusal.class {
            Class::Invalid => (Exception::ProtocolError, refusal),
            _ => (Exception::InternalError, refusal),
        })
    }

    fn generator(&mut self) -> Result<&NamedGenerator, Refusal> {
        let permit = match self.permit.take().filter(Permit::is_current) {
            Some(permit) => permit,
            None => self.state.tokenless_permit(NAME, None)?,
        };
        let permit = self.permit.insert(permit);
        let named = permit.generator(&permit.catalog.server.thrift_generator)?;
        named.settings.snowflake()?;
        Ok(named)
    }

    async fn id(&mut self, agent: &[u8], batch: &mut Batch) -> Result<i64, Refusal> {
        check_agent(agent).map_err(|refusal| self.state.refusals.count(refusal))?;
        let named = self.generator()?;
        named
            .issue_integer(batch, Usage::default())
            .await
            .map(Id::as_i64)
    }

    async fn worker(&mut self, batch: &mut Batch) -> Result<i64, Refusal> {
        let named = self.generator()?;
        if let Some(node) = named.health().and_then(|health| health.node) {
            return Ok(node as i64);
        }
        // It has no node ID until it has to issue.
        let id = named.issue_integer(batch, Usage::default()).await?;
        let layout = &named.settings.format().bits()?.layout;
        let field = layout.field_of(Role::Node);
        Ok(field.map_or(0, |field| field.value_in(id) as i64))
    }

    fn datacenter(&mut self) -> Result<i64, Refusal> {
        let fields = &self.generator()?.settings.format().bits()?.constants;
        let field = fields.iter().find(|(name, _)| name == "datacenter");
        Ok(field.map_or(0, |&(_, value)| value as i64))
    }
}

pub(super) fn refuse(
    call: &Call<'_>,
    exception: Exception,
    refusal: &Refusal,
    replies: &mut Vec<u8>,
) {
    let message = format!("{}: {}", refusal.code, refusal.message);
    call.refuse(exception, &message, replies);
}

fn check_agent(agent: &[u8]) -> Result<(), Refusal> {
    let is_allowed = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'-';
    if agent.first().is_some_and(u8::is_ascii_alphabetic) && agent.iter().all(is_allowed) {
        return Ok(());
    }
    Err(Refusal::invalid(format!(
        "the user agent {} is not valid; use a letter, then letters, digits and hyphens",
        quote(&String::from_utf8_lossy(agent))
    )))
}
