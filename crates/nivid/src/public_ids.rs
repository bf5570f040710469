//! One generator's IDs as public text, with the key from the store or through servers.

use std::fmt;
use std::sync::Arc;

use futures_lite::future::block_on;
use nivid_core::raw::{KeyUse, PublicCodec, PublicKeyRecord};
use nivid_core::store::ForkGuard;
use nivid_core::{Error, Id, Result};
use once_cell::race::OnceBox;

use crate::servers::Servers;

/// Turns a generator's IDs into short text that shows no order, time or volume, and back. It is made
/// by [`Nivid::public_ids`](crate::Nivid::public_ids), and clones are cheap.
///
/// The first call reads the key from the store, and later ones do no I/O. With `servers` in the
/// settings, every call asks a server, which keeps the key to itself.
///
/// This is not access control: check that whoever sends an ID may see its row.
///
/// ```
/// # let directory = tempfile::tempdir().unwrap();
/// # let store = directory.path().display();
/// let nivid = nivid::Nivid::from_text(&format!(
///     "store = '{store}'
///      [generators.orders]
///      public_prefix = 'ord_'"
/// ))?;
/// # nivid.init()?;
/// let id = nivid.generator("orders")?.next_id()?;
/// let public = nivid.public_ids("orders")?;
///
/// let text = public.encode(id)?;
/// assert!(text.starts_with("ord_"));
/// assert_eq!(public.decode(&text)?, id);
/// # Ok::<(), nivid::Error>(())
/// ```
#[derive(Clone)]
pub struct PublicIds {
    name: Arc<str>,
    source: Source,
}

#[derive(Clone)]
enum Source {
    Store(Arc<StoredKey>),
    Servers(Arc<Servers>, Option<Arc<str>>),
}

struct StoredKey {
    record: PublicKeyRecord,
    prefix: String,
    codec: OnceBox<PublicCodec>,
}

impl StoredKey {
    async fn codec(&self, key_use: KeyUse) -> Result<&PublicCodec> {
        if let Some(codec) = self.codec.get() {
            return Ok(codec);
        }
        // Boxed, so that a call which has the key has a small future.
        let (codec, _) = Box::pin(self.open(key_use)).await?;
        Ok(self.codec.get_or_init(|| Box::new(codec)))
    }

    async fn open(&self, key_use: KeyUse) -> Result<(PublicCodec, bool)> {
        let opening = self.record.open(&self.prefix, key_use);
        ForkGuard::new().confine(opening).await?
    }
}

impl PublicIds {
    pub(crate) fn in_store(name: &str, record: PublicKeyRecord, prefix: &str) -> Self {
        let key = StoredKey {
            record,
            prefix: prefix.to_owned(),
            codec: OnceBox::new(),
        };
        Self {
            name: name.into(),
            source: Source::Store(Arc::new(key)),
        }
    }

    pub(crate) fn on_servers(name: &str, servers: Arc<Servers>, store_id: Option<&str>) -> Self {
        Self {
            name: name.into(),
            source: Source::Servers(servers, store_id.map(Arc::from)),
        }
    }

    fn codec_in_hand(&self) -> Option<&PublicCodec> {
        match &self.source {
            Source::Store(key) => key.codec.get(),
            Source::Servers(..) => None,
        }
    }

    /// The public text of `id`, which is always the same. The first call on a store makes the key.
    pub fn encode(&self, id: Id) -> Result<String> {
        match self.codec_in_hand() {
            Some(codec) => Ok(codec.encode(id)),
            None => block_on(self.encode_async(id)),
        }
    }

    /// [`encode`](Self::encode), on any executor and without blocking it.
    pub async fn encode_async(&self, id: Id) -> Result<String> {
        Ok(self.encode_all_async(&[id]).await?.swap_remove(0))
    }

    /// The texts of `ids`, in their order. Through servers, it needs fewer requests.
    pub fn encode_all(&self, ids: &[Id]) -> Result<Vec<String>> {
        block_on(self.encode_all_async(ids))
    }

    /// [`encode_all`](Self::encode_all), on any executor and without blocking it.
    pub async fn encode_all_async(&self, ids: &[Id]) -> Result<Vec<String>> {
        match &self.source {
            _ if ids.is_empty() => Ok(Vec::new()),
            Source::Store(key) => {
                let codec = key.codec(KeyUse::Encode).await?;
                Ok(ids.iter().map(|&id| codec.encode(id)).collect())
            }
            Source::Servers(servers, store_id) => {
                let asking = servers.encode_public(&self.name, store_id.as_deref(), ids);
                ForkGuard::new().confine(asking).await?
            }
        }
    }

    /// The ID of `text`, in any letter case. A text that is mistyped, or is another generator's,
    /// gives [`InvalidInput`](nivid_core::ErrorKind::InvalidInput). It never makes a key.
    pub fn decode(&self, text: &str) -> Result<Id> {
        match self.codec_in_hand() {
            Some(codec) => codec.decode(text),
            None => block_on(self.decode_async(text)),
        }
    }

    /// [`decode`](Self::decode), on any executor and without blocking it.
    pub async fn decode_async(&self, text: &str) -> Result<Id> {
        Ok(self.decode_all_async(&[text]).await?[0])
    }

    /// The IDs of `texts`, in their order, or the first error.
    pub fn decode_all(&self, texts: &[impl AsRef<str> + Sync]) -> Result<Vec<Id>> {
        block_on(self.decode_all_async(texts))
    }

    /// [`decode_all`](Self::decode_all), on any executor and without blocking it.
    pub async fn decode_all_async(&self, texts: &[impl AsRef<str> + Sync]) -> Result<Vec<Id>> {
        match &self.source {
            _ if texts.is_empty() => Ok(Vec::new()),
            Source::Store(key) => {
                let codec = key.codec(KeyUse::Decode).await?;
                texts.iter().map(|it| codec.decode(it.as_ref())).collect()
            }
            Source::Servers(servers, store_id) => {
                let texts = Vec::from_iter(texts.iter().map(AsRef::as_ref));
                let asking = servers.decode_public(&self.name, store_id.as_deref(), &texts);
                ForkGuard::new().confine(asking).await?
            }
        }
    }

    /// Makes a key although the store may have lost one, which gives up every text made with that.
    /// It is for an operator, and blocks. A key that is in the store is kept, and gives `false`.
    ///
    /// Restart every process that had the lost key, since it goes on using it.
    pub fn new_key(&self) -> Result<bool> {
        match &self.source {
            Source::Store(key) => Ok(block_on(key.open(KeyUse::StartAnew))?.1),
            Source::Servers(..) => Err(Error::invalid(
                "a key cannot be made through servers; use their store directly",
            )),
        }
    }
}

impl fmt::Debug for PublicIds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PublicIds").field(&self.name).finish()
    }
}
