//! Which changes a running server can take up. Any other is refused, so that none is ignored.

use nivid::config::{GeneratorSettings, Settings};
use nivid::{Error, Result};

use crate::catalog::Catalog;
use crate::config::ServerSettings;

/// The keys of `[server]` that are read from the current catalog at each use.
const LIVE_SERVER_KEYS: &[&str] = &[
    "drain_delay",
    "leaf",
    "resp_exact_integers",
    "thrift_generator",
    "tls_cert",
    "tls_client_ca",
    "tls_key",
    "tokenless",
    "tokens",
    "vesta",
];

/// The catalog that follows `running`, unless `settings` have a change that it would ignore.
pub(crate) fn next_catalog(
    running: &Catalog,
    settings: Settings,
    server: ServerSettings,
) -> Result<Catalog> {
    // A request may open a generator at any moment. The check comes second, so that it sees every
    // generator that the new catalog has kept.
    let next = Catalog::new(settings, server, Some(running), std::convert::identity)?;
    check(running, next.settings())?;
    Ok(next)
}

fn check(running: &Catalog, settings: &Settings) -> Result<()> {
    // The old and the new settings of a generator that is open and stays.
    let goes_on = |name: &str| {
        let named = running.generators.get(name)?;
        named.opened()?;
        Some((&named.settings, settings.generator(Some(name)).ok()?))
    };
    for name in running.generators.keys() {
        if goes_on(name).is_some_and(|(old, new)| !makes_the_same_ids(old, new)) {
            return Err(Error::invalid(format!(
                "the kind, layout or template of {name} has changed, which could repeat its IDs; put back what it had"
            )));
        }
    }
    // A generator compares `store_id` only when it opens, so it is compared here for the open ones.
    if let (Some(wanted), Some(found)) = (settings.store_id(), running.store_id())
        && wanted != found
    {
        return Err(Error::invalid(format!(
            "store_id is {wanted:?}, but this server runs on {found:?}; check which store is meant"
        )));
    }
    let is_applied = |path: &[&str]| match path {
        ["store_id"] | ["leaf" | "servers" | "client", ..] | ["generators", _, "kind"] => true,
        // Queries read the current catalog, and no ID depends on it.
        ["generators", _, "shards", ..] => true,
        ["store" | "allow_volatile_store"] => running.store.is_none(),
        ["server", key, ..] => LIVE_SERVER_KEYS.contains(key),
        ["generators", name, ..] => goes_on(name).is_none(),
        _ => false,
    };
    let changes = settings.changes_since(running.settings()).into_iter();
    let refused = Vec::from_iter(
        changes
            .filter(|path| !is_applied(&Vec::from_iter(path.iter().map(String::as_str))))
            .map(|path| path.join(".")),
    );
    if refused.is_empty() {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "{} cannot change while the server runs; undo that, or restart the server",
        refused.join(", ")
    )))
}

/// Comparing keys is not enough: a built-in generator has none, and the file may take its name.
fn makes_the_same_ids(old: &GeneratorSettings, new: &GeneratorSettings) -> bool {
    let template = |each: &GeneratorSettings| {
        let template = each.format().template()?;
        Some((
            template.text().to_owned(),
            template.zone().map(str::to_owned),
        ))
    };
    old.kind() == new.kind() && old.layout() == new.layout() && template(old) == template(new)
}
