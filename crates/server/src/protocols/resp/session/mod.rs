//! Answers one connection's commands.

mod queries;

use std::pin::pin;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use nivid::{Batch, ErrorKind, Id, Ids};
use serde_json::json;

use super::command::{Command, OK};
use super::identity::Identity;
use super::parser::{MAX_REQUEST_BYTES, Malformed, Request};
use super::pieces::Pieces;
use super::precision::Precision;
use super::replies::Replies;
use super::transaction::Transaction;
use crate::access::Credential;
use crate::budget::Counted;
use crate::framed::Conversation;
use crate::framed::outlet::{End, Outlet};
use crate::named_generator::batches::Order;
use crate::named_generator::each_text;
use crate::refusal::Refusal;
use crate::state::ServerState;

/// The version that the server claims. Some clients send their name with `SETINFO` only from 7.2.
const REDIS_VERSION: &str = "7.2.0";

/// Why a command has no ordinary reply.
enum Interruption {
    Refused(Refusal),
    Ended(End),
}

impl From<Refusal> for Interruption {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<End> for Interruption {
    fn from(end: End) -> Self {
        Self::Ended(end)
    }
}

pub(super) struct Session<'a> {
    state: &'a ServerState,
    identity: Identity<'a>,
    id: i64,
    client_name: Box<[u8]>,
    precision: Precision,
    is_resp3: bool,
    transaction: Option<Transaction>,
}

impl Conversation for Session<'_> {
    const MAX_REQUEST_BYTES: usize = MAX_REQUEST_BYTES;
    /// Some clients write a whole pipeline before they read, so each side would wait for ever.
    const BACKLOG_TIME: Option<Duration> = Some(Duration::from_secs(3));

    #[inline]
    async fn answer(
        &mut self,
        input: &[u8],
        outlet: &mut Outlet<'_>,
        batch: &mut Batch,
    ) -> Result<Option<usize>, End> {
        let parsed = Request::parse(input);
        let request = match &parsed {
            Ok(Some(request)) if request.words().len() > 0 => request,
            Ok(blank) => return Ok(blank.as_ref().map(|blank| blank.bytes.len())),
            Err(malformed) => return Err(self.refuse_malformed(*malformed, outlet.replies)),
        };
        let outcome = match Command::read(request) {
            Err(refusal) => Err(self.invalid(refusal)),
            Ok(Command::Quit) => {
                outlet.replies.raw(OK);
                return Err(End::Orderly);
            }
            Ok(Command::Incr { name }) if self.transaction.is_none() => {
                self.incr(name, outlet, batch).await
            }
            Ok(Command::Exec) if let Some(transaction) = self.transaction.take() => {
                Box::pin(self.exec(&transaction, outlet, batch)).await
            }
            Ok(command) if self.transaction.is_some() => {
                self.queue(&command, request, outlet.replies)
            }
            Ok(command) => self.run(command, outlet, batch).await,
        };
        outcome.or_else(|interruption| self.report(interruption, outlet.replies))?;
        Ok(Some(request.bytes.len()))
    }

    fn refuse_backlog(&self, replies: &mut Vec<u8>) {
        let message = "too many replies are unread; read while sending, or use NEXT name count";
        replies.refusal(&self.state.refusals.count(Refusal::invalid(message)));
    }
}

impl<'a> Session<'a> {
    pub(super) fn new(state: &'a ServerState, id: i64) -> Self {
        Self {
            state,
            identity: Identity::anonymous(state),
            id,
            client_name: Box::default(),
            precision: Precision::Unknown,
            is_resp3: false,
            transaction: None,
        }
    }

    #[cold]
    fn refuse_malformed(&self, malformed: Malformed, replies: &mut Vec<u8>) -> End {
        self.state
            .refusals
            .count_code(ErrorKind::InvalidInput.code());
        if malformed == Malformed::Http {
            return End::Abrupt;
        }
        replies.error("ERR", format_args!("Protocol error: {malformed}"));
        End::Orderly
    }

    #[cold]
    fn invalid(&self, refusal: Refusal) -> Interruption {
        self.state.refusals.count(refusal).into()
    }

    #[cold]
    fn report(&mut self, interruption: Interruption, replies: &mut Vec<u8>) -> Result<(), End> {
        match interruption {
            Interruption::Ended(end) => Err(end),
            Interruption::Refused(refusal) => {
                replies.refusal(&refusal);
                self.transaction.iter_mut().for_each(Transaction::spoil);
                Ok(())
            }
        }
    }

