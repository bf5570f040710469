//! A generator's public IDs, as every protocol converts them.

use nivid::{Error, Id, PublicIds};

use super::NamedGenerator;
use crate::refusal::Refusal;
use crate::usage::Usage;

/// So many fit a request of 16 KiB.
const MAX_COUNT: usize = 256;

impl NamedGenerator {
    pub(crate) async fn encode_public(
        &self,
        ids: &[Id],
        usage: Usage,
    ) -> Result<Vec<String>, Refusal> {
        let texts = async { self.public_ids(ids.len())?.encode_all_async(ids).await };
        self.record(0, usage, texts.await.map_err(Refusal::from))
    }

    pub(crate) async fn decode_public(
        &self,
        texts: &[impl AsRef<str> + Sync],
        usage: Usage,
    ) -> Result<Vec<Id>, Refusal> {
        let ids = async { self.public_ids(texts.len())?.decode_all_async(texts).await };
        self.record(0, usage, ids.await.map_err(Refusal::from))
    }

    /// Reads the decimal IDs of a request.
    pub(crate) fn parse_ids(
        &self,
        texts: &[impl AsRef<str>],
        usage: Usage,
    ) -> Result<Vec<Id>, Refusal> {
        let ids: nivid::Result<_> = texts.iter().map(|text| text.as_ref().parse()).collect();
        self.record(0, usage, ids.map_err(Refusal::from))
    }

    fn public_ids(&self, count: usize) -> nivid::Result<&PublicIds> {
        if !(1..=MAX_COUNT).contains(&count) {
            return Err(Error::invalid(format!(
                "the request has {count} IDs to convert; give 1 to {MAX_COUNT}"
            )));
        }
        let open = || self.nivid.open_public_ids(&self.settings);
        self.public.get_or_init(open).as_ref().map_err(Error::clone)
    }
}
