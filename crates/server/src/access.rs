//! Tokens, and what each may use.

use std::collections::BTreeMap;
use std::sync::Arc;

use ring::digest::{SHA256, digest};
use subtle::ConstantTimeEq;

use crate::config::ServerSettings;
use crate::refusal::{Class, Refusal};
use crate::tokens::TokenSettings;
use crate::usage::Usage;

/// A token's digest. Comparing these takes the same time whatever a token's length or content.
#[derive(Clone, Copy)]
pub(crate) struct Credential([u8; 32]);

impl Credential {
    pub(crate) fn of(token: &[u8]) -> Self {
        let mut bytes = [0; 32];
        bytes.copy_from_slice(digest(&SHA256, token).as_ref());
        Self(bytes)
    }

    /// From the value of an `authorization` header.
    pub(crate) fn of_bearer(header: &[u8]) -> Option<Self> {
        let (scheme, token) = header.split_at_checked("bearer ".len())?;
        scheme
            .eq_ignore_ascii_case(b"bearer ")
            .then(|| Self::of(token.trim_ascii()))
    }
}

/// The generators that a client may use.
#[derive(Clone)]
pub(crate) enum Grant {
    All,
    Only(Arc<[String]>),
}

impl Grant {
    pub(crate) fn allows(&self, generator: &str) -> bool {
        match self {
            Self::All => true,
            Self::Only(names) => names.iter().any(|name| name == generator),
        }
    }
}

/// What a request is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Need {
    Metrics,
    Generators,
}

struct Token {
    name: String,
    credential: Credential,
    grant: Grant,
    metrics_only: bool,
    usage: Usage,
}

pub(crate) struct Access {
    tokens: Vec<Token>,
    is_open_to_all: bool,
}

impl Access {
    pub(crate) fn new(settings: &ServerSettings) -> Self {
        let entry = |token: &TokenSettings| Token {
            name: token.name.clone(),
            credential: Credential::of(token.secret.as_bytes()),
            grant: (token.generators.as_deref())
                .map_or(Grant::All, |names| Grant::Only(names.into())),
            metrics_only: token.metrics_only,
            usage: Usage::of(&token.name),
        };
        Self {
            tokens: settings.tokens.iter().map(entry).collect(),
            is_open_to_all: settings.is_open_to_all(),
        }
    }

    pub(crate) fn grant(
        &self,
        offered: Option<Credential>,
        need: Need,
    ) -> Result<(Grant, Usage), Refusal> {
        if self.is_open_to_all {
            return Ok((Grant::All, Usage::default()));
        }
        let refuse = |why| Refusal::new(Class::Unauthenticated, "unauthenticated", why);
        let offered = offered
            .ok_or_else(|| refuse("this server needs a token; send one from its settings"))?;
        // Every token is compared, so the time does not tell which one matched.
        let mut found = None;
        for token in &self.tokens {
            if token.credential.0.ct_eq(&offered.0).into() {
                found = Some(token);
            }
        }
        let token = found
            .ok_or_else(|| refuse("the token is not known; send one from the server's settings"))?;
        if token.metrics_only && need != Need::Metrics {
            token.usage.count_refusal();
            let message = "this token may only read /metrics; send one without metrics_only";
            return Err(Refusal::new(Class::Forbidden, "forbidden", message));
        }
        Ok((token.grant.clone(), token.usage))
    }

    /// The counts by name. Tokens that share a name, as during a rotation, share them.
    pub(crate) fn usage(&self) -> BTreeMap<&str, Usage> {
        (self.tokens.iter())
            .map(|token| (token.name.as_str(), token.usage))
            .collect()
    }
}
