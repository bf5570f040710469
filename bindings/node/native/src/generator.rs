//! The native side of each `Generator`.

use std::sync::Arc;

use nivid_bridge::nivid::Result;
use nivid_bridge::{Issued, Issuer};

use crate::attempt::{self, Digits, Integer, Text, Uuid};
use crate::call::{Answer, Call};
use crate::failure::throwing;
use crate::methods::Methods;

pub(crate) struct Open {
    issuer: Issuer,
    /// It is dropped after the issuer, which is therefore never the generator's last handle. The
    /// drop of that one would wait for the store.
    _session: Arc<dyn Send + Sync>,
}

impl Open {
    pub(crate) fn new(issuer: Issuer, _session: Arc<dyn Send + Sync>) -> Arc<Self> {
        Arc::new(Self { issuer, _session })
    }
}

impl AsRef<Issuer> for Open {
    fn as_ref(&self) -> &Issuer {
        &self.issuer
    }
}

pub(crate) fn add_methods(methods: &mut Methods, open: Arc<Open>) -> napi::Result<()> {
    match (open.issuer.generator().format()).is_ok_and(|it| it.is_integer()) {
        true => attempt::add::<Digits, _>(methods, "tryText", Arc::clone(&open))?,
        false => attempt::add::<Text, _>(methods, "tryText", Arc::clone(&open))?,
    }
    attempt::add::<Integer, _>(methods, "tryInteger", Arc::clone(&open))?;
    attempt::add::<Uuid, _>(methods, "tryUuid", Arc::clone(&open))?;
    let batches = Arc::clone(&open);
    methods.add("batch", move |given| {
        let (form, count, key) = (given.get::<String>(0)?, given.get::<u32>(1)?, given.get(2)?);
        let (open, count) = (Arc::clone(&batches), count as usize);
        Call::start(async move {
            match &*form {
                "integer" => open.issuer.integers(key, count).await.map(Answer::Integers),
                "uuid" => uuids(&open.issuer, count).await.map(Answer::Texts),
                _ => open.issuer.texts(key, count).await.map(Answer::Texts),
            }
        })
    })?;
    methods.add("query", move |given| {
        let request = given.get::<String>(0)?;
        throwing(|| open.issuer.query(&request))
    })
}

async fn uuids(issuer: &Issuer, count: usize) -> Result<Issued<String>> {
    let mut ids = Vec::new();
    while ids.len() < count {
        ids.push(issuer.uuid().await?.to_string());
    }
    Ok(Issued { ids, error: None })
}
