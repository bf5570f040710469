//! The `[server]` and `[leaf]` tables of the settings.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use nivid::config::{Section, Settings, Span};
use nivid::time::format_duration;
use nivid::{Error, Result};
use serde::Deserialize;

use crate::dubbo_settings::{self, Registration};
use crate::tokens::{self, TokenFiles, TokenSettings};

const CONNECTIONS: RangeInclusive<u64> = 1..=1_000_000;
/// The fewest leave room for the largest batch.
const REPLY_MEGABYTES: RangeInclusive<u64> = 8..=4000;
const LONGEST_SPAN: Duration = Duration::from_hours(24 * 30);

/// The keys of `[server]`, but for `tokens`, those of Dubbo's registry and the address of each protocol.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ServerSection {
    tls_cert: Option<PathBuf>,
    tls_key: Option<PathBuf>,
    tls_client_ca: Option<PathBuf>,
    max_connections: Option<u64>,
    max_reply_megabytes: Option<u64>,
    idle_timeout: Option<Span>,
    drain_delay: Option<Span>,
    vesta: Option<String>,
    leaf: Option<String>,
    thrift_generator: Option<String>,
    tokenless: Vec<String>,
    resp_exact_integers: bool,
}

#[derive(Deserialize)]
struct LeafSection {
    url: Option<String>,
}

/// The words that the protocols add to `[server]`.
pub(crate) struct ProtocolNames {
    /// Each is the key of an address.
    pub(crate) listeners: Vec<&'static str>,
    /// What `tokenless` may list.
    pub(crate) tokenless: Vec<&'static str>,
}

/// How the server listens, and whom it serves. Not `Debug`, since it has the tokens.
#[derive(Clone)]
pub(crate) struct ServerSettings {
    /// For each listener that the file names: an address, or `off`.
    pub(crate) addresses: BTreeMap<String, String>,
    /// For every listener.
    pub(crate) tls: Option<TlsSettings>,
    /// With none, no client needs one.
    pub(crate) tokens: Vec<TokenSettings>,
    /// On every listener together.
    pub(crate) max_connections: usize,
    /// For the replies of every protocol together.
    pub(crate) max_reply_megabytes: usize,
    /// A connection on which nothing moves for this long is closed.
    pub(crate) idle_timeout: Duration,
    /// How long the server goes on serving, as unready, after it is told to stop.
    pub(crate) drain_delay: Duration,
    /// The generator behind Vesta's routes and its Dubbo service, which are off without one.
    pub(crate) vesta: Option<String>,
    pub(crate) dubbo_registration: Option<Registration>,
    /// The generator behind Leaf's Snowflake route. Both of Leaf's routes are off without one.
    pub(crate) leaf: Option<String>,
    /// The database with Leaf's `leaf_alloc` table. It may hold a password.
    pub(crate) leaf_url: Option<String>,
    /// The generator behind the Thrift service.
    pub(crate) thrift_generator: String,
    /// The services that need no token. With any listed, everything else needs one.
    pub(crate) tokenless: Vec<String>,
    /// Whether Redis clients that are not known by name keep 64-bit integers exact.
    pub(crate) resp_exact_integers: bool,
}

/// PEM files.
#[derive(Clone)]
pub(crate) struct TlsSettings {
    pub(crate) cert: PathBuf,
    pub(crate) key: PathBuf,
    /// If given, every client needs a certificate from one of these authorities.
    pub(crate) client_ca: Option<PathBuf>,
}

impl Default for ServerSettings {
    fn default() -> Self {
        Self {
            addresses: BTreeMap::new(),
            tls: None,
            tokens: Vec::new(),
            max_connections: 16_384,
            max_reply_megabytes: 64,
            idle_timeout: Duration::from_mins(5),
            drain_delay: Duration::ZERO,
            vesta: None,
            dubbo_registration: None,
            leaf: None,
            leaf_url: None,
            thrift_generator: "twitter".to_owned(),
            tokenless: Vec::new(),
            resp_exact_integers: false,
        }
    }
}

impl ServerSettings {
    pub(crate) fn read(
        settings: &Settings,
        names: &ProtocolNames,
        files: TokenFiles,
    ) -> Result<Self> {
        let mut server = match settings.section("server") {
            Some(section) => Self::from_table(section, settings, names, files)?,
            None => Self::default(),
        };
        if let Some(section) = settings.section("leaf") {
            let LeafSection { url } = section.read()?;
            if server.leaf.is_none() {
                let message = "Leaf's routes are off; add leaf = \"GENERATOR\" under [server]";
                return Err(section.blame(Error::invalid(message)));
            }
            server.leaf_url = Some(section.require("url", url, "url = \"mysql://…\"")?);
        }
        Ok(server)
    }

