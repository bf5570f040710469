//! A pool of connections as a [`Store`].

use std::sync::Arc;
use std::time::{Instant, SystemTime};

use nivid_core::Store;
use nivid_core::store::{Durability, History, MAX_LISTED, Page, StoreFuture, Swap};

use super::connector::{Connector, Records};
use super::failure::Failure;
use super::pool::Pool;
use crate::address::Address;

/// A store whose connections `connector` makes.
pub(crate) fn store<C>(address: Address, default_port: u16, connector: C) -> Arc<dyn Store>
where
    C: Connector<Connection: Records>,
{
    Arc::new(PooledStore(Pool::new(address, default_port, connector)))
}

struct PooledStore<C: Connector>(Pool<C>);

impl<C: Connector<Connection: Records>> Store for PooledStore<C> {
    fn location(&self) -> String {
        self.0.location()
    }

    fn disconnect(&self) {
        self.0.disconnect();
    }

    fn get<'a>(&'a self, key: &'a str, deadline: Instant) -> StoreFuture<'a, Option<String>> {
        let key = Arc::<str>::from(key);
        Box::pin(self.0.call(deadline, true, move |records| {
            let key = Arc::clone(&key);
            Box::pin(async move { records.get(&key).await })
        }))
    }

    fn get_with_history<'a>(
        &'a self,
        key: &'a str,
        deadline: Instant,
    ) -> StoreFuture<'a, (Option<String>, Option<History>)> {
        let key = Arc::<str>::from(key);
        Box::pin(self.0.call(deadline, true, move |records| {
            let key = Arc::clone(&key);
            Box::pin(async move { records.get_with_history(&key).await })
        }))
    }

    fn create(&self, deadline: Instant) -> StoreFuture<'_, ()> {
        Box::pin(
            self.0
                .call(deadline, true, |records| Box::pin(records.create())),
        )
    }

    fn list<'a>(
        &'a self,
        prefix: &'a str,
        deadline: Instant,
    ) -> StoreFuture<'a, Vec<(String, String)>> {
        let prefix = Arc::<str>::from(prefix);
        Box::pin(self.0.call(deadline, true, move |records| {
            let prefix = Arc::clone(&prefix);
            Box::pin(async move {
                let listed = records.list(&prefix).await?;
                if listed.len() > MAX_LISTED {
                    return Err(Failure::lasting(format!(
                        "more than {MAX_LISTED} records start with {prefix}; keep them all, and \
                         give generators that were never used a namespace of their own"
                    )));
                }
                Ok(listed)
            })
        }))
    }

    fn compare_and_swap<'a>(
        &'a self,
        key: &'a str,
        expected: Option<&'a str>,
        new: &'a str,
        deadline: Instant,
    ) -> StoreFuture<'a, Swap> {
        let swap = Arc::new((key.to_owned(), expected.map(str::to_owned), new.to_owned()));
        // Made twice, a swap that had landed would be reported as a conflict.
        Box::pin(self.0.call(deadline, false, move |records| {
            let swap = Arc::clone(&swap);
            Box::pin(async move {
                let (key, expected, new) = &*swap;
                let done = records.swap(key, expected.as_deref(), new).await?;
                Ok(if done { Swap::Done } else { Swap::Conflict })
            })
        }))
    }

    fn list_page<'a>(
        &'a self,
        prefix: &'a str,
        cursor: Option<&'a str>,
        deadline: Instant,
    ) -> StoreFuture<'a, Page> {
        let place = Arc::new((prefix.to_owned(), cursor.map(str::to_owned)));
        Box::pin(self.0.call(deadline, true, move |records| {
            let place = Arc::clone(&place);
            Box::pin(async move { records.list_page(&place.0, place.1.as_deref()).await })
        }))
    }

    fn delete<'a>(
        &'a self,
        key: &'a str,
        expected: &'a str,
        deadline: Instant,
    ) -> StoreFuture<'a, Swap> {
        let record = Arc::new((key.to_owned(), expected.to_owned()));
        Box::pin(self.0.call(deadline, false, move |records| {
            let record = Arc::clone(&record);
            Box::pin(async move {
                let done = records.delete(&record.0, &record.1).await?;
                Ok(if done { Swap::Done } else { Swap::Conflict })
            })
        }))
    }

    fn durability(&self, deadline: Instant) -> StoreFuture<'_, Durability> {
        Box::pin(
            self.0
                .call(deadline, true, |records| Box::pin(records.durability())),
        )
    }

    fn clock(&self, deadline: Instant) -> StoreFuture<'_, Option<SystemTime>> {
        Box::pin(
            self.0
                .call(deadline, true, |records| Box::pin(records.clock())),
        )
    }
}
