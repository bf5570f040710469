//! Public IDs, which only a server can convert, since the key never leaves it.

use std::sync::Arc;

use nivid_core::raw::runtime;
use nivid_core::{Id, Result};
use nivid_proto::{Batch, DecodePublicRequest, EncodePublicRequest};

use crate::Client;
use crate::call::Call;
use crate::errors::unreachable;
use crate::fleet::Persistence;

/// The most that a server converts in one call.
const MAX_COUNT: usize = 256;

impl Client {
    /// The public texts of `ids`, which are of the servers' `generator`. It runs on any executor.
    pub async fn encode_public(&self, generator: &str, ids: &[Id]) -> Result<Vec<String>> {
        let mut texts = Vec::with_capacity(ids.len());
        for chunk in ids.chunks(MAX_COUNT) {
            let call = Call::EncodePublic(EncodePublicRequest {
                generator: generator.to_owned(),
                ids: chunk.iter().map(|id| id.as_u64()).collect(),
            });
            texts.extend(self.ask(call).await?.texts);
        }
        whole(texts, ids.len())
    }

    /// The IDs of the public `texts` of the servers' `generator`. It runs on any executor.
    pub async fn decode_public(&self, generator: &str, texts: &[&str]) -> Result<Vec<Id>> {
        let mut ids = Vec::with_capacity(texts.len());
        for chunk in texts.chunks(MAX_COUNT) {
            let call = Call::DecodePublic(DecodePublicRequest {
                generator: generator.to_owned(),
                texts: chunk.iter().map(|&text| text.to_owned()).collect(),
            });
            ids.extend(self.ask(call).await?.integers().map(Id::new));
        }
        whole(ids, texts.len())
    }

    async fn ask(&self, call: Call) -> Result<Batch> {
        let fleet = Arc::clone(&self.0);
        runtime::run(async move { fleet.call(&call, Persistence::UntilTimeout).await }).await?
    }
}

fn whole<T>(answers: Vec<T>, asked: usize) -> Result<Vec<T>> {
    match answers.len() == asked {
        true => Ok(answers),
        false => Err(unreachable("a server's reply has the wrong kind of IDs")),
    }
}
