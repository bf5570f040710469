//! Who is at the other end of a connection, under the settings of the moment.

use std::sync::Arc;

use super::command::text;
use crate::access::Credential;
use crate::named_generator::NamedGenerator;
use crate::refusal::Refusal;
use crate::state::{Permit, ServerState};
use crate::usage::Usage;

pub(super) struct Identity<'a> {
    state: &'a ServerState,
    credential: Option<Credential>,
    permit: Option<Permit<'a>>,
    /// The generator last asked for under `permit`. Most clients ask for the same one every time.
    latest: Option<Arc<NamedGenerator>>,
}

impl<'a> Identity<'a> {
    pub(super) fn anonymous(state: &'a ServerState) -> Self {
        Self {
            state,
            credential: None,
            permit: None,
            latest: None,
        }
    }

    /// A wrong token leaves the connection as it was.
    pub(super) fn authenticate(&mut self, credential: Credential) -> Result<(), Refusal> {
        self.permit = Some(self.state.permit(Some(credential))?);
        (self.credential, self.latest) = (Some(credential), None);
        Ok(())
    }

    /// Checks the token again after a reload.
    #[inline]
    pub(super) fn permit(&mut self) -> Result<&Permit<'a>, Refusal> {
        if !self.permit.as_ref().is_some_and(Permit::is_current) {
            (self.permit, self.latest) = (None, None);
        }
        match &mut self.permit {
            Some(permit) => Ok(permit),
            unchecked => Ok(unchecked.insert(self.state.permit(self.credential)?)),
        }
    }

    /// `resp_exact_integers`, as it was when the last generator was looked up.
    #[inline]
    pub(super) fn is_declared_exact(&self) -> bool {
        let permit = self.permit.as_ref();
        permit.is_some_and(|permit| permit.catalog.server.resp_exact_integers)
    }

    #[inline]
    pub(super) fn generator(&mut self, name: &[u8]) -> Result<(&NamedGenerator, Usage), Refusal> {
        let usage = self.permit()?.usage;
        let latest = self.latest.take();
        let named = match latest.filter(|named| named.name().as_bytes() == name) {
            Some(named) => named,
            None => {
                let name = text(name).map_err(|refusal| self.state.refusals.count(refusal))?;
                Arc::clone(self.permit()?.generator(name)?)
            }
        };
        Ok((self.latest.insert(named), usage))
    }
}
