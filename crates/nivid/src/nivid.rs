//! Named generators of any kind, from one reading of the settings.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

use futures_lite::future::block_on;
use futures_util::future::join_all;
use nivid_core::admin::{self, Recovered, StoreAdmin};
use nivid_core::raw::{PerProcess, PublicKeyRecord};
use nivid_core::store::ForkGuard;
use nivid_core::{Error, ErrorKind, Generator, Result, Store};
use once_cell::race::OnceBox;
use serde::Serialize;

use crate::config::{ClientSettings, GeneratorSettings, Overrides, Scope, Settings};
use crate::generator_admin::GeneratorAdmin;
use crate::opening::{Attempt, Opening};
use crate::public_ids::PublicIds;
use crate::query::{Decode, Decoding};
use crate::repair::Raised;
use crate::report::Status;
use crate::servers::Servers;
use crate::shards::ShardPlan;

const STORE_TIMEOUT: Duration = Duration::from_secs(10);

/// Opens generators by name, and looks after their store. Share one across threads.
///
/// Making one touches no store. With `servers` in the settings, the generators take their IDs from
/// those servers. It keeps working after a `fork`, and so do its generators.
///
/// ```
/// # let directory = tempfile::tempdir().unwrap();
/// # let store = directory.path().display();
/// let nivid = nivid::Nivid::from_text(&format!(
///     "store = '{store}'
///      [generators.users]
///      kind = 'counter'"
/// ))?;
/// nivid.init()?; // Once, when the store is new, and never at each start.
///
/// assert_eq!(nivid.generator("users")?.next_text()?, "1");
/// nivid.raise("users", 5000)?;
/// assert_eq!(nivid.generator("users")?.next_text()?, "5001");
/// # Ok::<(), nivid::Error>(())
/// ```
pub struct Nivid {
    settings: Settings,
    /// Opened at its first use, since some programs need none.
    store: OnceBox<Arc<dyn Store>>,
    is_store_given: bool,
    allows_new_directory: bool,
    /// The store needs no further check that `init` has created it.
    is_admitted: AtomicBool,
    /// There is one for every name from the start, so that no lookup takes a lock which a fork
    /// could copy while it is held.
    slots: BTreeMap<String, Slot>,
    /// `None` if IDs are made in this process.
    servers: Result<Option<Arc<Servers>>>,
    is_closed: AtomicBool,
}

struct Slot {
    generator: OnceBox<Generator>,
    public_ids: OnceBox<PublicIds>,
    /// Held while it is being opened.
    opening: PerProcess<async_lock::Mutex<Opening>>,
}

