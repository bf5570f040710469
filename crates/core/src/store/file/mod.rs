//! A store in a directory.

mod directory;
mod disk;
mod index;
mod mount;
mod names;
mod origin;
mod path;

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use directory::Directory;

use super::history::History;
use super::interface::{Durability, FirstUse, Page, Store, StoreFuture, Swap};
use super::workers::Workers;
use crate::Result;
use crate::fork::PerProcess;

/// A store in a local directory, shared by any number of threads and processes on one host.
///
/// Each write is synced before it is acknowledged. Two hosts that each have their own directory
/// know nothing of each other, and can issue the same ID.
#[derive(Clone)]
pub struct FileStore {
    directory: Arc<Directory>,
    workers: Arc<PerProcess<Workers>>,
}

impl FileStore {
    /// Opens the store in `directory`. [`init`](crate::admin::init) creates the directory, closed
    /// to other groups, and so does the first Snowflake.
    pub fn open(directory: impl AsRef<Path>) -> Result<Self> {
        Self::check_path(&directory)?;
        Ok(Self {
            directory: Arc::new(Directory::open(directory.as_ref())?),
            workers: Arc::new(PerProcess::new(Workers::default())),
        })
    }

    /// Refuses a relative path that starts like a server's address or an unexpanded variable, as
    /// [`open`](Self::open) does. With `./` before it, any name is taken.
    pub fn check_path(directory: impl AsRef<Path>) -> Result<()> {
        path::check(directory.as_ref())
    }

    fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Directory) -> Result<T> + Send + 'static,
    ) -> StoreFuture<'_, T> {
        let directory = Arc::clone(&self.directory);
        let workers = self.workers.get_or_make(Workers::default);
        Box::pin(workers.run(move || work(&directory)))
    }
}

impl std::fmt::Debug for FileStore {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.location())
    }
}

impl Store for FileStore {
    fn location(&self) -> String {
        format!("file:{}", self.directory.path().display())
    }

    fn get<'a>(&'a self, key: &'a str, _: Instant) -> StoreFuture<'a, Option<String>> {
        let key = key.to_owned();
        self.run(move |directory| directory.get(&key))
    }

    fn get_with_history<'a>(
        &'a self,
        key: &'a str,
        _: Instant,
    ) -> StoreFuture<'a, (Option<String>, Option<History>)> {
        let key = key.to_owned();
        self.run(move |directory| {
            let found = directory.find(&key)?;
            let is_copy = found.as_ref().and_then(|found| found.is_copy);
            let mut history = History::new("directory");
            history.is_copy = is_copy == Some(true);
            history.remark = found.as_ref().map(|_| String::from(match is_copy {
                Some(_) => "a copy of the directory, or a backup put back, pauses every kind until `nivid recover`",
                None => "the files show no birth time, so a copy or a restore goes unnoticed",
            }));
            Ok((found.map(|found| found.value), Some(history)))
        })
    }

    fn create(&self, _: Instant) -> StoreFuture<'_, ()> {
        self.run(Directory::create)
    }

    fn first_use(&self) -> FirstUse {
        FirstUse::Snowflake
    }

    fn list<'a>(&'a self, prefix: &'a str, _: Instant) -> StoreFuture<'a, Vec<(String, String)>> {
        let prefix = prefix.to_owned();
        self.run(move |directory| directory.list(&prefix))
    }

    fn compare_and_swap<'a>(
        &'a self,
        key: &'a str,
        expected: Option<&'a str>,
        new: &'a str,
        deadline: Instant,
    ) -> StoreFuture<'a, Swap> {
        let (key, expected, new) = (key.to_owned(), expected.map(str::to_owned), new.to_owned());
        self.run(move |directory| directory.swap(&key, expected.as_deref(), &new, deadline))
    }

    fn list_page<'a>(
        &'a self,
        prefix: &'a str,
        cursor: Option<&'a str>,
        _: Instant,
    ) -> StoreFuture<'a, Page> {
        let (prefix, after) = (prefix.to_owned(), cursor.map(str::to_owned));
        self.run(move |directory| directory.page(&prefix, after.as_deref()))
    }

    fn delete<'a>(
        &'a self,
        key: &'a str,
        expected: &'a str,
        deadline: Instant,
    ) -> StoreFuture<'a, Swap> {
        let (key, expected) = (key.to_owned(), expected.to_owned());
        self.run(move |directory| directory.delete(&key, &expected, deadline))
    }

    fn durability(&self, _: Instant) -> StoreFuture<'_, Durability> {
        self.run(|directory| {
            Ok(match mount::in_memory(directory.path()) {
                Some(kind) => Durability::Volatile(format!(
                    "the directory is on {kind}, which a reboot empties, and not on a disk"
                )),
                None => Durability::Durable("every write is synced to disk".to_owned()),
            })
        })
    }

    fn is_local(&self) -> bool {
        true
    }
}
