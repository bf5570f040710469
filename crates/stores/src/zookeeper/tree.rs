//! Records as nodes.

use nivid_core::store::{MAX_LISTED, PAGE_RECORDS};

use super::paths;
use super::session::Session;
use super::wire::{ANY_VERSION, Code, Error, Reply, Request};

/// Requests in flight at once; a server throttles at 1,000 for all its clients.
const PIPELINE: usize = 128;
/// A page grows by this many buckets at a time.
const PAGE_BUCKETS: usize = 4;

type Found = Vec<(String, Vec<u8>)>;

pub(super) struct Tree {
    pub(super) session: Session,
    pub(super) root: String,
    /// New nodes are for the session's user alone.
    pub(super) is_private: bool,
}

impl Tree {
    /// Makes later reads see every write that was acknowledged before now.
    ///
    /// `sync` asks only the leader, which may have been deposed without knowing. A transaction
    /// passes through a quorum, even one that changes nothing or fails.
    pub(super) async fn catch_up(&mut self) -> Result<(), Error> {
        let reply = self.session.call(Request::check(&self.root)).await;
        if_present(reply.and_then(Reply::verdict)).map(drop)
    }

    pub(super) async fn get(&mut self, key: &str) -> Result<Option<Vec<u8>>, Error> {
        self.catch_up().await?;
        let request = Request::get_data(&paths::record(&self.root, key));
        let found = if_present(self.session.call(request).await)?;
        found.map(|mut reply| reply.bytes()).transpose()
    }

    /// Stops soon after [`MAX_LISTED`] records.
    pub(super) async fn list(&mut self, prefix: &str) -> Result<Found, Error> {
        let buckets = self.buckets(prefix).await?;
        self.records(&buckets, prefix, MAX_LISTED).await
    }

    /// The records of some whole buckets that come after `after`, and the last of those buckets if
    /// more follow.
    pub(super) async fn page(
        &mut self,
        prefix: &str,
        after: Option<&str>,
    ) -> Result<(Found, Option<String>), Error> {
        let mut buckets = self.buckets(prefix).await?;
        buckets.retain(|bucket| Some(bucket.as_str()) > after);
        buckets.sort_unstable();
        let mut records = Vec::new();
        for batch in buckets.chunks(PAGE_BUCKETS) {
            // The cursor passes these buckets, so none of their records may be left out.
            records.extend(self.records(batch, prefix, usize::MAX).await?);
            if records.len() >= PAGE_RECORDS {
                return Ok((records, batch.last().cloned()));
            }
        }
        Ok((records, None))
    }

    /// The paths of the buckets that can have keys with `prefix`.
    async fn buckets(&mut self, prefix: &str) -> Result<Vec<String>, Error> {
        self.catch_up().await?;
        let groups = match prefix.contains('/') {
            true => vec![paths::group(&self.root, prefix)],
            false => {
                let root = [self.root.clone()];
                self.children(&root, prefix).await?
            }
        };
        self.children(&groups, "").await
    }

    /// Stops soon after `limit` records.
    async fn records(
        &mut self,
        buckets: &[String],
        prefix: &str,
        limit: usize,
    ) -> Result<Found, Error> {
        let nodes = self.children(buckets, prefix).await?;
        let mut records = Vec::new();
        for batch in nodes.chunks(PIPELINE) {
            let requests: Vec<_> = batch.iter().map(|it| Request::get_data(it)).collect();
            self.session.send(requests).await?;
            for path in batch {
                let name = path.rsplit('/').next().unwrap_or(path);
                // It may have been pruned meanwhile.
                if let Some(mut reply) = if_present(self.session.receive().await)? {
                    records.push((paths::unescape(name), reply.bytes()?));
                }
            }
            if records.len() > limit {
                break;
            }
        }
        Ok(records)
    }

    /// The paths of the children of `parents` whose names stand for text that starts with `prefix`.
    async fn children(&mut self, parents: &[String], prefix: &str) -> Result<Vec<String>, Error> {
        let mut found = Vec::new();
        for batch in parents.chunks(PIPELINE) {
            let requests: Vec<_> = batch.iter().map(|it| Request::get_children(it)).collect();
            self.session.send(requests).await?;
            for parent in batch {
                let reply = self.session.receive().await;
                let names = if_present(reply.and_then(|mut it| it.names()))?.unwrap_or_default();
                let wanted = names
                    .iter()
                    .filter(|name| paths::unescape(name).starts_with(prefix));
                found.extend(wanted.map(|name| format!("{parent}/{name}")));
            }
        }
        Ok(found)
    }

    pub(super) async fn create(&mut self, key: &str, new: &[u8]) -> Result<bool, Error> {
        let path = paths::record(&self.root, key);
        self.create_node(&path, new).await
    }

    /// Whether it is new. Only parents that are missing are asked for, since the user may have no
    /// right to create the others.
    async fn create_node(&mut self, path: &str, data: &[u8]) -> Result<bool, Error> {
        let (request, is_private) = (Request::create, self.is_private);
        let mut created = self.session.call(request(path, data, is_private)).await;
        if let (Err(Error::Server(Code::NO_NODE)), Some((parent, _))) =
            (&created, path.rsplit_once('/'))
        {
            Box::pin(self.create_node(parent, &[])).await?;
            created = self.session.call(request(path, data, is_private)).await;
        }
        match created {
            Ok(_) => Ok(true),
            Err(Error::Server(Code::NODE_EXISTS)) => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// Deletes the record if `new` is `None`.
    pub(super) async fn replace(
        &mut self,
        key: &str,
        expected: &[u8],
        new: Option<&[u8]>,
    ) -> Result<bool, Error> {
        let path = paths::record(&self.root, key);
        // A stale match is caught by its version; only a mismatch needs a fresh read.
        let mut version = self.version_holding(&path, expected).await?;
        if version.is_none() {
            self.catch_up().await?;
            version = self.version_holding(&path, expected).await?;
        }
        let Some(version) = version else {
            return Ok(false);
        };
        // Versions wrap round, and a write at version -1 is not compared.
        if version == ANY_VERSION {
            return Err(Error::Broken(format!(
                "{path} has used up its versions; `set` it once to the very data that it holds, \
                 and do not delete it"
            )));
        }
        let request = match new {
            Some(new) => Request::set_data(&path, new, version),
            None => Request::delete(&path, version),
        };
        match self.session.call(request).await {
            Ok(_) => Ok(true),
            Err(Error::Server(Code::BAD_VERSION | Code::NO_NODE)) => Ok(false),
            Err(error) => Err(error),
        }
    }

    async fn version_holding(&mut self, path: &str, expected: &[u8]) -> Result<Option<i32>, Error> {
        let Some(mut reply) = if_present(self.session.call(Request::get_data(path)).await)? else {
            return Ok(None);
        };
        let (data, stat) = (reply.bytes()?, reply.stat()?);
        Ok((data == expected).then_some(stat.version))
    }
}

pub(super) fn if_present<T>(reply: Result<T, Error>) -> Result<Option<T>, Error> {
    match reply {
        Err(Error::Server(Code::NO_NODE)) => Ok(None),
        reply => reply.map(Some),
    }
}