    fn queue(
        &mut self,
        command: &Command<'_>,
        request: &Request<'_>,
        replies: &mut Vec<u8>,
    ) -> Result<(), Interruption> {
        match (command, &mut self.transaction) {
            (Command::Multi, _) => {
                let message = "MULTI is open already; send EXEC or DISCARD";
                return Err(self.invalid(Refusal::invalid(message)));
            }
            (Command::Discard, _) | (_, None) => {
                self.transaction = None;
                replies.raw(OK);
            }
            (_, Some(transaction)) => {
                let pushed = transaction.push(request);
                pushed.map_err(|refusal| self.invalid(refusal))?;
                replies.raw(b"+QUEUED\r\n");
            }
        }
        Ok(())
    }

    /// Other connections are served in between, and each command's token is checked as it runs.
    async fn exec(
        &mut self,
        transaction: &Transaction,
        outlet: &mut Outlet<'_>,
        batch: &mut Batch,
    ) -> Result<(), Interruption> {
        let Some(count) = transaction.count() else {
            let message = "no command was run, because of the error after MULTI";
            outlet.replies.error("EXECABORT", message);
            return Ok(());
        };
        outlet.replies.array(count);
        for request in transaction.requests() {
            let outcome = match Command::read(&request) {
                Ok(command) => self.run(command, outlet, batch).await,
                Err(refusal) => Err(refusal.into()),
            };
            outcome.or_else(|interruption| self.report(interruption, outlet.replies))?;
            if outlet.is_full() {
                outlet.make_room().await?;
            }
        }
        Ok(())
    }

    async fn run(
        &mut self,
        command: Command<'_>,
        outlet: &mut Outlet<'_>,
        batch: &mut Batch,
    ) -> Result<(), Interruption> {
        match command {
            Command::Incr { name } => self.incr(name, outlet, batch).await,
            Command::Next {
                name,
                count: 1,
                key,
            } => self.next(name, key, outlet, batch).await,
            // Boxed, so that it does not enlarge every connection's future.
            Command::Next { name, count, key } => {
                Box::pin(self.next_many(name, count, key, outlet)).await
            }
            Command::Decode { name, id } => self.decode(name, id, outlet.replies),
            Command::Public {
                name,
                reverse,
                given,
            } => Box::pin(self.public(name, reverse, &given, outlet)).await,
            Command::Route(command) => Box::pin(self.route(command, outlet)).await,
            other => self.run_at_once(other, outlet.replies),
        }
    }

    #[inline]
    async fn incr(
        &mut self,
        name: &[u8],
        outlet: &mut Outlet<'_>,
        batch: &mut Batch,
    ) -> Result<(), Interruption> {
        let (named, usage) = self.identity.generator(name)?;
        if let Some(id) = named.issue_at_once(usage) {
            return self.reply_to_incr(name, id, outlet.replies);
        }
        if named.settings.format().is_integer() {
            let issued = outlet
                .wait_for(pin!(named.issue_one(None, batch, usage)))
                .await;
            issued??;
            if let Ids::Integers(&[id]) = batch.ids() {
                return self.reply_to_incr(name, id, outlet.replies);
            }
        }
        let name = named.name();
        let refusal = Refusal::invalid(format!("{name} does not issue integers; use NEXT {name}"));
        Err(named.refusals.count(refusal).into())
    }

    #[inline]
    fn reply_to_incr(
        &mut self,
        name: &[u8],
        id: Id,
        replies: &mut Vec<u8>,
    ) -> Result<(), Interruption> {
        match self.precision {
            precision if precision.keeps(id) => replies.integer(id.into()),
            Precision::JavaScript => replies.string(itoa::Buffer::new().format(id.as_u64())),
            _ if self.identity.is_declared_exact() => replies.integer(id.into()),
            _ => return Err(self.may_round(name).into()),
        }
        Ok(())
    }

    #[cold]
    fn may_round(&mut self, name: &[u8]) -> Refusal {
        let named = match self.identity.generator(name) {
            Ok((named, _)) => named,
            Err(refusal) => return refusal,
        };
        let name = named.name();
        named.refusals.count(Refusal::invalid(format!(
            "the IDs of {name} are above 2^53, and this client may round them, which repeats IDs; \
             use NEXT {name}, or if no client rounds, set resp_exact_integers = true under [server]"
        )))
    }

    async fn next(
        &mut self,
        name: &[u8],
        key: Option<&str>,
        outlet: &mut Outlet<'_>,
        batch: &mut Batch,
    ) -> Result<(), Interruption> {
        let (named, usage) = self.identity.generator(name)?;
        let issued = (outlet.wait_for(pin!(named.issue_one(key, batch, usage)))).await;
        issued??;
        outlet.replies.array(1);
        each_text(batch.ids(), |id| outlet.replies.string(id));
        Ok(())
    }

