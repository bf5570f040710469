//! What a start checks before it listens or reserves.

use std::collections::BTreeMap;
use std::net::{SocketAddr, ToSocketAddrs};

use nivid::config::Settings;
use nivid::{Error, Result};
use rustls::ServerConfig;

use crate::catalog::{Catalog, StoreWrapper};
use crate::config::{ProtocolNames, ServerSettings};
use crate::protocol::Protocol;
use crate::protocols::PROTOCOLS;
use crate::tls;
use crate::tokens::TokenFiles;

/// What the command line adds to the settings.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// By the [name](Protocol::name) of a protocol: an address or `off`, in place of the settings'.
    pub addresses: BTreeMap<String, String>,
    /// Listens beyond loopback even though the settings have no token.
    pub allow_anonymous: bool,
    /// How many lines the log has dropped, for the metrics.
    pub dropped_log_lines: Option<fn() -> u64>,
}

/// Gives the first reason in the `[server]` and `[leaf]` tables for a server not to start.
pub fn check_settings(settings: &Settings) -> Result<()> {
    read_settings(settings, TokenFiles::Skip).map(drop)
}

pub(crate) fn server_settings(settings: &Settings) -> Result<ServerSettings> {
    read_settings(settings, TokenFiles::Read)
}

fn read_settings(settings: &Settings, files: TokenFiles) -> Result<ServerSettings> {
    let names = ProtocolNames {
        listeners: PROTOCOLS.iter().map(|each| each.name).collect(),
        tokenless: PROTOCOLS
            .iter()
            .flat_map(|each| each.tokenless)
            .copied()
            .collect(),
    };
    ServerSettings::read(settings, &names, files)
}

pub(crate) struct Preparation {
    pub(crate) addresses: Vec<(&'static Protocol, SocketAddr)>,
    pub(crate) tls: Option<ServerConfig>,
    pub(crate) catalog: Catalog,
}

pub(crate) async fn prepare(options: &Options, settings: Settings) -> Result<Preparation> {
    prepare_through(options, settings, std::convert::identity).await
}

pub(crate) async fn prepare_through(
    options: &Options,
    settings: Settings,
    wrap: StoreWrapper,
) -> Result<Preparation> {
    let own = server_settings(&settings)?;
    let mut addresses = Vec::new();
    for protocol in PROTOCOLS {
        addresses.extend(address_of(protocol, options, &own)?.map(|address| (protocol, address)));
    }
    if addresses.is_empty() {
        return Err(Error::invalid(
            "every listener is off; give one an address, as with --http",
        ));
    }
    // With `off` it has an address, and the operator means not to register.
    let has_dubbo = options.addresses.contains_key("dubbo") || own.addresses.contains_key("dubbo");
    if own.dubbo_registration.is_some() && !has_dubbo {
        return Err(Error::invalid(
            "dubbo_registry is set, but Dubbo has no address; give one, as with --dubbo HOST:20880",
        ));
    }
    check_exposure(
        options,
        &own,
        addresses
            .iter()
            .map(|(protocol, address)| (protocol.name, *address)),
    )?;
    let tls = load_tls(&own)?;
    let catalog = Catalog::new(settings, own, None, wrap)?;
    check_store(&catalog, addresses.iter().map(|&(_, address)| address)).await?;
    Ok(Preparation {
        addresses,
        tls,
        catalog,
    })
}

fn address_of(
    protocol: &Protocol,
    options: &Options,
    own: &ServerSettings,
) -> Result<Option<SocketAddr>> {
    let name = protocol.name;
    let Some(text) = options
        .addresses
        .get(name)
        .or_else(|| own.addresses.get(name))
    else {
        return Ok(protocol.default_address());
    };
    if text == "off" {
        return Ok(None);
    }
    let address = text
        .to_socket_addrs()
        .ok()
        .and_then(|mut found| found.next());
    address.map(Some).ok_or_else(|| {
        Error::invalid(format!(
            "{text:?} is not an address for {name}; write HOST:PORT, such as 127.0.0.1:7680, or off"
        ))
    })
}

pub(crate) fn check_exposure(
    options: &Options,
    own: &ServerSettings,
    mut addresses: impl Iterator<Item = (&'static str, SocketAddr)>,
) -> Result<()> {
    match addresses.find(|(_, address)| is_exposed(*address)) {
        Some((name, address)) if own.is_open_to_all() && !options.allow_anonymous => {
            Err(Error::invalid(format!(
                "{name} on {address} would serve other hosts without a token; add tokens under [server], or give --allow-anonymous"
            )))
        }
        _ => Ok(()),
    }
}

/// A server that other hosts can reach needs a store that `nivid init` made. A directory that
/// appeared on first use may stand in for a lost one, and would repeat its IDs.
pub(crate) async fn check_store(
    catalog: &Catalog,
    mut addresses: impl Iterator<Item = SocketAddr>,
) -> Result<()> {
    if catalog.store.is_none() || !addresses.any(is_exposed) {
        return Ok(());
    }
    catalog
        .nivid
        .store_admin()?
        .require_initialised_async()
        .await
}

fn is_exposed(address: SocketAddr) -> bool {
    !address.ip().to_canonical().is_loopback()
}

pub(crate) fn load_tls(own: &ServerSettings) -> Result<Option<ServerConfig>> {
    own.tls.as_ref().map(tls::load).transpose()
}
