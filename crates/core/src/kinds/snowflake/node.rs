//! How a process gets its node ID.

use std::net::IpAddr;
use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::quote::quoted;
use crate::{Error, ErrorKind, Result};

const COMMAS: [char; 2] = [',', '，'];

/// Which node IDs a generator may claim. Whichever is chosen, the store has to grant it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Node {
    /// Any free one.
    #[default]
    Auto,
    /// Any free one in this range.
    Range(RangeInclusive<u64>),
    /// This one.
    Pinned(u64),
    /// The number that the host name ends in, as `3` in a StatefulSet's `ids-3`.
    Ordinal,
    /// The place, from 0, of this host's name or address in the list.
    Hosts(Vec<String>),
    /// Any free one in these ranges, so that some can be left out.
    Ranges(Vec<RangeInclusive<u64>>),
}

impl Node {
    /// Reads a list in the settings: of numbers and ranges, or else of hosts.
    pub fn from_list(items: Vec<String>) -> Self {
        ranges_in(&items.join(",")).map_or(Self::Hosts(items), Self::Ranges)
    }

    /// The node IDs to choose from, or `None` for all.
    pub(super) fn resolve(&self, host: &str) -> Result<Option<Vec<RangeInclusive<u64>>>> {
        let only = match self {
            Self::Auto => return Ok(None),
            Self::Range(range) => return Ok(Some(vec![range.clone()])),
            Self::Ranges(ranges) => return Ok(Some(ranges.clone())),
            Self::Pinned(node) => *node,
            Self::Ordinal => ordinal(host)?,
            Self::Hosts(hosts) => place_in(hosts, host, &addresses_if_listed(hosts)?)?,
        };
        Ok(Some(vec![only..=only]))
    }

    /// Whether choosing it needs to know the host.
    pub(super) fn depends_on_host(&self) -> bool {
        matches!(self, Self::Ordinal | Self::Hosts(_))
    }

    pub(super) fn is_pinned(&self) -> bool {
        !matches!(self, Self::Auto | Self::Range(_) | Self::Ranges(_))
    }
}

impl FromStr for Node {
    type Err = Error;

    /// Reads `auto`, `ordinal`, a number, a range such as `16-31`, or a list such as `0-6,8-1023`.
    fn from_str(text: &str) -> Result<Self> {
        let node = match text.trim() {
            "auto" => Some(Self::Auto),
            "ordinal" => Some(Self::Ordinal),
            list if list.contains(COMMAS) => ranges_in(list).map(Self::Ranges),
            range if range.contains('-') => range_in(range).map(Self::Range),
            digits => digits.parse().ok().map(Self::Pinned),
        };
        node.ok_or_else(|| {
            Error::invalid(format!(
                "{} is not a node; use auto, ordinal, a number such as 7, a range such as 16-31, \
                 or a list such as 0-6,8-1023",
                quoted(text)
            ))
        })
    }
}

fn ranges_in(list: &str) -> Option<Vec<RangeInclusive<u64>>> {
    list.split(COMMAS).map(range_in).collect()
}

fn range_in(text: &str) -> Option<RangeInclusive<u64>> {
    let (low, high) = text.split_once('-').unwrap_or((text, text));
    Some(low.trim().parse().ok()?..=high.trim().parse().ok()?)
}

fn short_name(host: &str) -> &str {
    host.split('.').next().unwrap_or(host)
}

fn ordinal(host: &str) -> Result<u64> {
    let digits = short_name(host).rsplit_once('-').map(|(_, digits)| digits);
    digits.and_then(|digits| digits.parse().ok()).ok_or_else(|| {
        Error::invalid(format!(
            "node = \"ordinal\" needs a host name that ends in -N, but this host is {}; use auto or a number",
            quoted(host)
        ))
    })
}

fn addresses_if_listed(hosts: &[String]) -> Result<Vec<IpAddr>> {
    if !hosts
        .iter()
        .any(|entry| entry.trim().parse::<IpAddr>().is_ok())
    {
        return Ok(Vec::new());
    }
    let interfaces = if_addrs::get_if_addrs().map_err(|error| {
        let message =
            format!("cannot read this host's addresses ({error}); list host names instead");
        Error::new(ErrorKind::System, message).with_source(error)
    })?;
    Ok(interfaces.iter().map(if_addrs::Interface::ip).collect())
}

fn place_in(hosts: &[String], host: &str, addresses: &[IpAddr]) -> Result<u64> {
    let is_this_host = |entry: &str| match entry.parse::<IpAddr>() {
        Ok(address) => addresses.contains(&address),
        // Either side may leave out the domain.
        Err(_) => [
            (entry, host),
            (entry, short_name(host)),
            (short_name(entry), host),
        ]
        .iter()
        .any(|(listed, own)| listed.eq_ignore_ascii_case(own)),
    };
    let mut places = (0..)
        .zip(hosts)
        .filter(|(_, entry)| is_this_host(entry.trim()));
    match (places.next(), places.next()) {
        (Some((place, _)), None) => Ok(place),
        (Some((_, first)), Some((_, second))) => Err(Error::invalid(format!(
            "this host is in the node list twice, as {} and {}; keep one",
            quoted(first),
            quoted(second)
        ))),
        (None, _) => Err(Error::invalid(format!(
            "this host, {}, is not in the node list {}; add its name or address at the end",
            quoted(host),
            quoted(&hosts.join(", "))
        ))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ordinal_is_the_number_that_ends_the_first_label() {
        assert_eq!(ordinal("ids-12.ids.svc-9.local").unwrap(), 12);
        assert!(ordinal("ids").unwrap_err().message().contains("\"ids\""));
    }

    #[test]
    fn a_host_is_found_by_name_or_address_and_only_once() {
        let hosts = ["10.0.0.1", "Host-B", "host-c.example.com"].map(String::from);
        let address = ["10.0.0.1".parse().unwrap()];
        assert_eq!(place_in(&hosts, "x", &address).unwrap(), 0);
        assert_eq!(place_in(&hosts, "host-b.example.com", &[]).unwrap(), 1);
        assert_eq!(place_in(&hosts, "host-c", &[]).unwrap(), 2);
        assert!(place_in(&hosts, "host-c.example.org", &[]).is_err());
        assert!(
            place_in(&hosts, "host-b", &address)
                .unwrap_err()
                .message()
                .contains("twice")
        );
    }
}
