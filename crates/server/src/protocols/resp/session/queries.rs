//! The commands that ask about IDs, and issue none.

use std::pin::pin;

use bytes::Bytes;
use nivid::Id;
use nivid::config::Scope;
use nivid::query::{Decode, Tables};
use serde_json::json;

use super::{Interruption, Session};
use crate::framed::outlet::Outlet;
use crate::protocols::resp::command::{RouteCommand, Subject};
use crate::protocols::resp::pieces::Pieces;
use crate::protocols::resp::replies::Replies;

impl Session<'_> {
    pub(super) async fn public(
        &mut self,
        name: &[u8],
        reverse: bool,
        given: &[&str],
        outlet: &mut Outlet<'_>,
    ) -> Result<(), Interruption> {
        let (named, usage) = self.identity.generator(name)?;
        let converting = async {
            if reverse {
                let ids = named.decode_public(given, usage).await?;
                return Ok(ids.iter().map(Id::to_string).collect());
            }
            let ids = named.parse_ids(given, usage)?;
            named.encode_public(&ids, usage).await
        };
        let answers = outlet.wait_for(pin!(converting)).await??;
        outlet.replies.array(answers.len());
        answers.iter().for_each(|it| outlet.replies.string(it));
        Ok(())
    }

    pub(super) async fn route(
        &mut self,
        mut command: Box<RouteCommand<'_>>,
        outlet: &mut Outlet<'_>,
    ) -> Result<(), Interruption> {
        let (named, _) = self.identity.generator(command.name)?;
        command.route.choice.generator = Some(named.name().to_owned());
        let (route, is_resp3) = (&command.route, self.is_resp3);
        let (mut reply, mut pieces) = (Vec::new(), Pieces::default());
        let written = {
            let permit = self.identity.permit()?;
            let is_visible = |name: &str| permit.grant.allows(name);
            let scope = Scope::only(permit.catalog.settings(), &is_visible);
            let mut write = |routed| reply.value(&json!(routed), is_resp3);
            match &command.subject {
                Subject::Id(id) => route
                    .routing(scope)
                    .and_then(|it| it.id(id))
                    .map(&mut write),
                Subject::Key(key) => route
                    .routing(scope)
                    .and_then(|it| it.key(key))
                    .map(&mut write),
                Subject::Span(span) => (route.span(scope, span, str::to_uppercase))
                    .map(|found| write_tables(&found, &mut reply, &mut pieces, is_resp3)),
            }
        };
        written.map_err(|error| self.invalid(error.into()))?;
        let admitted = outlet.account().admit(Bytes::from(reply));
        let reply = admitted.map_err(|refusal| self.state.refusals.count(refusal))?;
        Ok(pieces.send(&reply, outlet).await?)
    }

    pub(super) fn decode(
        &mut self,
        name: &[u8],
        id: &str,
        replies: &mut Vec<u8>,
    ) -> Result<(), Interruption> {
        let mut decode = Decode::default();
        decode.choice.generator = Some(self.identity.generator(name)?.0.name().to_owned());
        let permit = self.identity.permit()?;
        let is_visible = |name: &str| permit.grant.allows(name);
        let decoding = decode
            .decoder(Scope::only(permit.catalog.settings(), &is_visible))
            .and_then(|decoder| decoder.decode(id))
            .map_err(|error| self.invalid(error.into()))?;
        replies.value(&json!(decoding), self.is_resp3);
        Ok(())
    }
}

/// `notes` is there even when it is empty, since RESP2's clients read a map by position.
fn write_tables(found: &Tables, reply: &mut Vec<u8>, pieces: &mut Pieces, is_resp3: bool) {
    reply.map(2, is_resp3);
    reply.string("tables");
    reply.array(found.tables.len());
    for table in &found.tables {
        reply.value(&json!(table), is_resp3);
        pieces.may_end_at(reply.len());
    }
    reply.string("notes");
    reply.value(&json!(found.notes), is_resp3);
}
