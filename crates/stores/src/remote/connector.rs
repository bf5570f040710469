//! What a backend provides.

use std::time::SystemTime;

use nivid_core::store::{Durability, History, Page};

use super::failure::Answer;
use crate::address::Endpoint;

/// Makes connections. Its futures run on the private runtime, and may be dropped at any await.
pub(crate) trait Connector: Send + Sync + 'static {
    /// Dropping it closes it.
    type Connection: Send + 'static;

    /// Connects through `endpoint`, and fails unless that leads to a server that takes writes.
    fn connect(&self, endpoint: &Endpoint)
    -> impl Future<Output = Answer<Self::Connection>> + Send;

    /// Names what takes the writes of `connection`: one server, or a whole that its members share.
    /// A URL whose hosts give different names is refused. `None` is not compared.
    fn identity(
        _connection: &mut Self::Connection,
    ) -> impl Future<Output = Answer<Option<String>>> + Send {
        async { Ok(None) }
    }

    /// Whether `connection` is known to be dead. A swap is never made twice, so this spares the
    /// first one after a restart.
    fn is_closed(_connection: &Self::Connection) -> bool {
        false
    }
}

/// The requests of [`Store`](nivid_core::Store), whose contract they keep, within the connector's namespace.
pub(crate) trait Records: Send {
    fn get(&mut self, key: &str) -> impl Future<Output = Answer<Option<String>>> + Send;

    fn get_with_history(
        &mut self,
        key: &str,
    ) -> impl Future<Output = Answer<(Option<String>, Option<History>)>> + Send {
        async move { Ok((self.get(key).await?, None)) }
    }

    /// Only a server with tables has something to make.
    fn create(&mut self) -> impl Future<Output = Answer<()>> + Send {
        async { Ok(()) }
    }

    fn list(&mut self, prefix: &str) -> impl Future<Output = Answer<Vec<(String, String)>>> + Send;

    /// The next page may be asked of another connection.
    fn list_page(
        &mut self,
        prefix: &str,
        cursor: Option<&str>,
    ) -> impl Future<Output = Answer<Page>> + Send;

    /// Whether it was deleted.
    fn delete(&mut self, key: &str, expected: &str) -> impl Future<Output = Answer<bool>> + Send;

    /// Whether it was stored.
    fn swap(
        &mut self,
        key: &str,
        expected: Option<&str>,
        new: &str,
    ) -> impl Future<Output = Answer<bool>> + Send;

    fn durability(&mut self) -> impl Future<Output = Answer<Durability>> + Send;

    fn clock(&mut self) -> impl Future<Output = Answer<Option<SystemTime>>> + Send;
}
