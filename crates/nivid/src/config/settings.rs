//! The store and the generators. A flag beats the environment, which beats the file.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use nivid_core::{Error, ErrorKind, Layout, Result};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::document::{Document, Origin};
use super::generator::{GeneratorSettings, kind_with};
use super::header::table_header;
use super::properties;
use super::section::{Section, keys_of};
use super::store::StoreAddress;
use super::values::Deferred;
use super::variables::variable;
use crate::kinds::kind::StoreRules;
use crate::nearest::suggest;
use crate::servers::ClientSettings;

const DEFAULT_FILE: &str = "nivid.toml";
const DEFAULT_GENERATOR: &str = "snowflake";

#[derive(Deserialize)]
#[expect(dead_code, reason = "the tables are read by those who need them")]
struct Config {
    store: Option<Deferred>,
    store_id: Option<String>,
    #[serde(default)]
    allow_volatile_store: bool,
    generators: Option<BTreeMap<String, IgnoredAny>>,
    servers: Option<IgnoredAny>,
    client: Option<IgnoredAny>,
    server: Option<IgnoredAny>,
    leaf: Option<IgnoredAny>,
}

/// What a command line says.
#[derive(Clone, Copy, Default)]
pub struct Overrides<'a> {
    /// The settings file, in place of `NIVID_CONFIG` or `./nivid.toml`.
    pub config: Option<&'a Path>,
    /// The store, in place of `NIVID_STORE` or the file's.
    pub store: Option<&'a str>,
}

/// The store and the generators. Reading them touches no store.
pub struct Settings {
    document: Option<Document>,
    /// An error waits here for a call that needs the store: decoding needs no password.
    store: Option<Result<StoreAddress>>,
    pub(crate) rules: StoreRules,
    generators: Vec<GeneratorSettings>,
    /// The place of each in `generators`.
    places: BTreeMap<String, usize>,
    /// Those whose names work beside `generators`.
    built_in: Vec<GeneratorSettings>,
}

/// No file, and so the default store and the built-in generators.
impl Default for Settings {
    fn default() -> Self {
        Self::new(None, StoreRules::default(), Vec::new())
    }
}

impl Settings {
    fn new(
        store: Option<Result<StoreAddress>>,
        rules: StoreRules,
        generators: Vec<GeneratorSettings>,
    ) -> Self {
        let names = generators.iter().map(|each| each.name().to_owned());
        let places: BTreeMap<_, _> = names.zip(0..).collect();
        let mut built_in = GeneratorSettings::built_in(&rules);
        built_in.retain(|each| {
            (generators.is_empty() || !each.needs_store()) && !places.contains_key(each.name())
        });
        Self {
            document: None,
            store,
            rules,
            generators,
            places,
            built_in,
        }
    }

    /// Reads `overrides`, `NIVID_CONFIG`, `NIVID_STORE` and the file, as the command does.
    pub fn load(overrides: Overrides<'_>) -> Result<Self> {
        let named_file = overrides.config.map(Path::to_owned);
        let named_file = named_file.or_else(|| variable("NIVID_CONFIG").map(PathBuf::from));
        let path = named_file.as_deref().unwrap_or(Path::new(DEFAULT_FILE));
        // Messages quote the path. Java's paths keep only one of a URL's two slashes.
        let after_scheme = path.to_str().and_then(|it| it.split_once(":/"));
        if after_scheme.is_some_and(|(_, rest)| rest.contains(['@', '?'])) && !path.exists() {
            return Err(Error::invalid(
                "the settings file's path looks like a store's URL; give that as `store`, or in \
                 NIVID_STORE",
            ));
        }
        let mut settings = match Document::read(path)? {
            Some(document) => Self::read(document)?,
            None if named_file.is_none() => Self::default(),
            None => {
                return Err(Error::invalid(format!(
                    "the settings file {} does not exist; check its path, or NIVID_CONFIG",
                    path.display()
                )));
            }
        };

        let here = Path::new("");
        if let Some(text) = overrides.store {
            let address = StoreAddress::parse(text, here);
            settings.store = Some(address.map_err(|error| error.about("store")));
        } else if let Some(text) = variable("NIVID_STORE") {
            let address = text
                .to_str()
                .ok_or_else(|| Error::invalid("the value is not UTF-8"))
                .and_then(|text| StoreAddress::parse(text, here));
            settings.store = Some(address.map_err(|error| error.context("NIVID_STORE")));
        }
        Ok(settings)
    }

    /// Reads what a settings file would hold.
    pub fn from_text(toml: &str) -> Result<Self> {
        let toml = toml.trim_start_matches('\u{feff}');
        Self::read(Document::parse(toml, Origin::Text)?)
    }

    /// Reads a value with the keys of a settings file, such as a struct or a piece of JSON.
    pub fn from_value(value: &impl Serialize) -> Result<Self> {
        let toml = toml::to_string(value).map_err(|error| {
            Error::invalid(format!(
                "cannot read the settings ({error}); give a map of text, numbers, booleans, lists \
                 and maps, and leave out the keys that have no value"
            ))
        })?;
        Self::read(Document::parse(&toml, Origin::Value)?)
    }

    /// Reads flat keys, such as `generators.orders.layout` or `servers[0]`, and their text.
    ///
    /// A `-` stands for `_`, except in a generator's name. A name that has a dot goes in brackets,
    /// as in `generators[eu.orders].kind`.
    pub fn from_properties<'a>(
        properties: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Self> {
        Self::read(Document::of_tree(properties::tree(properties.into_iter())?))
    }

