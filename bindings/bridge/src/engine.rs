//! One reading of the settings, and the calls on it.

use std::sync::Arc;

use nivid::recover::Recover;
use nivid::vesta::Embedded;
use nivid::{GeneratorAdmin, Id, Nivid, Result};
use serde::Deserialize;

use crate::routing::{self, Question};
use crate::{Closing, Issuer, Pending, exit, json, logs, origin, vesta};

/// A [`Nivid`], with the calls that a binding needs. Clones share it.
///
/// Dropping the last clone of one that is not closed may wait half a second for the store.
#[derive(Clone)]
pub struct Engine(Arc<Nivid>);

#[derive(Deserialize)]
#[serde(tag = "call", rename_all = "snake_case", deny_unknown_fields)]
enum Query {
    GeneratorNames,
    Decode {
        id: String,
    },
    Shards {
        generator: String,
    },
    PublicIds {
        generator: String,
    },
    Route {
        generator: String,
        of: Question,
    },
    Vesta {
        service: Embedded,
        ask: vesta::Question,
    },
}

#[derive(Deserialize)]
#[serde(tag = "call", rename_all = "snake_case", deny_unknown_fields)]
enum Command {
    Init,
    Status,
    Raise(Raise),
    Recover(Recover),
    EncodePublic { generator: String, id: String },
    DecodePublic { generator: String, text: String },
    Close,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Raise {
    generator: String,
    above: Option<String>,
    above_all: Option<Vec<String>>,
    key: Option<String>,
    #[serde(default)]
    force: bool,
    #[serde(default)]
    gone: Vec<String>,
}

impl Engine {
    /// Reads the settings, and touches no store. `origin` is an object with one member:
    ///
    /// | Member | Value |
    /// |---|---|
    /// | `find` | An object with the command's flags `config` and `store`, if any |
    /// | `text` | What a settings file would hold |
    /// | `values` | An object with the file's keys |
    /// | `properties` | An object with flat keys, as for [`nivid::config::Settings::from_properties`] |
    ///
    /// A setting that is `null` is left out, unless it alone says where IDs come from.
    pub fn open(origin: &str) -> Result<Self> {
        logs::collect();
        Ok(Self(Arc::new(Nivid::new(origin::read(origin)?))))
    }

    /// Closes it when the process exits, if it still exists then. That does nothing on Windows.
    pub fn close_at_exit(&self) {
        exit::enlist(&self.0);
    }

    /// Begins to close it, for a host that has let go of it.
    pub fn close_in_background(&self) -> Closing {
        Closing::of(vec![Arc::clone(&self.0)])
    }

    /// The library's own object.
    pub fn nivid(&self) -> &Nivid {
        &self.0
    }

    /// Opens the generator called `name`. An empty name stands for the default one.
    pub fn issuer(&self, name: String) -> Pending<Issuer> {
        let nivid = Arc::clone(&self.0);
        Pending::new(async move {
            let generator = nivid.generator_async(&name).await?;
            let name = generator.format().map_or(&*name, |it| it.name()).to_owned();
            let settings = generator
                .format()
                .ok()
                .and(nivid.settings().generator(Some(&name)).ok());
            Ok(Issuer::new(generator, &name, settings.map(|it| it.kind())))
        })
    }

    /// Answers at once. The request's `call` is one of:
    ///
    /// | `call` | Other members | Answer |
    /// |---|---|---|
    /// | `generator_names` | | Those that the settings have a table for |
    /// | `decode` | `id` | As `nivid decode --json` |
    /// | `shards`, `public_ids` | `generator` | `null`, or why the generator has none |
    /// | `route` | `generator`; `of`: `{"id": …}` or `{"key": …}` | As `nivid route --json` |
    /// | `route` | `generator`; `of`: `"all"` or `{"between": [FROM_MS, TO_MS]}` | A list of those |
    /// | `vesta` | `service`: an [`Embedded`]; `ask`: see `vesta.rs` | What Vesta's service would |
    pub fn query(&self, request: &str) -> Result<String> {
        match json::read(request)? {
            Query::GeneratorNames => {
                let generators = self.0.settings().generators().iter();
                json::write(Vec::from_iter(generators.map(|it| it.name())))
            }
            Query::Decode { id } => json::write(self.0.decode(id)?),
            Query::Shards { generator } => json::write(self.0.shards(&generator).map(drop)?),
            Query::PublicIds { generator } => json::write(self.0.public_ids(&generator).map(drop)?),
            Query::Route { generator, of } => routing::answer(&self.0, generator, of),
            Query::Vesta { service, ask } => vesta::answer(&service, ask),
        }
    }

    /// Starts a call that may wait. The request's `call` is one of:
    ///
    /// | `call` | Other members | Answer |
    /// |---|---|---|
    /// | `init` | | The store's ID |
    /// | `status` | | As `nivid status --json` |
    /// | `raise` | `generator`, `above` or a list `above_all`, and perhaps `key`, `force`, `gone` | As `nivid raise --json` |
    /// | `recover` | Those of [`Recover`] | As `nivid recover --json` |
    /// | `encode_public` | `generator`, `id` | The public text |
    /// | `decode_public` | `generator`, `text` | The ID |
    /// | `close` | | `null` |
    pub fn command(&self, request: &str) -> Pending<String> {
        let (nivid, command) = (Arc::clone(&self.0), json::read(request));
        Pending::new(async move {
            match command? {
                Command::Init => Pending::on_thread(move || json::write(nivid.init()?)).await,
                Command::Status => Pending::on_thread(move || json::write(nivid.status()?)).await,
                Command::Raise(raise) => Pending::on_thread(move || raise.run(&nivid)).await,
                Command::Recover(way) => {
                    Pending::on_thread(move || json::write(way.run(&nivid)?)).await
                }
                Command::EncodePublic { generator, id } => {
                    let (public, id) = (nivid.public_ids(&generator)?, id.parse::<Id>()?);
                    json::write(public.encode_async(id).await?)
                }
                Command::DecodePublic { generator, text } => {
                    let public = nivid.public_ids(&generator)?;
                    json::write(public.decode_async(&text).await?.to_string())
                }
                Command::Close => json::write(nivid.close_async().await?),
            }
        })
    }
}

impl Raise {
    fn run(self, nivid: &Nivid) -> Result<String> {
        let admin = nivid.generator_admin(&self.generator)?.force(self.force);
        let admin = (self.gone.iter().map(String::as_str)).fold(admin, GeneratorAdmin::gone);
        let admin = (self.key.as_deref().into_iter()).try_fold(admin, GeneratorAdmin::key)?;
        let raised = match (self.above, self.above_all) {
            (Some(latest), None) => admin.raise(latest),
            (None, Some(all)) => admin.raise_all(all.into_iter()),
            _ => Err(nivid::Error::invalid("a raise needs the IDs that exist")
                .with_remedy("give either {above} or {above_all}")),
        };
        json::write(raised?.complete()?)
    }
}
