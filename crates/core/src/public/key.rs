//! The key of a generator's public IDs. It is made once, and never replaced.
//!
//! The invariant: if a key was ever used and is now missing, the store shows it. A key is used only
//! after it and its witness were found under one stamp. So a deleted key leaves its witness, and a
//! store that lost both has a loss in its root, or has no root.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::codec::PublicCodec;
use crate::kinds::operating::context::AdminContext;
use crate::reserve::{RecordStore, Root, check_name, trust};
use crate::store::{Durability, Swap};
use crate::{Error, ErrorKind, Result, Store, setup};

pub(crate) const PUBLIC_KEYS: &str = "public/";
const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_ATTEMPTS: u32 = 16;

/// The record `public/NAME`. Not `Debug`, so that it cannot reach a log.
#[derive(Clone, Serialize, Deserialize)]
struct Secret {
    key: String,
    /// Names the key, and tells nothing about it.
    token: String,
    /// The store's stamp when it was found to have no key.
    stamp: String,
}

/// The record `witness/public/NAME`, which says that the key with this token may be in use.
#[derive(Clone, Serialize, Deserialize)]
struct Witness {
    token: String,
}

/// What a key is wanted for, which decides whether a missing one is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyUse {
    /// Never: a new key would read no text.
    Decode,
    /// Only if there cannot have been one before.
    Encode,
    /// Always: an operator has given up any key that was lost.
    StartAnew,
}

/// Where the key of one generator's public IDs is kept.
#[derive(Clone)]
#[must_use]
pub struct PublicKeyRecord {
    context: AdminContext,
    name: String,
    allow_volatile_store: bool,
}

impl PublicKeyRecord {
    /// That of the generator `name` in `store`, which must have the ID `store_id` if one is given.
    pub fn new(store: Arc<dyn Store>, name: &str, store_id: Option<&str>) -> Self {
        Self {
            context: AdminContext::new(store, TIMEOUT, store_id.map(str::to_owned)),
            name: name.to_owned(),
            allow_volatile_store: false,
        }
    }

    /// Lets a key be made in a store that can lose writes.
    pub fn allow_volatile_store(mut self, allow: bool) -> Self {
        self.allow_volatile_store = allow;
        self
    }

    /// A codec with the key, and whether this call made that key.
    pub async fn open(&self, prefix: &str, key_use: KeyUse) -> Result<(PublicCodec, bool)> {
        check_name("generator", &self.name)?;
        let records = self.context.records();
        let mut made = None;
        for _ in 0..MAX_ATTEMPTS {
            let root = setup::admit(&records, false).await?;
            // A key that was written after the seal is not in the new store.
            if let Some(moved) = &root.moved {
                return Err(moved.error(&records.location()));
            }
            // The witness is written last and read first, so a racer's key never looks lost.
            let witness = records.read::<Witness>(&self.witness()).await?;
            let Some(secret) = self.read(&records).await? else {
                self.check_none_lost(&records, &root, witness.is_some(), key_use)?;
                self.check_may_make(&records, key_use).await?;
                let secret = Secret {
                    key: records.new_token()?,
                    token: records.new_token()?,
                    stamp: root.stamp.id,
                };
                let (swap, stored) = records.swap(&self.key(), None, secret).await?;
                made = made.or((swap == Swap::Done).then_some(stored.record.token));
                continue;
            };
            let is_witnessed = witness
                .as_ref()
                .is_some_and(|it| it.record.token == secret.token);
            // A write that was sent before a loss can land after it, in place of the lost key.
            if !is_witnessed && secret.stamp != root.stamp.id {
                self.check_none_lost(&records, &root, false, key_use)?;
            }
            if trust::check_root(&records).await?.stamp.id != root.stamp.id {
                continue;
            }
            if is_witnessed {
                let codec = PublicCodec::new(&self.parse(&secret)?, prefix)?;
                return Ok((codec, made == Some(secret.token)));
            }
            trust::outdate_copies(&records).await?;
            let token = secret.token;
            (records.swap(&self.witness(), witness.as_ref(), Witness { token })).await?;
        }
        Err(records.contested(&self.key()))
    }

    fn key(&self) -> String {
        format!("{PUBLIC_KEYS}{}", self.name)
    }

    fn witness(&self) -> String {
        format!("witness/{}", self.key())
    }

    /// The record never changes, so a copy of its file is as good as the original, and pauses
    /// nothing. Only its absence has to come from the stamped history.
    async fn read(&self, records: &RecordStore) -> Result<Option<Secret>> {
        let key = self.key();
        let found = match records.read(&key).await? {
            None => trust::read_record(records, &key).await?,
            found => found,
        };
        Ok(found.map(|stored| stored.record))
    }

    fn parse(&self, secret: &Secret) -> Result<[u8; 16]> {
        let key = u128::from_str_radix(&secret.key, 16).map_err(|_| {
            let message = format!(
                "the key in the record {} is damaged; restore it",
                self.key()
            );
            Error::new(ErrorKind::StoreDamaged, message)
        })?;
        Ok(key.to_be_bytes())
    }

    /// Refuses to go on with a new key where an earlier one may have been lost.
    fn check_none_lost(
        &self,
        records: &RecordStore,
        root: &Root,
        has_witness: bool,
        key_use: KeyUse,
    ) -> Result<()> {
        let (name, key, location) = (&self.name, self.key(), records.location());
        let is_vouched_for = key_use == KeyUse::StartAnew;
        if has_witness && !is_vouched_for {
            let message = format!(
                "the record {key} in {location} is gone, and with it the key of the public IDs of \
                 {name}; put it back from a backup. Only to give up every public ID so far, run \
                 `nivid public {name} --new-key`"
            );
            return Err(Error::new(ErrorKind::StoreDamaged, message));
        }
        // The other copy may have a key, or make one.
        if let Some(pause) = root.pause.as_ref().filter(|pause| pause.stops_all) {
            let consequence = format!(
                "it makes no key for the public IDs of {name} until you run \
                 `nivid recover`"
            );
            return Err(pause.error(&location, &consequence));
        }
        if let Some(loss) = root.last_loss().filter(|_| !is_vouched_for) {
            let consequence = format!(
                "the key of the public IDs of {name} may be among what was lost. If there ever was \
                 one, put the records {key} and witness/{key} back from a backup. Only if there \
                 was not, or to give up every public ID so far, run `nivid public {name} --new-key`"
            );
            return Err(loss.error(&location, &consequence));
        }
        Ok(())
    }

    async fn check_may_make(&self, records: &RecordStore, key_use: KeyUse) -> Result<()> {
        let (name, location) = (&self.name, records.location());
        if key_use == KeyUse::Decode {
            return Err(Error::invalid(format!(
                "{name} has no public IDs yet in {location}, so this text is none of them; check \
                 the generator and the store"
            )));
        }
        match records.durability().await? {
            Durability::Volatile(setting) if !self.allow_volatile_store => Err(Error::new(
                ErrorKind::VolatileStore,
                format!(
                    "{location} can lose acknowledged writes, and no public ID of {name} could \
                     then be read: {setting}; change that, or use a store that keeps them. Only if \
                     that does no harm, as in a test, set allow_volatile_store = true"
                ),
            )),
            _ => Ok(()),
        }
    }
}

impl fmt::Debug for PublicKeyRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PublicKeyRecord").field(&self.name).finish()
    }
}