    async fn next_many(
        &mut self,
        name: &[u8],
        count: usize,
        key: Option<&str>,
        outlet: &mut Outlet<'_>,
    ) -> Result<(), Interruption> {
        let (named, usage) = self.identity.generator(name)?;
        let mut pieces = Pieces::default();
        let write = |ids: Ids<'_>, reply: &mut Vec<u8>| {
            each_text(ids, |id| {
                reply.string(id);
                pieces.may_end_at(reply.len());
            });
        };
        let order = Order { count, key, usage };
        let Counted { bytes, share } = {
            let issuing = pin!(named.issue_many(order, &self.state.budget, write));
            outlet.wait_for(issuing).await??
        };
        let reply = outlet.account().hold(bytes.into());
        drop(share);
        outlet.replies.array(count);
        Ok(pieces.send(&reply, outlet).await?)
    }

    fn run_at_once(
        &mut self,
        command: Command<'_>,
        replies: &mut Vec<u8>,
    ) -> Result<(), Interruption> {
        match command {
            Command::Auth(credential) => {
                if self.authenticate(credential, replies) {
                    replies.raw(OK);
                }
                return Ok(());
            }
            // Some clients send it before their token.
            Command::SetLibrary(precision) => {
                self.precision = precision;
                replies.raw(OK);
                return Ok(());
            }
            Command::Hello {
                version,
                credential,
                client_name,
            } => return self.hello(version, credential, client_name, replies),
            _ => self.identity.permit()?,
        };
        match command {
            Command::SetClientName(name) => {
                self.client_name = name.into();
                replies.raw(OK);
            }
            Command::GetClientName if self.client_name.is_empty() => replies.null(self.is_resp3),
            Command::GetClientName => replies.string(&self.client_name),
            Command::ClientId => replies.integer(self.id),
            Command::Info => replies.string(self.info()),
            Command::Echo(text) => replies.string(text),
            Command::Constant(reply) => replies.raw(reply),
            Command::Docs => replies.map(0, self.is_resp3),
            Command::Multi => {
                self.transaction = Some(Transaction::default());
                replies.raw(OK);
            }
            // `EXEC` or `DISCARD`: the others are answered before this.
            _ => return Err(self.invalid(Refusal::invalid("no MULTI is open; send that first"))),
        }
        Ok(())
    }

    /// Says whether the token was accepted, and adds a reply only if it was not.
    fn authenticate(&mut self, credential: Credential, replies: &mut Vec<u8>) -> bool {
        let outcome = self.identity.authenticate(credential);
        outcome
            .inspect_err(|refusal| replies.refusal_as("WRONGPASS", refusal))
            .is_ok()
    }

    fn hello(
        &mut self,
        version: Option<&[u8]>,
        credential: Option<Credential>,
        client_name: Option<&[u8]>,
        replies: &mut Vec<u8>,
    ) -> Result<(), Interruption> {
        let is_resp3 = match version {
            None => self.is_resp3,
            Some(b"2") => false,
            Some(b"3") => true,
            Some(_) => {
                replies.error("NOPROTO", "that protocol version is not known; use 2 or 3");
                return Ok(());
            }
        };
        if credential.is_some_and(|credential| !self.authenticate(credential, replies)) {
            return Ok(());
        }
        self.identity.permit()?;
        if let Some(name) = client_name {
            self.client_name = name.into();
        }
        self.is_resp3 = is_resp3;
        // In Redis's order, since some clients read it by position.
        let pairs = [
            ("server", json!("nivid")),
            ("version", json!(REDIS_VERSION)),
            ("proto", json!(if is_resp3 { 3 } else { 2 })),
            ("id", json!(self.id)),
            ("mode", json!("standalone")),
            ("role", json!("master")),
            ("modules", json!([])),
        ];
        replies.map(pairs.len(), is_resp3);
        for (key, value) in pairs {
            replies.string(key);
            replies.value(&value, is_resp3);
        }
        Ok(())
    }

    fn info(&self) -> String {
        let version = env!("CARGO_PKG_VERSION");
        let clients = self.state.connections.load(Relaxed);
        let loading = u8::from(!self.state.started.load(Relaxed));
        format!(
            "# Server\r\nredis_version:{REDIS_VERSION}\r\nnivid_version:{version}\r\n\
             redis_mode:standalone\r\n\r\n# Clients\r\nconnected_clients:{clients}\r\n\r\n\
             # Persistence\r\nloading:{loading}\r\n\r\n# Replication\r\nrole:master\r\n"
        )
    }
}
