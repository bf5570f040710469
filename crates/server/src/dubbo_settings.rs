//! The keys of `[server]` about Dubbo's registry. A password may hide anywhere in a URL that is
//! wrong, so no message here quotes any part of one.

use std::net::{IpAddr, Ipv6Addr};
use std::ops::RangeInclusive;
use std::time::Duration;

use nivid::config::Section;
use nivid::{Error, Result};
use percent_encoding::percent_decode_str;

pub(crate) const KEYS: [&str; 4] = [REGISTRY, ADVERTISE, GROUP, VERSION];
const REGISTRY: &str = "dubbo_registry";
const ADVERTISE: &str = "dubbo_advertise";
const GROUP: &str = "dubbo_group";
const VERSION: &str = "dubbo_version";

const ZOOKEEPER_PORT: u16 = 2181;
const SESSION_MS: RangeInclusive<u64> = 1000..=600_000;

/// Where and how the server registers. Not `Debug`, since it has the password.
#[derive(Clone)]
pub(crate) struct Registration {
    /// Each is `HOST:PORT`.
    pub(crate) servers: Vec<String>,
    /// `USER:PASSWORD`.
    pub(crate) login: Option<String>,
    /// The top node, without its slash. Dubbo calls it the registry's group.
    pub(crate) root: String,
    pub(crate) session_timeout: Duration,
    /// A host, and perhaps a port, in place of the listener's.
    pub(crate) advertise: Option<(String, Option<u16>)>,
    /// The service's group and version, which a consumer's must match.
    pub(crate) group: Option<String>,
    pub(crate) version: Option<String>,
}

type Parsed<T> = Result<T, &'static str>;

/// `None` if `[server]` names no registry.
pub(crate) fn read(server: Section<'_>) -> Result<Option<Registration>> {
    let Some(registration) = entry(server, REGISTRY, registry)? else {
        let message = "this is for a registry; set dubbo_registry too, or remove it";
        let stray = KEYS.iter().find_map(|key| server.get(key));
        return stray.map_or(Ok(None), |stray| Err(stray.blame(Error::invalid(message))));
    };
    Ok(Some(Registration {
        advertise: entry(server, ADVERTISE, reachable)?,
        group: entry(server, GROUP, word)?,
        version: entry(server, VERSION, word)?,
        ..registration
    }))
}

fn entry<T>(server: Section<'_>, key: &str, parse: fn(&str) -> Parsed<T>) -> Result<Option<T>> {
    let read = |entry: Section<'_>| {
        parse(entry.read::<String>()?.trim()).map_err(|why| entry.blame(Error::invalid(why)))
    };
    server.get(key).map(read).transpose()
}

/// `zookeeper://[USER:PASSWORD@]HOST[:PORT][,…][?backup=…&group=…&session=…]`, as Dubbo writes it.
fn registry(url: &str) -> Parsed<Registration> {
    let (scheme, rest) = url.split_once("://").unwrap_or_default();
    if scheme.eq_ignore_ascii_case("multicast") {
        return Err(
            "a multicast registry is not served; use zookeeper://HOST:2181 here and in the \
             consumers, or remove this and give them url=\"dubbo://HOST:20880\"",
        );
    }
    if !scheme.eq_ignore_ascii_case("zookeeper") {
        return Err("only ZooKeeper can be the registry; write zookeeper://HOST:2181");
    }
    let (login, rest) = match rest.rsplit_once('@') {
        Some((login, rest)) => (Some(user_and_password(login)?), rest),
        None => (None, rest),
    };
    let (hosts, query) = rest.split_once('?').unwrap_or((rest, ""));
    let mut registration = Registration {
        servers: servers(hosts.trim_end_matches('/'))?,
        login,
        root: "dubbo".to_owned(),
        session_timeout: Duration::from_secs(20),
        advertise: None,
        group: None,
        version: None,
    };
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        match pair.split_once('=') {
            Some(("backup", hosts)) => registration.servers.extend(servers(hosts)?),
            Some(("group", path)) => {
                let names = path.strip_prefix('/').unwrap_or(path).split('/').map(word);
                registration.root = names.collect::<Parsed<Vec<_>>>()?.join("/");
            }
            Some(("session", ms)) => {
                let ms = ms.parse().ok().filter(|ms| SESSION_MS.contains(ms));
                let ms = ms.ok_or("session is out of range; use 1000 to 600000 milliseconds")?;
                registration.session_timeout = Duration::from_millis(ms);
            }
            _ => return Err("a parameter is not known; keep only backup=, group= and session="),
        }
    }
    Ok(registration)
}

