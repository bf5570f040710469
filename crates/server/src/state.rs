//! What every adapter calls: the generators, the tokens, and whether the server is ready.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize};

use arc_swap::ArcSwap;
use nivid::Error;
use nivid::report::Status;

use crate::access::{Credential, Grant, Need};
use crate::budget::Budget;
use crate::catalog::Catalog;
use crate::named_generator::{NamedGenerator, RefusalCounts};
use crate::refusal::{Class, Refusal, quote};
use crate::usage::Usage;

pub(crate) struct ServerState {
    pub(crate) catalog: ArcSwap<Catalog>,
    pub(crate) started: AtomicBool,
    pub(crate) draining: AtomicBool,
    /// Open connections, on every listener together.
    pub(crate) connections: AtomicUsize,
    pub(crate) budget: Arc<Budget>,
    /// The refusals that reached no generator.
    pub(crate) refusals: RefusalCounts,
    /// Whether the latest reload was refused, so that the settings on disk are not those in use.
    pub(crate) reload_failed: AtomicBool,
    pub(crate) dropped_log_lines: Option<fn() -> u64>,
}

impl ServerState {
    pub(crate) fn new(catalog: Catalog, dropped_log_lines: Option<fn() -> u64>) -> Self {
        Self {
            budget: Budget::new(catalog.server.max_reply_megabytes * 1_000_000),
            catalog: ArcSwap::from_pointee(catalog),
            started: AtomicBool::new(false),
            draining: AtomicBool::new(false),
            connections: AtomicUsize::new(0),
            refusals: RefusalCounts::default(),
            reload_failed: AtomicBool::new(false),
            dropped_log_lines,
        }
    }

    /// Puts `catalog` in force, and outdates the permits of the one before.
    pub(crate) fn replace_catalog(&self, catalog: Arc<Catalog>) {
        self.catalog.swap(catalog).is_replaced.store(true, SeqCst);
    }

    /// Checks a request's token. A connection that keeps the result asks again whenever it is not
    /// [current](Permit::is_current), so that a revoked token stops working.
    pub(crate) fn permit(&self, credential: Option<Credential>) -> Result<Permit<'_>, Refusal> {
        self.permit_for(Need::Generators, credential)
    }

    pub(crate) fn permit_for(
        &self,
        need: Need,
        credential: Option<Credential>,
    ) -> Result<Permit<'_>, Refusal> {
        let catalog = self.catalog.load_full();
        let (grant, usage) = catalog
            .access
            .grant(credential, need)
            .map_err(|refusal| self.refusals.count(refusal))?;
        Ok(Permit {
            state: self,
            catalog,
            grant,
            usage,
        })
    }

    /// As [`permit`](Self::permit), but anyone gets one if `tokenless` lists `service`. That permit
    /// covers every generator, so the service must keep its clients to its own.
    pub(crate) fn tokenless_permit(
        &self,
        service: &str,
        credential: Option<Credential>,
    ) -> Result<Permit<'_>, Refusal> {
        let catalog = self.catalog.load_full();
        if !catalog.server.tokenless.iter().any(|name| name == service) {
            return self.permit(credential);
        }
        Ok(Permit {
            state: self,
            catalog,
            grant: Grant::All,
            usage: Usage::default(),
        })
    }

    /// Whether `credential` may use every generator. A refusal is not counted.
    pub(crate) fn sees_everything(&self, credential: Option<Credential>) -> bool {
        matches!(
            self.catalog
                .load()
                .access
                .grant(credential, Need::Generators),
            Ok((Grant::All, _))
        )
    }

    /// Whether `generator`, or with `None` any generator, can issue. It needs no token.
    pub(crate) fn readiness(&self, generator: Option<&str>) -> Result<(), Refusal> {
        if self.draining.load(Relaxed) {
            return Err(Refusal::for_a_moment(
                "draining",
                "the server is shutting down; use another",
            ));
        }
        self.check_started()?;
        let catalog = self.catalog.load();
        if let Some(name) = generator {
            return catalog
                .generators
                .get(name)
                .ok_or_else(|| unknown(name))?
                .readiness();
        }
        let mut first_refusal = None;
        for named in catalog.principal() {
            match named.readiness() {
                Ok(()) => return Ok(()),
                Err(refusal) => first_refusal.get_or_insert(refusal),
            };
        }
        first_refusal.map_or(Ok(()), Err)
    }

    fn check_started(&self) -> Result<(), Refusal> {
        if self.started.load(Relaxed) {
            return Ok(());
        }
        Err(Refusal::for_a_moment(
            "starting",
            "the server is opening its generators; try again",
        ))
    }

    /// The ID of the store, once a generator that needs it is open.
    pub(crate) fn store_id(&self) -> Option<String> {
        self.catalog.load().store_id()
    }
}

/// Unlike the settings' own error, this names no file and no other generator, which a client
/// may have no right to know of.
fn unknown(name: &str) -> Refusal {
    let message = format!(
        "no generator is called {}; add it to the server's settings",
        quote(name)
    );
    Error::new(nivid::ErrorKind::UnknownGenerator, message).into()
}

/// What a client may use, once its token is accepted or if it needs none.
#[derive(Clone)]
pub(crate) struct Permit<'a> {
    state: &'a ServerState,
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) grant: Grant,
    pub(crate) usage: Usage,
}

impl Permit<'_> {
    /// Whether the settings are still those under which the token was accepted.
    pub(crate) fn is_current(&self) -> bool {
        !self.catalog.is_replaced.load(SeqCst)
    }

    pub(crate) fn generator(&self, name: &str) -> Result<&Arc<NamedGenerator>, Refusal> {
        self.find(name)
            .inspect_err(|_| self.usage.count_refusal())
            .map_err(|refusal| self.state.refusals.count(refusal))
    }

    /// Reads the store, off the runtime's threads, and keeps what this permit covers.
    pub(crate) async fn status(&self) -> Result<Status, Refusal> {
        let status = crate::status::read(Arc::clone(&self.catalog), &self.grant).await;
        status.map_err(|error| self.state.refusals.count(error.into()))
    }

    fn find(&self, name: &str) -> Result<&Arc<NamedGenerator>, Refusal> {
        // First, so that a token learns nothing of the names that it may not use.
        if !self.grant.allows(name) {
            let message = format!(
                "this token may not use {}; add that to its generators",
                quote(name)
            );
            return Err(Refusal::new(Class::Forbidden, "forbidden", message));
        }
        self.catalog
            .generators
            .get(name)
            .ok_or_else(|| unknown(name))
    }
}