    fn read(document: Document) -> Result<Self> {
        let (root, keys) = (Section::root(&document), keys_of::<Config>());
        root.allow_only(keys, |key| {
            let remedy = match kind_with(key) {
                Some(_) => "it belongs under a [generators.NAME] heading".to_owned(),
                None => suggest(key, keys) + " (a server's settings go under a [server] heading)",
            };
            Some(remedy)
        })?;
        let config: Config = root.read()?;
        let store = config.store.map(|Deferred(text)| {
            let address = StoreAddress::parse(&text?, root.directory());
            address.map_err(|error| root.at("store").blame(error))
        });
        // Messages quote a store's ID, so a URL, which may have a password, must not pass for one.
        if (config.store_id.as_ref()).is_some_and(|id| id.contains(['/', '@'])) {
            return Err(root.at("store_id").blame(Error::invalid(
                "this looks like a store's address, which goes in `store`; give the ID that \
                 `nivid status` shows",
            )));
        }
        let rules = StoreRules {
            id: config.store_id,
            allow_volatile: config.allow_volatile_store,
        };
        let tables = root.get("generators").into_iter().flat_map(Section::parts);
        let generators = tables.map(|table| {
            // Without a line, only the name shows which generator is meant.
            GeneratorSettings::read(table, &rules, keys).map_err(|error| match document.origin {
                Origin::Value => error.context(table.key()),
                _ => error,
            })
        });
        let generators = generators.collect::<Result<_>>()?;
        Ok(Self {
            document: Some(document),
            ..Self::new(store, rules, generators)
        })
    }

    /// The top-level table or value of `key`, such as the server's `[server]`.
    pub fn section(&self, key: &str) -> Option<Section<'_>> {
        Section::root(self.document.as_ref()?).get(key)
    }

    /// The `servers` that IDs come from and the `[client]` table. It may name no server.
    pub fn client(&self) -> Result<ClientSettings> {
        ClientSettings::read(self.section("servers"), self.section("client"))
    }

    /// The store that was named, or else the default one.
    pub fn store(&self) -> Result<StoreAddress> {
        match (&self.store, &self.document) {
            (Some(named), _) => named.clone(),
            (None, Some(_)) => StoreAddress::of_user(),
            (None, None) => StoreAddress::of_user()?.unless_settings_above(DEFAULT_FILE),
        }
    }

    /// The ID that the store must have, if the settings give one.
    pub fn store_id(&self) -> Option<&str> {
        self.rules.id.as_deref()
    }

    /// Whether a store that is known to lose writes may be used.
    pub fn allows_volatile_store(&self) -> bool {
        self.rules.allow_volatile
    }

    /// The generators that the settings have a table for, in their order.
    pub fn generators(&self) -> &[GeneratorSettings] {
        &self.generators
    }

    /// Those, and the built-in ones. A built-in one that uses a store works only while the settings
    /// have no generator.
    pub fn all_generators(&self) -> impl Iterator<Item = &GeneratorSettings> {
        self.generators.iter().chain(&self.built_in)
    }

    /// The generator called `name`. Without a name, the only one in the settings, or `snowflake`
    /// if they have none.
    pub fn generator(&self, name: Option<&str>) -> Result<&GeneratorSettings> {
        let name = match (name, self.generators.as_slice()) {
            (Some(name), _) => name,
            (None, []) => DEFAULT_GENERATOR,
            (None, [only]) => only.name(),
            (None, several) => {
                let names = Vec::from_iter(several.iter().map(GeneratorSettings::name));
                return Err(Error::invalid(format!(
                    "there are several generators in {}; name one of {}",
                    self.origin(),
                    names.join(", ")
                )));
            }
        };
        let configured = self.places.get(name).map(|&place| &self.generators[place]);
        let found = configured.or_else(|| self.built_in.iter().find(|each| each.name() == name));
        found.ok_or_else(|| self.unknown_generator(name))
    }

    /// The path of each key that was added, removed or changed since `earlier`, such as
    /// `["generators", "users", "start"]`.
    pub fn changes_since(&self, earlier: &Self) -> BTreeSet<Vec<String>> {
        let [now, before] = [self, earlier].map(|settings| {
            let mut values = BTreeMap::new();
            let root = settings.document.iter().map(Section::root);
            root.for_each(|root| root.flatten(Vec::new(), &mut values));
            values
        });
        let paths = now.keys().chain(before.keys());
        (paths
            .filter(|path| now.get(*path) != before.get(*path))
            .cloned())
        .collect()
    }

    fn origin(&self) -> String {
        match self.document.as_ref().map(|document| &document.origin) {
            Some(Origin::File(path)) => path.display().to_string(),
            Some(_) => "the settings".to_owned(),
            None => DEFAULT_FILE.to_owned(),
        }
    }

    fn unknown_generator(&self, name: &str) -> Error {
        if Layout::preset(name).is_ok_and(|layout| !layout.can_issue()) {
            let message = format!("{name} is a layout that does not issue IDs");
            return Error::new(ErrorKind::UnknownGenerator, message)
                .with_remedy("use it with {layout} in decode, make or range");
        }
        let names = Vec::from_iter(self.all_generators().map(GeneratorSettings::name));
        let limit = match nivid_core::raw::check_name("generator", name) {
            Ok(()) => String::new(),
            Err(error) => format!("; for a kind that uses a store, {}", error.message()),
        };
        let message = format!(
            "no generator is called {name:?} (to add it, write {} in {}{limit}); {}",
            table_header(name),
            self.origin(),
            suggest(name, &names)
        );
        Error::new(ErrorKind::UnknownGenerator, message)
    }
}

/// Without the values, some of which are secrets.
impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Settings")
            .field("generators", &self.places.keys())
            .finish_non_exhaustive()
    }
}
