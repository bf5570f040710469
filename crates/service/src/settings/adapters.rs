//! The settings of other systems' protocols, in `[server]` and `[leaf]`.

use nivid::{Error, Result};

use super::file::{Entry, Table};
use super::{ServerSettings, Settings};

const LEAF_KEYS: &[&str] = &["url"];

/// Another system's protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Adapter {
    /// Vesta's REST routes.
    Vesta,
    /// Leaf's routes.
    Leaf,
    /// Twitter's Thrift service.
    Thrift,
}

const ADAPTERS: &[(&str, Adapter)] = &[
    ("vesta", Adapter::Vesta),
    ("leaf", Adapter::Leaf),
    ("thrift", Adapter::Thrift),
];

/// Adds what `table`, which is `[server]`, says of them.
pub(super) fn read(
    server: &mut ServerSettings,
    table: &Table<'_>,
    settings: &Settings,
) -> Result<()> {
    let snowflake = |key| {
        let check = |name: &str| {
            settings
                .generator(Some(name))?
                .snowflake()
                .map(|_| name.to_owned())
        };
        table.get(key).map(|entry| entry.parse(check)).transpose()
    };
    server.vesta = snowflake("vesta")?;
    server.leaf = snowflake("leaf")?;
    if let Some(name) = snowflake("thrift_generator")? {
        server.thrift_generator = name;
    }
    if let Some(list) = table.get("tokenless") {
        let not_a_list = || list.blame(Error::invalid("expected a list, such as [\"leaf\"]"));
        let items = list.items().ok_or_else(not_a_list)?;
        server.tokenless = items
            .map(|item| item.one_of(ADAPTERS))
            .collect::<Result<_>>()?;
    }
    Ok(())
}

/// Adds the `[leaf]` table.
pub(super) fn read_leaf(server: &mut ServerSettings, section: Entry<'_>) -> Result<()> {
    let table = section.table()?;
    table.allow_only(LEAF_KEYS, |_| None)?;
    let wrong = |why| section.blame(Error::invalid(why));
    if server.leaf.is_none() {
        return Err(wrong(
            "Leaf's routes are off; add leaf = \"GENERATOR\" under [server]",
        ));
    }
    let url = table
        .get("url")
        .ok_or_else(|| wrong("it has no url; add url = \"mysql://…\""))?;
    server.leaf_url = Some(url.text()?);
    Ok(())
}