impl Nivid {
    /// Reads a settings file. As for the command, `NIVID_STORE` overrides its store.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let config = Some(path.as_ref());
        Settings::load(Overrides {
            config,
            store: None,
        })
        .map(Self::new)
    }

    /// Finds the settings as the command does: `NIVID_CONFIG` or `./nivid.toml`, and `NIVID_STORE`.
    pub fn from_env() -> Result<Self> {
        Settings::load(Overrides::default()).map(Self::new)
    }

    /// Reads what a settings file would hold.
    pub fn from_text(toml: &str) -> Result<Self> {
        Settings::from_text(toml).map(Self::new)
    }

    /// Reads a value with the keys of a settings file, such as a struct or a piece of JSON.
    pub fn from_value(value: &impl Serialize) -> Result<Self> {
        Settings::from_value(value).map(Self::new)
    }

    /// For settings that have been read.
    pub fn new(settings: Settings) -> Self {
        let slot = |generator: &GeneratorSettings| {
            let slot = Slot {
                generator: OnceBox::new(),
                public_ids: OnceBox::new(),
                opening: PerProcess::new(async_lock::Mutex::default()),
            };
            (generator.name().to_owned(), slot)
        };
        // Without `servers`, the `[client]` table and its variables are not needed.
        let client = settings.section("servers").map(|_| settings.client());
        Self {
            store: OnceBox::new(),
            is_store_given: false,
            allows_new_directory: false,
            is_admitted: AtomicBool::new(false),
            slots: settings.all_generators().map(slot).collect(),
            servers: client
                .transpose()
                .map(|client| client.and_then(Servers::new)),
            is_closed: AtomicBool::new(false),
            settings,
        }
    }

    /// Uses `store`, in place of the one in the settings.
    #[must_use]
    pub fn with_store(self, store: impl Store) -> Self {
        let store = OnceBox::with_value(Box::new(Arc::new(store) as _));
        Self {
            store,
            is_store_given: true,
            ..self
        }
    }

    /// Takes IDs from the servers in `client`, in place of those in the settings. If it has none,
    /// IDs are made in this process.
    #[must_use]
    pub fn with_client(self, client: ClientSettings) -> Self {
        let servers = Ok(Servers::new(client));
        Self { servers, ..self }
    }

    /// Lets a Snowflake create a directory that [`init`](Self::init) has not, as `nivid gen` does.
    /// A mistyped path or a new container then gives a new store, which keeps IDs apart only on
    /// this host.
    #[must_use]
    pub fn allow_new_directory(self) -> Self {
        Self {
            allows_new_directory: true,
            ..self
        }
    }

    /// The settings, which also answer the [queries](crate::query).
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The store. Opening it creates nothing, and does not wait for a server.
    pub fn store(&self) -> Result<Arc<dyn Store>> {
        let open = || self.settings.store()?.open().map(Box::new);
        self.store.get_or_try_init(open).cloned()
    }

    /// The generator called `name`. The first call opens it, and later ones share that.
    pub fn generator(&self, name: &str) -> Result<Generator> {
        block_on(self.generator_async(name))
    }

    /// [`generator`](Self::generator), on any executor and without blocking it.
    pub async fn generator_async(&self, name: &str) -> Result<Generator> {
        self.check_open()?;
        if let Some(servers) = self.servers.as_ref().map_err(Error::clone)? {
            // A server may mean something else by a built-in name.
            let mut own = self.settings.generators().iter();
            let table = || own.find(|it| it.name() == name);
            let opening = servers.generator(name, self.settings.store_id(), table);
            let generator = ForkGuard::new().confine(opening).await??;
            // A close that began meanwhile may not have seen the client.
            return self.check_open().map(|()| generator);
        }
        // An empty name stands for the default generator, as it does on a server.
        let settings = (self.settings).generator(Some(name).filter(|name| !name.is_empty()))?;
        let slot = &self.slots[settings.name()];
        match slot.generator.get() {
            Some(generator) => Ok(generator.clone()),
            // In a forked child, nobody would release the lock that the call waits for.
            None => (ForkGuard::new().confine(self.open_shared(slot, settings))).await?,
        }
    }

    async fn open_shared(&self, slot: &Slot, settings: &GeneratorSettings) -> Result<Generator> {
        let asked = Instant::now();
        let mut opening = slot.opening.get_or_make(Default::default).lock().await;
        self.check_open()?;
        let generator = match slot.generator.get() {
            Some(generator) => generator,
            None => {
                let opened = opening.finish(asked, self.attempt(settings)).await?;
                slot.generator.get_or_init(|| Box::new(opened))
            }
        };
        // A close that began meanwhile has not seen it.
        if let Err(closed) = self.check_open() {
            generator.close_async().await?;
            return Err(closed);
        }
        Ok(generator.clone())
    }

    /// Opens a generator in this process, apart from the shared one of its name. The caller
    /// closes it.
    pub fn open(&self, generator: &GeneratorSettings) -> Result<Generator> {
        block_on(self.open_async(generator))
    }

    /// [`open`](Self::open), on any executor and without blocking it.
    pub async fn open_async(&self, generator: &GeneratorSettings) -> Result<Generator> {
        self.attempt(generator).await?.await
    }

    async fn attempt(&self, generator: &GeneratorSettings) -> Result<Attempt> {
        let store = match generator.needs_store() {
            true => Ok(self.admitted_store().await?),
            false => Err(Error::invalid("this kind has no store")),
        };
        let setup = Arc::clone(&generator.setup);
        Ok(Box::pin(async move { setup.open(store).await }))
    }

    async fn admitted_store(&self) -> Result<Arc<dyn Store>> {
        if !self.is_admitted.load(SeqCst) {
            self.check_store_address()?;
            if !self.allows_new_directory {
                self.store_admin()?.require_initialised_async().await?;
            }
            self.is_admitted.store(true, SeqCst);
        }
        self.store()
    }

    fn check_store_address(&self) -> Result<()> {
        match (self.is_store_given, self.allows_new_directory) {
            (true, _) => {}
            (false, true) => self.settings.store()?.announce_if_default(),
            (false, false) => self.settings.store()?.warn_if_default(),
        }
        Ok(())
    }

    /// Turns the IDs of `name`, a generator of integers, into public text and back. It calls no
    /// store and no server until it is used, and later calls share the first one's key.
    pub fn public_ids(&self, name: &str) -> Result<PublicIds> {
        self.check_open()?;
        if let Some(servers) = self.servers.as_ref().map_err(Error::clone)? {
            let store_id = self.settings.store_id();
            return Ok(PublicIds::on_servers(name, Arc::clone(servers), store_id));
        }
        let settings = (self.settings).generator(Some(name).filter(|name| !name.is_empty()))?;
        let open = || self.open_public_ids(settings).map(Box::new);
        let shared = &self.slots[settings.name()].public_ids;
        shared.get_or_try_init(open).cloned()
    }

    /// As [`public_ids`](Self::public_ids), but always on the store, and apart from the shared one.
    pub fn open_public_ids(&self, generator: &GeneratorSettings) -> Result<PublicIds> {
        let name = generator.name();
        if !generator.format().is_integer() {
            return Err(Error::invalid(format!(
                "the IDs of {name} are text, and only integers have a public form; name a \
                 Snowflake or a counter"
            )));
        }
        self.check_store_address()?;
        let record = PublicKeyRecord::new(self.store()?, name, self.settings.store_id())
            .allow_volatile_store(self.settings.allows_volatile_store());
        Ok(PublicIds::in_store(name, record, &generator.public_prefix))
    }

    fn check_open(&self) -> Result<()> {
        match self.is_closed.load(SeqCst) {
            true => Err(Error::new(
                ErrorKind::Closed,
                "this Nivid was closed; make another",
            )),
            false => Ok(()),
        }
    }

    /// What an ID of any kind holds. For an integer, that is a guess for each layout that fits.
    pub fn decode(&self, id: impl Display) -> Result<Decoding> {
        let decoder = Decode::default().decoder(Scope::all(&self.settings))?;
        decoder.decode(&id.to_string())
    }

    /// The `shards` setting of `name`, which finds the database and table of an ID or a key. It
    /// touches no store and no server.
    pub fn shards(&self, name: &str) -> Result<&ShardPlan> {
        let generator = (self.settings).generator(Some(name).filter(|name| !name.is_empty()))?;
        generator.shards().ok_or_else(|| {
            Error::invalid(format!(
                "`{}` has no `shards` setting; add one, as in shards = {{ count = \"4x8\" }}",
                generator.name()
            ))
        })
    }

    /// Creates the store, and returns its ID. An existing store loses nothing.
    ///
    /// Call it once, when the store is new, and never at each start: an emptied store would then
    /// pass for a new one, and counters would begin again.
    pub fn init(&self) -> Result<String> {
        self.store_admin()?.init()
    }

    /// The store, its generators, and what needs attention. It blocks, and writes nothing.
    pub fn status(&self) -> Result<Status> {
        Status::read(Scope::all(&self.settings), Some(&self.store()?))
    }

    /// Keeps the new IDs of `name` above `latest`, and ends its pause. It blocks, and succeeds only
    /// when no running process can still issue a lower one.
    pub fn raise(&self, name: &str, latest: impl Display) -> Result<Raised> {
        self.generator_admin(name)?.raise(latest)?.complete()
    }

    /// Ends a pause: each waiting counter and serial goes on `skip` numbers above the highest that
    /// is known. [`store_admin`](Self::store_admin) suggests a skip, and has the other ways on.
    pub fn recover(&self, skip: u64) -> Result<Recovered> {
        self.store_admin()?.skip(skip)
    }

    /// The calls on the whole store, under these settings.
    pub fn store_admin(&self) -> Result<StoreAdmin> {
        let admin = StoreAdmin::new(self.store()?);
        let admin = admin.allow_volatile_store(self.settings.allows_volatile_store());
        Ok((self.settings.store_id().into_iter()).fold(admin, StoreAdmin::store_id))
    }

    /// The calls on the records of `name`. It may also be a generator that only the store knows,
    /// since some program built it without settings.
    pub fn generator_admin(&self, name: &str) -> Result<GeneratorAdmin> {
        let generator = self
            .settings
            .generator(Some(name))
            .cloned()
            .or_else(|unknown| {
                let definitions = admin::inspect(self.store()?, STORE_TIMEOUT)?.definitions;
                let definition = definitions.get(name).ok_or(unknown)?;
                GeneratorSettings::stored(name, definition, &self.settings.rules)
            })?;
        Ok(GeneratorAdmin::new(generator, self.store()?))
    }

    /// Stops the generators that use the store or servers, and gives back what they have not used.
    /// Dropping it and them does the same, with a shorter wait and no report of a failure.
    pub fn close(&self) -> Result<()> {
        block_on(self.close_async())
    }

    /// [`close`](Self::close), on any executor and without blocking it.
    pub async fn close_async(&self) -> Result<()> {
        self.is_closed.store(true, SeqCst);
        if let Ok(Some(servers)) = &self.servers {
            servers.close();
        }
        let closing = self.slots.iter().map(|(name, slot)| async move {
            // One that is being opened either finishes first, or finds this closed.
            let mut opening = slot.opening.get_or_make(Default::default).lock().await;
            match opening.cancel().await.as_ref().or(slot.generator.get()) {
                Some(generator) => generator.close_async().await.map_err(|it| it.context(name)),
                None => Ok(()),
            }
        });
        let closed = ForkGuard::new().confine(join_all(closing)).await?;
        // In a language with a collector, the drop may come much later or never.
        self.store.get().inspect(|store| store.disconnect());
        closed.into_iter().collect()
    }
}

impl fmt::Debug for Nivid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Nivid").field(&self.settings).finish()
    }
}
