//! `nivid.v1.Ids`.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use futures_util::future::poll_immediate;
use futures_util::stream::{BoxStream, try_unfold};
use nivid::config::Scope;
use nivid::{Id, Ids};
use nivid_proto::{self as proto, ids_server};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use tonic::{Request, Response, Status};

use super::drain::drain_of;
use super::queries::{self, Query};
use super::refusal::draining;
use crate::access::Credential;
use crate::named_generator::NamedGenerator;
use crate::named_generator::batches::Order;
use crate::refusal::Refusal;
use crate::state::ServerState;
use crate::usage::Usage;

/// 64 KiB, which stays in the processor's cache from the generator to the socket.
const INTEGERS_IN_A_CHUNK: u32 = 8192;
const TEXTS_IN_A_CHUNK: u32 = 1024;

type Reply<T> = Result<Response<T>, Status>;

#[derive(Clone)]
pub(super) struct Service {
    state: Arc<ServerState>,
    /// It is set once, since a server never changes its store.
    store_id: Arc<OnceLock<String>>,
}

impl Service {
    pub(super) fn new(state: &Arc<ServerState>) -> Self {
        Self {
            state: Arc::clone(state),
            store_id: Arc::default(),
        }
    }

    fn store_id(&self) -> String {
        let known = self.store_id.get().or_else(|| {
            let found = self.state.store_id()?;
            Some(self.store_id.get_or_init(|| found))
        });
        known.cloned().unwrap_or_default()
    }

    fn generator(
        &self,
        credential: Option<Credential>,
        name: &str,
    ) -> Result<(Arc<NamedGenerator>, Usage), Refusal> {
        let permit = self.state.permit(credential)?;
        if !name.is_empty() {
            return Ok((Arc::clone(permit.generator(name)?), permit.usage));
        }
        // The settings' own error would list generators that the token may not know of.
        let default = permit.catalog.settings().generator(None).map_err(|_| {
            self.state.refusals.count(Refusal::invalid(
                "the server has several generators; name one",
            ))
        })?;
        Ok((Arc::clone(permit.generator(default.name())?), permit.usage))
    }

    async fn issue(
        &self,
        named: &NamedGenerator,
        order: Order<'_>,
    ) -> Result<proto::Batch, Refusal> {
        let mut message = proto::Batch::default();
        let mut are_texts = false;
        let write = |ids: Ids<'_>, bytes: &mut Vec<u8>| match ids {
            Ids::Integers(ids) => proto::encode_integers(ids.iter().map(|id| id.as_u64()), bytes),
            Ids::Texts(ids) => {
                are_texts = true;
                proto::encode_texts(ids, bytes);
            }
        };
        let bytes = Bytes::from_owner(named.issue_many(order, &self.state.budget, write).await?);
        match are_texts {
            true => message.set_encoded_texts(bytes),
            false => message.set_encoded_integers(bytes),
        }
        message.store_id = self.store_id();
        Ok(message)
    }

    fn check_room(&self) -> Result<(), Refusal> {
        (self.state.budget.check_room()).map_err(|refusal| self.state.refusals.count(refusal))
    }

    fn answer<Q: Query>(&self, request: Request<Q>) -> Reply<Q::Reply> {
        let permit = self.state.permit(credential_of(&request))?;
        let query = request.into_inner();
        if let Some(name) = query.format().and_then(|format| format.generator.as_ref()) {
            permit.generator(name)?;
        }
        let is_visible = |name: &str| permit.grant.allows(name);
        let scope = Scope::only(permit.catalog.settings(), &is_visible);
        let reply = query.answer(scope, self.store_id());
        let counted = |error| self.state.refusals.count(Refusal::from(error));
        Ok(Response::new(reply.map_err(counted)?))
    }
}

fn credential_of<T>(request: &Request<T>) -> Option<Credential> {
    Credential::of_bearer(request.metadata().get("authorization")?.as_bytes())
}

/// One `Stream` call. A chunk is issued only when HTTP/2's flow control asks for it.
struct Flow {
    service: Service,
    credential: Option<Credential>,
    drain: CancellationToken,
    /// Its `count` is what is left to send.
    request: proto::StreamRequest,
}

impl Flow {
    /// HTTP/2 stops polling a call whose client does not read. A chunk that waits is finished by a
    /// task of its own, or it would keep its turn from everyone else.
    async fn next_unattended(self) -> Result<Option<(proto::Batch, Self)>, Status> {
        let mut chunk = Box::pin(self.next());
        if let Some(outcome) = poll_immediate(&mut chunk).await {
            return outcome;
        }
        let finished = AbortOnDropHandle::new(tokio::spawn(chunk)).await;
        finished.map_err(|error| Status::internal(error.to_string()))?
    }