    fn from_table(
        section: Section<'_>,
        settings: &Settings,
        names: &ProtocolNames,
        files: TokenFiles,
    ) -> Result<Self> {
        let others = [&names.listeners[..], &["tokens"], &dubbo_settings::KEYS];
        let table: ServerSection = section.read_beside(&others.concat())?;
        let defaults = Self::default();
        let addresses = (names.listeners.iter())
            .filter_map(|name| section.get(name))
            .map(|entry| Ok((entry.key().to_owned(), entry.read()?)))
            .collect::<Result<_>>()?;
        for (item, name) in section.at("tokenless").parts().zip(&table.tokenless) {
            if !names.tokenless.contains(&name.as_str()) {
                let valid = names.tokenless.join(" or ");
                let message = format!("{name:?} is not valid; use {valid}");
                return Err(item.blame(Error::invalid(message)));
            }
        }
        let path = |path| section.directory().join::<PathBuf>(path);
        let tls = match (table.tls_cert, table.tls_key, table.tls_client_ca) {
            (Some(cert), Some(key), client_ca) => Some(TlsSettings {
                cert: path(cert),
                key: path(key),
                client_ca: client_ca.map(path),
            }),
            (None, None, None) => None,
            _ => {
                let message = "TLS needs both tls_cert and tls_key; give the missing one";
                return Err(section.blame(Error::invalid(message)));
            }
        };
        let max_connections = number(
            section.at("max_connections"),
            table.max_connections,
            CONNECTIONS,
        )?;
        let max_reply_megabytes = number(
            section.at("max_reply_megabytes"),
            table.max_reply_megabytes,
            REPLY_MEGABYTES,
        )?;
        let snowflake = |key, name: Option<String>| {
            let check = |name: String| settings.generator(Some(&name))?.snowflake().map(|_| name);
            name.map(check)
                .transpose()
                .map_err(|error| section.at(key).blame(error))
        };
        let idle_timeout = span(
            section.at("idle_timeout"),
            table.idle_timeout,
            Duration::from_millis(100),
        )?;
        let drain_delay = span(section.at("drain_delay"), table.drain_delay, Duration::ZERO)?;
        Ok(Self {
            addresses,
            tls,
            tokens: match section.get("tokens") {
                Some(list) => tokens::read(list, settings, files)?,
                None => Vec::new(),
            },
            max_connections: max_connections.unwrap_or(defaults.max_connections),
            max_reply_megabytes: max_reply_megabytes.unwrap_or(defaults.max_reply_megabytes),
            idle_timeout: idle_timeout.unwrap_or(defaults.idle_timeout),
            drain_delay: drain_delay.unwrap_or(defaults.drain_delay),
            vesta: snowflake("vesta", table.vesta)?,
            dubbo_registration: dubbo_settings::read(section)?,
            leaf: snowflake("leaf", table.leaf)?,
            leaf_url: None,
            thrift_generator: snowflake("thrift_generator", table.thrift_generator)?
                .unwrap_or(defaults.thrift_generator),
            tokenless: table.tokenless,
            resp_exact_integers: table.resp_exact_integers,
        })
    }

    /// Whether every route serves anyone.
    pub(crate) fn is_open_to_all(&self) -> bool {
        self.tokens.is_empty() && self.tokenless.is_empty()
    }
}

fn number(
    entry: Section<'_>,
    number: Option<u64>,
    range: RangeInclusive<u64>,
) -> Result<Option<usize>> {
    match number {
        Some(number) if !range.contains(&number) => {
            let (least, most) = range.into_inner();
            let message = format!("{number} is out of range; use {least} to {most}");
            Err(entry.blame(Error::invalid(message)))
        }
        number => Ok(number.map(|number| number as usize)),
    }
}

fn span(entry: Section<'_>, span: Option<Span>, shortest: Duration) -> Result<Option<Duration>> {
    match span {
        Some(Span(span)) if !(shortest..=LONGEST_SPAN).contains(&span) => {
            let [span, shortest, longest] = [span, shortest, LONGEST_SPAN].map(format_duration);
            let message = format!("{span:?} is out of range; use {shortest} to {longest}");
            Err(entry.blame(Error::invalid(message)))
        }
        span => Ok(span.map(|span| span.0)),
    }
}
