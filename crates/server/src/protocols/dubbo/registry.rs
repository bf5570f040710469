//! Keeps this server in Dubbo's list of providers in ZooKeeper, for as long as it can issue.
//!
//! Each round compares the registry with what it should hold. That one rule covers a first start, an
//! expired session, a registry that has lost its data, and a node that somebody has deleted.

use std::net::SocketAddr;
use std::time::Duration;

use nivid::time::now_unix_ms;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use zookeeper_client::{Acls, Client, CreateMode, Error};

use super::advertised;
use super::service::{self, INTERFACE};
use crate::dubbo_settings::Registration;
use crate::state::ServerState;

const ROUND: Duration = Duration::from_secs(1);
/// A server that cannot issue stays listed for this many rounds, since most causes soon pass.
const ROUNDS_OF_GRACE: u32 = 3;
/// How long a stop waits for the registry.
const PARTING_TIME: Duration = Duration::from_secs(2);
/// What Java's `URLEncoder` escapes.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

pub(super) async fn keep_registered(
    state: &ServerState,
    listener: SocketAddr,
    stop: &CancellationToken,
) {
    let own = state.catalog.load().server.clone();
    let Some(registration) = &own.dubbo_registration else {
        return;
    };
    let mut registrar = Registrar {
        registration,
        listener,
        uses_tls: own.tls.is_some(),
        session: None,
        last_trouble: None,
    };
    stop.run_until_cancelled(registrar.follow(state)).await;
    let Some(session) = &mut registrar.session else {
        return;
    };
    let withdrawn = timeout(PARTING_TIME, session.withdraw()).await;
    if let Err(error) = withdrawn.unwrap_or(Err(Error::Timeout)) {
        tracing::warn!("cannot leave Dubbo's registry: {error}; the session will expire");
    }
}

struct Registrar<'a> {
    registration: &'a Registration,
    listener: SocketAddr,
    uses_tls: bool,
    session: Option<Session>,
    last_trouble: Option<String>,
}

impl Registrar<'_> {
    async fn follow(&mut self, state: &ServerState) {
        let mut unable_rounds = 0;
        loop {
            unable_rounds = match service::can_issue(state).await {
                true => 0,
                false => unable_rounds + 1,
            };
            let outcome = match (unable_rounds, &mut self.session) {
                (0, _) => self.register().await,
                (ROUNDS_OF_GRACE.., Some(session)) => session.withdraw().await.map_err(explain),
                _ => Ok(()),
            };
            self.note(outcome.err());
            sleep(ROUND).await;
        }
    }

    async fn register(&mut self) -> Result<(), String> {
        let is_alive = |session: &Session| !session.client.state().is_terminated();
        let session = match self.session.take().filter(is_alive) {
            Some(session) => session,
            None => self.connect().await?,
        };
        self.session.insert(session).enter().await.map_err(explain)
    }

    async fn connect(&self) -> Result<Session, String> {
        let registration = self.registration;
        let address = advertised::address(registration, self.listener).await?;
        let mut connector = Client::connector()
            .with_session_timeout(registration.session_timeout)
            .with_fail_eagerly();
        if let Some(login) = &registration.login {
            connector = connector.with_auth("digest", login.as_bytes());
        }
        let client = connector.connect(&registration.servers.join(",")).await;
        let client = client.map_err(explain)?;
        let providers = format!("/{}/{INTERFACE}/providers", registration.root);
        let url = self.url(&address);
        Ok(Session {
            client,
            node: format!("{providers}/{}", utf8_percent_encode(&url, ESCAPED)),
            providers,
            address,
            is_private: registration.login.is_some(),
            may_be_listed: false,
        })
    }

    /// The time makes it differ from that of an earlier session, whose node may not have expired.
    /// With no `warmup`, consumers would send a new server few calls for ten minutes.
    fn url(&self, address: &str) -> String {
        let mut url = format!(
            "dubbo://{address}/{INTERFACE}?application=nivid&dubbo=2.0.2&interface={INTERFACE}\
             &methods=expId,genId,makeId,transTime&serialization=hessian2&side=provider\
             &timestamp={}&warmup=0",
            now_unix_ms()
        );
        for (key, value) in [
            ("group", self.registration.group.as_deref()),
            ("version", self.registration.version.as_deref()),
            ("ssl-enabled", self.uses_tls.then_some("true")),
        ] {
            url.extend(value.map(|value| format!("&{key}={value}")));
        }
        url
    }

    /// Logs a trouble only if it is new, since it comes again in every round.
    fn note(&mut self, trouble: Option<String>) {
        if let Some(new) = &trouble
            && trouble != self.last_trouble
        {
            tracing::error!(
                registry = self.registration.servers.join(","),
                "cannot update Dubbo's registry, and will keep trying: {new}"
            );
        }
        self.last_trouble = trouble;
    }
}

/// Its calls fail once the registry has been silent for most of the session's time-out.
struct Session {
    client: Client,
    providers: String,
    node: String,
    address: String,
    /// As in Dubbo, nodes that were made with a password need that password.
    is_private: bool,
    may_be_listed: bool,
}

impl Session {
    async fn enter(&mut self) -> Result<(), Error> {
        if self.client.check_stat(&self.node).await?.is_some() {
            return Ok(());
        }
        let acls = match self.is_private {
            true => Acls::creator_all(),
            false => Acls::anyone_all(),
        };
        // Asking first needs no right to create anything above it.
        if self.client.check_stat(&self.providers).await?.is_none() {
            let options = CreateMode::Persistent.with_acls(acls);
            self.client.mkdir(&self.providers, &options).await?;
        }
        self.may_be_listed = true;
        let options = CreateMode::Ephemeral.with_acls(acls);
        self.client.create(&self.node, b"", &options).await?;
        tracing::info!(address = self.address, "entered Dubbo's registry");
        Ok(())
    }

    async fn withdraw(&mut self) -> Result<(), Error> {
        if self.may_be_listed && !self.client.state().is_terminated() {
            match self.client.delete(&self.node, None).await {
                Ok(()) | Err(Error::NoNode) => self.may_be_listed = false,
                Err(error) => return Err(error),
            }
            tracing::info!(address = self.address, "left Dubbo's registry");
        }
        Ok(())
    }
}

fn explain(error: Error) -> String {
    let remedy = match error {
        Error::NoAuth | Error::AuthFailed | Error::InvalidAcl => {
            "check the user and password in dubbo_registry"
        }
        _ => "check that ZooKeeper runs at the address in dubbo_registry",
    };
    format!("{error}; {remedy}")
}