fn user_and_password(login: &str) -> Parsed<String> {
    let decoded = percent_decode_str(login).decode_utf8().ok();
    let decoded = decoded.filter(|_| login.contains(':') && !login.contains(['/', '?']));
    decoded.map(String::from).ok_or(
        "the login is not valid; write USER:PASSWORD@ before the host, with %2F for /, %3F for ? \
         and %25 for %",
    )
}

fn servers(list: &str) -> Parsed<Vec<String>> {
    let server = |text: &str| {
        let (host, port) = host_and_port(text.trim())?;
        Some(format!("{host}:{}", port.unwrap_or(ZOOKEEPER_PORT)))
    };
    let servers: Option<_> = list.split(',').map(server).collect();
    servers.ok_or(
        "a host is not valid; write HOST:PORT with commas between, and ?group= in place of a path",
    )
}

fn reachable(text: &str) -> Parsed<(String, Option<u16>)> {
    let is_any = |host: &str| {
        let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
        address.is_ok_and(|address| address.is_unspecified())
    };
    host_and_port(text).filter(|(host, _)| !is_any(host)).ok_or(
        "consumers could not connect to that; write HOST or HOST:PORT, with brackets round IPv6",
    )
}

/// An IPv6 address keeps its brackets.
fn host_and_port(text: &str) -> Option<(String, Option<u16>)> {
    let (host, port) = match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
        Some((host, port)) => (host, Some(port.parse().ok().filter(|&port| port > 0)?)),
        None => (text, None),
    };
    let is_valid = match host.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
        Some(address) => address.parse::<Ipv6Addr>().is_ok(),
        None => word(host).is_ok(),
    };
    is_valid.then(|| (host.to_owned(), port))
}

/// Text that needs no escape in a Dubbo URL or a ZooKeeper path.
fn word(text: &str) -> Parsed<String> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    match text.bytes().all(is_plain) && !text.trim_matches('.').is_empty() {
        true => Ok(text.to_owned()),
        false => Err("a group or a version is not valid; use letters, digits, `-`, `_` and `.`"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_reads_a_registry_as_dubbo_writes_it() {
        let url = "ZooKeeper://app:p@ss%2Fw@a, [::1]/?backup=b:2182,c&group=/shop/ids&session=4000";
        let read = registry(url).unwrap();
        assert_eq!(read.servers, ["a:2181", "[::1]:2181", "b:2182", "c:2181"]);
        assert_eq!(read.login.as_deref(), Some("app:p@ss/w"));
        assert_eq!(read.root, "shop/ids");
        assert_eq!(read.session_timeout, Duration::from_secs(4));
    }

    #[test]
    fn a_password_out_of_place_is_not_taken_for_a_host() {
        for rest in [
            "app:hunter2",
            "hunter2@a",
            "a/hunter2",
            "a?password=hunter2",
            "a:1?password=x@hunter2",
            "a?group=..",
            "a?session=5",
            "",
        ] {
            assert!(registry(&format!("zookeeper://{rest}")).is_err(), "{rest}");
        }
    }

    #[test]
    fn only_an_address_that_can_be_reached_is_advertised() {
        assert_eq!(reachable("ids-1.shop"), Ok(("ids-1.shop".into(), None)));
        assert_eq!(reachable("[::1]:7"), Ok(("[::1]".into(), Some(7))));
        for text in ["0.0.0.0", "[::]:7", "::1", "a:0", "a/b?token=c", ""] {
            assert!(reachable(text).is_err(), "{text}");
        }
    }
}