    async fn next(mut self) -> Result<Option<(proto::Batch, Self)>, Status> {
        let request = &mut self.request;
        if request.count == Some(0) {
            return Ok(None);
        }
        // Looked up for each chunk, so that a revoked token or a removed generator ends the call.
        let (named, usage) = self
            .service
            .generator(self.credential, &request.generator)?;
        let largest = match named.settings.format().is_integer() {
            true => INTEGERS_IN_A_CHUNK,
            false => TEXTS_IN_A_CHUNK,
        };
        let largest = largest.min(named.largest_batch() as u32);
        let chunk = request.chunk.map_or(largest, |chunk| chunk.min(largest));
        let count = u64::from(chunk).min(request.count.unwrap_or(u64::MAX));
        let order = Order {
            count: count as usize,
            key: request.key.as_deref(),
            usage,
        };
        let issued = (self
            .drain
            .run_until_cancelled(self.service.issue(&named, order)))
        .await;
        let message = issued.ok_or_else(draining)??;
        request.count = request.count.map(|left| left - count);
        Ok(Some((message, self)))
    }
}

#[tonic::async_trait]
impl ids_server::Ids for Service {
    type StreamStream = BoxStream<'static, Result<proto::Batch, Status>>;

    async fn next(&self, request: Request<proto::NextRequest>) -> Reply<proto::Batch> {
        let (named, usage) =
            self.generator(credential_of(&request), &request.get_ref().generator)?;
        let request = request.into_inner();
        named.check_signature(request.signature.as_deref())?;
        let order = Order {
            count: request.count.unwrap_or(1) as usize,
            key: request.key.as_deref(),
            usage,
        };
        Ok(Response::new(self.issue(&named, order).await?))
    }

    async fn stream(&self, request: Request<proto::StreamRequest>) -> Reply<Self::StreamStream> {
        let (credential, drain) = (credential_of(&request), drain_of(&request));
        let request = request.into_inner();
        self.generator(credential, &request.generator)?;
        if request.chunk == Some(0) {
            let refusal = Refusal::invalid("the chunk is 0; use 1 or more, or leave it out");
            return Err(self.state.refusals.count(refusal).into());
        }
        let flow = Flow {
            service: self.clone(),
            credential,
            drain,
            request,
        };
        Ok(Response::new(Box::pin(try_unfold(
            flow,
            Flow::next_unattended,
        ))))
    }

    async fn decode(&self, request: Request<proto::DecodeRequest>) -> Reply<proto::DecodeReply> {
        self.answer(request)
    }

    async fn make(&self, request: Request<proto::MakeRequest>) -> Reply<proto::MakeReply> {
        self.answer(request)
    }

    async fn range(&self, request: Request<proto::RangeRequest>) -> Reply<proto::RangeReply> {
        self.answer(request)
    }

    async fn route(&self, request: Request<proto::RouteRequest>) -> Reply<proto::RouteReply> {
        let reply = self.answer(request)?;
        if !reply.get_ref().tables.is_empty() {
            self.check_room()?;
        }
        Ok(reply)
    }

    async fn encode_public(
        &self,
        request: Request<proto::EncodePublicRequest>,
    ) -> Reply<proto::Batch> {
        let (credential, request) = (credential_of(&request), request.into_inner());
        let (named, usage) = self.generator(credential, &request.generator)?;
        let ids = Vec::from_iter(request.ids.into_iter().map(Id::new));
        let mut message = proto::Batch::default();
        message.texts = named.encode_public(&ids, usage).await?;
        message.store_id = self.store_id();
        Ok(Response::new(message))
    }

    async fn decode_public(
        &self,
        request: Request<proto::DecodePublicRequest>,
    ) -> Reply<proto::Batch> {
        let (credential, request) = (credential_of(&request), request.into_inner());
        let (named, usage) = self.generator(credential, &request.generator)?;
        let ids = named.decode_public(&request.texts, usage).await?;
        let (mut message, mut bytes) = (proto::Batch::default(), Vec::new());
        proto::encode_integers(ids.iter().map(|id| id.as_u64()), &mut bytes);
        message.set_encoded_integers(bytes.into());
        message.store_id = self.store_id();
        Ok(Response::new(message))
    }

    async fn status(&self, request: Request<proto::StatusRequest>) -> Reply<proto::StatusReply> {
        let permit = self.state.permit(credential_of(&request))?;
        if request.get_ref().store_id_only {
            return Ok(Response::new(proto::StatusReply {
                store_id: self.store_id(),
                ..Default::default()
            }));
        }
        let status = permit.status().await?;
        self.check_room()?;
        Ok(Response::new(queries::status(status)))
    }
}
